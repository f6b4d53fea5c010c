import asyncio
import threading

import httpx
import pytest

from memstow.recall.threads import crowded
from memstow.settings import Settings
from memstow.web.routes import ROUTES
from memstow_local import search_line
from memstow_local.database import LOGIN
from memstow_local.gateway import Gateway
from memstow_local.request_threads import RequestThreads
from memstow_local.search_line import SearchLine


def most_at_once(line, searches=6):
    running, counts = set(), []

    async def search(number):
        async with line.turn("me"):
            running.add(number)
            counts.append(len(running))
            await asyncio.sleep(0.001)
            running.remove(number)
            if number % 2:
                raise LookupError

    async def main():
        await asyncio.gather(*map(search, range(searches)), return_exceptions=True)

    asyncio.run(main())
    assert len(counts) == searches
    return max(counts)


OWN = f"postgresql://{LOGIN}@127.0.0.1/db"


@pytest.mark.parametrize(
    ("postgres", "embedding", "expected"),
    [
        ({"dsn": OWN}, {}, 2),
        ({"dsn": OWN}, {"backend": "gateway"}, 5),
        ({"dsn": OWN, "reader_dsn": f"postgresql://{LOGIN}@replica.example/db"}, {}, 5),
        ({"dsn": "postgresql://me@127.0.0.1/db"}, {}, 5),
    ],
)
def test_searches_take_turns_only_if_they_wait_for_no_other_machine(
    monkeypatch, postgres, embedding, expected
):
    monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
    monkeypatch.setattr(search_line, "cpu_count", lambda: 4)
    api, gateway = {"processes": 2, "threads": 5}, {"url": "http://127.0.0.1:9/v1"}
    settings = Settings(postgres=postgres, api=api, embedding=embedding, ai_gateway=gateway)
    assert most_at_once(SearchLine.for_process(settings)) == expected


def test_a_caller_with_many_searches_waiting_does_not_keep_another_behind_them_all():
    line, served = SearchLine(1), []

    async def search(caller):
        async with line.turn(caller):
            served.append(caller)
            await asyncio.sleep(0)

    async def main():
        await asyncio.gather(*map(search, ["busy"] * 30 + ["other"]))

    asyncio.run(main())
    assert (served.index("other"), len(served)) == (2, 31)


def test_the_line_is_crowded_while_a_search_waits_and_not_once_it_is_served_or_gives_up(monkeypatch):
    monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
    line, seen = SearchLine(1), []

    async def search():
        async with line.turn("me"):
            seen.append(crowded.is_set())
            await asyncio.sleep(0)

    async def main():
        await asyncio.gather(search(), search(), search())
        async with line.turn("me"):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(search(), 0.01)
            seen.append(crowded.is_set())

    asyncio.run(main())
    assert seen == [False, True, False, False]


def test_a_slow_search_holds_up_no_other_and_gives_its_turn_back_once(monkeypatch):
    line = SearchLine(1)

    async def main():
        async with line.turn("me"), asyncio.timeout(60), line.turn("me"):
            monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
        async with line.turn("me"):
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.01), line.turn("me"):
                    pass

    asyncio.run(main())


def test_a_search_waits_for_its_turn_unless_a_write_is_being_served(monkeypatch):
    monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
    line, writing, release = SearchLine(1), threading.Event(), threading.Event()

    def handler(event, context):
        if event["path"] == "/v1/memories":
            writing.set()
            release.wait(60)
        return {"statusCode": 200}

    async def main(threads):
        gateway = Gateway({route.function: handler for route in ROUTES}, threads, 100, searches=line)
        client = httpx.AsyncClient(transport=httpx.ASGITransport(gateway), base_url="http://127.0.0.1")
        async with client, line.turn("another"):
            write = asyncio.create_task(client.post("/v1/memories"))
            await asyncio.to_thread(writing.wait, 60)
            beside = await asyncio.wait_for(client.post("/v1/memories/search"), 30)
            release.set()
            await write
            alone = asyncio.create_task(client.post("/v1/memories/search"))
            finished, _ = await asyncio.wait([alone], timeout=0.1)
            alone.cancel()
        return beside.status_code, finished

    with RequestThreads(4) as threads:
        assert asyncio.run(main(threads)) == (200, set())
