"""The route that starts an upload: one memory, and a multipart upload for each file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from uuid import uuid4

from memstow.errors import BadRequest, TooLarge
from memstow.ingest.formats import guess_category
from memstow.memories.notes import default_note
from memstow.memories.provenance import stamped
from memstow.memories.quotas import check_upload
from memstow.orm.database import Transaction
from memstow.orm.files import File, add_files, refresh_key_lists
from memstow.orm.memory_orm import MemoryStore
from memstow.runtime import Runtime
from memstow.settings import LimitSettings
from memstow.text import quoted
from memstow.uploads.models import FileToUpload, Started, StartedUpload, StartRequest
from memstow.uploads.parts import part_url

KEY_PREFIX = "uploads/"
_MOST_PARTS = 10_000


def start_upload(runtime: Runtime, tx: Transaction, request: StartRequest) -> Started:
    user_id = tx.scope.acting_for(request.user_id)
    if user_id is None:
        raise BadRequest("An upload needs a user: send user_id.", "missing_scope")
    _check_limits(request, runtime.settings.limits)
    batch_id = uuid4()
    note = request.raw_memory or ""
    memory_id = MemoryStore(tx.connection, tx.scope).create_memory(
        user_id,
        request.memory_type or "upload",
        note if note.strip() else default_note([file.filename for file in request.files]),
        batch_id,
        len(request.files),
        agent_id=request.agent_id,
        app_id=request.app_id,
        run_id=request.run_id,
        metadata=request.metadata,
        provenance=stamped(request.provenance, tx.scope),
        expires_at=request.expiration_date,
        space_id=request.space_id,
    )
    check_upload(runtime.settings.quotas, tx, memory_id, sum(file.size for file in request.files))

    def started(position: int, announced: FileToUpload) -> File:
        upload_id = uuid4()
        file = File(
            upload_id=upload_id,
            memory_id=memory_id,
            position=position,
            filename=announced.filename,
            content_type=announced.content_type,
            category=guess_category(announced.filename, announced.content_type),
            size=announced.size,
            part_size=max(runtime.settings.uploads.part_bytes, -(-announced.size // _MOST_PARTS)),
            key=f"{KEY_PREFIX}{batch_id}/{upload_id}",
            multipart_id="",
        )
        # If the commit never comes, the sweeper aborts the multipart upload.
        return (
            replace(file, multipart_id=runtime.objects.start_multipart(file.key))
            if file.is_multipart
            else file
        )

    with ThreadPoolExecutor(8) as pool:
        # The first is started on this thread, so that a single file needs no other.
        later = pool.map(started, count(1), request.files[1:])
        files = [started(0, request.files[0]), *later]
    add_files(tx, files)
    refresh_key_lists(tx, memory_id)
    tx.mentions.add(memory_id)
    return Started(memory_id=memory_id, uploads=[_as_started(runtime, file) for file in files])


def _as_started(runtime: Runtime, file: File) -> StartedUpload:
    url = part_url(runtime, file, 1) if file.part_count == 1 else None
    return StartedUpload(**vars(file), part_count=file.part_count, url=url)


def _check_limits(request: StartRequest, limits: LimitSettings) -> None:
    if len(request.files) > limits.files:
        raise BadRequest(f"files: a memory may have at most {limits.files} files, not {len(request.files)}.")
    for file in request.files:
        if file.size > limits.file_bytes:
            raise TooLarge(
                f"files: {quoted(file.filename)} is larger than the limit of {limits.file_bytes} bytes "
                f"({limits.file_bytes / 1024**3:.3g} GiB). Split it."
            )
