"""Some rows of a corpus, with what has been measured of them and what that adds up to."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from memstow.recall.best import best_places
from memstow.recall.corpus import Corpus, Rows, Values
from memstow.recall.measures import Measures
from memstow.recall.signals import Weights, kinds_of


@dataclass(frozen=True)
class Sheet:
    weights: Weights
    rows: Rows
    kinds: NDArray[np.uint8]
    measures: Measures
    totals: Values

    @classmethod
    def of(cls, weights: Weights, corpus: Corpus, rows: Rows, measures: Measures) -> "Sheet":
        kinds = kinds_of(corpus)[rows]
        return cls(weights, rows, kinds, measures, weights.weigh(kinds, measures) + weights.offset)

    def adding(self, measures: Measures) -> "Sheet":
        totals = self.totals + self.weights.weigh(self.kinds, measures)
        return replace(self, measures=self.measures | measures, totals=totals)

    def best(self, count: int, cosines: Values | None = None) -> "Sheet":
        """The best rows, in their former order. The cosines count in the choice, but are not kept."""
        totals = self.totals
        if cosines is not None:
            totals = totals + self.weights.of("cosine").take(self.kinds) * cosines
        places = np.sort(best_places(totals, count))
        measures: Measures = {name: values[places] for name, values in self.measures.items()}
        return Sheet(self.weights, self.rows[places], self.kinds[places], measures, self.totals[places])

    def contributions(self, place: int) -> dict[str, float]:
        measures = {name: values.item(place) for name, values in self.measures.items()}
        return self.weights.contributions(self.kinds.item(place), measures)
