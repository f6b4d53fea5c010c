"""Uploads files. Parts go straight to the bucket, and the API only hands out URLs and keeps count."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Unpack

from memstow_client.errors import ConflictError, MemstowError, TransferError
from memstow_client.files import File, FileLike
from memstow_client.operations import memories
from memstow_client.operations.scope import Scope, scope_ids
from memstow_client.results import Json, Memory, StartedUpload, StoredFile, UploadSlot
from memstow_client.steps import Compute, Plan, Put, Together, call
from memstow_client.wire import UrlRefusedError

Progress = Callable[[int, int], object]

# Few enough that a slow link uses a batch's URLs before they expire.
_URLS_A_BATCH = 64
_URL_REFRESHES = 2


def upload(
    files: FileLike | Iterable[FileLike],
    *,
    note: str | None = None,
    metadata: Json | None = None,
    memory_type: str | None = None,
    provenance: Json | None = None,
    expiration_date: memories.Time | None = None,
    progress: Progress | None = None,
    **scope: Unpack[Scope],
) -> Plan[Memory]:
    """Store files as one memory. It returns when the bytes are in; `wait` tells when they are searchable.

    `progress` is called with the bytes stored so far and the total.
    """
    sources = _as_files(files)
    body = {
        **scope_ids(scope),
        "files": [_announcement(file) for file in sources],
        "raw_memory": note or None,
        "memory_type": memory_type,
        "metadata": metadata,
        "provenance": provenance,
        "expiration_date": expiration_date,
    }
    started = yield from call("POST", "/v1/uploads", StartedUpload.parse, body=body, writes=True)
    tally = _Tally(sum(file.size for file in sources), progress)
    sends = [_send(file, slot, {}, tally) for file, slot in zip(sources, started.uploads, strict=True)]
    return (yield from _finish(started.memory_id, sends))


def resume(
    memory_id: str, files: FileLike | Iterable[FileLike], *, progress: Progress | None = None
) -> Plan[Memory]:
    """Finish an interrupted upload of the same files, sending only the parts that the bucket lacks."""
    unmatched = _as_files(files)
    tally = _Tally(sum(file.size for file in unmatched), progress)
    sends = []
    for stored in (yield from memories.get(memory_id)).files:
        file = next((f for f in unmatched if (f.filename, f.size) == (stored.filename, stored.size)), None)
        if file:
            unmatched.remove(file)
        if stored.status != "pending":
            tally.add(file.size if file else 0)
        elif file:
            sends.append(_send_rest(file, stored, tally))
        else:
            raise TransferError(
                f"Memory {memory_id} awaits {stored.filename} of {stored.size} bytes, which was not given."
            )
    return (yield from _finish(memory_id, sends))


def abort(memory_id: str) -> Plan[Memory]:
    """Give up a memory's unfinished files. Those that did complete are still indexed."""
    for stored in (yield from memories.get(memory_id)).files:
        if stored.status == "pending":
            with suppress(ConflictError):  # It completed in the meantime.
                yield from _settle(stored.upload_id, "abort")
    return (yield from memories.get(memory_id))


class _Tally:
    """Adds up the bytes stored by all threads, and reports to one caller at a time."""

    def __init__(self, total: int, progress: Progress | None) -> None:
        self._stored, self._total, self._progress = 0, total, progress
        self._lock = threading.Lock()

    def add(self, size: int) -> None:
        with self._lock:
            self._stored += size
            if self._progress:
                self._progress(self._stored, self._total)


def _as_files(files: FileLike | Iterable[FileLike]) -> list[File]:
    several = [files] if isinstance(files, File | str | os.PathLike) else files
    return [file if isinstance(file, File) else File(file) for file in several]


def _announcement(file: File) -> Json:
    content_type = {"content_type": file.content_type} if file.content_type else {}
    return {"filename": file.filename, "size": file.size, **content_type}


def _finish(memory_id: str, sends: Sequence[Plan[None]]) -> Plan[Memory]:
    try:
        yield Together(sends)
        return (yield from memories.get(memory_id))
    except MemstowError as error:
        error.memory_id = memory_id
        raise


def _send_rest(file: File, stored: StoredFile, tally: _Tally) -> Plan[None]:
    etags = yield from call(
        "GET",
        f"/v1/uploads/{stored.upload_id}/parts",
        lambda reply: {part["part_number"]: part["etag"].strip('"') for part in reply["parts"]},
    )
    yield from _send(file, UploadSlot.parse(stored.raw), etags, tally)


def _send(file: File, slot: UploadSlot, etags: Mapping[int, str], tally: _Tally) -> Plan[None]:
    missing = []
    for number in range(1, slot.part_count + 1):
        start, size = _span(file, slot, number)
        # A part's ETag is its MD5. Checking it keeps two versions of a file from being spliced together.
        # It is blank once the bucket has joined the parts, and then none can be sent again.
        etag = etags.get(number)
        if etag == "" or (etag and etag == (yield Compute(partial(file.digest, "md5", start, size)))):
            tally.add(size)
        else:
            missing.append(number)
    for first in range(0, len(missing), _URLS_A_BATCH):
        numbers = missing[first : first + _URLS_A_BATCH]
        urls = {1: slot.url} if slot.url else (yield from _part_urls(slot, numbers))
        yield Together([_send_part(file, slot, number, urls, tally) for number in sorted(urls)])
    file.check_unchanged()
    yield from _settle(slot.upload_id, "complete")


def _send_part(file: File, slot: UploadSlot, number: int, urls: dict[int, str], tally: _Tally) -> Plan[None]:
    start, size = _span(file, slot, number)
    for refreshes_left in range(_URL_REFRESHES, -1, -1):
        try:
            yield Put(urls[number], size, partial(file.chunks, start, size))
            break
        except UrlRefusedError:
            if not refreshes_left:
                raise
        # A batch's URLs expire together, so renew them for the parts behind this one too.
        urls.update((yield from _part_urls(slot, sorted(urls))))
    tally.add(size)


def _span(file: File, slot: UploadSlot, number: int) -> tuple[int, int]:
    start = (number - 1) * slot.part_size
    return start, min(slot.part_size, file.size - start)


def _part_urls(slot: UploadSlot, numbers: Sequence[int]) -> Plan[dict[int, str]]:
    # Not marked as a write: a replayed answer could hold URLs that have expired.
    return call(
        "POST",
        f"/v1/uploads/{slot.upload_id}/parts",
        lambda reply: {part["part_number"]: part["url"] for part in reply["parts"]},
        body={"part_numbers": numbers},
    )


def _settle(upload_id: str, verb: str) -> Plan[None]:
    return call("POST", f"/v1/uploads/{upload_id}/{verb}", lambda _: None, body={}, writes=True)
