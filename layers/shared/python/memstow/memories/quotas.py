"""Refuses a write that would take a user or a space past a quota."""

from dataclasses import dataclass
from uuid import UUID

from memstow.errors import OverQuota
from memstow.memories.get import require_memory
from memstow.orm.database import Transaction
from memstow.orm.owners import lock_owners
from memstow.orm.usage import held_by_owner
from memstow.settings import QuotaSettings


@dataclass(frozen=True)
class Quota:
    most: int | None
    unit: str
    setting: str

    def check(self, total: int) -> None:
        if self.most is not None and total > self.most:
            raise OverQuota(
                f"This would make at least {total} {self.unit}, and the quota is {self.most} "
                f"(quotas.{self.setting}). Delete some memories, or ask the operator to raise it."
            )


def quotas_of(settings: QuotaSettings, *, is_space: bool) -> tuple[Quota, Quota]:
    """The quotas on passages and on file bytes. A space has a user's unless it has its own."""
    passages = Quota(settings.passages, "passages", "passages")
    file_bytes = Quota(settings.file_bytes, "bytes of files", "file_bytes")
    if is_space and settings.space_passages is not None:
        passages = Quota(settings.space_passages, "passages in the space", "space_passages")
    if is_space and settings.space_file_bytes is not None:
        file_bytes = Quota(settings.space_file_bytes, "bytes of files in the space", "space_file_bytes")
    return passages, file_bytes


def check_growth(settings: QuotaSettings, tx: Transaction) -> None:
    """Refuse a transaction that took an owner past its passages. One that adds none is never refused.

    Whatever writes passages holds the owner's lock, so two writes cannot both take the last room.
    """
    for owner_id, added in tx.growth.items():
        if added > 0 and settings.is_on:
            held = held_by_owner(tx, owner_id)
            passages, _ = quotas_of(settings, is_space=held.is_space)
            passages.check(held.passages + held.queued_passages)


def check_upload(settings: QuotaSettings, tx: Transaction, memory_id: UUID, size: int) -> None:
    """Refuse files before a byte is sent, if they do not fit or there is no room for a passage."""
    if settings.is_on:
        owner_id = require_memory(tx, memory_id).owner_id
        lock_owners(tx, [owner_id])
        held = held_by_owner(tx, owner_id)
        passages, file_bytes = quotas_of(settings, is_space=held.is_space)
        file_bytes.check(held.file_bytes + size)
        passages.check(held.passages + held.queued_passages + 1)
