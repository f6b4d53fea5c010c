"""What a job's own code works with: the definition of its kind, and one attempt at running it."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

from memstow.errors import Busy
from memstow.orm import jobs
from memstow.orm.database import Transaction
from memstow.orm.job_payloads import Payload, Result
from memstow.orm.jobs import Job
from memstow.orm.owners import lock_if_free, lock_owners
from memstow.runtime import Runtime
from memstow.scope import Scope

P = TypeVar("P", bound=Payload)
MAX_ATTEMPTS = 5
# A job works at least this long before it gives way to another user's.
SHORTEST_TURN_SECONDS = 1.0
# An idle worker claims a job within this time.
CLAIM_SECONDS = 0.5


class Paused(Exception):
    """The job has saved its place, and goes on in a later claim."""


@dataclass
class Attempt:
    runtime: Runtime
    job: Job
    deadline: float
    """When the invocation has to end, on the monotonic clock."""
    started: float = field(default_factory=time.monotonic)
    _saved_at: list[float] = field(default_factory=list)

    def transaction(self) -> AbstractContextManager[Transaction]:
        return self.runtime.transaction(Scope(self.job.workspace))

    @contextmanager
    def saving(self, owner_id: int) -> Iterator[Transaction]:
        """Open the transaction of one step of the work. It commits only while this attempt holds the lease."""
        with self.transaction() as tx:
            self._lock(tx, owner_id)
            jobs.record_progress(tx, self.job)
            yield tx
        self._saved_at.append(time.monotonic())

    def pause_if_due(self) -> None:
        """Raise Paused if time is up or others wait. Call it after a saved step, so that each claim makes progress."""
        worked, slice_seconds = time.monotonic() - self.started, self.runtime.settings.worker.slice_seconds
        if self._must_end or not slice_seconds:
            raise Paused
        # Getting back to its place is repeated work, so a job that was slow to resume keeps going longer.
        if worked < max(min(SHORTEST_TURN_SECONDS, slice_seconds), 5 * self._seconds_to_resume):
            return
        if worked >= slice_seconds:
            raise Paused
        with self.transaction() as tx:
            if jobs.others_wait(tx, self.job, CLAIM_SECONDS):
                raise Paused

    @property
    def _must_end(self) -> bool:
        return self.runtime.stopping.is_set() or time.monotonic() >= self.deadline

    @property
    def _seconds_to_resume(self) -> float:
        """A file is fetched and read up to its saved place, which is what makes the first step the longest."""
        if self.job.lane not in ("ingest", "media"):
            return 0
        first, *later = (
            end - start for start, end in pairwise([self.started, *(self._saved_at or [time.monotonic()])])
        )
        return first - max(later, default=0)

    def _lock(self, tx: Transaction, owner_id: int) -> None:
        """Wait for the owner, but give up the step, and so the worker, if others need it."""
        while not lock_if_free(tx, owner_id):
            try:
                # A savepoint, since a wait that runs out would otherwise end the transaction.
                with tx.connection.transaction():
                    lock_owners(tx, [owner_id], briefly=True)
                return
            except Busy:
                if self._must_end or jobs.others_wait(tx, self.job, CLAIM_SECONDS):
                    raise Paused from None
                # A full line refuses at once.
                self.runtime.stopping.wait(0.1)


@dataclass(frozen=True)
class JobKind:
    """How the runner runs one kind of job. Make one with `for_payload`."""

    name: str
    run: Callable[[Attempt], Result | None]
    on_failure: Callable[[Transaction, Job, str], None] | None = None
    """This hook runs in the transaction that marks the job FAILED, and is given the reason."""
    makes_searchable: bool = False
    """Whether the job's delay counts as extraction lag."""
    on_success: Callable[[Transaction, Job, Result | None], None] | None = None
    """This hook runs in the transaction that marks the job SUCCEEDED."""
    most_tries: int = MAX_ATTEMPTS
    spare_tries: int = 0
    """Further tries for a job whose worker stopped, which is less often the job's fault than an error is."""

    @staticmethod
    def for_payload(
        payload_type: type[P],
        work: Callable[[Attempt, P], Result | None],
        on_failure: Callable[[Transaction, Job, str], None] | None = None,
        *,
        makes_searchable: bool = False,
    ) -> "JobKind":
        """Bind a payload's kind to the function that does the work, which gets the payload parsed."""

        def run(attempt: Attempt) -> Result | None:
            return work(attempt, payload_type.model_validate(attempt.job.payload))

        return JobKind(payload_type.kind, run, on_failure, makes_searchable)
