"""Chooses the rows of a large corpus that are worth measuring, in as few passes over all of it as will do."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memstow.orm.slot_blocks import Flag
from memstow.recall.best import best_places
from memstow.recall.corpus import EVERY_ROW, Corpus, Rows, Values, once_a_corpus
from memstow.recall.keywords import Keywords, rows_around
from memstow.recall.measures import Measures, measure_speaker, measure_wording, nearness
from memstow.recall.questions import Question
from memstow.recall.signals import Weights, kinds_of
from memstow.recall.signs import COSINE_A_SIGN, UNRELATED_DISTANCE, Distances

_COMMON_SHARE = 0.05


def shortlist(
    question: Question,
    keywords: Keywords,
    weights: Weights,
    distances: Distances,
    unrelated_cosine: float,
    count: int,
) -> Rows:
    """The `count` rows whose totals look best, ascending. `distances` are those of their signs from the query's."""
    corpus = keywords.corpus
    alike = _alike_in_wording(corpus)
    worth = weights.of("cosine")[alike.kinds] / (1 - unrelated_cosine)
    at_no_distance = weights.weigh(alike.kinds, alike.measures)
    at_no_distance += worth * (COSINE_A_SIGN * UNRELATED_DISTANCE - unrelated_cosine)
    totals: Values = (worth * -COSINE_A_SIGN).take(alike.set_of_row)
    totals *= distances
    totals += at_no_distance.take(alike.set_of_row)
    # From here on, one weight serves for every kind of passage, and the highest leaves none out unfairly.
    highest = weights.highest(alike.kinds)
    _add_keywords(totals, keywords, highest)
    by_episode = keywords.by_episode * highest["words_episode"]
    if question.period:
        by_episode += nearness(_days_of_episodes(corpus), question.period) * highest["in_period"]
    totals += by_episode.take(corpus.episodes)
    if question.speakers:
        totals += measure_speaker(corpus, question, EVERY_ROW) * highest["speaker"]
    return np.sort(best_places(totals, count))


def _add_keywords(totals: Values, keywords: Keywords, weights: Mapping[str, np.float32]) -> None:
    """A common word, which tells little and takes longest, reaches no neighbour here."""
    corpus, coverage = keywords.corpus, keywords.coverage
    totals += keywords.own * (weights["words_own"] + weights["words_nearby"])
    totals += (coverage * weights["words_complete"] + weights["words_coverage"]) * coverage
    if keywords.identifiers is not None:
        totals += keywords.identifiers * weights["words_identifiers"]
    for match in keywords.matches:
        if len(match.rows) <= len(corpus) * _COMMON_SHARE:
            around = rows_around(corpus, match.rows)
            reached = match.weights * (around[1:] != match.rows)
            totals[around[1:]] += reached * weights["words_nearby"]
            totals[around[2]] += reached[1] * corpus.has(Flag.ASKS, match.rows) * weights["words_answering"]


@once_a_corpus
def _days_of_episodes(corpus: Corpus) -> NDArray[np.int32]:
    days = np.empty(corpus.episodes.max() + 1, np.int32)
    days[corpus.episodes] = corpus.days
    return days


class _Alike(NamedTuple):
    """Sets of rows that `measure_wording` tells hardly apart, with the kind and the measures of each set."""

    set_of_row: Rows
    kinds: NDArray[np.uint8]
    measures: Measures


@once_a_corpus
def _alike_in_wording(corpus: Corpus) -> _Alike:
    standing, news = (corpus.speech[name] >> 5 for name in ("standing", "news"))
    codes: NDArray[np.intp] = corpus.flags.astype(np.intp) << 6 | standing << 3 | news
    is_used = np.zeros(codes.max() + 1, np.bool_)
    is_used[codes] = True
    (used,) = is_used.nonzero()
    numbers, examples = np.empty(len(is_used), np.intp), np.empty(len(used), np.intp)
    numbers[used] = np.arange(len(used))
    set_of_row = numbers[codes]
    examples[set_of_row] = np.arange(len(corpus))
    return _Alike(set_of_row, kinds_of(corpus)[examples], measure_wording(corpus, examples))
