"""A passage's speech record and sentence vectors: whose words they are, when they were said, and of what kind.

A passage whose `sentences` is null has not been described yet, because an earlier release stored it or its vector
has changed. The sweep queues a job for those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memstow.orm.database import Transaction
from memstow.orm.job_payloads import Payload
from memstow.orm.slot_blocks import CERTAIN, SPEECH, Field, Flag, write_records

_PASSAGES_A_STEP = 128
_UNDESCRIBED = "sentences IS NULL AND embedding IS NOT NULL AND model = (SELECT own_model())"


class DescribePayload(Payload):
    kind = "describe"


@dataclass(frozen=True)
class Remarks:
    """What a passage's sentences are. Each chance is the highest of any sentence."""

    sentences: bytes = b""
    """Their packed vectors, if there are several."""
    standing: float = 0
    news: float = 0
    revision: float = 0


@dataclass(frozen=True)
class Speech:
    minute: int = 0
    flags: Flag = Flag.LIVE
    remarks: Remarks | None = None
    """None while the passage has no vector."""


@dataclass(frozen=True)
class Undescribed:
    owner_id: int
    slot: int
    memory_id: UUID
    upload_id: UUID | None
    text: str
    packed_vector: bytes

    @property
    def vector(self) -> NDArray[np.float32]:
        return np.asarray(HalfVector.from_binary(self.packed_vector).to_numpy(), np.float32)


def speech_records(speeches: Sequence[Speech]) -> NDArray[np.void]:
    def record(speech: Speech) -> tuple[int, ...]:
        remarks = speech.remarks or Remarks()
        chances = (remarks.standing, remarks.news, remarks.revision)
        return (speech.minute, speech.flags, *(round(CERTAIN * chance) for chance in chances))

    return np.array([record(speech) for speech in speeches], SPEECH)


def undescribed_passages(tx: Transaction, memory_ids: Sequence[UUID] | None = None) -> list[Undescribed]:
    """Some passages of one owner that wait to be described: these memories', or else any of the workspace's."""
    chosen = "workspace = %(workspace)s" if memory_ids is None else "memory_id = ANY(%(ids)s)"
    passages = tx.rows(
        Undescribed,
        f"""SELECT owner_id, slot, memory_id, upload_id, text, halfvec_send(embedding) AS packed_vector
            FROM passages WHERE {chosen} AND {_UNDESCRIBED} ORDER BY owner_id, slot LIMIT {_PASSAGES_A_STEP}""",
        {"ids": list(memory_ids or ())},
    )
    return [passage for passage in passages if passage.owner_id == passages[0].owner_id]


def set_speech(tx: Transaction, owner_id: int, by_slot: dict[int, Speech]) -> None:
    """Describe the passages, passing over any that was removed meanwhile. The caller holds the owner's lock."""
    stored = tx.execute(
        f"""UPDATE passages SET sentences = given.packed
            FROM unnest(%(slots)b::int[], %(packed)b::bytea[]) AS given (slot, packed)
            WHERE owner_id = %(owner)s AND passages.slot = ANY(%(slots)b::int[]) AND passages.slot = given.slot
              AND {_UNDESCRIBED} RETURNING passages.slot""",
        {
            "owner": owner_id,
            "slots": list(by_slot),
            "packed": [speech.remarks and speech.remarks.sentences for speech in by_slot.values()],
        },
    )
    if slots := [slot for (slot,) in stored]:
        write_records(tx, owner_id, slots, {Field.SPEECH: speech_records([by_slot[slot] for slot in slots])})
