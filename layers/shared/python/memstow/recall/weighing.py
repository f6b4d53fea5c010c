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
from memstow.recall.measures import Measures, measure_closely, measure_cosines, measure_rows
from memstow.recall.questions import Question
from memstow.recall.sheet import Sheet
from memstow.recall.shortlist import shortlist
from memstow.recall.signals import Weights
from memstow.recall.signs import Distances

CLOSELY_MEASURED = 100
# For each row that is measured closely, a large corpus has this many measured, and this many compared in full.
_MEASURED_EACH, _COMPARED_EACH = 20, 3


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

    def of_all(self, measures: Measures) -> Sheet:
        return Sheet.of(self.weights, self.corpus, np.arange(len(self.corpus)), measures)

    def of_likely(self, rough: Measures, distances: Distances, wanted: int) -> Sheet:
        """The rows that look best when cosines are estimated from signs."""
        assert self.vector is not None
        count, unrelated = max(wanted, CLOSELY_MEASURED), self.embedder.unrelated_cosine
        rows = shortlist(self.corpus, self.weights, rough, distances, unrelated, count * _MEASURED_EACH)
        cosines = measure_cosines(self.embedder, self.index.signs(self.corpus, rows).cosines(self.vector))
        return self._measured(rows).best(count * _COMPARED_EACH, cosines)

    def finish(self, sheet: Sheet, wanted: int, *, lifts_end: bool) -> tuple[Rows, Closeup | None]:
        """The `wanted` best of the sheet's rows in their order, and the vectors that were read for them."""
        count, closeup = max(wanted, CLOSELY_MEASURED), None
        if self.vector is None:
            sheet = sheet.best(count)
        else:
            if len(sheet.rows) > count:
                cosines = self.index.cosines(self.corpus, sheet.rows, self.vector)
                sheet = sheet.best(count, measure_cosines(self.embedder, cosines))
            sheet, closeup = self._closely(sheet, self.vector)
        totals = sheet.totals
        if self.question.end and lifts_end:
            totals = totals + lift_for_end(self.corpus, self.question, sheet.rows, totals, sheet.measures)
        self._note(sheet, totals)
        return sheet.rows[in_order(sheet.rows, totals)[:wanted]], closeup

    def weighed(self, rows: list[int]) -> list[Weighed]:
        """A row that was not among the best is weighed now, without the close measures."""
        if unknown := [row for row in rows if row not in self._known]:
            sheet = self._measured(np.array(unknown))
            if self.vector is not None:
                vectors, places = self.index.vectors(self.corpus, sheet.rows)
                cosines = np.vecdot(vectors.wholes[places], self.vector)
                sheet = sheet.adding({"cosine": measure_cosines(self.embedder, cosines)})
            self._note(sheet, sheet.totals)
        return [
            Weighed(each[0], partial(_contributions, *each)) for each in map(self._known.__getitem__, rows)
        ]

    def _measured(self, rows: Rows) -> Sheet:
        measures = measure_rows(self.corpus, self.question, self.keywords, rows)
        return Sheet.of(self.weights, self.corpus, rows, measures)

    def _closely(self, sheet: Sheet, vector: Values) -> tuple[Sheet, Closeup]:
        """Every cosine that counts is taken here, so that a total is the same whether or not vectors were kept."""
        corpus, rows = self.corpus, sheet.rows
        around = np.concatenate([rows, corpus.previous[rows], corpus.following[rows]])
        vectors, places = self.index.vectors(corpus, around)
        cosines = measure_cosines(self.embedder, np.vecdot(vectors.wholes.take(places, 0), vector))
        own, before, after = cosines.reshape(3, -1)
        closeup = Closeup(self.embedder, corpus.keys[rows], vectors.take(places[: len(rows)]), vector)
        sheet = sheet.adding({"cosine": own})
        return sheet.adding(measure_closely(corpus, rows, sheet.totals, closeup, before, after)), closeup

    def _note(self, sheet: Sheet, totals: Values) -> None:
        for place, (row, total) in enumerate(zip(sheet.rows.tolist(), totals.tolist(), strict=True)):
            self._known[row] = total, sheet, place


def _contributions(total: float, sheet: Sheet, place: int) -> dict[str, float]:
    parts = sheet.contributions(place)
    # What the total has beyond the sheet's is the lift for the latest or the earliest.
    return parts | {"date": parts.get("date", 0) + total - sheet.totals.item(place)}
