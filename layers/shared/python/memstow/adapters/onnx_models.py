"""Runs a BERT-like model through ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray

# Small batches of like lengths waste least on padding, and keep memory level.
_BATCH_TOKENS = 1024
# Padding costs as much as text, and a run of its own costs about this many tokens.
_MOST_PADDING = 12
# Enough to bridge two operators. By default a thread spins for milliseconds while its partner waits for a core.
_SPIN_MICROSECONDS = 20


def open_session(file: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads take the cores that PostgreSQL and other requests need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(_SPIN_MICROSECONDS))
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The indexes of the texts to run together, each batch starting with its longest."""
    longest_first = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while longest_first:
        longest = lengths[longest_first[0]]
        fitting = longest_first[: max(_BATCH_TOKENS // longest, 1)]
        size = sum(longest - lengths[index] <= _MOST_PADDING for index in fitting)
        yield longest_first[:size]
        longest_first = longest_first[size:]


def padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Pad the rows to the length of the first, which must be the longest."""
    matrix = np.zeros((len(rows), len(rows[0])), np.int64)
    for index, row in enumerate(rows):
        matrix[index, : len(row)] = row
    return matrix
