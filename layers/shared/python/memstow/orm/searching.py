"""What a search reads: its owners, which passages it may return, their similarities, and the winners' text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector
from psycopg.types.json import Jsonb

from memstow.orm.conditions import AllOf, Condition, Not, Test, to_sql
from memstow.orm.database import MEMORY_IN_SCOPE, Transaction
from memstow.orm.memory_orm import DIMENSIONS, MemoryOrm
from memstow.orm.owners import of_owners
from memstow.orm.passage_keys import Keys, passage_keys
from memstow.orm.reach import beyond_owners, owners_named
from memstow.orm.selection import where
from memstow.orm.slot_blocks import BLOCK_SLOTS, SPEECH, Field, SlotBlocks, as_slot_blocks
from memstow.orm.stamps import STAMP

# The predicate of the index `memories_maybe_hidden`.
_MAYBE_HIDDEN = "(forgotten_by IS NOT NULL OR expiration_date IS NOT NULL OR superseded)"
_SIMILARITY = np.dtype([("cosine", ">i4"), ("slot", ">i4")])
_WHOLE = np.dtype([("sentence_bytes", ">i2"), ("head", "V4"), ("values", ">f2", DIMENSIONS)])
_COSINE_UNITS = 1 << 30
# Rows become records by position, so the vector, which stays in the database, still needs its place.
_MEMORY = ", ".join(
    "NULL" if name == "embedding_vector" else f"memories.{name}" for name in MemoryOrm.__dataclass_fields__
)
_HAS_KEY = "owner_id = (key >> 32)::int AND slot = (key & 2147483647)::int"
# If the planner could count the keys, it would plan anew for every call, which costs more than reading them.
_PASSAGES_WITH_KEYS = f"""unnest((SELECT %(keys)s::bigint[])) AS key, LATERAL (
    SELECT * FROM passages WHERE {_HAS_KEY} OFFSET 0) AS passages"""

_PASSAGES_OF_OWNERS = """unnest((SELECT %(owners)b::int[])) AS owner, LATERAL (
    SELECT * FROM passages WHERE owner_id = owner OFFSET 0) AS passages"""
_RIVALS_OF_PASSAGE = """
    LATERAL (SELECT * FROM standing_facts WHERE memory_id = passages.memory_id
             AND slot = passages.slot OFFSET 0) AS fact,
    LATERAL (SELECT rival_id FROM standing_rivals WHERE standing_id = fact.standing_id
             AND effect <> 'repeats' OFFSET 0) AS link"""


class StoredVectors(NamedTuple):
    wholes: NDArray[np.float32]
    sentences: bytes
    """The packed vectors of the passages' sentences, one passage after another."""
    sentence_bytes: NDArray[np.integer]
    """How much of that each passage has."""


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
    has_rivals: bool
    """Whether `rival_passages` may have a row for it."""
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


def similarities(
    tx: Transaction, vector: NDArray[np.float32], *, owner_ids: Sequence[int] = (), keys: Keys | None = None
) -> tuple[Keys, NDArray[np.float32]]:
    """Exact cosines: of the passages with these keys, or else of all the owners' passages."""
    params: dict[str, object] = {"vector": HalfVector(vector)}
    if keys is None:
        source, params["owners"] = _PASSAGES_OF_OWNERS, list(owner_ids)
    else:
        source, params["keys"] = _PASSAGES_WITH_KEYS, _listed(keys.tolist())
    # `<#>` is minus the cosine. During a reindex, a vector of another model counts as none. Encoding a value costs
    # more than computing a cosine, so each cosine shares one number with its slot, as `_SIMILARITY` reads it.
    query = f"""
        SELECT owner_id, coalesce(string_agg(int8send(
            (CASE WHEN model = (SELECT own_model()) THEN embedding <#> %(vector)b::halfvec END
             * -{_COSINE_UNITS})::bigint << 32 | slot), ''), '')
        FROM {source} GROUP BY owner_id"""
    found = tx.execute(query, params).fetchall()
    rows = np.frombuffer(b"".join([packed for _, packed in found]), _SIMILARITY)
    sizes = [len(packed) // _SIMILARITY.itemsize for _, packed in found]
    found_keys = passage_keys([owner_id for owner_id, _ in found], sizes, rows["slot"])
    return found_keys, (rows["cosine"] / _COSINE_UNITS).astype(np.float32)


def read_vectors(tx: Transaction, keys: Keys) -> StoredVectors:
    """The vectors in the order of the keys. A passage with no vector of this model has zeros."""
    # One long value is sent at once, and many short ones 8 KB at a time.
    query = f"""
        SELECT string_agg(int2send(length(sentences)::smallint) || whole, '' ORDER BY place),
               string_agg(sentences, '' ORDER BY place)
        FROM unnest((SELECT %(keys)s::bigint[])) WITH ORDINALITY AS asked (key, place) LEFT JOIN LATERAL (
                 SELECT embedding, sentences AS packed FROM passages
                 WHERE {_HAS_KEY} AND embedding IS NOT NULL AND model = (SELECT own_model()) OFFSET 0) AS own ON true,
             LATERAL (SELECT coalesce(halfvec_send(embedding), %(blank)s) AS whole,
                             coalesce(packed, '') AS sentences) AS sent"""
    params = {"keys": _listed(keys.tolist()), "blank": bytes(_WHOLE.itemsize - 2)}
    [(packed, sentences)] = tx.execute(query, params).fetchall()
    wholes = np.frombuffer(packed or b"", _WHOLE)
    return StoredVectors(wholes["values"].astype(np.float32), sentences or b"", wholes["sentence_bytes"])


def _listed(keys: Sequence[int]) -> str:
    """An array as text, which is several times quicker to make than the driver's own."""
    return "{" + ",".join(map(str, keys)) + "}"


def rival_passages(tx: Transaction, keys: Sequence[int]) -> list[tuple[int, int, str]]:
    """For each standing fact in these passages: its key, the key of one that may replace it, and its text."""
    query = f"""
        SELECT key, rival.owner_id::bigint << 32 | rival.slot, fact.text FROM {_PASSAGES_WITH_KEYS},
            {_RIVALS_OF_PASSAGE},
            LATERAL (SELECT * FROM standing_facts WHERE standing_id = link.rival_id OFFSET 0) AS rival"""
    return tx.execute(query, {"keys": _listed(keys)}).fetchall()


def keys_of_memories(tx: Transaction, memory_ids: Sequence[UUID]) -> Keys:
    rows = tx.execute(
        "SELECT owner_id::bigint << 32 | slot FROM passages WHERE memory_id = ANY(%(ids)s)",
        {"ids": list(memory_ids)},
    )
    return np.array([key for (key,) in rows], np.int64)


def read_passages(tx: Transaction, keys: Sequence[int], condition: Condition) -> dict[int, FoundPassage]:
    """The passages with these keys. The scope and the condition are checked again here, where text is read."""
    params: dict[str, object] = {"keys": _listed(keys)}
    matching = to_sql(condition, params)
    rows = tx.execute(
        f"""SELECT key, passages.text, tokens, upload_id, page, start_seconds, end_seconds,
                   position, line, sheet, member,
                   coalesce((SELECT true FROM {_RIVALS_OF_PASSAGE} LIMIT 1), false), {_MEMORY}
            FROM {_PASSAGES_WITH_KEYS},
                 LATERAL (SELECT * FROM memories
                          WHERE memory_id = passages.memory_id AND {MEMORY_IN_SCOPE} OFFSET 0) AS memories
            WHERE forgotten_by IS NULL AND {matching}""",
        params,
    )
    return {row[0]: _found(row) for row in rows.fetchall()}


def _found(row: tuple[Any, ...]) -> FoundPassage:
    width = len(FoundPassage.__dataclass_fields__)
    fields: tuple[Any, ...] = (*row[1:width], MemoryOrm(*row[width:]))
    return FoundPassage(*fields)
