"""The audit record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from psycopg.types.json import Jsonb

from memstow.orm.database import IN_SCOPE, Database, Transaction, connect, listed


@dataclass(frozen=True)
class Entry:
    entry: int
    at: datetime
    key_id: str | None
    user_id: str | None
    operation: str
    status: int
    request_id: str | None
    named: dict[str, list[str]]
    ids: list[UUID]
    confirmation_id: UUID | None


def append_entry(
    tx: Transaction,
    operation: str,
    status: int,
    request_id: str | None = None,
    *,
    named: Mapping[str, Sequence[str]] | None = None,
    ids: Sequence[UUID] = (),
    confirmation_id: UUID | None = None,
    confined: bool = True,
) -> None:
    """An entry is not `confined` if the request could reach more than the one user whom it names."""
    users = (named or {}).get("user_id", ())
    tx.execute_alone(
        """INSERT INTO audit (key_id, user_id, operation, status, request_id, named, ids, confirmation_id,
                              confined)
           SELECT %(key)s, %(user)s, %(operation)s, %(status)s, %(request)s, %(named)s, %(ids)s::uuid[],
                  %(confirmation)s::uuid, %(confined)s
           FROM scope""",
        {
            "key": tx.scope.key_id,
            "user": tx.scope.user_id or (users[0] if len(users) == 1 else None),
            "operation": operation,
            "status": status,
            "request": request_id,
            "named": Jsonb(named or {}),
            "ids": listed(each.hex for each in ids),
            "confirmation": confirmation_id,
            "confined": confined,
        },
    )


_NARROWINGS = {
    "user_id": "user_id = %(user_id)s",
    "key_id": "key_id = %(key_id)s",
    "confirmation_id": "confirmation_id = %(confirmation_id)s",
    "id": "%(id)s = ANY(ids)",
    "since": "at >= %(since)s",
    "before": "entry < %(before)s",
}


# Of a request that may have reached others too, a user sees only their own memories and their own name.
# An older release did not note which requests those were, but none of them had an id in its path.
_AS_SEEN = """(
    SELECT entry, at, workspace, key_id, user_id, operation, status, request_id, confirmation_id,
           CASE WHEN whole THEN named ELSE jsonb_build_object('user_id', ARRAY[user_id]) END AS named,
           CASE WHEN whole THEN ids ELSE ARRAY(
               SELECT id FROM unnest(ids) AS id WHERE audit.user_id IN (
                   SELECT user_id FROM memories WHERE memory_id = id
                   UNION ALL SELECT user_id FROM tombstones WHERE memory_id = id)) END AS ids
    FROM audit, LATERAL (
        SELECT %(pinned)s::text IS NULL OR coalesce(confined, strpos(operation, '{') > 0) AS whole) AS shown
    ) AS audit"""


def read_entries(tx: Transaction, wanted: Mapping[str, object], most: int) -> list[Entry]:
    """The entries that match every value in `wanted`, newest first."""
    narrowings = [clause for name, clause in _NARROWINGS.items() if wanted.get(name) is not None]
    matching = " AND ".join([IN_SCOPE, *narrowings])
    return tx.rows(
        Entry,
        f"""SELECT entry, at, key_id, user_id, operation, status, request_id, named, ids, confirmation_id
            FROM {_AS_SEEN} WHERE {matching} ORDER BY entry DESC LIMIT %(most)s""",
        {**wanted, "most": most},
    )


def set_retention(owner_dsn: str, days: int) -> None:
    with connect(owner_dsn) as connection:
        connection.execute("UPDATE audit_retention SET days = %s", [days])


def sweep_audit(database: Database) -> None:
    database.unscoped("SELECT sweep_audit()")
