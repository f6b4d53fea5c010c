import asyncio
import threading

import pytest

from memstow_local.request_threads import RequestThreads


def test_requests_one_after_another_share_a_thread_however_many_have_been_used():
    async def main(threads):
        all_there = threading.Barrier(3, timeout=60)
        await asyncio.gather(*(threads.run(all_there.wait) for _ in range(3)))
        return {await threads.run(threading.get_ident) for _ in range(6)}

    with RequestThreads(3) as threads:
        assert len(asyncio.run(main(threads))) == 1


def test_a_waiting_request_takes_whichever_thread_is_free_first_even_after_a_failure():
    release = threading.Event()

    async def main(threads):
        slow = asyncio.create_task(threads.run(lambda: release.wait(60)))
        failing = asyncio.create_task(threads.run(lambda: 1 / 0))
        quick = await asyncio.gather(*(threads.run(lambda: "done") for _ in range(4)))
        was_waiting = not slow.done()
        release.set()
        with pytest.raises(ZeroDivisionError):
            await failing
        return quick, was_waiting, await slow

    with RequestThreads(2) as threads:
        assert asyncio.run(main(threads)) == (["done"] * 4, True, True)
