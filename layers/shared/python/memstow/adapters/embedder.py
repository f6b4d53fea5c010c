"""What every embedding back end offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memstow.errors import JobError, SetupError
from memstow.settings import DEFAULT_MODEL, EmbeddingSettings

DIMENSIONS = 384
_DEFAULT_MODEL_TOKENS = 256
_UNKNOWN_MODEL_TOKENS = 128
# A model puts one before a text and one after it.
_MARKERS = 2
_UNRELATED_QUERIES = (
    "When does the ferry leave on Sundays?",
    "Who composed this symphony?",
    "What did the dentist say about my tooth?",
    "How is a mortgage's interest calculated?",
)
_UNRELATED_TEXTS = (
    "Basalt forms when lava cools quickly.",
    "She knitted a green scarf for her nephew.",
    "The compiler rejects unused imports.",
    "Our team lost the match after a late penalty.",
    "Simmer the onions until they are soft.",
    "Parliament passed the bill on its third reading.",
)


class EmbeddingError(JobError):
    """Embedding failed. A job that meets this error spends a try."""

    status, error = 502, "embedding_failed"


class Embedder(ABC):
    def __init__(self, settings: EmbeddingSettings, model_tokens: int | None = None) -> None:
        """`model_tokens` is the model's own limit, where it states one. `count_tokens` must work by now."""
        self._settings = settings
        self.is_default = is_default = settings.model == DEFAULT_MODEL
        self.is_default = is_default and not (settings.query_prefix or settings.passage_prefix)
        """Whether its vectors are those that the shipped classifiers were trained on."""
        self.english_only = is_default if settings.english_only is None else settings.english_only
        limits = [settings.max_tokens, model_tokens or (_DEFAULT_MODEL_TOKENS if is_default else None)]
        self._max_tokens = min(filter(None, limits), default=_UNKNOWN_MODEL_TOKENS)
        self.window = self._max_tokens - _MARKERS - self.count_tokens(settings.passage_prefix)
        """The tokens of text that one vector covers."""
        if self.window < self._max_tokens // 2:
            raise SetupError(f"embedding.passage_prefix takes most of the model's {self._max_tokens} tokens.")

    @cached_property
    def unrelated_cosine(self) -> float:
        """What a query and a text with nothing in common score under this model."""
        if self._settings.unrelated_cosine is not None:
            return self._settings.unrelated_cosine
        if self._settings.model == DEFAULT_MODEL:
            return 0.0
        queries = [self._settings.query_prefix + query for query in _UNRELATED_QUERIES]
        texts = [self._settings.passage_prefix + text for text in _UNRELATED_TEXTS]
        vectors = self._unit(self._encode(queries + texts))
        return float((vectors[: len(queries)] @ vectors[len(queries) :].T).mean())

    def above_chance(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """Rescale this model's cosines, so that unrelated texts get 0 and equal ones 1."""
        return (cosines - np.float32(self.unrelated_cosine)) / np.float32(1 - self.unrelated_cosine)

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text. A text longer than the window is cut to it."""
        if not texts:
            return np.empty((0, DIMENSIONS), np.float32)
        return self._unit(self._encode([self._settings.passage_prefix + text for text in texts]))

    def embed_query(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._unit(self._encode_query(self._settings.query_prefix + text))[0]
        return vector

    def warm_up(self) -> None:
        """Loads what the first add and the first search would otherwise wait for."""
        self.embed(["A passage."])
        self.embed_query("A query.")
        _ = self.unrelated_cosine

    @abstractmethod
    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text, not yet normalised."""

    def _encode_query(self, text: str) -> NDArray[np.float32]:
        return self._encode([text])

    def _unit(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        model = self._settings.model
        if vectors.shape[1] != DIMENSIONS:
            raise EmbeddingError(
                f"{model} gives vectors of {vectors.shape[1]} dimensions, and Memstow stores {DIMENSIONS}. "
                "Change embedding.model, or set embedding.request_dimensions if a gateway can shorten them.",
                permanent=True,
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        # NaN fails both comparisons.
        if not all(0 < length < np.inf for length in lengths[:, 0].tolist()):
            raise EmbeddingError(f"{model} gave a vector that is zero or not finite.")
        unit: NDArray[np.float32] = vectors / lengths
        return unit
