"""The routes that give URLs for a file's parts, and list the parts received so far."""

from contextlib import suppress
from uuid import UUID

from memstow.adapters.objects import Missing
from memstow.errors import BadRequest
from memstow.orm.database import Transaction
from memstow.orm.files import File, save_file
from memstow.runtime import Runtime
from memstow.uploads.finish import already_settled, recount, require_file
from memstow.uploads.models import PartsRequest, PartUrl, PartUrls, ReceivedPart, ReceivedParts


def sign_parts(runtime: Runtime, tx: Transaction, upload_id: UUID, request: PartsRequest) -> PartUrls:
    file = require_file(tx, upload_id, lock=True)
    if file.status != "pending":
        raise already_settled(file)
    if (highest := max(request.part_numbers)) > file.part_count:
        raise BadRequest(f"part_numbers: this file has parts 1 to {file.part_count}, and no part {highest}.")
    # Marks the upload as alive for the sweeper.
    save_file(tx, file)
    recount(tx, file.memory_id)
    numbers = dict.fromkeys(request.part_numbers)
    return PartUrls(parts=[PartUrl(part_number=n, url=part_url(runtime, file, n)) for n in numbers])


def part_url(runtime: Runtime, file: File, number: int) -> str:
    seconds = runtime.settings.uploads.url_seconds
    if file.is_multipart:
        return runtime.objects.part_url(file.key, file.multipart_id, number, seconds)
    return runtime.objects.empty_object_url(file.key, seconds)


def received_parts(runtime: Runtime, tx: Transaction, upload_id: UUID) -> ReceivedParts:
    file = require_file(tx, upload_id)
    if file.status == "aborted":
        raise already_settled(file)
    if file.status != "pending":
        return _every_part(file)
    if file.is_multipart:
        with suppress(Missing):
            parts = runtime.objects.list_parts(file.key, file.multipart_id)
            return ReceivedParts(parts=[ReceivedPart(**vars(part)) for part in parts])
    return _every_part(file) if runtime.objects.exists(file.key) else ReceivedParts(parts=[])


def _every_part(file: File) -> ReceivedParts:
    """S3 forgets the parts of a finished object, but a client that resumes must see nothing left to send."""
    numbers = range(1, file.part_count + 1)
    return ReceivedParts(
        parts=[ReceivedPart(part_number=n, size=file.size_of_part(n), etag="") for n in numbers]
    )
