import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memstow.errors import Unavailable
from memstow.jobs import runner
from memstow.jobs.attempt import JobKind, Paused
from memstow.jobs.runner import drain
from memstow.orm import jobs
from memstow.orm.job_payloads import Payload
from memstow.orm.wakeups import listen
from memstow.scope import Scope


def enqueue(stack, kind="test", workspace="home", **options):
    with stack.runtime.transaction(Scope(workspace)) as tx:
        return jobs.enqueue(
            tx, "worker", type("Empty", (Payload,), {"kind": kind})(), user_id=None, **options
        )


def claim(stack, lease_seconds=60):
    return jobs.claim(stack.runtime.database, "worker", lease_seconds)


def run(stack, **kinds):
    drain(stack.runtime, "worker", [JobKind(name, without_result(code)) for name, code in kinds.items()], 900)


def without_result(code):
    def work(attempt):
        code(attempt)

    return work


def outcomes(stack):
    return stack.sql("SELECT status, attempts, error FROM jobs ORDER BY created_at")


def raising(error):
    def code(attempt):
        raise error

    return code


def test_a_job_that_always_raises_fails_after_five_tries_without_quoting_the_error(stack):
    enqueue(stack, "bad")
    enqueue(stack, "good")
    run(stack, bad=raising(ValueError("a private sentence")), good=lambda attempt: None)
    assert outcomes(stack) == [("FAILED", 5, "Unexpected ValueError."), ("SUCCEEDED", 1, None)]


def test_an_add_that_always_kills_its_worker_records_as_many_tries_as_its_error_names(stack):
    stack.accept("The only copy.")
    assert [claim(stack, lease_seconds=0).kind for _ in range(25)] == ["add"] * 25
    stack.work()
    assert outcomes(stack) == [("FAILED", 25, "Its worker stopped without an answer on each of 25 tries.")]


def test_an_error_after_stopped_workers_records_every_try(stack):
    enqueue(stack, "bad")
    for _ in range(7):
        claim(stack, lease_seconds=0)
    drain(stack.runtime, "worker", [JobKind("bad", raising(ValueError()), spare_tries=20)], 900)
    assert outcomes(stack) == [("FAILED", 8, "Unexpected ValueError.")]


def test_a_job_that_always_kills_its_worker_fails_after_five_tries(stack):
    enqueue(stack, "bad")
    enqueue(stack, "good")
    assert [claim(stack, lease_seconds=0).kind for _ in range(5)] == ["bad"] * 5
    run(stack, bad=raising(SystemExit()), good=lambda attempt: None)
    assert [outcome[:2] for outcome in outcomes(stack)] == [("FAILED", 5), ("SUCCEEDED", 1)]


def test_an_acknowledged_add_outlasts_a_run_of_crashes(stack):
    stack.call("POST", "/v1/memories", {"messages": "The gate code is 12.", "user_id": "me"}).ok()
    assert [claim(stack, lease_seconds=0).kind for _ in range(10)] == ["add"] * 10
    stack.work()
    assert [memory["memory"] for memory in stack.listed()] == ["The gate code is 12."]


def test_a_failed_try_waits_before_the_next(stack):
    stack.configure("worker", backoff_seconds=60)
    enqueue(stack)
    run(stack, test=raising(ValueError()))
    assert [outcome[:2] for outcome in outcomes(stack)] == [("PENDING", 1)]


def test_an_outage_costs_no_try(stack):
    enqueue(stack)
    run(stack, test=raising(Unavailable("The bucket is unavailable.")))
    assert outcomes(stack) == [("PENDING", 0, "The bucket is unavailable.")]


@pytest.fixture
def database_away(stack, monkeypatch):
    """Call it to end the worker's connection, and refuse so many new ones."""
    database, connect = stack.runtime.database, stack.runtime.database._open

    def begin(refusals):
        answers = iter(range(refusals))

        def refuse():
            if next(answers, None) is None:
                return connect()
            raise Unavailable("PostgreSQL is unavailable.", "database_unavailable")

        monkeypatch.setattr(runner, "_RECONNECT_SECONDS", 0.001)
        monkeypatch.setattr(database, "_open", refuse)
        database.close()

    return begin


@pytest.mark.parametrize("ending", ["reads", "succeeds", "raises", "pauses"])
def test_a_database_that_restarts_under_a_job_costs_it_no_try(stack, database_away, ending):
    def code(attempt):
        database_away(3)
        if ending == "reads":
            with attempt.transaction():
                pass
        if error := {"raises": ValueError, "pauses": Paused}.get(ending):
            raise error

    enqueue(stack)
    run(stack, test=code)
    assert outcomes(stack) == [("PENDING", 0, "PostgreSQL is unavailable.")]


def test_a_worker_waits_for_the_database_no_longer_than_a_lease(stack, database_away):
    stack.configure("worker", lease_seconds=0.05)
    enqueue(stack)
    with pytest.raises(Unavailable):
        run(stack, test=lambda attempt: database_away(10**9))
    assert outcomes(stack) == [("RUNNING", 1, None)]


def test_a_worker_whose_lease_was_taken_stores_nothing(stack):
    enqueue(stack)
    stale = claim(stack, lease_seconds=0)
    assert claim(stack).job_id == stale.job_id
    for write in (jobs.record_progress, jobs.succeed):
        with pytest.raises(jobs.LeaseLost), stack.runtime.transaction(Scope("home")) as tx:
            write(tx, stale)


def test_a_running_job_renews_its_lease(stack, monkeypatch):
    stack.configure("worker", lease_seconds=0.04)
    renewed, renew = threading.Event(), jobs.renew
    monkeypatch.setattr(jobs, "renew", lambda *args: (renew(*args), renewed.set()))
    enqueue(stack)
    run(stack, test=lambda attempt: renewed.wait(60))
    assert renewed.is_set()


def test_racing_workers_claim_each_job_once_and_one_job_of_a_chain(stack):
    free = {enqueue(stack) for _ in range(6)}
    chained = [enqueue(stack, chain="same") for _ in range(4)]
    with ThreadPoolExecutor(10) as pool:
        claimed = [job.job_id for job in pool.map(lambda _: claim(stack), range(10)) if job]
    assert sorted(claimed) == sorted(free | {chained[0]})


def test_one_workspaces_backlog_does_not_hold_up_anothers_job(stack):
    for _ in range(30):
        enqueue(stack, workspace="bulk")
    for _ in range(5):
        claim(stack)
    enqueue(stack, workspace="quiet")
    assert "quiet" in [claim(stack).workspace for _ in range(2)]


def test_the_sweeper_wakes_a_job_whose_message_was_lost(stack, app_dsn):
    enqueue(stack)
    wakeups = listen(app_dsn, timeout=0.01)
    assert next(wakeups) is None
    stack.sweep()
    assert next(filter(None, wakeups)) == "worker"
