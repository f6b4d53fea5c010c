"""Scores the passages that meet a condition against one query."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial, reduce
from operator import or_

import numpy as np

from memstow.passages.languages import from_bits
from memstow.recall.best import best_places, in_order
from memstow.recall.by_time import totals_by_time
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import Rows, Values
from memstow.recall.keywords import Keywords, match_keywords
from memstow.recall.measures import Measures, measure_rows
from memstow.recall.queries import Query
from memstow.recall.questions import Question, read_question
from memstow.recall.signals import groups_of, intents_of, shipped_model
from memstow.recall.threads import meanwhile
from memstow.recall.weighing import Weighed, Weighing
from memstow.runtime import Runtime


@dataclass(frozen=True)
class Ranking:
    query: Query
    question: Question
    best: list[int]
    """The keys of the passages with the highest totals, best first. Of two equals, the newer comes first."""
    weigh: Callable[[list[int]], list[Weighed]]
    """Takes any rows of the corpus."""
    closeup: Closeup | None = None

    def weighed(self, keys: Iterable[int]) -> dict[int, Weighed]:
        """Those of the passages that are in the corpus."""
        wanted = np.fromiter(keys, np.int64)
        rows = self.query.corpus.rows_of(wanted)
        return dict(zip(wanted[rows >= 0].tolist(), self.weigh(rows[rows >= 0].tolist()), strict=True))

    def vector_of(self, key: int) -> Values | None:
        if self.closeup is None or (place := self.closeup.place_of_key.get(key)) is None:
            return None
        vector: Values = self.closeup.vectors.wholes[place]
        return vector


def rank(runtime: Runtime, query: Query, today: date, wanted: int) -> Ranking:
    """The `wanted` best passages for the query."""
    settings, embedder, index, corpus = runtime.settings.search, runtime.embedder, query.index, query.corpus
    off = settings.signals_off
    is_large = len(corpus) > settings.exact_up_to and "meaning" not in off and index.has_own_signs()
    # Embedding takes longest, so another thread reads and measures the keywords beside it.
    with meanwhile(partial(_read_and_measure, query, today, not is_large)) as reading:
        vector = None if "meaning" in off else query.vector()
        distances = query.distances(corpus) if is_large else None
        question, keywords, measures = reading.result()
    if question.only_time and "date" not in off:
        return _by_time(query, question, today, wanted)
    groups = groups_of(is_foreign=question.is_foreign, english_only=embedder.english_only)
    weights = shipped_model().for_query(intents_of(embedder, question, vector), groups, off)
    weighing = Weighing(embedder, index, corpus, question, keywords, weights, vector)
    if vector is None or distances is None:
        sheet, closeup = weighing.best_of_all(measures, wanted)
    else:
        sheet, closeup = weighing.best_of_likely(vector, distances, wanted)
    rows = weighing.in_order(sheet, lifts_end="date" not in off)[:wanted]
    return Ranking(query, question, corpus.keys[rows].tolist(), weighing.weighed, closeup)


def _read_and_measure(query: Query, today: date, measures_all: bool) -> tuple[Question, Keywords, Measures]:
    """All that needs no vector. The measures are those of every row, or none."""
    index, corpus = query.index, query.corpus
    languages = from_bits(reduce(or_, (owner.languages for owner in index.owners)))
    question = read_question(query.text, query.speakers, languages, today)
    keywords = match_keywords(
        corpus,
        question,
        index.postings([term for word in question.words for term in word.terms]),
        passage_count=sum(owner.passage_count for owner in index.owners),
        term_count=sum(owner.term_count for owner in index.owners),
    )
    measures = measure_rows(corpus, question, keywords, np.arange(len(corpus))) if measures_all else {}
    return question, keywords, measures


def _by_time(query: Query, question: Question, today: date, wanted: int) -> Ranking:
    totals = totals_by_time(query.corpus, question, today)
    best: Rows = best_places(totals, wanted)

    def weigh(rows: list[int]) -> list[Weighed]:
        return [Weighed(totals.item(row), lambda: {"date": 1}) for row in rows]

    return Ranking(query, question, query.corpus.keys[best[in_order(best, totals[best])]].tolist(), weigh)
