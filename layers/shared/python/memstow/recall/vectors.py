"""The vectors of passages and of their sentences."""

from dataclasses import dataclass

import numpy as np

from memstow.orm.stored_vectors import StoredVectors
from memstow.passages.sentences import PACKED_BYTES, unpack
from memstow.recall.corpus import Rows, Values


@dataclass(frozen=True)
class Vectors:
    """A passage of one sentence has its own vector as that sentence's."""

    wholes: Values
    sentences: Values
    sizes: Rows
    """How many sentences each passage has."""
    starts: Rows

    @classmethod
    def of(cls, stored: StoredVectors) -> "Vectors":
        counts = stored.sentence_bytes.astype(np.intp) // PACKED_BYTES
        sizes, sentences = np.maximum(counts, 1), unpack(stored.sentences)
        if not counts.all():
            unpacked, sentences = sentences, stored.wholes.repeat(sizes, axis=0)
            sentences[(counts > 0).repeat(sizes)] = unpacked
        return cls(stored.wholes, sentences, sizes, sizes.cumsum() - sizes)

    def take(self, places: Rows) -> "Vectors":
        sizes = self.sizes[places]
        starts = sizes.cumsum() - sizes
        sentences = (self.starts[places] - starts).repeat(sizes)
        sentences += np.arange(len(sentences))
        return Vectors(self.wholes.take(places, 0), self.sentences.take(sentences, 0), sizes, starts)

    def joined(self, more: "Vectors") -> "Vectors":
        sizes = np.append(self.sizes, more.sizes)
        wholes, sentences = np.vstack([self.wholes, more.wholes]), np.vstack([self.sentences, more.sentences])
        return Vectors(wholes, sentences, sizes, sizes.cumsum() - sizes)

    def number_in_passage(self, passage: int, sentence: int) -> tuple[int, int]:
        """Which sentence of the passage this is, from 0, and how many it has."""
        return sentence - self.starts.item(passage), self.sizes.item(passage)

    def best_of_each(self, by_sentence: Values) -> tuple[Values, Rows]:
        """Given a value for each sentence, or a row of them for each of several vectors: each passage's highest,
        and the place of the sentence that has it.
        """
        count = len(self.sentences)
        best = np.maximum.reduceat(by_sentence, self.starts, axis=-1)
        places = np.where(by_sentence == best.repeat(self.sizes, axis=-1), np.arange(count), count)
        return best, np.minimum.reduceat(places, self.starts, axis=-1)
