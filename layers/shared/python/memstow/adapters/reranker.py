"""A cross-encoder, which reads a query and a text together and says how well the text answers."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from memstow.adapters.model_files import fetch_files
from memstow.adapters.onnx_models import open_session, padded, run_in_batches
from memstow.adapters.torch_models import load_torch_model
from memstow.errors import BadRequest, SetupError
from memstow.settings import SearchSettings

HUB_REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
HUB_REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
_ONNX_FILES = ("onnx/model.onnx", "tokenizer.json")
_TORCH_FILES = ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
_PAIR_TOKENS = 512
_REMEDY = "Set search.rerank_path to a folder with the model."

Logits: TypeAlias = Callable[[list[tuple[str, str]]], NDArray[np.float32]]


class Reranker:
    def __init__(self, settings: SearchSettings, threads: int = 0) -> None:
        try:
            folder = settings.rerank_path or _fetch()
            if _holds(folder, _ONNX_FILES):
                self._logits = _through_onnx(folder, threads)
            elif _holds(folder, _TORCH_FILES):
                self._logits = _through_torch(folder, threads)
            else:
                raise SetupError(f"search.rerank_path must hold {' and '.join(_ONNX_FILES)}.")
        except SetupError as error:
            raise BadRequest(
                f"`rerank` is not available on this server, so leave it out. To offer it: {error.message}",
                "rerank_unavailable",
            ) from error

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each text, the probability that it answers the query."""
        if not texts:
            return np.empty(0, np.float32)
        logits = self._logits([(query, text) for text in texts])
        probabilities: NDArray[np.float32] = 1 / (1 + np.exp(-logits))
        return probabilities


def _fetch() -> Path:
    try:
        return fetch_files(HUB_REPOSITORY, HUB_REVISION, _ONNX_FILES, _REMEDY)
    except SetupError:
        # Some mirrors of the hub carry only a model's safetensors.
        return fetch_files(HUB_REPOSITORY, HUB_REVISION, _TORCH_FILES, _REMEDY)


def _holds(folder: Path, names: Sequence[str]) -> bool:
    return all((folder / name).is_file() for name in names)


def _through_onnx(folder: Path, threads: int) -> Logits:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_PAIR_TOKENS)
    session = open_session(folder / "onnx/model.onnx")
    if session.get_outputs()[0].name != "logits":
        raise SetupError("The model in search.rerank_path is not a cross-encoder.")

    def run(batch: list[Encoding]) -> NDArray[np.float32]:
        inputs = {
            "input_ids": padded([pair.ids for pair in batch]),
            "attention_mask": padded([pair.attention_mask for pair in batch]),
            "token_type_ids": padded([pair.type_ids for pair in batch]),
        }
        logits: NDArray[np.float32] = session.run(None, inputs)[0][:, 0]
        return logits

    return lambda pairs: run_in_batches(run, [tokenizer.encode(*pair) for pair in pairs], threads)


def _through_torch(folder: Path, threads: int) -> Logits:
    model = load_torch_model("CrossEncoder", str(folder), threads)
    # Its tokenizer is reconfigured on each call, which two threads cannot do at once.
    turn = threading.Lock()

    def logits(pairs: list[tuple[str, str]]) -> NDArray[np.float32]:
        with turn:
            found = model.predict(pairs, batch_size=8, activation_fn=lambda raw: raw, show_progress_bar=False)
        return np.asarray(found, np.float32)

    return logits
