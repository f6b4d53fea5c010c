"""What the calls return. Each keeps the server's whole JSON in `raw`, so a newer server loses nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from typing import Any, Generic, Self, TypeVar

Json = Mapping[str, Any]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Result:
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def parse(cls, raw: Json) -> Self:
        known = {each.name: raw[each.name] for each in fields(cls) if raw.get(each.name) is not None}
        return cls(**{**known, **cls._nested(raw), "raw": raw})

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        """The fields that are more than plain JSON."""
        return {}


def _times(raw: Json, *names: str) -> dict[str, Any]:
    return {name: datetime.fromisoformat(raw[name]) for name in names if raw.get(name)}


@dataclass(frozen=True, kw_only=True)
class StoredFile(Result):
    filename: str
    status: str
    upload_id: str = ""
    size: int = 0
    part_size: int = 0
    part_count: int = 0
    progress: float = 0
    """How much of the file the server has read, from 0 to 1."""
    error: str | None = None
    warning: str | None = None
    download_url: str | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Memory(Result):
    id: str
    kind: str
    memory: str
    created_at: datetime
    updated_at: datetime
    user_id: str | None = None
    agent_id: str | None = None
    app_id: str | None = None
    run_id: str | None = None
    space_id: str | None = None
    role: str | None = None
    name: str | None = None
    superseded: bool = False
    pinned: bool = False
    said_at: datetime | None = None
    """When its text was last said, on the speaker's clock."""
    expires_at: datetime | None = None
    categories: tuple[str, ...] = ()
    expiration_date: date | None = None
    metadata: Json = field(default_factory=dict)
    provenance: Json = field(default_factory=dict)
    key: str | None = None
    value: Json | None = None
    memory_upload_status: str | None = None
    files: tuple[StoredFile, ...] = ()
    turn_ids: Sequence[str] = ()
    """From `get`: the turns that a fact was drawn from."""
    fact_ids: Sequence[str] = ()
    """From `get`: the facts that rest on a turn."""

    @property
    def settled(self) -> bool:
        """Whether the server has no more to do for this memory."""
        return self.memory_upload_status not in ("started", "in_progress", "uploaded")

    @property
    def searchable(self) -> bool:
        return self.memory_upload_status in (None, "processed")

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        last_day = raw.get("expiration_date")
        return {
            **_times(raw, "said_at", "expires_at"),
            "categories": tuple(raw.get("categories") or ()),
            "expiration_date": date.fromisoformat(last_day) if last_day else None,
            "created_at": datetime.fromisoformat(raw["created_at"]),
            "updated_at": datetime.fromisoformat(raw.get("updated_at") or raw["created_at"]),
            "files": tuple(map(StoredFile.parse, raw.get("files") or ())),
        }


@dataclass(frozen=True, kw_only=True)
class Source(Result):
    filename: str
    upload_id: str = ""
    page: int | None = None
    start_seconds: float | None = None
    end_seconds: float | None = None
    position: int | None = None
    line: int | None = None
    sheet: str | None = None
    member: str | None = None


@dataclass(frozen=True, kw_only=True)
class Hit(Memory):
    """One passage: its memory's fields, with `memory` the passage's text."""

    score: float
    outdated_by: str | None = None
    """The id of a later memory that seems to change this one."""
    explain: Mapping[str, float] | None = None
    """Each signal's share of the score, if the search asked for it."""
    source: Source | None = None

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {**super()._nested(raw), "source": Source.parse(raw["source"]) if raw.get("source") else None}


@dataclass(frozen=True, kw_only=True)
class _Results(Result, Generic[T]):
    results: tuple[T, ...]
    truncated: bool = False

    def __iter__(self) -> Iterator[T]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> T:
        return self.results[index]


@dataclass(frozen=True, kw_only=True)
class SearchResults(_Results[Hit]):
    tokens_returned: int = 0

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {"results": tuple(map(Hit.parse, raw["results"]))}


@dataclass(frozen=True, kw_only=True)
class Page(_Results[Memory]):
    count: int

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {"results": tuple(map(Memory.parse, raw["results"]))}


@dataclass(frozen=True, kw_only=True)
class Event(Result):
    """The outcome of an add: `PENDING`, `SUCCEEDED` or `FAILED`."""

    event_id: str
    status: str
    memory_ids: tuple[str, ...] = ()
    turn_ids: tuple[str, ...] = ()
    mode: str | None = None
    message: str | None = None
    error: str | None = None

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {name: tuple(raw.get(name) or ()) for name in ("memory_ids", "turn_ids")}


@dataclass(frozen=True, kw_only=True)
class Change(Result):
    """One entry of a memory's history: `ADD`, `UPDATE` or `DELETE`."""

    event: str
    memory_id: str
    created_at: datetime
    updated_at: datetime
    cause: str | None = None
    """Of an `UPDATE`: `edited`, or `replaced` by a later statement."""
    old_memory: str | None = None
    new_memory: str | None = None
    user_id: str | None = None
    metadata: Json = field(default_factory=dict)
    provenance: Json = field(default_factory=dict)

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return _times(raw, "created_at", "updated_at")


@dataclass(frozen=True, kw_only=True)
class Job(Result):
    id: str
    kind: str
    status: str
    attempts: int
    created_at: datetime
    finished_at: datetime | None = None
    error: str | None = None
    user_id: str | None = None
    memory_id: str | None = None
    memory_ids: tuple[str, ...] = ()
    session_id: str | None = None

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return _times(raw, "created_at", "finished_at") | {"memory_ids": tuple(raw.get("memory_ids", ()))}


@dataclass(frozen=True, kw_only=True)
class JobPage(_Results[Job]):
    count: int

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {"results": tuple(map(Job.parse, raw["results"]))}


@dataclass(frozen=True, kw_only=True)
class AuditEntry(Result):
    at: datetime
    operation: str
    status: int
    key_id: str | None = None
    user_id: str | None = None
    ids: tuple[str, ...] = ()
    confirmation_id: str | None = None

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {**_times(raw, "at"), "ids": tuple(raw["ids"])}


@dataclass(frozen=True, kw_only=True)
class AuditPage(_Results[AuditEntry]):
    next: int | None = None

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {"results": tuple(map(AuditEntry.parse, raw["results"]))}


@dataclass(frozen=True, kw_only=True)
class Deletion(Result):
    deleted_count: int
    confirmation_id: str | None = None
    also_deleted_count: int = 0
    """How many of them were not asked for, but go with those that were."""
    also_deleted: Sequence[Json] = ()
    """From a dry run: the `id`, `kind` and `memory` of up to 20 of those."""


@dataclass(frozen=True, kw_only=True)
class Health(Result):
    status: str
    components: Mapping[str, str]
    details: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class UploadSlot(Result):
    """One file of a started upload: its id, and how it is cut into parts."""

    upload_id: str
    part_size: int
    part_count: int
    url: str | None = field(default=None, repr=False)
    """Where to PUT a file that has one part."""


@dataclass(frozen=True, kw_only=True)
class StartedUpload(Result):
    memory_id: str
    uploads: tuple[UploadSlot, ...]

    @classmethod
    def _nested(cls, raw: Json) -> dict[str, Any]:
        return {"uploads": tuple(map(UploadSlot.parse, raw["uploads"]))}
