"""Owners' stamps, which tell whether two reads saw the same data. See the migration that adds them."""

from collections.abc import Sequence

from memstow.orm.database import Transaction

# The stamp of the row of `owners` in the statement around it.
STAMP = "(SELECT bit_xor(stamp) FROM owner_stamps WHERE owner_id = owners.owner_id)"


def read_stamps(tx: Transaction, user_ids: Sequence[str]) -> dict[int, int]:
    """The stamp of each of these users and of each open space, by owner."""
    params: dict[str, object] = {"users": list(user_ids)}
    chosen = "user_id = ANY(%(users)b::text[])"
    if len(user_ids) == 1:
        # PostgreSQL keeps the plan for one value, but plans anew for each array.
        chosen, params["users"] = "user_id = %(users)s", user_ids[0]
    query = f"""
        SELECT stamps.* FROM scope, LATERAL (
            SELECT owner_id, {STAMP} FROM owners WHERE workspace = scope.workspace AND {chosen} OFFSET 0) AS stamps"""
    if tx.scope.open_owners:
        query += (
            f" UNION ALL SELECT owner_id, {STAMP} FROM owners WHERE owner_id = ANY(%(open_owners)s::int[])"
        )
    return dict(tx.execute_alone(query, params).fetchall())
