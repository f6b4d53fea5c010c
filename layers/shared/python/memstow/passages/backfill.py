"""Job steps that make stored text searchable."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import TypeVar
from uuid import UUID

import numpy as np

from memstow.adapters.embedder import Embedder
from memstow.jobs.attempt import Attempt, JobKind
from memstow.orm.database import Transaction
from memstow.orm.memory_orm import MemoryOrm
from memstow.orm.passages import NewPassage, Unembedded, add_passages, set_vectors, without_vectors
from memstow.orm.speech import DescribePayload, Speech, Undescribed, set_speech, undescribed_passages
from memstow.orm.statements import make_current, unforgotten
from memstow.orm.unindexed import mark_indexed, unindexed
from memstow.passages.indexing import described, passages_of, speech_of

T = TypeVar("T")

# A job can give way, or notice a forget, only between steps. One of this size takes about a second.
_BYTES_A_STEP = 16_000
_TOKENS_A_STEP = 6_000
_ITEMS_A_STEP = 100


def one_step(items: Iterable[T], size_of: Callable[[T], int]) -> list[T]:
    """The first item, and those after it that fit one step of a job, by the bytes of their text."""
    first = list(islice(items, _ITEMS_A_STEP))
    return first[: max(bisect_right(list(accumulate(map(size_of, first))), _BYTES_A_STEP), 1)]


def passages_in_step(embedder: Embedder, memories: Sequence[MemoryOrm]) -> list[NewPassage]:
    """The memories' passages, embedded as far as one step has time. `fill_vectors` does the rest."""
    return passages_of(embedder, memories, most_tokens=_TOKENS_A_STEP)


def index_accepted(attempt: Attempt, memory_ids: Sequence[UUID], *, extracting: bool) -> None:
    """Index and show those of one owner's memories that have no passages so far."""
    while True:
        with attempt.transaction() as tx:
            if not (sizes := unindexed(tx, memory_ids)):
                return
            step = unforgotten(tx, one_step(sizes, sizes.__getitem__))
        if step:
            _index(attempt, step, extracting)
        if len(step) == len(sizes) and not _any_current(step):
            return
        attempt.pause_if_due()


def _index(attempt: Attempt, step: Sequence[MemoryOrm], extracting: bool) -> None:
    as_shown = [replace(m, kind="turn") if extracting and m.awaits_extraction else m for m in step]
    passages, owner_id = passages_in_step(attempt.runtime.embedder, as_shown), step[0].owner_id
    with attempt.saving(owner_id) as tx:
        # Meanwhile one may have been deleted, edited, or indexed for a repeat of its message.
        fresh = unforgotten(tx, list(unindexed(tx, [memory.memory_id for memory in step])))
        still = [memory.memory_id for memory in fresh if memory.state == "accepted" or memory in step]
        add_passages(tx, owner_id, [passage for passage in passages if passage.memory_id in still])
        make_current(tx, still, extracting=extracting)
        if _any_current(step):
            mark_indexed(tx, still)


def _any_current(memories: Sequence[MemoryOrm]) -> bool:
    """Only a current memory can be edited, and so need indexing again."""
    return any(memory.state == "current" for memory in memories)


def fill_vectors(attempt: Attempt, memory_ids: Sequence[UUID]) -> None:
    """Embed and describe the passages of one owner's memories that were stored with their words only."""
    describe(attempt, memory_ids)
    while True:
        with attempt.transaction() as tx:
            passages = one_step(without_vectors(tx, memory_ids), lambda each: len(each.text.encode()))
            if not passages:
                return
            speeches = _speeches(tx, passages)
        embedder, texts = attempt.runtime.embedder, [passage.text for passage in passages]
        vectors = embedder.embed(texts)
        as_stored = vectors.astype(np.float16).astype(np.float32)
        speeches = described(embedder, list(zip(speeches, texts, as_stored, strict=True)))
        with attempt.saving(passages[0].owner_id) as tx:
            set_vectors(tx, passages[0].owner_id, [passage.slot for passage in passages], vectors, speeches)
        # The memories before this one are done. If one is edited meanwhile, the edit queues its own job.
        memory_ids = memory_ids[memory_ids.index(passages[-1].memory_id) :]
        attempt.pause_if_due()


def describe(attempt: Attempt, memory_ids: Sequence[UUID] | None = None) -> None:
    """Give sentence vectors and a speech record to the passages that lack them: these memories', or else all."""
    while True:
        with attempt.transaction() as tx:
            waiting = undescribed_passages(tx, memory_ids)
            if not (passages := one_step(waiting, lambda each: len(each.text.encode()))):
                return
            speeches = _speeches(tx, passages)
        speeches = described(
            attempt.runtime.embedder,
            [(speech, each.text, each.vector) for speech, each in zip(speeches, passages, strict=True)],
        )
        with attempt.saving(passages[0].owner_id) as tx:
            slots = [passage.slot for passage in passages]
            set_speech(tx, passages[0].owner_id, dict(zip(slots, speeches, strict=True)))
        attempt.pause_if_due()


def _speeches(tx: Transaction, passages: Sequence[Unembedded | Undescribed]) -> list[Speech]:
    memories = {m.memory_id: m for m in unforgotten(tx, [passage.memory_id for passage in passages])}
    return [
        # A forgotten memory's passage is only marked as done, while it waits to be purged.
        speech_of(memory, each.upload_id, each.text) if (memory := memories.get(each.memory_id)) else Speech()
        for each in passages
    ]


DESCRIBE = JobKind.for_payload(DescribePayload, lambda attempt, _: describe(attempt))
