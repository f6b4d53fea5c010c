"""Connections, and transactions confined to a workspace."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar
from uuid import UUID

import psycopg
from pgvector import HalfVector, Vector
from pgvector.psycopg.halfvec import HalfVectorBinaryDumper
from pgvector.psycopg.vector import VectorBinaryDumper
from psycopg import sql
from psycopg.pq import TransactionStatus
from psycopg.rows import class_row

from memstow.errors import Unavailable
from memstow.scope import Scope

# `register_vector` would look the types up on every new connection. Our statements cast their vectors instead.
psycopg.adapters.register_dumper(HalfVector, HalfVectorBinaryDumper)
psycopg.adapters.register_dumper(Vector, VectorBinaryDumper)

Connection = psycopg.Connection[tuple[Any, ...]]
Params = Mapping[str, object]
T = TypeVar("T")

# The part of a WHERE clause that keeps rows with a user_id inside the caller's scope.
IN_SCOPE = "workspace = %(workspace)s AND (%(pinned)s::text IS NULL OR user_id = %(pinned)s)"
FIRST_SPACE_OWNER = 2**30
# The same for rows that may be in a space, where being the author counts for nothing. Spaces' owners start at 2^30.
MEMORY_IN_SCOPE = f"""workspace = %(workspace)s AND CASE WHEN owner_id >= {FIRST_SPACE_OWNER}
    THEN coalesce(owner_id = ANY(%(open_owners)s::int[]), true)
    ELSE %(pinned)s::text IS NULL OR user_id = %(pinned)s END"""

# A caller that vanishes while it holds a lock must not stall its owner's other writes for long.
_BEGIN = sql.SQL(
    "BEGIN{}; SET LOCAL ROLE memstow_app; SET LOCAL memstow.workspace = {}; SET LOCAL jit = off;"
    # Every statement has an index to use, and a plan cached while a table was small must still use it.
    " SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0;"
    " SET LOCAL memstow.spaces = {}; SET LOCAL memstow.model = {}; SET LOCAL TimeZone = 'UTC';"
    " SET LOCAL idle_in_transaction_session_timeout = '2min'{}"
)
_NO_FLUSH = "; SET LOCAL synchronous_commit = off"
_ONE_SNAPSHOT = " ISOLATION LEVEL REPEATABLE READ"
_SCOPE_AS_SET = "WITH scope AS (SELECT %(workspace)s::text AS workspace) "
_SCOPE_TO_SET = """WITH scope AS (SELECT set_config('memstow.workspace', %(workspace)s, true) AS workspace,
                                         set_config('synchronous_commit', 'off', true)) """


@dataclass
class Transaction:
    _source: "Connection | Database"
    """A database until the first statement, if the transaction begins late."""
    scope: Scope
    reading: bool = False
    """Whether it sees one snapshot throughout, and changes no memory."""
    wakes: set[str] = field(default_factory=set)
    """Lanes to wake once this commits."""
    mentions: set[UUID] = field(default_factory=set)
    """Memories whose text the reply may hold."""
    deleted: list[UUID] = field(default_factory=list)
    growth: Counter[int] = field(default_factory=Counter)
    """For each owner, the passages added or queued, less those removed."""
    tokens_embedded: int = 0
    after_commit: list[Callable[[], None]] = field(default_factory=list)
    """Steps that a request takes once this commits. If one raises, the request fails."""

    @property
    def connection(self) -> Connection:
        if isinstance(self._source, Database):
            self._source = self._source.begin(self.scope, reading=self.reading)
        return self._source

    @property
    def has_begun(self) -> bool:
        return not isinstance(self._source, Database)

    def execute(self, query: str, params: Params | None = None) -> psycopg.Cursor[tuple[Any, ...]]:
        """Run a statement, which may also use `%(workspace)s` and `%(pinned)s`, the user that the key is bound to."""
        return self.connection.execute(query, self._with_scope(params), binary=True)

    def execute_alone(self, query: str, params: Params) -> psycopg.Cursor[tuple[Any, ...]]:
        """Like `execute`, but it begins no transaction, which saves two round trips if no other statement does.

        The statement needs no snapshot, and selects from the one row of `scope` before any table.
        """
        # Only a transaction opens spaces.
        if isinstance(self._source, Database) and not self.scope.open_owners:
            return self._source.execute_alone(_SCOPE_TO_SET + query, self._with_scope(params))
        return self.execute(_SCOPE_AS_SET + query, params)

    def rows(self, row_type: type[T], query: str, params: Params | None = None) -> list[T]:
        """The result of `execute` as records, whose fields are matched to the columns by name."""
        cursor = self.execute(query, params)
        return list(map(class_row(row_type)(cursor), cursor.fetchall()))

    def row(self, row_type: type[T], query: str, params: Params | None = None) -> T | None:
        """The first of `rows`, if there is one."""
        return next(iter(self.rows(row_type, query, params)), None)

    def value(self, query: str, params: Params | None = None) -> Any:
        """The first column of the first row, if there is one."""
        row = self.execute(query, params).fetchone()
        return row[0] if row else None

    def _with_scope(self, params: Params | None) -> Params:
        scope = self.scope
        own = {"workspace": scope.workspace, "pinned": scope.user_id, "open_owners": scope.open_owners}
        return {**(params or {}), **own}


def connect(
    dsn: str, *, prepare: bool = False, seconds: int = 3, kind: type[Connection] = Connection, **options: Any
) -> Connection:
    try:
        return kind.connect(
            dsn,
            autocommit=True,
            prepare_threshold=1 if prepare else None,
            connect_timeout=seconds,
            tcp_user_timeout=15_000,
            client_encoding="utf8",
            **options,
        )
    except psycopg.OperationalError as error:
        raise _outage(error) from error


@contextmanager
def scoped(connection: Connection, scope: Scope) -> Iterator[Transaction]:
    """Join the connection's open transaction, or else run one confined to the scope."""
    if connection.info.transaction_status != TransactionStatus.IDLE:
        yield Transaction(connection, scope)
        return
    with _ending(Transaction(_begin(connection, scope), scope)) as tx:
        yield tx


class Database:
    """Keeps one connection for each thread, and replaces it when it breaks."""

    def __init__(
        self, open_connection: Callable[[], Connection], model: str = "", idle_seconds: float | None = None
    ) -> None:
        """`model` names the embedding model of this process. It defaults to the one that the database records.

        `idle_seconds` is how long the server keeps an unused connection.
        """
        self._idle_seconds = idle_seconds
        self._open = open_connection
        self._model = model
        self._thread = threading.local()

    @contextmanager
    def transaction(
        self, scope: Scope, *, reading: bool = False, late: bool = False
    ) -> Iterator[Transaction]:
        """A transaction confined to the scope.

        One that is `reading` sees one snapshot throughout. It may add an audit entry, but must not change or lock
        a row, and its commit does not wait for the disk. If also `late`, it begins only once a statement needs it.
        """
        with _outages():
            source = self if reading and late else self.begin(scope, reading=reading)
            with _ending(Transaction(source, scope, reading)) as tx:
                yield tx

    def begin(self, scope: Scope, *, reading: bool = False) -> Connection:
        return self._first_use(lambda connection: _begin(connection, scope, reading, self._model))

    def execute_alone(self, query: str, params: Params) -> psycopg.Cursor[tuple[Any, ...]]:
        """Run one statement as its own transaction. It may run twice if the connection breaks."""
        with _outages():
            return self._first_use(lambda connection: _idle(connection).execute(query, params, binary=True))

    def unscoped(self, query: str, params: Params | None = None) -> list[tuple[Any, ...]]:
        """Run one SELECT outside any workspace, such as a call of a SECURITY DEFINER function."""
        with _outages():
            return self._first_use(
                lambda connection: connection.execute(query, params, binary=True).fetchall()
            )

    def close(self) -> None:
        """Close the calling thread's connection."""
        if connection := vars(self._thread).pop("connection", None):
            connection.close()

    def _first_use(self, use: Callable[[Connection], T]) -> T:
        # A frozen function misses the server's goodbye, and a paused server would leave it waiting for an answer.
        last_used, self._thread.last_used = getattr(self._thread, "last_used", 0), time.time()
        outlived = self._idle_seconds and self._thread.last_used - last_used > self._idle_seconds
        kept = getattr(self._thread, "connection", None)
        if kept and outlived and kept.info.transaction_status == TransactionStatus.IDLE:
            kept.close()
        # A kept connection shows that the server restarted only when it is used.
        elif kept:
            try:
                return use(kept)
            except psycopg.Error:
                if not kept.closed:
                    raise
        self._thread.connection = self._open()
        return use(self._thread.connection)


def listed(values: Iterable[int | str]) -> str:
    """An array as text, which is quicker to make than the driver's own. It is for values that need no quoting."""
    return "{" + ",".join(map(str, values)) + "}"


def spaces_setting(scope: Scope) -> str:
    """The scope's open spaces, as row-level security reads them."""
    owners = scope.open_owners
    return "*" if owners is None else listed(owners)


def _idle(connection: Connection) -> Connection:
    if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
        raise RuntimeError("This thread already has an open transaction")
    return connection


def _begin(connection: Connection, scope: Scope, reading: bool = False, model: str = "") -> Connection:
    _idle(connection)
    try:
        connection.execute(_beginning(scope.workspace, spaces_setting(scope), model, reading), prepare=False)
    except BaseException:
        _roll_back(connection)
        raise
    return connection


@lru_cache(maxsize=256)
def _beginning(workspace: str, spaces: str, model: str, reading: bool) -> bytes:
    isolation, flush = map(sql.SQL, (_ONE_SNAPSHOT, _NO_FLUSH) if reading else ("", ""))
    return _BEGIN.format(isolation, workspace, spaces, model, flush).as_bytes()


@contextmanager
def _ending(tx: Transaction) -> Iterator[Transaction]:
    try:
        yield tx
    except BaseException:
        if tx.has_begun:
            _roll_back(tx.connection)
        raise
    if tx.has_begun:
        tx.connection.commit()


def _roll_back(connection: Connection) -> None:
    with suppress(psycopg.Error):
        connection.rollback()


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.ProgramLimitExceeded:
        raise
    except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
        raise _outage(error) from error


def _outage(error: psycopg.Error) -> Unavailable:
    # The driver's own text names hosts and roles, and /health is public.
    cause = type(error).__name__ if error.sqlstate else "no connection"
    return Unavailable(f"PostgreSQL is unavailable ({cause}). Try again shortly.", "database_unavailable")
