"""The threads that run handlers."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

T = TypeVar("T")


class RequestThreads:
    """The thread that finished last gets the next request.

    Each has its own database connection. Taking them in turn, as one pool does, costs PostgreSQL up to an eighth more.
    """

    def __init__(self, count: int) -> None:
        self._all = [ThreadPoolExecutor(1, thread_name_prefix="request") for _ in range(count)]
        self._idle = list(self._all)
        self._free = asyncio.Semaphore(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for thread in self._all:
            thread.shutdown()

    async def run(self, work: Callable[[], T]) -> T:
        async with self._free:
            thread = self._idle.pop()
            try:
                return await asyncio.wrap_future(thread.submit(work))
            finally:
                self._idle.append(thread)
