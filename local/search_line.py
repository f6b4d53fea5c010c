"""Lets searches that would only compete for a core run one after another."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from os import cpu_count

from psycopg.conninfo import conninfo_to_dict

from memstow.settings import Settings
from memstow_local.servers.ports import LOOPBACK

TURN_SECONDS = 0.05


class SearchLine:
    """Side by side, searches empty each other's processor caches, and each takes a quarter longer."""

    def __init__(self, at_once: int) -> None:
        self._turns = asyncio.Semaphore(at_once)

    @classmethod
    def for_process(cls, settings: Settings) -> "SearchLine":
        """A search that waits for another machine leaves its core free, so then every thread may have one."""
        dsn = settings.postgres.dsn
        is_here = dsn and conninfo_to_dict(dsn.get_secret_value()).get("host") in (LOOPBACK, "localhost")
        if is_here and settings.embedding.backend != "gateway":
            return cls(max((cpu_count() or 1) // settings.api.process_count, 1))
        return cls(settings.api.thread_count)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """A slow search goes on after its turn, beside the next."""
        await self._turns.acquire()
        end_turn = cache(self._turns.release)
        timer = asyncio.get_running_loop().call_later(TURN_SECONDS, end_turn)
        try:
            yield
        finally:
            timer.cancel()
            end_turn()
