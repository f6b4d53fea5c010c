"""The calls that read and forget memories."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, Unpack

from memstow_client.operations.paths import path_of
from memstow_client.operations.polling import poll
from memstow_client.operations.scope import (
    Scope,
    Spaces,
    covered,
    listed_spaces,
    listing_query,
    scope_ids,
    scoped_filters,
)
from memstow_client.results import Change, Deletion, Health, Json, Memory, Page, SearchResults
from memstow_client.steps import Plan, call

Time = date | str | float
"""A datetime or a date, ISO 8601, or Unix seconds. Without an offset it is UTC."""


def health() -> Plan[Health]:
    """The state of the server and its components. A degraded server is a result, not an error."""
    return call("GET", "/health", Health.parse, also_accept=503)


def search(
    query: str,
    *,
    filters: Json | None = None,
    spaces: Spaces = None,
    top_k: int | None = None,
    token_budget: int | None = None,
    threshold: float | None = None,
    explain: bool = False,
    rerank: bool = False,
    reference_date: Time | None = None,
    show_expired: bool = False,
    latest_only: bool = False,
    as_of: Time | None = None,
    time_zone: str | None = None,
    **scope: Unpack[Scope],
) -> Plan[SearchResults]:
    """The passages that best match `query`, best first."""
    body = {
        "query": query,
        "filters": scoped_filters(scope, filters),
        "spaces": covered(scope, spaces),
        "top_k": top_k,
        "token_budget": token_budget,
        "threshold": threshold,
        "explain": explain or None,
        "rerank": rerank or None,
        "reference_date": reference_date,
        "show_expired": show_expired or None,
        "latest_only": latest_only or None,
        "as_of": as_of,
        "time_zone": time_zone,
    }
    return call("POST", "/v1/memories/search", SearchResults.parse, body=body)


def get(memory_id: str) -> Plan[Memory]:
    """One memory, with each of its files' status."""
    return call("GET", _path(memory_id), Memory.parse)


def wait(
    memory_id: str, *, timeout: float | None = None, watch: Callable[[Memory], object] | None = None
) -> Plan[Memory]:
    """The memory once it has settled: `processed`, `failed` or `aborted`. `watch` sees it at each look."""

    def is_settled(memory: Memory) -> bool:
        if watch:
            watch(memory)
        return memory.settled

    return poll(
        lambda: get(memory_id),
        is_settled,
        lambda memory: f"Memory {memory_id} is still {memory.memory_upload_status}",
        timeout,
        since=lambda memory: memory.updated_at,
    )


def history(memory_id: str) -> Plan[tuple[Change, ...]]:
    """A memory's changes, oldest first. After a delete they have no text."""
    changes: tuple[Change, ...] = ()
    cursor = None
    while True:
        page = yield from call("GET", f"{_path(memory_id)}/history", _changes, params={"cursor": cursor})
        changes += page
        if not page or (cursor := page[-1].raw.get("next")) is None:
            return changes


def _changes(reply: Any) -> tuple[Change, ...]:
    return tuple(map(Change.parse, reply))


def list_page(
    *,
    kind: str | None = None,
    filters: Json | None = None,
    show_expired: bool = False,
    spaces: Spaces = None,
    page: int = 1,
    page_size: int | None = None,
    as_of: Time | None = None,
    **scope: Unpack[Scope],
) -> Plan[Page]:
    """One page of a scope's memories, with the count of them all."""
    params = {**listing_query(scope, filters, spaces), "kind": kind, "page": page, "page_size": page_size}
    params["show_expired"] = "true" if show_expired else None
    params["as_of"] = time_in_query(as_of)
    return call("GET", "/v1/memories", Page.parse, params=params)


class Listing:
    """A walk through every page of a listing, giving each memory once."""

    def __init__(
        self,
        kind: str | None,
        filters: Json | None,
        show_expired: bool,
        page_size: int,
        scope: Scope,
        spaces: Spaces = None,
    ) -> None:
        self._kind, self._filters, self._page_size, self._scope = kind, filters, page_size, scope
        self._show_expired = show_expired
        self._spaces = listed_spaces(spaces)
        self._position = 0
        self._count = 0
        self._seen: set[str] = set()
        self.finished = False

    def advance(self) -> Plan[list[Memory]]:
        before = self._position // self._page_size
        page = yield from list_page(
            kind=self._kind,
            filters=self._filters,
            show_expired=self._show_expired,
            spaces=self._spaces,
            page=before + 1,
            page_size=self._page_size,
            **self._scope,
        )
        deleted, self._count = self._count - page.count, page.count
        if deleted > 0:
            # Deletions move later memories onto pages that were already read.
            self._position = max(0, self._position - deleted)
        elif page.truncated and self._page_size > 1:
            # The rest of a page that was cut at the reply limit can be reached only through smaller pages.
            self._page_size = max(1, min(len(page), self._page_size // 2))
        else:
            self._position = (before + 1) * self._page_size
            self.finished = self._position >= page.count
        fresh = [memory for memory in page if memory.id not in self._seen]
        self._seen.update(memory.id for memory in fresh)
        return fresh


def delete(memory_id: str) -> Plan[None]:
    """Forget one memory, with its passages and files."""
    return call("DELETE", _path(memory_id), lambda _: None, writes=True, done_if_gone=True)


def delete_many(memory_ids: Sequence[str], *, dry_run: bool = False) -> Plan[Deletion]:
    """Forget up to 1,000 memories, or none if one is missing. With `dry_run`, only say what would go."""
    body = {"memories": list(memory_ids), "dry_run": dry_run or None}
    return call("DELETE", "/v1/batch", Deletion.parse, body=body, writes=not dry_run)


def delete_all(
    *, filters: Json | None = None, dry_run: bool = False, **scope: Unpack[Scope]
) -> Plan[Deletion]:
    """Forget every memory of a scope. With `dry_run`, only count them."""
    params = {**_selection(scope, filters), "dry_run": "true" if dry_run else None}
    return call("DELETE", "/v1/memories", Deletion.parse, params=params, writes=not dry_run)


def _selection(scope: Scope, filters: Json | None) -> dict[str, str | None]:
    return {**scope_ids(scope), "filters": json.dumps(filters, separators=(",", ":")) if filters else None}


def time_in_query(time: Time | None) -> str | None:
    return time.isoformat() if isinstance(time, date) else None if time is None else str(time)


def _path(memory_id: str) -> str:
    return path_of("memories", memory_id)
