"""The files of an upload."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from memstow.orm.database import MEMORY_IN_SCOPE, Database, Transaction, connect
from memstow.orm.memory_orm import UploadCounts, UploadStatus

FileStatus = Literal["pending", "uploaded", "aborted", "processed", "failed"]


@dataclass(frozen=True)
class File:
    upload_id: UUID
    memory_id: UUID
    position: int
    filename: str
    content_type: str | None
    category: str
    size: int
    part_size: int
    key: str
    multipart_id: str
    status: FileStatus = "pending"
    error: str | None = None
    warning: str | None = None
    given_up: bool = False
    resume_block: int = 0
    resume_skip: int = 0
    passage_count: int = 0
    handed_over: bool = False
    scanned_pages: list[int] = field(default_factory=list)
    media_place: float = 0
    fraction_read: float = 0
    lacks_captions: bool = False
    left_unread: bool = False
    reader_version: int = 0

    @property
    def is_unread(self) -> bool:
        """Whether a job, or the retry of one, has more to do with it."""
        return self.status == "uploaded" or self.given_up

    @property
    def progress(self) -> float:
        return 1 if self.status in ("processed", "failed") else round(self.fraction_read, 3)

    @property
    def part_count(self) -> int:
        return max(1, -(-self.size // self.part_size))

    @property
    def is_multipart(self) -> bool:
        """Some S3 servers refuse an empty part, so an empty file's one part is PUT as the object itself."""
        return self.size > 0

    def size_of_part(self, number: int) -> int:
        return min(self.part_size, self.size - (number - 1) * self.part_size)


@dataclass(frozen=True)
class FileLocation:
    workspace: str
    upload_id: UUID
    abandoned: bool = False


@dataclass(frozen=True)
class Reopened:
    upload_id: UUID
    memory_id: UUID
    user_id: str | None
    handed_over: bool


_FIELDS = list(File.__dataclass_fields__)
_COLUMNS = ", ".join(_FIELDS)
_VALUES = ", ".join(f"%({name})s" for name in _FIELDS)
_CHANGING = ["category", *_FIELDS[_FIELDS.index("status") :]]
_PROGRESS = _FIELDS[_FIELDS.index("error") :]
# Without a media lane, reading a scan again would lose what OCR once gave.
_OUTDATED = """files.reader_version < %(version)s AND files.category = 'text'
               AND files.status IN ('processed', 'failed') AND (%(with_scans)s OR NOT files.handed_over)
               AND memories.memory_id = files.memory_id AND memories.forgotten_by IS NULL"""


def add_files(tx: Transaction, files: Sequence[File]) -> None:
    query = f"INSERT INTO files ({_COLUMNS}) VALUES ({_VALUES})"
    tx.connection.cursor().executemany(query, map(vars, files))


def get_file(tx: Transaction, upload_id: UUID, *, lock: bool = False) -> File | None:
    """The file, if its memory is in the caller's scope and not forgotten."""
    if lock:
        # The row is locked first, so that the check below sees a deletion that came while it waited.
        tx.execute("SELECT FROM files WHERE upload_id = %(id)s FOR NO KEY UPDATE", {"id": upload_id})
    return tx.row(
        File,
        f"""SELECT {_COLUMNS} FROM files WHERE upload_id = %(id)s AND EXISTS (
                SELECT FROM memories
                WHERE memory_id = files.memory_id AND forgotten_by IS NULL AND {MEMORY_IN_SCOPE})""",
        {"id": upload_id},
    )


def files_of(tx: Transaction, memory_ids: Sequence[UUID], *, lock: bool = False) -> list[File]:
    # PostgreSQL keeps the plan for one value, but plans anew for each array.
    theirs, ids = ("%(ids)s", memory_ids[0]) if len(memory_ids) == 1 else ("ANY(%(ids)s)", list(memory_ids))
    return tx.rows(
        File,
        f"""SELECT {_COLUMNS} FROM files WHERE memory_id = {theirs} AND workspace = %(workspace)s
            ORDER BY memory_id, position {"FOR NO KEY UPDATE" if lock else ""}""",
        {"ids": ids},
    )


def save_file(tx: Transaction, file: File) -> None:
    changes = ", ".join(f"{name} = %({name})s" for name in _CHANGING)
    tx.execute(f"UPDATE files SET {changes}, touched_at = now() WHERE upload_id = %(upload_id)s", vars(file))


def reopen_incomplete(tx: Transaction, *, with_captions: bool) -> list[Reopened]:
    """Mark as never read the files left unread, and perhaps those without captions, which stay handed over."""
    reset = [name for name in _PROGRESS if name not in ("handed_over", "reader_version")]
    fresh = ", ".join(f"{name} = DEFAULT" for name in reset)
    return tx.rows(
        Reopened,
        f"""UPDATE files SET status = 'uploaded', {fresh}, touched_at = now() FROM memories
            WHERE files.workspace = %(workspace)s AND files.status = 'processed'
              AND (left_unread OR lacks_captions AND %(captions)s)
              AND memories.memory_id = files.memory_id AND forgotten_by IS NULL
            RETURNING upload_id, files.memory_id, memories.user_id, handed_over""",
        {"captions": with_captions},
    )


def reopen_outdated(tx: Transaction, version: int, *, with_scans: bool) -> list[Reopened]:
    """Mark as never read the files that readers before `version` read or refused. Their passages stay."""
    fresh = ", ".join(f"{name} = DEFAULT" for name in _PROGRESS)
    return tx.rows(
        Reopened,
        f"""UPDATE files SET status = 'uploaded', {fresh}, touched_at = now() FROM memories
            WHERE files.workspace = %(workspace)s AND {_OUTDATED}
            RETURNING upload_id, files.memory_id, memories.user_id, handed_over""",
        {"version": version, "with_scans": with_scans},
    )


def count_outdated(owner_dsn: str, version: int) -> int:
    """Count the files that `reopen_outdated` would take, in every workspace."""
    with connect(owner_dsn) as connection:
        query = f"SELECT count(*) FROM files, memories WHERE {_OUTDATED}"
        [(count,)] = connection.execute(query, {"version": version, "with_scans": True})
    return int(count)


def earlier_passage_count(tx: Transaction, file: File) -> int:
    """Count the file's passages if they are all from a finished reading, which the present one has not touched."""
    query = """SELECT count(*) FROM passages JOIN files USING (memory_id, upload_id)
               WHERE memory_id = %(memory)s AND upload_id = %(upload)s AND files.passage_count = 0"""
    return int(tx.value(query, {"memory": file.memory_id, "upload": file.upload_id}))


def refresh_key_lists(tx: Transaction, memory_id: UUID) -> None:
    """Sort the keys of the files that were not aborted into the memory's four lists."""
    lists = ", ".join(
        f"""{category} = ARRAY(SELECT key FROM files WHERE memory_id = %(id)s AND category = '{category}'
                               AND status <> 'aborted' ORDER BY position)"""
        for category in ("text", "photos", "audio", "video")
    )
    tx.execute(f"UPDATE memories SET {lists} WHERE memory_id = %(id)s", {"id": memory_id})


def save_progress(tx: Transaction, memory_id: UUID, status: UploadStatus, counts: UploadCounts) -> None:
    """The caller holds the memory's lock."""
    tx.execute(
        """UPDATE memories SET memory_upload_status = %(status)s, updated_at = now(),
               completed_upload_count = %(completed_upload_count)s, failed_upload_count = %(failed_upload_count)s
           WHERE memory_id = %(id)s""",
        {"id": memory_id, "status": status, **counts._asdict()},
    )


def locate_file(database: Database, key: str) -> FileLocation | None:
    rows = database.unscoped("SELECT workspace, upload_id FROM locate_file(%(key)s)", {"key": key})
    return FileLocation(*rows[0]) if rows else None


def files_to_sweep(database: Database, quiet_seconds: float, abandon_seconds: float) -> list[FileLocation]:
    rows = database.unscoped(
        "SELECT workspace, upload_id, abandoned FROM sweep_files(%(quiet)s, %(abandon)s, 200)",
        {"quiet": quiet_seconds, "abandon": abandon_seconds},
    )
    return [FileLocation(*row) for row in rows]
