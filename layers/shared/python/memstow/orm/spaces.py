"""Spaces and their members. A space's row is locked before its members' rows, and both before any owner."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from uuid import UUID

from memstow.orm.database import Transaction, spaces_setting

Role = Literal["reader", "writer"]


@dataclass(frozen=True)
class Space:
    space_id: str
    owner_id: int
    created_at: datetime
    role: Role = "writer"


@dataclass(frozen=True)
class Member:
    space_id: str
    user_id: str
    role: Role


_COLUMNS = "space_id, owned_as AS owner_id, created_at"


def open_spaces(tx: Transaction, owners: Mapping[str, int] | None) -> None:
    """Let the rest of the transaction see these spaces and no others. None opens all."""
    tx.scope = replace(tx.scope, spaces=owners)
    tx.execute("SELECT set_config('memstow.spaces', %(open)s, true)", {"open": spaces_setting(tx.scope)})


def find_spaces(tx: Transaction, space_ids: Collection[str] | None, *, hold: bool = False) -> list[Space]:
    """These spaces, or all. With `hold`, deleting one waits for this transaction."""
    named = "" if space_ids is None else "AND space_id = ANY(%(ids)b::text[])"
    return tx.rows(
        Space,
        f"""SELECT {_COLUMNS} FROM spaces WHERE workspace = %(workspace)s {named}
            ORDER BY space_id {"FOR KEY SHARE" if hold else ""}""",
        {"ids": list(space_ids or ())},
    )


def spaces_of(
    tx: Transaction, user_id: str, space_ids: Collection[str] | None, *, hold: bool = False
) -> list[Space]:
    """Those of the spaces that have this member. With `hold`, removing either waits for this transaction."""
    named = "" if space_ids is None else "AND space_id = ANY(%(ids)b::text[])"
    return tx.rows(
        Space,
        f"""SELECT {_COLUMNS}, role FROM spaces JOIN space_members USING (workspace, space_id)
            WHERE workspace = %(workspace)s AND user_id = %(user)s {named}
            ORDER BY space_id {"FOR KEY SHARE OF spaces, space_members" if hold else ""}""",
        {"user": user_id, "ids": list(space_ids or ())},
    )


def spaces_holding(tx: Transaction, ids: Sequence[UUID]) -> list[tuple[str, UUID | None]]:
    """The spaces of the memories, uploads and jobs with these ids, each with the job's id if it is a job's."""
    # The function is planned anew for each call, which a workspace without spaces is spared.
    query = """SELECT * FROM spaces_holding(%(ids)s::uuid[])
               WHERE EXISTS (SELECT FROM spaces WHERE workspace = %(workspace)s)"""
    return tx.execute(query, {"ids": list(ids)}).fetchall()


def ensure_space(tx: Transaction, space_id: str) -> Space:
    """The transaction must have every space open."""
    params = {"space": space_id}
    # Two requests for one name would otherwise each make an owner.
    tx.execute("SELECT pg_advisory_xact_lock(hashtext(%(workspace)s), hashtext(%(space)s))", params)
    while not (found := find_spaces(tx, [space_id], hold=True)):
        tx.execute(
            """WITH owner AS (
                   INSERT INTO owners (owner_id, space_id) OVERRIDING SYSTEM VALUE
                   VALUES (nextval('space_owner_ids'), %(space)s) RETURNING owner_id)
               INSERT INTO spaces (space_id, owned_as) SELECT %(space)s, owner_id FROM owner""",
            params,
        )
    return found[0]


def remove_space(tx: Transaction, space_id: str) -> Space | None:
    """Remove a space with its members, but not its owner or its memories."""
    query = (
        f"DELETE FROM spaces WHERE workspace = %(workspace)s AND space_id = %(space)s RETURNING {_COLUMNS}"
    )
    return tx.row(Space, query, {"space": space_id})


def set_member(tx: Transaction, member: Member) -> None:
    tx.execute(
        """INSERT INTO space_members (space_id, user_id, role) VALUES (%(space_id)s, %(user_id)s, %(role)s)
           ON CONFLICT (workspace, user_id, space_id) DO UPDATE SET role = excluded.role""",
        vars(member),
    )


def remove_member(tx: Transaction, space_id: str, user_id: str) -> Member | None:
    return tx.row(
        Member,
        """DELETE FROM space_members WHERE workspace = %(workspace)s AND space_id = %(space)s AND user_id = %(user)s
           RETURNING space_id, user_id, role""",
        {"space": space_id, "user": user_id},
    )


def members_of(tx: Transaction, space_id: str, *, limit: int, offset: int) -> tuple[int, list[Member]]:
    """How many members a space has, and a page of them."""
    theirs = "FROM space_members WHERE workspace = %(workspace)s AND space_id = %(space)s"
    params = {"space": space_id, "limit": limit, "offset": offset}
    page = f"SELECT space_id, user_id, role {theirs} ORDER BY user_id LIMIT %(limit)s OFFSET %(offset)s"
    return tx.value(f"SELECT count(*) {theirs}", params), tx.rows(Member, page, params)
