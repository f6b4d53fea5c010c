"""What a search reads: its owners, which passages it may return, and the winners' text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from operator import itemgetter
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from psycopg.types.json import Jsonb

from memstow.orm.conditions import AllOf, Condition, Not, Test, to_sql
from memstow.orm.database import MEMORY_IN_SCOPE, Transaction, listed
from memstow.orm.memory_orm import MemoryOrm
from memstow.orm.owners import of_owners
from memstow.orm.passage_keys import PASSAGES_WITH_KEYS, Keys
from memstow.orm.reach import beyond_owners, owners_named
from memstow.orm.selection import where
from memstow.orm.slot_blocks import BLOCK_SLOTS, SPEECH, Field, SlotBlocks, as_slot_blocks
from memstow.orm.stamps import STAMP

# The predicate of the index `memories_maybe_hidden`.
_MAYBE_HIDDEN = "(forgotten_by IS NOT NULL OR expiration_date IS NOT NULL OR superseded)"
# Rows become records by position, so the vector, which stays in the database, still needs its place.
_MEMORY = ", ".join(
    "NULL" if name == "embedding_vector" else f"memories.{name}" for name in MemoryOrm.__dataclass_fields__
)
_RIVALS = """
    SELECT json_agg(json_build_array(rival.owner_id::bigint << 32 | rival.slot, fact.text))
    FROM (SELECT * FROM standing_facts WHERE memory_id = passages.memory_id AND slot = passages.slot OFFSET 0) AS fact,
         LATERAL (SELECT rival_id FROM standing_rivals WHERE standing_id = fact.standing_id
                  AND effect <> 'repeats' OFFSET 0) AS link,
         LATERAL (SELECT * FROM standing_facts WHERE standing_id = link.rival_id OFFSET 0) AS rival"""


@dataclass(frozen=True)
class Owner:
    owner_id: int
    passage_count: int
    term_count: int
    languages: int
    may_hide: bool
    """Whether it has a memory that a search with no filter might leave out."""
    stamp: int | None


@dataclass(frozen=True)
class Eligible:
    """The owners' passages that meet a condition: these keys, or all but these."""

    keys: Keys
    all_but: bool


@dataclass(frozen=True)
class FoundPassage:
    text: str
    tokens: int
    upload_id: UUID | None
    page: int | None
    start_seconds: float | None
    end_seconds: float | None
    position: int
    line: int | None
    sheet: str | None
    member: str | None
    rivals: Sequence[tuple[int, str]] | None
    """The keys of the passages that may replace one of its standing facts, each with that fact's text."""
    memory: MemoryOrm


def owners_searched(tx: Transaction, condition: Condition) -> list[Owner]:
    """The owners that may have a match for the condition, in the order of their ids."""
    params: dict[str, object] = {}
    if (chosen := owners_named(tx, condition, params)) is None:
        chosen = f"owner_id IN (SELECT owner_id FROM memories WHERE {where(tx, condition, params)})"
    query = f"""
        SELECT owner_id, passage_count, term_count, languages, coalesce(
            (SELECT true FROM memories WHERE owner_id = owners.owner_id AND {_MAYBE_HIDDEN} LIMIT 1), false), {STAMP}
        FROM owners WHERE workspace = %(workspace)s AND passage_count > 0 AND {chosen}"""
    return [Owner(*row) for row in sorted(tx.execute(query, params).fetchall())]


def read_traits(tx: Transaction, owner_ids: Sequence[int]) -> tuple[SlotBlocks, NDArray[np.void]]:
    """The owners' traits, and a speech record for each, which is blank for a passage not yet described."""
    params = {"owners": list(owner_ids)}
    query = f"""
        SELECT owner::bigint << 32 | block * {BLOCK_SLOTS}, packed, speech
        FROM unnest((SELECT %(owners)b::int[])) AS owner,
             LATERAL (SELECT block, packed,
                             (SELECT packed FROM slot_blocks WHERE owner_id = traits.owner_id
                              AND field = {Field.SPEECH:d} AND block = traits.block) AS speech
                      FROM slot_blocks AS traits
                      WHERE owner_id = owner AND field = {Field.TRAITS:d} OFFSET 0) AS traits"""
    rows = sorted(tx.execute(query, params), key=itemgetter(0))
    traits = as_slot_blocks([row[:2] for row in rows], Field.TRAITS)
    sizes = (traits.sizes * SPEECH.itemsize).tolist()
    speech = [(row[2] or b"")[:size].ljust(size, b"\0") for row, size in zip(rows, sizes, strict=True)]
    return traits, np.frombuffer(b"".join(speech), SPEECH)


def split_condition(condition: Condition) -> tuple[AllOf, AllOf]:
    """What is left to test within the owners: the filters, and the tests for expired and superseded memories."""
    parts = beyond_owners(condition).parts
    return AllOf(tuple(filterfalse(_hides_few, parts))), AllOf(tuple(filter(_hides_few, parts)))


def matching_keys(tx: Transaction, owner_ids: Sequence[int], condition: AllOf) -> Keys:
    params: dict[str, object] = {}
    theirs, matching = of_owners("memories", owner_ids, params), to_sql(condition, params)
    source = "memories"
    if labels := _exact_metadata(condition.parts):
        params |= {"labels": Jsonb(labels), "labelled": list(owner_ids)}
        source = """unnest(%(labelled)b::int[]) AS owner, unnest(memories_with_metadata(owner, %(labels)s)) AS id,
                    LATERAL (SELECT * FROM memories WHERE memory_id = id OFFSET 0) AS memories"""
    query = f"""
        SELECT string_agg(int8send(passages.owner_id::bigint << 32 | slot), '')
        FROM {source},
             LATERAL (SELECT owner_id, slot FROM passages WHERE memory_id = memories.memory_id OFFSET 0) AS passages
        WHERE {theirs} AND forgotten_by IS NULL AND {matching}"""
    return _unpack_keys(tx.value(query, params))


def hidden_keys(tx: Transaction, owners: Sequence[Owner], condition: Condition) -> Keys:
    """The passages that are forgotten, or that fail the second part of `split_condition`."""
    if not (owner_ids := [owner.owner_id for owner in owners if owner.may_hide]):
        return np.empty(0, np.int64)
    params: dict[str, object] = {}
    theirs, failing = of_owners("memories", owner_ids, params), to_sql(Not(condition), params)
    query = f"""
        SELECT string_agg(int8send(passages.owner_id::bigint << 32 | slot), '')
        FROM memories,
             LATERAL (SELECT owner_id, slot FROM passages WHERE memory_id = memories.memory_id OFFSET 0) AS passages
        WHERE {theirs} AND {_MAYBE_HIDDEN} AND (forgotten_by IS NOT NULL OR {failing})"""
    return _unpack_keys(tx.value(query, params))


def _unpack_keys(packed: bytes | None) -> Keys:
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


def _hides_few(part: Condition) -> bool:
    """Whether only the memories in the index `memories_maybe_hidden` can fail the test."""
    match part:
        case Not(Test("expiration_date" | "expires_at")) | Test("superseded", "eq", False):
            return True
    return False


def _exact_metadata(parts: Sequence[Condition]) -> dict[str, object]:
    tests = (
        part
        for part in parts
        if isinstance(part, Test) and (part.column, part.operator) == ("metadata", "eq")
    )
    return {test.key: test.value for test in tests if test.key and "." not in test.key}


def keys_of_memories(tx: Transaction, memory_ids: Sequence[UUID]) -> Keys:
    rows = tx.execute(
        "SELECT owner_id::bigint << 32 | slot FROM passages WHERE memory_id = ANY(%(ids)s)",
        {"ids": list(memory_ids)},
    )
    return np.array([key for (key,) in rows], np.int64)


def read_passages(tx: Transaction, keys: Sequence[int], condition: Condition) -> dict[int, FoundPassage]:
    """The passages with these keys. The scope and the condition are checked again here, where text is read."""
    params: dict[str, object] = {"keys": listed(keys)}
    matching = to_sql(condition, params)
    rows = tx.execute(
        f"""SELECT key, passages.text, tokens, upload_id, page, start_seconds, end_seconds,
                   position, line, sheet, member, ({_RIVALS}), {_MEMORY}
            FROM {PASSAGES_WITH_KEYS},
                 LATERAL (SELECT * FROM memories
                          WHERE memory_id = passages.memory_id AND {MEMORY_IN_SCOPE} OFFSET 0) AS memories
            WHERE forgotten_by IS NULL AND {matching}""",
        params,
    )
    return {row[0]: _found(row) for row in rows.fetchall()}


def _found(row: tuple[Any, ...]) -> FoundPassage:
    width, memory = len(FoundPassage.__dataclass_fields__), object.__new__(MemoryOrm)
    # A frozen class's own constructor sets its many fields one by one, and takes five times as long.
    vars(memory).update(zip(MemoryOrm.__dataclass_fields__, row[width:], strict=True))
    fields: tuple[Any, ...] = (*row[1:width], memory)
    return FoundPassage(*fields)
