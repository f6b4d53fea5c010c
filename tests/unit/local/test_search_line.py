import asyncio

import pytest

from memstow.settings import Settings
from memstow_local import search_line
from memstow_local.search_line import SearchLine


def most_at_once(line, searches=6):
    running, counts = set(), []

    async def search(number):
        async with line.turn():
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


@pytest.mark.parametrize(
    ("host", "embedding", "expected"),
    [("127.0.0.1", {}, 2), ("db.example", {}, 5), ("127.0.0.1", {"backend": "gateway"}, 5)],
)
def test_searches_take_turns_only_if_they_wait_for_no_other_machine(monkeypatch, host, embedding, expected):
    monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
    monkeypatch.setattr(search_line, "cpu_count", lambda: 4)
    settings = Settings(
        postgres={"dsn": f"postgresql://me@{host}/db"},
        api={"processes": 2, "threads": 5},
        embedding=embedding,
        ai_gateway={"url": "http://127.0.0.1:9/v1"},
    )
    assert most_at_once(SearchLine.for_process(settings)) == expected


def test_a_slow_search_holds_up_no_other_and_gives_its_turn_back_once(monkeypatch):
    line = SearchLine(1)

    async def main():
        async with line.turn(), asyncio.timeout(60), line.turn():
            monkeypatch.setattr(search_line, "TURN_SECONDS", 60)
        async with line.turn():
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.01), line.turn():
                    pass

    asyncio.run(main())
