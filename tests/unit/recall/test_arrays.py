import numpy as np
import pytest

from memstow.orm.slot_blocks import SlotBlocks, signs_of
from memstow.orm.stored_vectors import StoredVectors
from memstow.passages.sentences import pack, unpack
from memstow.recall import signs
from memstow.recall.best import best_places
from memstow.recall.signs import Signs
from memstow.recall.vectors import Vectors


def unit_vectors(chance, count):
    vectors = chance.standard_normal((count, 384), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def signs_for(vectors, keys=None):
    blocks = SlotBlocks(np.array([0]), signs_of(vectors), np.array([len(vectors)]))
    return Signs.of(blocks, np.arange(len(vectors)) if keys is None else keys)


@pytest.mark.parametrize("dtype", [np.float32, np.uint16])
def test_the_best_places_hold_the_highest_values_whatever_the_ties(dtype):
    for seed in range(200):
        chance = np.random.default_rng(seed)
        values = chance.integers(0, chance.choice([2, 50, 60_000]), chance.integers(1, 3000)).astype(dtype)
        if seed % 3 == 0:
            values.sort()
        count = int(chance.integers(1, 80))
        places = best_places(values, count)
        assert len(set(places.tolist())) == len(places)
        assert sorted(values[places]) == sorted(values)[-count:]


def test_distances_count_the_signs_that_differ(monkeypatch):
    monkeypatch.setattr(signs, "_WORDS_AT_ONCE", 100)
    chance = np.random.default_rng(0)
    stored = unit_vectors(chance, 61)
    asked = np.array([stored[0], -stored[1], *unit_vectors(chance, 2)])
    expected = ((stored > 0) != (asked > 0)[:, None]).sum(axis=2)
    assert signs_for(stored).distances(asked).tolist() == expected.tolist()
    assert (expected[0, 0], expected[1, 1]) == (0, 384)


def test_a_passage_without_stored_signs_does_not_take_anothers():
    stored = unit_vectors(np.random.default_rng(0), 3)
    [[own, missing]] = signs_for(stored, np.array([2, 500])).distances(stored[2:])
    assert (own, missing) == (0, (stored[2] > 0).sum())


def test_signs_estimate_cosines_and_find_the_three_nearest_that_are_near():
    chance = np.random.default_rng(1)
    query, lonely = unit_vectors(chance, 2)
    shares = np.array([0.6, 0.99, 0, 0.9, -0.5, 0.75, 0.2], np.float32)[:, None]
    stored = shares * query + np.sqrt(1 - shares**2) * unit_vectors(chance, len(shares))
    assert signs_for(stored).cosines(query) == pytest.approx(stored @ query, abs=0.12)
    assert signs_for(stored).nearest(np.array([lonely, query])).tolist() == [1, 3, 5]


def test_vectors_keep_their_sentences_when_taken_and_joined():
    for seed in range(30):
        chance = np.random.default_rng(seed)
        wholes = unit_vectors(chance, 12)
        packed = [pack(unit_vectors(chance, count)) for count in chance.integers(seed % 2, 4, 12)]
        vectors = Vectors.of(StoredVectors(wholes, b"".join(packed), np.array(list(map(len, packed)))))
        chosen = chance.integers(0, 12, 9)
        taken = vectors.take(chosen[:5]).joined(vectors.take(chosen[5:]))
        best, places = taken.best_of_each(taken.sentences[:, 0])
        for place, passage in enumerate(chosen):
            sentences = unpack(packed[passage]) if packed[passage] else wholes[[passage]]
            assert (taken.wholes[place] == wholes[passage]).all()
            assert best[place] == sentences[:, 0].max()
            assert taken.number_in_passage(place, places[place]) == (sentences[:, 0].argmax(), len(sentences))
