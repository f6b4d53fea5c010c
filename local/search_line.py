"""Lets searches that would only compete for a core run one after another."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from functools import cache
from os import cpu_count
from weakref import WeakValueDictionary

from psycopg.conninfo import conninfo_to_dict

from memstow.recall.threads import crowded
from memstow.settings import Settings
from memstow_local.database import LOGIN
from memstow_local.servers.ports import LOOPBACK

TURN_SECONDS = 0.05


class SearchLine:
    """Side by side, searches empty each other's processor caches, and each takes a quarter longer."""

    def __init__(self, at_once: int) -> None:
        self._turns = asyncio.Semaphore(at_once)
        self._waiting = 0
        self._by_caller: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @classmethod
    def for_process(cls, settings: Settings) -> "SearchLine":
        """A search that waits for another machine leaves its core free, so then every thread may have one."""
        postgres = settings.postgres
        dsns = [dsn.get_secret_value() for dsn in (postgres.dsn, postgres.reader_dsn) if dsn]
        # Any other login on this machine may lead to a proxy.
        is_embedded = all(
            (parts.get("host"), parts.get("user")) == (LOOPBACK, LOGIN)
            for parts in map(conninfo_to_dict, dsns)
        )
        if is_embedded and not postgres.reader_hosts and settings.embedding.backend != "gateway":
            return cls(max((cpu_count() or 1) // settings.api.process_count, 1))
        return cls(settings.api.thread_count)

    @asynccontextmanager
    async def turn(self, caller: Hashable) -> AsyncIterator[None]:
        """Callers take turns, however many searches each has waiting. A slow search goes on after its turn."""
        self._count_waiting(1)
        try:
            async with self._by_caller.setdefault(caller, asyncio.Semaphore(1)):
                await self._turns.acquire()
        finally:
            self._count_waiting(-1)
        end_turn = cache(self._turns.release)
        timer = asyncio.get_running_loop().call_later(TURN_SECONDS, end_turn)
        try:
            yield
        finally:
            timer.cancel()
            end_turn()

    def _count_waiting(self, change: int) -> None:
        self._waiting += change
        if self._waiting:
            crowded.set()
        else:
            crowded.clear()
