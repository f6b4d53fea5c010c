"""Requests and replies of the upload routes."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from memstow.memories.provenance import Provenance
from memstow.memories.spaces import InSpace
from memstow.orm.memory_orm import UploadStatus
from memstow.shapes import Id, Metadata, Reply, Request, Scoped
from memstow.times import Expiry


class FileToUpload(Request):
    filename: str = Field(min_length=1, max_length=1024)
    """The name is only a label. It may hold any character, and never shapes the object's key."""
    size: int = Field(ge=0)
    content_type: str | None = Field(None, max_length=256)


class StartRequest(Scoped, InSpace):
    files: list[FileToUpload] = Field(min_length=1)
    raw_memory: str | None = Field(None, max_length=100_000)
    """A searchable note."""
    memory_type: Id | None = None
    metadata: Metadata | None = None
    provenance: Provenance | None = None
    expiration_date: Expiry | None = None
    """The moment from which it is no longer listed or found. A bare date lasts to its end in UTC."""


class StartedUpload(Reply):
    upload_id: UUID
    key: str
    filename: str
    part_size: int
    part_count: int
    url: str | None = None
    """Where to PUT a file that has one part, which saves asking for the part's URL."""


class Started(Reply):
    memory_id: UUID
    uploads: list[StartedUpload]


class PartsRequest(Request):
    part_numbers: list[Annotated[int, Field(ge=1)]] = Field(min_length=1, max_length=1000)


class PartUrl(Reply):
    part_number: int
    url: str


class PartUrls(Reply):
    parts: list[PartUrl]


class ReceivedPart(Reply):
    part_number: int
    size: int
    etag: str


class ReceivedParts(Reply):
    parts: list[ReceivedPart]


class Progress(Reply):
    memory_id: UUID
    memory_upload_status: UploadStatus
    expected_upload_count: int
    completed_upload_count: int
    failed_upload_count: int
