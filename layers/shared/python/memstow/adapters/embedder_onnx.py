"""all-MiniLM-L6-v2 through ONNX Runtime. Its vectors equal those of sentence-transformers."""

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memstow.adapters.embedder import Embedder
from memstow.adapters.model_files import fetch_files
from memstow.adapters.onnx_models import open_session, padded, run_in_batches
from memstow.errors import SetupError
from memstow.settings import DEFAULT_MODEL, EmbeddingSettings

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

HUB_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
HUB_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FP32, _INT8, _TOKENIZER = MODEL_FILES = ("onnx/model.onnx", "onnx/model_quantized.onnx", "tokenizer.json")


def fetch_model(settings: EmbeddingSettings) -> Path:
    """The model's folder, downloaded if this machine does not have it yet."""
    if settings.path is not None:
        if missing := [name for name in (_FP32, _TOKENIZER) if not (settings.path / name).is_file()]:
            raise SetupError(f"embedding.path ({settings.path}) lacks {' and '.join(missing)}.")
        return settings.path
    if settings.model != DEFAULT_MODEL:
        raise SetupError(
            f"The built-in embedder runs only {DEFAULT_MODEL}. For {settings.model}, "
            "set embedding.backend to sentence-transformers or gateway."
        )
    remedy = "Check the network, or set embedding.path to a folder with the model."
    return fetch_files(HUB_REPOSITORY, HUB_REVISION, MODEL_FILES, remedy)


class OnnxEmbedder(Embedder):
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._folder = fetch_model(settings)
        self._tokenizer = Tokenizer.from_file(str(self._folder / _TOKENIZER))
        # The file pads and cuts at 128.
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # int8 is quicker, but unfit for passages: its vectors depend on the rest of the batch.
        self._query_file = _INT8 if (self._folder / _INT8).is_file() else _FP32
        self._sessions: dict[str, InferenceSession] = {}
        self._loading = threading.Lock()
        super().__init__(settings)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        run = partial(self._run, self._session(_FP32))
        return run_in_batches(run, [self._ids(text) for text in texts], self._settings.threads)

    def _encode_query(self, text: str) -> NDArray[np.float32]:
        return self._run(self._session(self._query_file), [self._ids(text)])

    def _ids(self, text: str) -> list[int]:
        *ids, end_marker = self._tokenizer.encode(text).ids
        return [*ids[: self._max_tokens - 1], end_marker]

    def _run(self, session: "InferenceSession", batch: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        ids, mask = padded(batch), padded([[1] * len(row) for row in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, inputs)[0]
        summed: NDArray[np.float32] = np.einsum("btd,bt->bd", tokens, mask.astype(np.float32))
        return summed

    def _session(self, file: str) -> "InferenceSession":
        with self._loading:
            if file not in self._sessions:
                self._sessions[file] = open_session(self._folder / file)
            return self._sessions[file]
