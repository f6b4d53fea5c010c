"""Writing and removing passages, with their keyword entries. The caller holds the owner's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memstow.orm.database import Transaction
from memstow.orm.episodes import Place, place_after, thread_ends
from memstow.orm.memory_orm import DIMENSIONS
from memstow.orm.postings import add_postings, remove_postings
from memstow.orm.slot_blocks import TRAITS, Field, Flag, erase_records, signs_of, write_records
from memstow.orm.speech import Speech, speech_records
from memstow.orm.standing_writes import NewStanding, add_standing

_REMOVED_AT_ONCE = 2000


@dataclass(frozen=True)
class NewPassage:
    memory_id: UUID
    upload_id: UUID | None
    position: int
    text: str
    tokens: int
    terms: Mapping[int, int]
    embedding: NDArray[np.float32] | None
    page: int | None = None
    start_seconds: float | None = None
    end_seconds: float | None = None
    thread: int | None = None
    speaker: int = 0
    day: int = 0
    flags: Flag = Flag.LIVE
    languages: int = 0
    line: int | None = None
    sheet: str | None = None
    member: str | None = None
    speech: Speech = field(default_factory=Speech)
    standing: Sequence[NewStanding] | None = ()
    """On a memory's first passage: its standing facts, or None if a job has yet to look for them."""

    @property
    def length(self) -> int:
        return sum(self.terms.values())


@dataclass(frozen=True)
class StoredText:
    owner_id: int
    slot: int
    text: str


@dataclass(frozen=True)
class Unembedded(StoredText):
    memory_id: UUID
    upload_id: UUID | None


def add_passages(tx: Transaction, owner_id: int, passages: Sequence[NewPassage]) -> None:
    if not passages:
        return
    tx.growth[owner_id] += len(passages)
    first_slot = tx.value(
        """UPDATE owners SET next_slot = next_slot + %(count)s, passage_count = passage_count + %(count)s,
                             term_count = term_count + %(terms)s, languages = languages | %(languages)s
           WHERE owner_id = %(owner)s RETURNING next_slot - %(count)s""",
        {
            "owner": owner_id,
            "count": len(passages),
            "terms": sum(passage.length for passage in passages),
            "languages": reduce(or_, (passage.languages for passage in passages)),
        },
    )
    ends = thread_ends(tx, owner_id, {passage.thread for passage in passages if passage.thread is not None})
    placed = []
    for slot, passage in enumerate(passages, first_slot):
        place = Place(slot, slot, 0)
        if passage.thread is not None:
            place = ends[passage.thread] = place_after(ends.get(passage.thread), slot)
        placed.append((passage, place))
    _insert(tx, owner_id, placed)
    slots = [place.slot for _, place in placed]
    add_postings(tx, owner_id, [(place.slot, passage.terms) for passage, place in placed])
    nothing = np.zeros(DIMENSIONS, np.float32)
    vectors = np.array([nothing if passage.embedding is None else passage.embedding for passage in passages])
    records = {
        Field.TRAITS: traits_records(placed),
        Field.SIGNS: signs_of(vectors),
        Field.SPEECH: speech_records([each.speech for each in passages]),
    }
    write_records(tx, owner_id, slots, records)
    add_standing(tx, owner_id, {place.slot: passage.standing for passage, place in placed})


def _insert(tx: Transaction, owner_id: int, placed: Sequence[tuple[NewPassage, Place]]) -> None:
    tx.connection.cursor().executemany(
        """INSERT INTO passages (owner_id, slot, memory_id, upload_id, position, page, start_seconds, end_seconds,
                                 tokens, term_count, embedding, terms, text, thread, episode, place_in_episode,
                                 line, sheet, member, sentences, profiled)
           VALUES (%(owner)s, %(slot)s, %(memory_id)s, %(upload_id)s, %(position)s, %(page)s, %(start_seconds)s,
                   %(end_seconds)s, %(tokens)s, %(length)s, %(embedding)b::halfvec, %(terms)s::int[], %(text)s,
                   %(thread)s, %(episode)s, %(place_in_episode)s, %(line)s, %(sheet)s, %(member)s,
                   %(sentences)b, %(profiled)s)""",
        [
            vars(passage)
            | vars(place)
            | {
                "owner": owner_id,
                "length": passage.length,
                "profiled": passage.standing is not None,
                "embedding": None if passage.embedding is None else HalfVector(passage.embedding),
                "sentences": passage.speech.remarks and passage.speech.remarks.sentences,
                "terms": "{" + ",".join(map(str, passage.terms)) + "}",
            }
            for passage, place in placed
        ],
    )


def traits_records(placed: Sequence[tuple[NewPassage, Place]]) -> NDArray[np.void]:
    return np.array([_traits(*each) for each in placed], TRAITS)


def _traits(passage: NewPassage, place: Place) -> tuple[int, ...]:
    previous = 0 if place.previous is None else place.slot - place.previous
    flags = int(passage.flags | Flag.LIVE)
    return (
        passage.speaker,
        passage.day,
        previous,
        place.slot - place.episode,
        flags,
        min(passage.length, 0xFFFF),
    )


def without_vectors(tx: Transaction, memory_ids: Sequence[UUID]) -> list[Unembedded]:
    """The first passages that lack a vector, in the order of the ids. Later memories are not read."""
    return tx.rows(
        Unembedded,
        """SELECT waiting.* FROM unnest(%(ids)s::uuid[]) WITH ORDINALITY AS given (id, place), LATERAL (
               SELECT owner_id, slot, text, memory_id, upload_id FROM passages
               WHERE memory_id = given.id AND embedding IS NULL
                 AND EXISTS (SELECT FROM memories WHERE memory_id = given.id AND forgotten_by IS NULL)
               OFFSET 0) AS waiting
           ORDER BY place LIMIT 100""",
        {"ids": list(memory_ids)},
    )


def set_vectors(
    tx: Transaction,
    owner_id: int,
    slots: Sequence[int],
    vectors: NDArray[np.float32],
    speeches: Sequence[Speech] = (),
) -> None:
    """Store the vectors and their signs, passing over any slot whose passage was removed meanwhile.

    Without `speeches`, the passages then wait to be described.
    """
    query = """UPDATE passages SET embedding = %(vector)b::halfvec, model = DEFAULT, sentences = %(sentences)b
               WHERE owner_id = %(owner)s AND slot = %(slot)s"""
    stored = []
    for index, slot in enumerate(slots):
        remarks = speeches[index].remarks if speeches else None
        params = {"vector": HalfVector(vectors[index]), "sentences": remarks and remarks.sentences}
        if tx.execute(query, params | {"owner": owner_id, "slot": slot}).rowcount:
            stored.append(index)
    if stored:
        records = {Field.SIGNS: signs_of(vectors[stored])}
        if speeches:
            records[Field.SPEECH] = speech_records(speeches)[stored]
        write_records(tx, owner_id, [slots[index] for index in stored], records)


def remove_some_passages(
    tx: Transaction, owner_id: int, memory_ids: Sequence[UUID], upload_id: UUID | None = None
) -> bool:
    """Remove a bounded number of the memories' passages, or of one file's. True if more may remain."""
    chosen = "memory_id = ANY(%(memories)s)" + (" AND upload_id = %(upload)s" if upload_id else "")
    return _remove(tx, owner_id, chosen, {"memories": list(memory_ids), "upload": upload_id})


def remove_own_passages(tx: Transaction, owner_id: int, memory_id: UUID) -> None:
    while _remove(tx, owner_id, "memory_id = %(memory)s AND upload_id IS NULL", {"memory": memory_id}):
        pass


def _remove(tx: Transaction, owner_id: int, chosen: str, params: dict[str, object]) -> bool:
    removed = tx.execute(
        f"""DELETE FROM passages WHERE owner_id = %(owner)s
            AND slot = ANY(ARRAY(SELECT slot FROM passages WHERE {chosen} LIMIT {_REMOVED_AT_ONCE}))
            RETURNING slot, terms, term_count""",
        params | {"owner": owner_id},
    ).fetchall()
    if removed:
        tx.growth[owner_id] -= len(removed)
        erase_records(tx, owner_id, [slot for slot, *_ in removed])
        remove_postings(tx, owner_id, [(slot, terms) for slot, terms, _ in removed])
        tx.execute(
            """UPDATE owners SET passage_count = passage_count - %(count)s, term_count = term_count - %(terms)s
               WHERE owner_id = %(owner)s""",
            {"owner": owner_id, "count": len(removed), "terms": sum(length for *_, length in removed)},
        )
    return len(removed) == _REMOVED_AT_ONCE


def has_own_passages(tx: Transaction, memory_id: UUID) -> bool:
    """Whether the memory's own text is indexed, as opposed to that of its files."""
    query = "SELECT EXISTS (SELECT FROM passages WHERE memory_id = %(id)s AND upload_id IS NULL)"
    return bool(tx.value(query, {"id": memory_id}))


def mean_embedding(tx: Transaction, memory_id: UUID) -> list[float]:
    """The normalised mean of the memory's passages."""
    query = "SELECT l2_normalize(avg(embedding::vector))::real[] FROM passages WHERE memory_id = %(id)s"
    return list(tx.value(query, {"id": memory_id}))
