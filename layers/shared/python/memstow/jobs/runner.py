"""Claims jobs and stores their outcomes."""

import errno
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from memstow.errors import Busy, JobError, StandardError, Unavailable
from memstow.jobs.attempt import Attempt, JobKind, Paused
from memstow.jobs.leases import holding_lease
from memstow.logs import log_failure, logger
from memstow.metrics import record
from memstow.orm import jobs
from memstow.orm.jobs import Lane, LeaseLost
from memstow.runtime import Runtime

_OUTAGE_DELAY_SECONDS = 5
_RECONNECT_SECONDS = 0.5


def drain(runtime: Runtime, lane: Lane, kinds: Sequence[JobKind], seconds_left: float) -> None:
    """Run the lane's due jobs until there are none, or too little of the invocation is left."""
    by_name = {kind.name: kind for kind in kinds}
    started = time.monotonic()
    while not runtime.stopping.is_set():
        # A job begun late might be cut off before its first saved step, and lose a try.
        if time.monotonic() - started > seconds_left / 3:
            runtime.try_to_wake([lane])
            return
        job = jobs.claim(runtime.database, lane, runtime.settings.worker.lease_seconds)
        if job is None:
            return
        attempt = Attempt(runtime, job, deadline=started + seconds_left * 0.8)
        with suppress(LeaseLost):
            try:
                _run(attempt, by_name.get(job.kind) or JobKind(job.kind, _unknown_kind))
            except Unavailable as outage:
                _put_back_untried(attempt, outage)


def _unknown_kind(attempt: Attempt) -> None:
    raise StandardError(f"This version of Memstow cannot run a job of kind {attempt.job.kind}.")


def _run(attempt: Attempt, kind: JobKind) -> None:
    job = attempt.job
    if job.attempts > (most := kind.most_tries + kind.spare_tries):
        _give_up(attempt, kind, f"Its worker stopped without an answer on each of {most} tries.", most)
        return
    try:
        with holding_lease(attempt.runtime, job):
            result = kind.run(attempt)
    except LeaseLost:
        raise
    except (Paused, Busy):
        with attempt.transaction() as tx:
            jobs.put_back(tx, job, attempts=0, delay=0, error=None)
            # This worker may turn to another job, so one that is idle can go on with this.
            tx.wakes.add(job.lane)
    except Exception as error:
        log_failure("Job failed", error, job_id=str(job.job_id), kind=job.kind)
        _retry_or_give_up(attempt, kind, error)
    else:
        with attempt.transaction() as tx:
            jobs.succeed(tx, job, result)
            if kind.on_success:
                kind.on_success(tx, job, result)
        if kind.makes_searchable:
            lag = (datetime.now(UTC) - job.created_at).total_seconds()
            record(attempt.runtime.settings.metrics, {"memory_extraction_lag": lag})
        seconds = round(time.monotonic() - attempt.started, 3)
        logger.info("Job done", extra={"job_id": str(job.job_id), "kind": job.kind, "seconds": seconds})


def _retry_or_give_up(attempt: Attempt, kind: JobKind, error: Exception) -> None:
    job = attempt.job
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        error = Unavailable("The worker's disk is full.")
    if isinstance(error, Unavailable):
        raise error
    # Another error's text could quote a memory, and a job's error outlives the memory.
    reason = error.message if isinstance(error, StandardError) else f"Unexpected {type(error).__name__}."
    with attempt.transaction() as tx:
        tries = jobs.attempts_so_far(tx, job)
        advice = error if isinstance(error, JobError) else JobError(reason)
        if tries < kind.most_tries and not advice.permanent:
            delay = max(
                attempt.runtime.settings.worker.backoff_seconds * 3 ** (tries - 1), advice.retry_after
            )
            jobs.put_back(tx, job, attempts=tries, delay=delay, error=reason)
            return
    _give_up(attempt, kind, reason, tries)


def _put_back_untried(attempt: Attempt, outage: Unavailable) -> None:
    """An outage says nothing about the job, so it costs no try. If it is the database's, wait for its end."""
    job, runtime = attempt.job, attempt.runtime
    until = min(time.monotonic() + runtime.settings.worker.lease_seconds, attempt.deadline)
    while True:
        try:
            with attempt.transaction() as tx:
                tries = jobs.attempts_so_far(tx, job) - 1
                jobs.put_back(tx, job, attempts=tries, delay=_OUTAGE_DELAY_SECONDS, error=outage.message)
            return
        except Unavailable:
            if time.monotonic() >= until or runtime.stopping.wait(_RECONNECT_SECONDS):
                raise


def _give_up(attempt: Attempt, kind: JobKind, reason: str, tries: int) -> None:
    with attempt.transaction() as tx:
        jobs.fail(tx, attempt.job, reason, tries)
        if kind.on_failure:
            kind.on_failure(tx, attempt.job, reason)
