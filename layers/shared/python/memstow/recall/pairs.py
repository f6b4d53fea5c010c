"""Pairs hits with the passages that may change them, among all that their owner has said."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memstow.orm.memory_orm import DIMENSIONS
from memstow.orm.passage_keys import same_owner
from memstow.orm.searching import FoundPassage
from memstow.orm.slot_blocks import CERTAIN, Flag
from memstow.passages.classifiers import classifier_of
from memstow.recall.best import best_places, numbers_in_groups
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import Corpus, Rows, once_a_corpus
from memstow.recall.queries import Query
from memstow.recall.rank import Ranking
from memstow.recall.revisions import revisers_of
from memstow.recall.same_thing import (
    Meaning,
    Sentence,
    could_change,
    may_be_one_thing,
)
from memstow.recall.statement_examples import STATEMENTS

Split = Callable[[str], list[str]]

_MOST_EXAMINED = 50
_RIVALS_EACH = 6
_LEAST_TELLING = 0.4
_LEAST_COSINE_OF_REVISED = 0.6
# The hits' signs are compared with those of this many passages, and past so many comparisons only the best hits' are.
_MOST_COMPARED, _MOST_COMPARISONS = 2_000, 50_000


class Comparison(NamedTuple):
    earlier: Sentence
    later: Meaning
    place: tuple[int, int]
    """Which sentence of its passage the later one is, from 0, and how many the passage has."""
    cosine: float


class Pair(NamedTuple):
    earlier: int
    later: int
    """The passages' keys."""
    compared: Comparison | None = None
    """None if the link is known already."""


def pairs_of(ranking: Ranking, hits: Mapping[int, FoundPassage], split: Split) -> list[Pair]:
    """The hits and the passages that may change them, as far as can be told without the text of those."""
    everything, closeup = ranking.query.index.everything(), ranking.closeup
    roles, keys = _roles(everything, ranking.query.embedder.english_only), list(hits)[:_MOST_EXAMINED]
    rows = everything.rows_of(np.array(keys, np.int64)).tolist()
    spoken = {key: row for key, row in zip(keys, rows, strict=True) if row >= 0 and roles.spoken[row]}
    revisers = {key: roles.revisers.item(row) for key, row in spoken.items()}
    pairs = [Pair(key, everything.keys.item(row)) for key, row in revisers.items() if row >= 0]
    telling = [key for key, row in spoken.items() if roles.telling[row]]
    pairs += [pair for key in telling for pair in _of_one_kind(closeup, key, hits[key], split)]
    if closeup and (own := [closeup.place_of_key[key] for key in telling if key in closeup.place_of_key]):
        closeup = _widened(ranking.query, roles, closeup, np.array(own))
        pairs += _alike(everything, roles, closeup, np.array(own), hits, split)
    return pairs


@dataclass(frozen=True)
class _Roles:
    """What each row can be to an update."""

    spoken: NDArray[np.bool_]
    telling: NDArray[np.bool_]
    """It is a person's, and more than small talk. One that has not been described may be."""
    revisers: Rows
    comparable: NDArray[np.bool_]


@once_a_corpus
def _roles(corpus: Corpus, english_only: bool) -> _Roles:
    # To a model that knows only English, all sentences of another language are alike.
    spoken = corpus.has(Flag.OWN | Flag.REPLY) & ~(corpus.has(Flag.FOREIGN) & english_only)
    telling = corpus.speech["standing"].astype(np.uint16) + corpus.speech["news"] >= _LEAST_TELLING * CERTAIN
    telling = corpus.has(Flag.OWN) & (telling | corpus.has(Flag.HAS_NUMBER) | (corpus.speech["flags"] == 0))
    revisers = revisers_of(corpus, spoken)
    return _Roles(spoken, telling, revisers, telling | (revisers >= 0))


def _of_one_kind(closeup: Closeup | None, key: int, hit: FoundPassage, split: Split) -> list[Pair]:
    """Pair standing facts of which a person has only one, such as a home, however differently they are worded."""
    if not (rivals := hit.rivals):
        return []
    sentences = split(hit.text)
    # In a longer message, the fact may be beside the point of the query.
    if len(sentences) > 1 and closeup and (place := closeup.place_of_key.get(key)) is not None:
        number, count = closeup.vectors.number_in_passage(place, closeup.nearest_sentences[1].item(place))
        if count == len(sentences):
            nearest = sentences[number]
            rivals = [(rival, fact) for rival, fact in rivals if fact in nearest or nearest in fact]
    return [Pair(key, rival) for rival, _ in rivals]


def _widened(query: Query, roles: _Roles, closeup: Closeup, own: Rows) -> Closeup:
    """Add the passages most like the hits that a filter, or the query, kept off the shortlist."""
    index, everything = query.index, query.index.everything()
    seen = everything.rows_of(closeup.keys)
    unseen = roles.comparable.copy()
    unseen[seen] = False
    if len(everything) <= _MOST_COMPARED:
        (rows,) = unseen.nonzero()
    else:
        # What is like a hit is somewhat like the query too.
        nearness = (DIMENSIONS - query.distances(everything)) * unseen
        rows = np.sort(best_places(nearness, _MOST_COMPARED))
        rows = rows[unseen[rows]]
    if not len(rows := rows[everything.moments[rows] > everything.moments[seen[own]].min()]):
        return closeup
    probes = closeup.vectors.sentences[closeup.nearest_sentences[1][own[: _MOST_COMPARISONS // len(rows)]]]
    if not len(rows := rows[index.signs(everything, rows).nearest(probes)]):
        return closeup
    return closeup.joined(everything.keys[rows], index.vectors(everything, rows))


def _alike(
    everything: Corpus,
    roles: _Roles,
    closeup: Closeup,
    own: Rows,
    hits: Mapping[int, FoundPassage],
    split: Split,
) -> list[Pair]:
    """Pair each hit's sentence that is nearest to the query with the sentences most like it."""
    vectors, keys, focus = closeup.vectors, closeup.keys, closeup.nearest_sentences[1][own]
    rows = everything.rows_of(keys)
    revisers, speakers, moments = roles.revisers[rows], everything.speakers[rows], everything.moments[rows]
    # From here on, a table has a row for each hit and a column for each passage of the closeup.
    products, nearest = vectors.best_of_each(vectors.sentences[focus] @ vectors.sentences.T)
    cosines = closeup.embedder.above_chance(products)
    theirs = same_owner(keys, keys[own, None]) & (rows != rows[own, None])
    which, places = (theirs & (revisers >= 0) & (cosines >= _LEAST_COSINE_OF_REVISED)).nonzero()
    pairs = list(map(Pair, keys[own[which]].tolist(), everything.keys[revisers[places]].tolist()))
    which, places = (
        theirs
        & roles.telling[rows]
        & (speakers == speakers[own, None])
        & may_be_one_thing(cosines, closeup.sentence_cosines[nearest])
    ).nonzero()
    # A repeat moves a memory's time and not its passage's, so one that seems earlier is also looked at, last.
    order = np.lexsort((-cosines[which, places], moments[places] < moments[own[which]], which))
    order = order[numbers_in_groups(which) < _RIVALS_EACH]
    which, places = which[order], places[order]
    sides = own[which], focus[which], places, nearest[which, places], cosines[which, places]
    return pairs + _compared(closeup, hits, split, *(side.tolist() for side in sides))


def _compared(
    closeup: Closeup,
    hits: Mapping[int, FoundPassage],
    split: Split,
    earlier: list[int],
    earlier_sentences: list[int],
    later: list[int],
    later_sentences: list[int],
    cosines: list[float],
) -> list[Pair]:
    """The pairs whose later sentence could change the earlier, whatever its words. All are given by their places."""
    vectors, keys = closeup.vectors, closeup.keys
    meanings = _meanings(closeup, list({*earlier_sentences, *later_sentences}))
    said = {
        place: Sentence(
            sentence_of(split, hits[keys.item(place)].text, *vectors.number_in_passage(place, sentence)),
            meanings[sentence],
        )
        for place, sentence in set(zip(earlier, earlier_sentences, strict=True))
    }
    return [
        Pair(
            keys.item(one),
            keys.item(other),
            Comparison(said[one], meanings[sentence], vectors.number_in_passage(other, sentence), cosine),
        )
        for one, other, sentence, cosine in zip(earlier, later, later_sentences, cosines, strict=True)
        if could_change(said[one], meanings[sentence], cosine)
    ]


def _meanings(closeup: Closeup, sentences: list[int]) -> dict[int, Meaning]:
    chances = classifier_of(closeup.embedder, STATEMENTS).chances(closeup.vectors.sentences[sentences])
    columns = [closeup.sentence_cosines[sentences], *(chances[kind] for kind in Meaning._fields[1:])]
    return dict(zip(sentences, map(Meaning, *(column.tolist() for column in columns)), strict=True))


def sentence_of(split: Split, passage: str, number: int, count: int) -> str:
    """A passage whose vectors are not those of its sentences is taken whole."""
    parts = split(passage)
    return parts[number] if len(parts) == count else passage
