"""Chooses the rows of a large corpus that are worth measuring, in as few passes over all of it as will do."""

import numpy as np
from numpy.typing import NDArray

from memstow.recall.best import best_places
from memstow.recall.corpus import EVERY_ROW, Corpus, Rows, Values, once_a_corpus
from memstow.recall.keywords import Keywords
from memstow.recall.measures import Measures, measure_setting, measure_wording
from memstow.recall.questions import Question
from memstow.recall.signals import Weights, kinds_of
from memstow.recall.signs import COSINE_A_SIGN, UNRELATED_DISTANCE, Distances


def measure_roughly(corpus: Corpus, question: Question, keywords: Keywords) -> Measures:
    return {**keywords.measure_roughly(), **measure_setting(corpus, question, EVERY_ROW)}


def shortlist(
    corpus: Corpus,
    weights: Weights,
    rough: Measures,
    distances: Distances,
    unrelated_cosine: float,
    count: int,
) -> Rows:
    """The `count` rows whose totals look best, ascending. `distances` are those of their signs from the query's."""
    examples, likeness = _alike_in_wording(corpus)
    kinds = kinds_of(corpus)[examples]
    worth = weights.of("cosine")[kinds] / (1 - unrelated_cosine)
    at_no_distance = weights.weigh(kinds, measure_wording(corpus, examples))
    at_no_distance += worth * (COSINE_A_SIGN * UNRELATED_DISTANCE - unrelated_cosine)
    totals: Values = (worth * -COSINE_A_SIGN).take(likeness)
    totals *= distances
    totals += at_no_distance.take(likeness)
    for name, values in rough.items():
        # One weight serves for every kind of passage here, and the highest leaves none out unfairly.
        if weight := weights.of(name)[kinds].max():
            totals += values * weight
    return np.sort(best_places(totals, count))


@once_a_corpus
def _alike_in_wording(corpus: Corpus) -> tuple[Rows, Rows]:
    """Sorts the rows into sets that `measure_wording` tells hardly apart: a row of each set, and each row's set."""
    standing, news = (corpus.speech[name] >> 5 for name in ("standing", "news"))
    codes: NDArray[np.intp] = corpus.flags.astype(np.intp) << 6 | standing << 3 | news
    is_used = np.zeros(codes.max() + 1, np.bool_)
    is_used[codes] = True
    (used,) = is_used.nonzero()
    numbers, examples = np.empty(len(is_used), np.intp), np.empty(len(used), np.intp)
    numbers[used] = np.arange(len(used))
    likeness = numbers[codes]
    examples[likeness] = np.arange(len(corpus))
    return examples, likeness
