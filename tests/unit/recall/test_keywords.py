import numpy as np

from memstow.orm.searching import Eligible
from memstow.orm.slot_blocks import SPEECH, TRAITS, Flag, SlotBlocks
from memstow.recall.corpus import Corpus
from memstow.recall.keywords import Keywords, Match


def test_a_word_reaches_two_lines_each_way_in_its_own_conversation_and_stops_at_a_gap():
    for seed in range(100):
        chance = np.random.default_rng(seed)
        size = int(chance.integers(1, 60))
        runs = chance.integers(0, 3, size)
        lines = [np.flatnonzero(runs == run).tolist() for run in range(3)]
        records = np.zeros(size, TRAITS)
        records["flags"] = Flag.LIVE | Flag.CONVERSATION
        for slots in lines:
            records["previous"][slots[1:]] = np.diff(slots)
        hidden = np.flatnonzero(chance.random(size) < 0.2)
        corpus = Corpus.of(
            SlotBlocks(np.array([0]), records, np.array([size])),
            np.zeros(size, SPEECH),
            Eligible(hidden, all_but=True),
        )
        rows = np.flatnonzero(chance.random(len(corpus)) < 0.3)
        weights = chance.random(len(rows), np.float32)

        expected = dict.fromkeys(corpus.keys.tolist(), 0)
        for slot, weight in zip(corpus.keys[rows].tolist(), weights.tolist(), strict=True):
            slots = lines[runs[slot]]
            for onward in (slots[slots.index(slot) :], slots[slots.index(slot) :: -1]):
                for reached in onward[:3]:
                    if reached not in expected:
                        break
                    expected[reached] = max(expected[reached], weight)
        zeros = np.zeros(size, np.float32)
        keywords = Keywords(corpus, [Match(rows, weights)], zeros, zeros, None, zeros)
        asked = np.flatnonzero(chance.random(len(corpus)) < (1, 0.5)[seed % 2])
        nearby = keywords.measure(asked)["words_nearby"]
        assert nearby.tolist() == [expected[key] for key in corpus.keys[asked].tolist()]
