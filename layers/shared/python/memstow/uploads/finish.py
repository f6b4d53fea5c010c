"""The routes that complete and abort a file. A file's row lock decides which of the two wins."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from memstow.adapters.objects import Missing, Part, PartsChanged
from memstow.errors import Conflict, NotFound
from memstow.ingest.schedule import queue_ingest_job
from memstow.memories.get import require_memory
from memstow.orm.database import Transaction
from memstow.orm.files import (
    File,
    FileStatus,
    files_of,
    get_file,
    refresh_key_lists,
    save_file,
    save_progress,
)
from memstow.orm.memory_orm import UploadCounts, UploadStatus
from memstow.runtime import Runtime
from memstow.uploads.models import Progress


def require_file(tx: Transaction, upload_id: UUID, *, lock: bool = False) -> File:
    if file := get_file(tx, upload_id, lock=lock):
        return file
    raise NotFound(f"There is no upload {upload_id}.")


def already_settled(file: File) -> Conflict:
    if file.status == "aborted":
        return Conflict("This upload was aborted. Start a new one.", "upload_aborted")
    return Conflict("This upload is complete. To remove it, delete its memory.", "upload_completed")


def complete_upload(runtime: Runtime, tx: Transaction, upload_id: UUID) -> Progress:
    file = require_file(tx, upload_id, lock=True)
    if file.status == "aborted":
        raise already_settled(file)
    if file.status != "pending":
        return recount(tx, file.memory_id)
    if file.is_multipart:
        _assemble(runtime, file)
    elif not runtime.objects.exists(file.key):
        raise _missing_parts([1])
    return settle(tx, file, "uploaded")


def _assemble(runtime: Runtime, file: File) -> None:
    try:
        parts = _checked_parts(file, runtime.objects.list_parts(file.key, file.multipart_id))
        runtime.objects.complete_multipart(file.key, file.multipart_id, parts)
    except PartsChanged:
        raise Conflict("A part was sent again meanwhile. Call complete once more.", "parts_changed") from None
    except Missing:
        # An earlier call may have finished the object and died before its commit.
        if not runtime.objects.exists(file.key):
            raise Conflict(
                "The bucket has dropped this upload. Abort it and start again.", "upload_lost"
            ) from None


def abort_upload(runtime: Runtime, tx: Transaction, upload_id: UUID) -> Progress:
    file = require_file(tx, upload_id, lock=True)
    if file.status == "aborted":
        return recount(tx, file.memory_id)
    if file.status != "pending":
        raise already_settled(file)
    discard_bytes(runtime, file)
    return settle(tx, file, "aborted")


def discard_bytes(runtime: Runtime, file: File) -> None:
    if file.status == "pending" and file.is_multipart:
        with suppress(Missing):
            runtime.objects.abort_multipart(file.key, file.multipart_id)
    runtime.objects.delete(file.key)


def settle(tx: Transaction, file: File, status: FileStatus) -> Progress:
    save_file(tx, replace(file, status=status))
    progress = recount(tx, file.memory_id)
    if status == "aborted":
        refresh_key_lists(tx, file.memory_id)
    return progress


def recount(tx: Transaction, memory_id: UUID) -> Progress:
    """Lock the memory, count its files, store the counts, and queue ingest when the last has settled."""
    memory = require_memory(tx, memory_id, lock=True)
    statuses = [file.status for file in files_of(tx, [memory_id])]
    failed = statuses.count("aborted")
    completed = len(statuses) - failed - statuses.count("pending")
    counts = UploadCounts(memory.expected_upload_count, completed, failed)
    status: UploadStatus = memory.memory_upload_status
    if status in ("started", "in_progress"):
        status = "in_progress" if "pending" in statuses else "uploaded" if completed else "aborted"
        if status == "uploaded":
            queue_ingest_job(tx, memory_id, memory.user_id)
    save_progress(tx, memory_id, status, counts)
    return Progress(memory_id=memory_id, memory_upload_status=status, **counts._asdict())


def _checked_parts(file: File, received: Sequence[Part]) -> list[Part]:
    by_number = {part.part_number: part for part in received}
    numbers = range(1, file.part_count + 1)
    if missing := [number for number in numbers if number not in by_number]:
        raise _missing_parts(missing)
    for number in numbers:
        if (size := by_number[number].size) != file.size_of_part(number):
            raise Conflict(
                f"Part {number} has the wrong size: {size} bytes, where a file of {file.size} bytes needs "
                f"{file.size_of_part(number)}. Send it again.",
                "wrong_size",
            )
    return [by_number[number] for number in numbers]


def _missing_parts(missing: Sequence[int]) -> Conflict:
    listed = ", ".join(map(str, missing[:50])) + (f" and {len(missing) - 50} more" if missing[50:] else "")
    return Conflict(f"Missing parts: {listed}. Send them, then complete again.", "missing_parts")
