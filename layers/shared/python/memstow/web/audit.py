"""Writes a request's audit entry. It takes ids from the request and the reply, and nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, get_args
from uuid import UUID

from pydantic import BaseModel

from memstow.changes.models import Forgotten
from memstow.errors import BadRequest
from memstow.logs import log_failure
from memstow.memories.filters import parse_filters
from memstow.orm.audit import append_entry
from memstow.orm.conditions import required_values
from memstow.orm.database import Transaction
from memstow.runtime import Runtime
from memstow.scope import SCOPE_IDS, Scope
from memstow.shapes import MAX_ID_CHARACTERS, NOT_AUDITED
from memstow.web.requests import HttpRequest
from memstow.web.routes import Route

_MOST_IDS, _MOST_NAMES = 1000, 20
# These path variables hold a caller's own names, which may look like UUIDs. `_named` records them.
_SCOPE_VARIABLES = ("session_id", "type", "name", "user_id", "space_id")


def audit_success(
    tx: Transaction,
    http: HttpRequest,
    route: Route[Any, Any],
    variables: Mapping[str, str],
    request: BaseModel,
    reply: BaseModel | None,
) -> None:
    """Add the entry in the request's transaction. `reply` is None when a stored reply was sent again."""
    ids = [*_ids_in_path(variables), *ids_in_reply(reply), *tx.mentions, *tx.deleted]
    append_entry(
        tx,
        f"{route.method} {route.path}",
        route.status,
        http.request_id,
        named=_named(variables, vars(request)),
        ids=list(dict.fromkeys(ids))[:_MOST_IDS],
        confirmation_id=reply.confirmation_id if isinstance(reply, Forgotten) else None,
        confined=tx.scope.user_id is not None or _is_confined(vars(request)),
    )


def audit_refusal(
    runtime: Runtime,
    scope: Scope,
    http: HttpRequest,
    route: Route[Any, Any],
    variables: Mapping[str, str],
    status: int,
) -> None:
    operation, ids = f"{route.method} {route.path}", list(_ids_in_path(variables))
    try:
        with runtime.database.transaction(scope, reading=True, late=True) as tx:
            append_entry(tx, operation, status, http.request_id, named=_named(variables, {}), ids=ids)
    except Exception as error:
        # The caller still gets the refusal, so only the log can tell the operator of the missing entry.
        log_failure("Refusal not audited", error, request_id=http.request_id, route=operation, status=status)


def ids_in_reply(value: object) -> Iterator[UUID]:
    """Yield every UUID in a reply, at any depth, except under fields that are typed `Unaudited`."""
    if isinstance(value, UUID):
        yield value
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from ids_in_reply(item)
    elif isinstance(value, dict):
        yield from ids_in_reply([*value, *value.values()])
    elif isinstance(value, BaseModel):
        for name in _audited_fields(type(value)):
            if (inner := getattr(value, name)) is not None:
                yield from ids_in_reply(inner)


@cache
def _audited_fields(model: type[BaseModel]) -> list[str]:
    return [
        name
        for name, field in model.model_fields.items()
        if NOT_AUDITED not in field.metadata and _may_hold_ids(field.annotation)
    ]


def _may_hold_ids(annotation: object) -> bool:
    if isinstance(annotation, type) and issubclass(annotation, UUID | BaseModel):
        return True
    return any(map(_may_hold_ids, get_args(annotation)))


def _ids_in_path(variables: Mapping[str, str]) -> Iterator[UUID]:
    for name, value in variables.items():
        if name not in _SCOPE_VARIABLES:
            with suppress(ValueError):
                yield UUID(value)


def _named(variables: Mapping[str, str], fields: Mapping[str, Any]) -> dict[str, list[str]]:
    """Collect the users, agents, apps, runs and spaces that a request names in its path, fields or filters."""
    in_path = {"run_id": variables.get("session_id"), f"{variables.get('type')}_id": variables.get("name")}
    named: dict[str, list[str]] = {}
    given = [in_path, dict(variables), {name: fields.get(name) for name in SCOPE_IDS}, fields.get("filters")]
    given += [{"user_id": getattr(memory, "user_id", None)} for memory in fields.get("memories", ())]
    spaces = [variables.get("space_id"), fields.get("space_id"), fields.get("spaces")]
    for name, value in (*_scope_values(given, None), *_scope_values(spaces, "space_id")):
        if len(values := named.setdefault(name, [])) < _MOST_NAMES and value not in values:
            values.append(value[:MAX_ID_CHARACTERS])
    return named


def _is_confined(fields: Mapping[str, Any]) -> bool:
    """Whether the request reaches only the users whom it names."""
    if not all(getattr(memory, "user_id", None) for memory in fields.get("memories", ())):
        return False
    if fields.get("user_id") or not fields.get("filters"):
        return True
    try:
        return required_values(parse_filters(fields["filters"]), "user_id") is not None
    except BadRequest:
        return False


def _scope_values(value: object, name: str | None) -> Iterator[tuple[str, str]]:
    match value:
        case str() | int() if name:
            yield name, str(value)
        case list():
            for item in value:
                yield from _scope_values(item, name)
        case dict():
            for key, item in value.items():
                if key in SCOPE_IDS or key in ("AND", "OR", "eq", "in"):
                    yield from _scope_values(item, key if key in SCOPE_IDS else name)
