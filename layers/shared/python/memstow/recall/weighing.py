"""Narrows a corpus down to its best rows, measuring fewer of them more closely at each step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from memstow.adapters.embedder import Embedder
from memstow.recall.best import in_order
from memstow.recall.by_time import lift_for_end
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import Corpus, Rows, Values
from memstow.recall.index import Index
from memstow.recall.keywords import Keywords
from memstow.recall.measures import LEAST_COSINE, Measures, measure_closely, measure_cosines, measure_rows
from memstow.recall.questions import Question
from memstow.recall.sheet import Sheet
from memstow.recall.shortlist import shortlist
from memstow.recall.signals import Weights
from memstow.recall.signs import Distances

CLOSELY_MEASURED = 100
# For each row that is measured closely, a large corpus has this many measured, and this many compared in full.
_MEASURED_EACH, _COMPARED_EACH = 15, 1.5
_STEPS_OF_COSINE = 512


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

    def best_of_all(self, measures: Measures, count: int) -> tuple[Sheet, Closeup | None]:
        """The best rows with all their measures, and their vectors. `measures` are those of every row."""
        corpus, every_row = self.corpus, np.arange(len(self.corpus))
        sheet = Sheet.of(self.weights, corpus, every_row, measures)
        if self.vector is None:
            return sheet.best(count), None
        cosines = measure_cosines(self.embedder, self.index.cosines(corpus, every_row, self.vector))
        sheet, closeup = self._with_vectors(sheet.best(count, cosines), self.vector)
        return self._closely(sheet, closeup, cosines.take(self._beside(sheet.rows))), closeup

    def best_of_likely(
        self, rough: Measures, vector: Values, distances: Distances, count: int
    ) -> tuple[Sheet, Closeup]:
        """The same among the rows that look best when cosines are estimated from signs."""
        corpus, unrelated = self.corpus, self.embedder.unrelated_cosine
        rows = shortlist(corpus, self.weights, rough, distances, unrelated, count * _MEASURED_EACH)
        estimates = measure_cosines(self.embedder, self.index.signs(corpus, rows).cosines(vector))
        compared = self._measured(rows).best(int(count * _COMPARED_EACH), estimates)
        compared, closeup = self._with_vectors(compared, vector)
        sheet = compared.best(count)
        closeup = closeup.take(compared.rows.searchsorted(sheet.rows))
        beside, places = np.unique(self._beside(sheet.rows), return_inverse=True)
        cosines = measure_cosines(self.embedder, self.index.cosines(corpus, beside, vector))
        return self._closely(sheet, closeup, cosines.take(places)), closeup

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

    def _beside(self, rows: Rows) -> Rows:
        return np.concatenate([self.corpus.previous[rows], self.corpus.following[rows]])

    def _closely(self, sheet: Sheet, closeup: Closeup, beside: Values) -> Sheet:
        # PostgreSQL's cosines and those of kept vectors differ in the seventh place, which should not reach a score.
        before, after = np.rint(beside * _STEPS_OF_COSINE).reshape(2, -1) / _STEPS_OF_COSINE
        return sheet.adding(measure_closely(self.corpus, sheet.rows, sheet.totals, closeup, before, after))

    def _note(self, sheet: Sheet, totals: Values) -> None:
        for place, (row, total) in enumerate(zip(sheet.rows.tolist(), totals.tolist(), strict=True)):
            self._known[row] = total, sheet, place


def _contributions(total: float, sheet: Sheet, place: int) -> dict[str, float]:
    parts = sheet.contributions(place)
    # What the total has beyond the sheet's is the lift for the latest or the earliest.
    return parts | {"date": parts.get("date", 0) + total - sheet.totals.item(place)}
