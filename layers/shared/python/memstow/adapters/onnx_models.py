"""Runs a BERT-like model through ONNX Runtime."""

import os
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray

T = TypeVar("T", bound=Sized)

# A batch this small stays in a core's own cache, and keeps memory level.
_BATCH_TOKENS = 256
# Padding costs as much as text, and a run of its own costs about this many tokens.
_MOST_PADDING = 12


def open_session(file: Path) -> onnxruntime.InferenceSession:
    """Each run takes one core. Cores that share a run wait for each other, the more so on a busy machine."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])


def run_in_batches(
    run: Callable[[list[T]], NDArray[np.float32]], texts: Sequence[T], threads: int
) -> NDArray[np.float32]:
    """What `run` gives for each of some tokenized texts. 0 threads is one for each core."""
    indexes = list(batches([len(text) for text in texts]))
    batched = [[texts[index] for index in batch] for batch in indexes]
    if (threads := min(threads or os.cpu_count() or 1, len(batched))) == 1:
        results = list(map(run, batched))
    else:
        # A pool for each call, so that a short one never queues behind a long one.
        with ThreadPoolExecutor(threads, thread_name_prefix="model") as pool:
            results = list(pool.map(run, batched))
    return np.concatenate(results)[np.concatenate(indexes).argsort()]


def batches(lengths: Sequence[int], most_tokens: int = _BATCH_TOKENS) -> Iterator[list[int]]:
    """The indexes of the texts to run together, each batch starting with its longest."""
    longest_first = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while longest_first:
        longest = lengths[longest_first[0]]
        fitting = longest_first[: max(most_tokens // longest, 1)]
        size = sum(longest - lengths[index] <= _MOST_PADDING for index in fitting)
        yield longest_first[:size]
        longest_first = longest_first[size:]


def padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Pad the rows to the length of the first, which must be the longest."""
    matrix = np.zeros((len(rows), len(rows[0])), np.int64)
    for index, row in enumerate(rows):
        matrix[index, : len(row)] = row
    return matrix
