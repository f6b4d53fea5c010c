import asyncio
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import httpx
import pytest

from memstow.jobs import attempt
from memstow.orm import replies, waiting
from memstow.orm.owners import ensure_owner, locked_owner
from memstow.scope import Scope
from memstow.web.idempotency import _key_hash
from memstow.web.routes import ROUTES
from memstow_local.gateway import Gateway
from memstow_local.request_threads import RequestThreads
from memstow_local.write_seats import WriteSeats
from tests.support.costs import prose
from tests.support.serving import eventually

HOLDS = {
    "the owner": lambda tx: locked_owner(tx, "me"),
    "a new owner": lambda tx: ensure_owner(tx, "me"),
    "the idempotency key": lambda tx: replies.reserve(tx, _key_hash(tx, "same"), b""),
}


class Undo(Exception):
    pass


def waiters(stack):
    query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    return stack.sql(query)[0][0]


@pytest.mark.parametrize("held", HOLDS)
def test_only_a_few_writes_outwait_a_long_one_and_the_rest_are_told_to_try_again(stack, monkeypatch, held):
    for name, value in {
        "PLACES": 4,
        "PATIENT_PLACES": 2,
        "BRIEF_SECONDS": 0.05,
        "PATIENT_SECONDS": 90,
    }.items():
        monkeypatch.setattr(waiting, name, value)
    if held == "a new owner":
        # The write that makes the owner has a place in that line too.
        monkeypatch.setattr(waiting, "PATIENT_PLACES", 3)
    else:
        stack.accept("first")
    headers = {"Idempotency-Key": "same"} if held == "the idempotency key" else {}

    def add():
        return stack.call("POST", "/v1/memories", {"messages": "hello", "user_id": "me"}, headers=headers)

    with ThreadPoolExecutor(7) as pool:
        with pytest.raises(Undo), stack.runtime.transaction(Scope("home")) as tx:
            HOLDS[held](tx)
            adds = [pool.submit(add) for _ in range(6)]
            eventually(lambda: sum(each.done() for each in adds) == 4 and waiters(stack) == 2)
            assert pool.submit(stack.accept, "another user's", user_id="you").result()
            raise Undo
        answers = sorted((each.result() for each in adds), key=lambda answer: answer.status)
    assert [answer.status for answer in answers] == [202] * 2 + [429] * 4
    assert (answers[-1].body["error"], answers[-1].headers["Retry-After"]) == ("busy", "1")
    assert add().status == 202


def test_a_full_line_refuses_without_waiting(stack, monkeypatch):
    for name, value in {"PLACES": 1, "PATIENT_SECONDS": 90, "BRIEF_SECONDS": 90}.items():
        monkeypatch.setattr(waiting, name, value)
    stack.accept("first")
    with ThreadPoolExecutor(2) as pool, stack.runtime.transaction(Scope("home")) as tx:
        locked_owner(tx, "me")
        deletes = [pool.submit(stack.call, "DELETE", "/v1/memories", user_id="me") for _ in range(2)]
        [refused] = wait(deletes, 60, FIRST_COMPLETED).done
    assert refused.result().status == 429


def test_one_callers_writes_leave_threads_for_reads_and_for_other_callers():
    release, entered = threading.Event(), []

    def handler(event, context):
        if event["headers"].get("authorization", "").startswith("slow"):
            entered.append(event["headers"]["authorization"])
            release.wait(60)
        return {"statusCode": 200}

    async def main(threads):
        gateway = Gateway({route.function: handler for route in ROUTES}, threads, 100, seats=WriteSeats(8))
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(gateway), base_url="http://127.0.0.1"
        ) as client:

            def write(key):
                return asyncio.create_task(client.post("/v1/memories", headers={"Authorization": key}))

            slow = [write("slow") for _ in range(20)]
            await write("quick")
            slow += [write("slow too") for _ in range(20)]
            await client.get("/health")
            await asyncio.to_thread(eventually, lambda: len(entered) >= 7)
            held = sorted(entered)
            release.set()
            return held, await asyncio.gather(*slow)

    with RequestThreads(8) as threads:
        held, answers = asyncio.run(main(threads))
    assert held == ["slow"] * 6 + ["slow too"]
    assert {answer.status_code for answer in answers} == {200}


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(attempt, "SHORTEST_TURN_SECONDS", 0)
    monkeypatch.setattr(attempt, "CLAIM_SECONDS", 0)


def during_embedding(stack, monkeypatch, act):
    """Act once, from another thread, while the worker embeds its first batch."""
    encode, done = stack.runtime.embedder._encode, []

    def acting(texts):
        if not done:
            done.append(True)
            with ThreadPoolExecutor(1) as pool:
                pool.submit(act).result()
        return encode(texts)

    monkeypatch.setattr(stack.runtime.embedder, "_encode", acting)


def characters_in(batches):
    return sum(len(text) for batch in batches for text in batch)


@pytest.mark.usefixtures("no_grace")
@pytest.mark.parametrize("workspace", ["home", "elsewhere"])
def test_a_long_add_gives_way_to_another_users_line_after_one_step(stack, embedded, monkeypatch, workspace):
    event_id, other = stack.accept([prose(100_000)]), stack.with_key(workspace)
    during_embedding(stack, monkeypatch, lambda: other.accept("One line", user_id="you"))
    stack.work()
    assert characters_in(embedded[: embedded.index(["One line"])]) < 45_000
    assert stack.event(event_id)["status"] == "SUCCEEDED"
    # Giving way repeats nothing.
    assert characters_in(embedded) == pytest.approx(100_000, rel=0.05)


@pytest.mark.usefixtures("no_grace", "embedded")
def test_a_job_does_not_give_way_to_its_own_users(stack):
    events = [stack.accept([prose(9000, seed) for seed in range(3)]), stack.accept("One line")]
    stack.work()
    finished = stack.sql("SELECT job_id::text FROM jobs WHERE user_id = 'me' ORDER BY finished_at")
    assert [job_id for (job_id,) in finished] == events


@pytest.mark.parametrize("sizes", [[100_000], [10_000] * 20], ids=["one long", "many"])
def test_an_add_stops_embedding_once_its_user_is_deleted(stack, embedded, monkeypatch, sizes):
    stack.accept([prose(size, seed) for seed, size in enumerate(sizes)])
    during_embedding(stack, monkeypatch, lambda: stack.call("DELETE", "/v1/memories", user_id="me").ok())
    stack.work()
    assert characters_in(embedded) < 45_000
    assert stack.sql("SELECT DISTINCT status FROM jobs") == [("SUCCEEDED",)]


def test_passages_that_wait_for_vectors_get_none_once_forgotten(stack, embedded):
    stack.call("POST", "/v1/sessions/s/after_turn", {"user_id": "me", "messages": [prose(50_000)]}).ok()
    stack.call("DELETE", "/v1/memories", user_id="me").ok()
    embedded.clear()
    stack.work()
    assert embedded == []


def test_a_long_message_is_not_sent_on_to_the_model_once_forgotten(stack, embedded, gateway, monkeypatch):
    stack.accept(prose(40_000))
    asked = []

    def chat(*_, **__):
        asked.append(stack.call("DELETE", "/v1/memories", user_id="me").ok())
        return '{"facts": []}'

    monkeypatch.setattr(stack.runtime.gateway, "chat", chat)
    stack.work()
    assert len(asked) == 1
    assert stack.sql("SELECT DISTINCT status FROM jobs") == [("SUCCEEDED",)]


@pytest.mark.usefixtures("no_grace", "embedded")
def test_a_job_whose_owner_is_locked_gives_its_worker_to_another_and_loses_no_try(stack, monkeypatch):
    monkeypatch.setattr(waiting, "BRIEF_SECONDS", 0.05)
    other = stack.with_key("elsewhere")
    blocked, free = stack.accept("Mine"), other.accept("Theirs")
    with ThreadPoolExecutor(1) as pool:
        with stack.runtime.transaction(Scope("home")) as tx:
            locked_owner(tx, "me")
            working = pool.submit(stack.work)
            eventually(
                lambda: stack.sql("SELECT 1 FROM jobs WHERE job_id = %s AND status = 'SUCCEEDED'", free)
            )
        working.result()
    assert stack.sql("SELECT status, attempts FROM jobs WHERE job_id = %s", blocked) == [("SUCCEEDED", 1)]
