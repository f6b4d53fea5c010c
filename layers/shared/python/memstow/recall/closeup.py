"""The passages whose vectors a search has read, beside its query's vector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memstow.adapters.embedder import Embedder
from memstow.orm.passage_keys import Keys
from memstow.recall.corpus import Rows, Values
from memstow.recall.vectors import Vectors


@dataclass(frozen=True)
class Closeup:
    """Cosines are above chance. They come from `vecdot`, since a matrix product rounds equal rows differently."""

    embedder: Embedder
    keys: Keys
    vectors: Vectors
    query: Values

    def joined(self, keys: Keys, vectors: Vectors) -> "Closeup":
        return Closeup(self.embedder, np.append(self.keys, keys), self.vectors.joined(vectors), self.query)

    @cached_property
    def place_of_key(self) -> dict[int, int]:
        return dict(zip(self.keys.tolist(), range(len(self.keys)), strict=True))

    @cached_property
    def cosines(self) -> Values:
        return self.embedder.above_chance(np.vecdot(self.vectors.wholes, self.query))

    @cached_property
    def sentence_cosines(self) -> Values:
        return self.embedder.above_chance(np.vecdot(self.vectors.sentences, self.query))

    @cached_property
    def nearest_sentences(self) -> tuple[Values, Rows]:
        """The cosine of each passage's sentence that is nearest to the query, and its place among the sentences."""
        return self.vectors.best_of_each(self.sentence_cosines)
