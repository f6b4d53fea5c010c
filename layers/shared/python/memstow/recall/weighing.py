"""Narrows a corpus down to its best rows, measuring fewer of them more closely at each step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from memstow.adapters.embedder import Embedder
from memstow.recall.best import best_places, in_order
from memstow.recall.by_time import lift_for_end
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import Corpus, Rows, Values
from memstow.recall.index import Index
from memstow.recall.keywords import Keywords
from memstow.recall.measures import (
    LEAST_COSINE,
    Measures,
    measure_closely,
    measure_context,
    measure_cosines,
    measure_rows,
)
from memstow.recall.questions import Question
from memstow.recall.sheet import Sheet
from memstow.recall.shortlist import shortlist
from memstow.recall.signals import Weights
from memstow.recall.signs import Distances

CLOSELY_MEASURED = 100
# In a large corpus each vector is a read from a page of its own, so fewer rows are measured closely.
_LEAST_OF_LARGE, _SHARE_IN_CONTEXT = 80, 0.3
# Its shortlist has this many rows for each of those, or this many times the square root of its size.
_MEASURED_EACH, _MEASURED_BY_ROOT = 12, 3


class Weighed(NamedTuple):
    total: float
    contributions: Callable[[], dict[str, float]]
    """Gives what each signal added to the total."""


@dataclass(frozen=True)
class Weighing:
    embedder: Embedder
    index: Index
    corpus: Corpus
    question: Question
    keywords: Keywords
    weights: Weights
    vector: Values | None
    _known: dict[int, tuple[float, Sheet, int]] = field(default_factory=dict)
    """For each row that has its final total: that, and the row's sheet and its place there."""

    def best_of_all(self, measures: Measures, wanted: int) -> tuple[Sheet, Closeup | None]:
        """The best rows with all their measures, and their vectors. `measures` are those of every row."""
        corpus, every_row, count = self.corpus, np.arange(len(self.corpus)), max(wanted, CLOSELY_MEASURED)
        sheet = Sheet.of(self.weights, corpus, every_row, measures)
        if self.vector is None:
            return sheet.best(count), None
        cosines = self._cosines(every_row, self.vector)
        sheet, closeup = self._closely(sheet.best(count, cosines), self.vector)
        return sheet.adding(measure_context(cosines.take(corpus.beside(sheet.rows)))), closeup

    def best_of_likely(self, vector: Values, distances: Distances, wanted: int) -> tuple[Sheet, Closeup]:
        """The same among the rows that look best when cosines are estimated from signs."""
        corpus, count = self.corpus, max(wanted, _LEAST_OF_LARGE)
        measured = max(count * _MEASURED_EACH, int(_MEASURED_BY_ROOT * len(corpus) ** 0.5))
        unrelated = self.embedder.unrelated_cosine
        rows = shortlist(self.question, self.keywords, self.weights, distances, unrelated, measured)
        sheet, closeup = self._closely(
            self._measured(rows).best(count, self._estimates(rows, vector)), vector
        )
        beside = corpus.beside(sheet.rows)
        cosines = self._estimates(beside.ravel(), vector).reshape(beside.shape)
        # Estimates will do for the neighbours of the rows that are too far down to be returned.
        best = best_places(sheet.adding(measure_context(cosines)).totals, int(count * _SHARE_IN_CONTEXT))
        rows, places = np.unique(beside[:, best], return_inverse=True)
        cosines[:, best] = self._cosines(rows, vector).take(places)
        return sheet.adding(measure_context(cosines)), closeup

    def in_order(self, sheet: Sheet, *, lifts_end: bool) -> Rows:
        """The sheet's rows, best first. Their totals are final from now on."""
        totals = sheet.totals
        if self.question.end and lifts_end:
            totals = totals + lift_for_end(self.corpus, self.question, sheet.rows, totals, sheet.measures)
        self._note(sheet, totals)
        return sheet.rows[in_order(sheet.rows, totals)]

    def weighed(self, rows: list[int]) -> list[Weighed]:
        """A row that was not among the best is weighed now, without the close measures."""
        if unknown := sorted(set(rows) - self._known.keys()):
            sheet = self._measured(np.array(unknown))
            if self.vector is not None:
                sheet, _ = self._with_vectors(sheet, self.vector)
            self._note(sheet, sheet.totals)
        return [
            Weighed(each[0], partial(_contributions, *each)) for each in map(self._known.__getitem__, rows)
        ]

    def _measured(self, rows: Rows) -> Sheet:
        measures = measure_rows(self.corpus, self.question, self.keywords, rows)
        return Sheet.of(self.weights, self.corpus, rows, measures)

    def _with_vectors(self, sheet: Sheet, vector: Values) -> tuple[Sheet, Closeup]:
        vectors = self.index.vectors(self.corpus, sheet.rows)
        closeup = Closeup(self.embedder, self.corpus.keys[sheet.rows], vectors, vector)
        return sheet.adding({"cosine": np.maximum(closeup.cosines, LEAST_COSINE)}), closeup

    def _closely(self, sheet: Sheet, vector: Values) -> tuple[Sheet, Closeup]:
        sheet, closeup = self._with_vectors(sheet, vector)
        return sheet.adding(measure_closely(self.corpus, sheet.rows, sheet.totals, closeup)), closeup

    def _cosines(self, rows: Rows, vector: Values) -> Values:
        return measure_cosines(self.embedder, self.index.cosines(self.corpus, rows, vector))

    def _estimates(self, rows: Rows, vector: Values) -> Values:
        return measure_cosines(self.embedder, self.index.signs(self.corpus, rows).cosines(vector))

    def _note(self, sheet: Sheet, totals: Values) -> None:
        for place, (row, total) in enumerate(zip(sheet.rows.tolist(), totals.tolist(), strict=True)):
            self._known[row] = total, sheet, place


def _contributions(total: float, sheet: Sheet, place: int) -> dict[str, float]:
    parts = sheet.contributions(place)
    # What the total has beyond the sheet's is the lift for the latest or the earliest.
    return parts | {"date": parts.get("date", 0) + total - sheet.totals.item(place)}
