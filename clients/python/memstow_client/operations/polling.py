"""Polls until the server has finished."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from memstow_client.errors import WaitTimeoutError
from memstow_client.steps import Plan, Sleep

T = TypeVar("T")
# An age compares two machines' clocks, so a wrong one must not cost much.
_LONGEST_AGE_SECONDS = 5


def poll(
    ask: Callable[[], Plan[T]],
    finished: Callable[[T], bool],
    describe: Callable[[T], str],
    timeout: float | None,
    since: Callable[[T], datetime] | None = None,
) -> Plan[T]:
    """`since` tells when the work began, which may be long before anyone waits for it."""
    began = time.monotonic()
    while not finished(answer := (yield from ask())):
        waited = time.monotonic() - began
        if timeout is not None and waited >= timeout:
            raise WaitTimeoutError(f"{describe(answer)} after {timeout:g} s.")
        age = min(time.time() - since(answer).timestamp(), _LONGEST_AGE_SECONDS) if since else 0
        # Short work is noticed at once, and long work is not slowed by being asked about.
        pause = min(max(waited / 10, age / 10, 0.05), 2)
        yield Sleep(pause if timeout is None else min(pause, timeout - waited))
    return answer
