"""Owners. To rule out deadlock, rows are locked in this order: owner, job, file, memory."""

from collections.abc import Iterable, Sequence

from memstow.orm.database import Transaction
from memstow.orm.waiting import in_line


def ensure_owner(tx: Transaction, user_id: str | None, space_id: str | None = None) -> int:
    """The owner that a write goes to: the space's, which the request must have opened, or else the user's."""
    if space_id is not None:
        return tx.scope.owner_of(space_id)
    find = "SELECT owner_id FROM owners WHERE workspace = %(workspace)s AND user_id = %(user)s FOR KEY SHARE"
    params = {"user": user_id or ""}
    while (owner_id := tx.value(find, params)) is None:
        # This waits for any other first write of the user.
        with in_line(tx, f"new user {user_id}"):
            tx.execute("INSERT INTO owners (user_id) VALUES (%(user)s) ON CONFLICT DO NOTHING", params)
    return int(owner_id)


def locked_owner(tx: Transaction, user_id: str | None, space_id: str | None = None) -> int:
    owner_id = ensure_owner(tx, user_id, space_id)
    lock_owners(tx, [owner_id])
    return owner_id


def of_owners(table: str, owner_ids: Sequence[int], params: dict[str, object]) -> str:
    """SQL for the rows of these owners. PostgreSQL keeps the plan for one value, but plans anew for each array."""
    if len(owner_ids) == 1:
        params["owner"] = owner_ids[0]
        return f"{table}.owner_id = %(owner)s::int"
    params["owners"] = list(owner_ids)
    return f"{table}.owner_id = ANY(%(owners)s::int[])"


def lock_if_free(tx: Transaction, owner_id: int) -> bool:
    query = "SELECT 1 FROM owners WHERE owner_id = %(id)s FOR NO KEY UPDATE SKIP LOCKED"
    return bool(tx.value(query, {"id": owner_id}))


def lock_owners(tx: Transaction, owner_ids: Iterable[int], *, briefly: bool = False) -> None:
    """Take the owners' write locks. Raises Busy if too many others wait for them, or the wait is too long."""
    if not (ids := sorted(set(owner_ids))):
        return
    # Skipping one of several would take the others out of order.
    if len(ids) == 1 and lock_if_free(tx, ids[0]):
        return
    with in_line(tx, f"owner {ids[0]}" if len(ids) == 1 else "several owners", briefly=briefly):
        tx.execute(
            "SELECT FROM owners WHERE owner_id = ANY(%(ids)s) ORDER BY owner_id FOR NO KEY UPDATE",
            {"ids": ids},
        )


def drop_if_empty(tx: Transaction, owner_id: int) -> None:
    """Remove an owner that holds nothing, unless someone is about to add to it."""
    if tx.value("SELECT 1 FROM owners WHERE owner_id = %(id)s FOR UPDATE SKIP LOCKED", {"id": owner_id}):
        tx.execute(
            """DELETE FROM owners WHERE owner_id = %(id)s
               AND NOT EXISTS (SELECT FROM memories WHERE owner_id = %(id)s)
               AND NOT EXISTS (SELECT FROM spaces WHERE owned_as = %(id)s)
               AND NOT EXISTS (SELECT FROM sessions WHERE owner_id = %(id)s)""",
            {"id": owner_id},
        )
