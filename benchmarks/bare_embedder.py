"""The yardstick of the speed figures, which must not move when the product's embedder is tuned."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memstow.adapters.embedder import DIMENSIONS
from memstow.adapters.embedder_onnx import MODEL_FILES, OnnxEmbedder
from memstow.adapters.onnx_models import batches
from memstow.settings import EmbeddingSettings

# isort: split
# The adapters turn its telemetry off first.
import onnxruntime

_BATCH_TOKENS = 1024


class BareEmbedder(OnnxEmbedder):
    """The fp32 model, one batch after another, with every core on each batch."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        super().__init__(settings)
        options = onnxruntime.SessionOptions()
        # Threads that spin on after a run would slow the contender that is timed next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.intra_op.allow_spinning", "1")
        options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
        file = str(self._folder / MODEL_FILES[0])
        self._bare = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = [self._ids(text) for text in texts]
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for batch in batches([len(ids) for ids in encoded], _BATCH_TOKENS):
            vectors[batch] = self._run(self._bare, [encoded[index] for index in batch])
        return vectors
