"""Runs one part of a search while the request's thread does another. Without it a search takes a tenth longer."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_threads = ThreadPoolExecutor(32, thread_name_prefix="search")
crowded = threading.Event()
"""A server sets it while searches wait for a core. A second thread would then only add the cost of switching."""


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator[Future[T]]:
    """Start `work` on another thread. It never outlives the `with`, so it may use the caller's transaction."""
    # The pool's own future would be lost if it queued the work and then could not start a thread.
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    try:
        if crowded.is_set():
            run()
        else:
            _threads.submit(run)
        yield outcome
    finally:
        if not outcome.cancel():
            outcome.exception()
