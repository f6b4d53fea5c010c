"""Estimates cosines from the signs of vectors, which take 48 bytes a passage."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memstow.orm.memory_orm import DIMENSIONS
from memstow.orm.passage_keys import Keys
from memstow.orm.slot_blocks import SIGNS, SlotBlocks, signs_of
from memstow.recall.best import numbers_in_groups
from memstow.recall.corpus import Rows, Values, rows_in

Distances = NDArray[np.uint16]

# Vectors at a right angle differ in half of their signs, and near that the cosine falls in a straight line.
UNRELATED_DISTANCE, COSINE_A_SIGN = DIMENSIONS / 2, np.pi / DIMENSIONS
_NEAREST_EACH, _LEAST_NEAR = 3, 0.45
_FARTHEST_NEAR = int(np.arccos(_LEAST_NEAR) / COSINE_A_SIGN)
# This many words stay in the processor's cache while they are compared.
_WORDS_AT_ONCE = 50_000
_SIGNS_OF_BYTE = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(np.float32) - 1
_FIRST_OF_EACH_BYTE = 256 * np.arange(SIGNS.itemsize)


@dataclass(frozen=True)
class Signs:
    words: NDArray[np.uint64]
    """A column of six words for each passage."""

    @classmethod
    def of(cls, blocks: SlotBlocks, keys: Keys) -> "Signs":
        places, records = rows_in(blocks, keys), blocks.records
        if (places < 0).any():
            # A slot block is not stored until one of its passages has a vector.
            records = np.append(records, np.zeros(1, SIGNS))
        return cls(np.ascontiguousarray(_as_words(records.take(places)).T))

    def take(self, rows: Rows) -> "Signs":
        return Signs(self.words.take(rows, 1))

    def distances(self, vectors: Values) -> Distances:
        """For each vector, how many of its signs differ from each passage's."""
        asked, count = _as_words(signs_of(vectors)).T[:, :, None], self.words.shape[1]
        distances, step = np.empty((len(vectors), count), np.uint16), _WORDS_AT_ONCE // asked.size
        for start in range(0, count, step):
            differing = np.bitwise_count(self.words[:, None, start : start + step] ^ asked)
            # Two words' counts fit a byte, and bytes are added faster.
            (differing[:3] + differing[3:]).sum(0, np.uint16, out=distances[:, start : start + step])
        return distances

    def cosines(self, vector: Values) -> Values:
        """Signs against a full vector, which is about twice as exact as signs against signs."""
        of_byte = vector.reshape(-1, 8) @ _SIGNS_OF_BYTE / np.abs(vector).sum()
        packed = np.ascontiguousarray(self.words.T).view(np.uint8)
        cosines: Values = of_byte.take(packed + _FIRST_OF_EACH_BYTE) @ np.ones(SIGNS.itemsize, np.float32)
        return cosines

    def nearest(self, vectors: Values) -> Rows:
        """The passages that seem to be among the nearest to one of the vectors, and near it."""
        distances = self.distances(vectors)
        which, places = np.divmod(np.flatnonzero(distances <= _FARTHEST_NEAR), distances.shape[1])
        places = places[np.lexsort((distances[which, places], which))]
        return np.unique(places[numbers_in_groups(which) < _NEAREST_EACH])


def _as_words(signs: NDArray[np.void]) -> NDArray[np.uint64]:
    return signs.view(np.uint64).reshape(len(signs), SIGNS.itemsize // 8)
