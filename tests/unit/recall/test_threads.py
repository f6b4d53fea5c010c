import threading

import pytest

from memstow.recall import threads


def test_work_that_was_queued_but_got_no_thread_never_runs_later(monkeypatch):
    queued, ran = [], []

    def submit(run):
        queued.append(run)
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threads._threads, "submit", submit)
    with pytest.raises(RuntimeError), threads.meanwhile(lambda: ran.append(True)):
        pass
    queued.pop()()
    assert ran == []


def test_a_failure_of_the_work_reaches_whoever_asks_for_its_result():
    with threads.meanwhile(lambda: 1 / 0) as outcome, pytest.raises(ZeroDivisionError):
        outcome.result()


@pytest.mark.parametrize("is_crowded", [False, True])
def test_work_stays_on_the_callers_thread_only_while_searches_wait_for_a_core(monkeypatch, is_crowded):
    monkeypatch.setattr(threads.crowded, "is_set", lambda: is_crowded)
    with threads.meanwhile(threading.get_ident) as outcome:
        assert (outcome.result() == threading.get_ident()) == is_crowded
