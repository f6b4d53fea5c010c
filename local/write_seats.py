"""Keeps some request threads free of writes, which may wait for a lock or a model."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class WriteSeats:
    """Reads always find a thread, and one caller's writes leave some to the others'. A write waits without one."""

    def __init__(self, threads: int) -> None:
        self._writes = 0
        self._share = max(threads * 3 // 4, 1)
        self._all = asyncio.Semaphore(max(threads * 7 // 8, 1))
        self._by_caller: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @property
    def are_empty(self) -> bool:
        return not self._writes

    @asynccontextmanager
    async def taken_by(self, caller: Hashable) -> AsyncIterator[None]:
        async with self._by_caller.setdefault(caller, asyncio.Semaphore(self._share)), self._all:
            self._writes += 1
            try:
                yield
            finally:
                self._writes -= 1
