"""What a function keeps between calls: its settings, its connection, its clients and its model."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import psycopg

from memstow.adapters.gateway import Gateway
from memstow.adapters.objects import Objects
from memstow.adapters.queues import Queues
from memstow.adapters.signals import Signals
from memstow.copies import Copies
from memstow.errors import SetupError, Unavailable
from memstow.logins import reader_dsns, request_dsn
from memstow.logs import logger
from memstow.orm.database import Connection, Database, Transaction
from memstow.orm.migrate import check_connection
from memstow.orm.pausing import connect_patiently
from memstow.orm.replicas import Replicas, connect_to_replica
from memstow.orm.wakeups import notify
from memstow.scope import Scope
from memstow.settings import Settings, load_settings

if TYPE_CHECKING:
    from memstow.adapters.embedder import Embedder
    from memstow.adapters.reranker import Reranker


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(self._connect, settings.embedding.model, settings.postgres.idle_seconds)
        has_readers = settings.postgres.reader_dsn or settings.postgres.reader_hosts
        self.replicas = Replicas(
            Database(self._connect_to_reader, settings.embedding.model, settings.postgres.idle_seconds)
            if has_readers
            else None
        )
        self.copies = Copies(settings.search.cache_bytes)
        self.objects = Objects(settings.storage)
        self.queues = Queues(settings.queue)
        self.signals = Signals(settings, self.objects)
        self.gateway = Gateway(settings.ai_gateway)
        self.stopping = threading.Event()
        """Once set, jobs save their place and return."""
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()
        self._reranker: Reranker | None = None
        # A lock of its own, so that its download holds up no plain search.
        self._loading_reranker = threading.Lock()

    @property
    def embedder(self) -> "Embedder":
        with self._loading:
            if self._embedder is None:
                # Functions that never embed have neither the model nor its runtime.
                from memstow.adapters.embedder_loading import load_embedder

                self._embedder = load_embedder(self.settings.embedding, self.gateway)
            return self._embedder

    @property
    def reranker(self) -> "Reranker":
        """The cross-encoder. Raises BadRequest if its model is not available."""
        with self._loading_reranker:
            if self._reranker is None:
                from memstow.adapters.reranker import Reranker

                self._reranker = Reranker(self.settings.search, self.settings.embedding.threads)
            return self._reranker

    @contextmanager
    def transaction(self, scope: Scope, *, reading: bool = False) -> Iterator[Transaction]:
        """A transaction that, once committed, wakes the workers for the jobs it queued."""
        # Where sweeps run only on request, they are asked for before the work, so no crash can hide it from them.
        if not reading:
            self.signals.keep_sweeping()
        with self.database.transaction(scope, reading=reading, late=True) as tx:
            yield tx
            if tx.wakes or not reading:
                self.signals.keep_sweeping()
        self.try_to_wake(tx.wakes)

    def wake(self, lane: str) -> None:
        if self.settings.queue.backend == "sqs":
            self.queues.wake(lane)
        elif self.settings.queue.backend == "s3":
            self.signals.wake(lane)
        else:
            notify(self.database, lane)

    def try_to_wake(self, lanes: Iterable[str]) -> None:
        for lane in lanes:
            try:
                self.wake(lane)
            except Unavailable as error:
                logger.warning("Wake-up left to the sweeper", extra={"lane": lane, "cause": error.message})

    def _connect(self) -> Connection:
        postgres = self.settings.postgres
        return self._checked(connect_patiently(request_dsn(postgres), postgres))

    def _connect_to_reader(self) -> Connection:
        postgres, causes = self.settings.postgres, []
        for dsn in reader_dsns(postgres):
            try:
                return self._checked(connect_to_replica(dsn, prepare=postgres.prepare_statements))
            except (Unavailable, SetupError, psycopg.Error) as error:
                causes.append(str(error.__cause__ or error))
        raise Unavailable(f"No replica can be used: {'; '.join(causes)}", "database_unavailable")

    def _checked(self, connection: Connection) -> Connection:
        try:
            check_connection(connection, self.settings.embedding.model, former_will_do=True)
        except BaseException:
            connection.close()
            raise
        return connection


_current: Runtime | None = None
_creating = threading.Lock()


def current() -> Runtime:
    """This process's runtime, made from the environment on first use."""
    global _current
    with _creating:
        if _current is None:
            _current = Runtime(load_settings())
            logger.setLevel(_current.settings.log.level)
        return _current
