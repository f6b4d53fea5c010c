"""Slot blocks: rows that each pack a fixed-width record for 128 of an owner's slots.

A passage has three records: its traits and its speech, which ranking reads, and the signs of its vector.
A search reads all of an owner's records. As rows of their own, 100,000 would cost PostgreSQL more than the whole
search may take. A removed passage's record is zeroed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memstow.orm.database import Transaction
from memstow.orm.passage_keys import Keys

BLOCK_SLOTS = 128

TRAITS = np.dtype(
    [
        ("speaker", "<i4"),
        ("day", "<i4"),
        # How many slots back the previous passage of its episode is, and the first. 0 for none.
        ("previous", "<u2"),
        ("episode", "<u2"),
        ("flags", "<u2"),
        ("length", "<u2"),
    ]
)
SIGNS = np.dtype((np.void, 48))
SPEECH = np.dtype(
    [
        # When it was said, counted from 1970.
        ("minute", "<i4"),
        # 0 for a passage that has not been described yet.
        ("flags", "<u2"),
        # The chance that one of its sentences is of each kind, from 0 to `CERTAIN`.
        ("standing", "u1"),
        ("news", "u1"),
        ("revision", "u1"),
    ]
)
CERTAIN = 255


class Field(IntEnum):
    TRAITS = 0
    SIGNS = 1
    SPEECH = 2


class Flag(IntFlag):
    """The bits of a passage's `flags` trait. They are stored, so a value never changes its meaning."""

    LIVE = 1
    CONVERSATION = 2
    FOREIGN = 4
    """The passage is not in English."""
    SAME_PARAGRAPH = 8
    """The passage continues the paragraph of the previous one."""
    ASKS = 16
    TELLS_TIME = 32
    FIRST_PERSON = 64
    SECOND_PERSON = 128
    NAMES_SOMETHING = 256
    # The release of schema 9 fails on a higher bit among the traits, so these are only in the speech record.
    OWN = 512
    """A person's own words, or a fact drawn from them."""
    REPLY = 1024
    """The words of an assistant or a tool."""
    ENDS_ASKING = 2048
    STANDING_WORDS = 4096
    HAS_NUMBER = 8192


@dataclass(frozen=True)
class SlotBlocks:
    """Several slot blocks, with their records joined in one array."""

    keys: Keys
    """The passage key of each slot block's first slot, ascending."""
    records: NDArray[Any]
    sizes: NDArray[np.int64]
    """The number of records in each slot block."""


_DTYPES = {Field.TRAITS: TRAITS, Field.SIGNS: SIGNS, Field.SPEECH: SPEECH}
# PostgreSQL sends small values 8 KB at a time but a large one at once, so it joins this many slot blocks into one
# value. With more, its copying costs more than is saved.
_JOINED_BLOCKS = 32
_HEAD = np.dtype([("key", ">i8"), ("bytes", ">i4")])


def signs_of(vectors: NDArray[np.float32]) -> NDArray[np.void]:
    return np.packbits(vectors > 0, axis=1).view(SIGNS)[:, 0]


def write_records(
    tx: Transaction, owner_id: int, slots: Sequence[int], by_field: Mapping[Field, NDArray[Any]]
) -> None:
    """Overwrite these slots' records in each of the fields. The caller holds the owner's lock."""
    blocks, offsets = np.divmod(np.asarray(slots), BLOCK_SLOTS)
    touched = np.unique(blocks).tolist()
    removed = tx.execute(
        f"""DELETE FROM slot_blocks
            WHERE owner_id = %(owner)s AND field IN ({", ".join(f"{field:d}" for field in by_field)})
              AND block = ANY(%(blocks)s::int[]) RETURNING field, block, packed""",
        {"owner": owner_id, "blocks": touched},
    )
    stored = {(field, block): packed for field, block, packed in removed.fetchall()}
    kept = {}
    for (field, records), block in product(by_field.items(), touched):
        here = blocks == block
        size = (offsets[here].max() + 1) * records.itemsize
        packed = bytearray(stored.get((field, block), b"").ljust(size, b"\0"))
        np.frombuffer(packed, records.dtype)[offsets[here]] = records[here]
        if packed.strip(b"\0"):
            kept[int(field), block] = bytes(packed)
    tx.execute(
        """INSERT INTO slot_blocks (owner_id, field, block, packed)
           SELECT %(owner)s, * FROM unnest(%(fields)b::int[], %(blocks)b::int[], %(packed)b::bytea[])""",
        {
            "owner": owner_id,
            "fields": [field for field, _ in kept],
            "blocks": [block for _, block in kept],
            "packed": list(kept.values()),
        },
    )


def erase_records(tx: Transaction, owner_id: int, slots: Sequence[int]) -> None:
    write_records(
        tx, owner_id, slots, {field: np.zeros(len(slots), dtype) for field, dtype in _DTYPES.items()}
    )


def read_slot_blocks(tx: Transaction, owner_ids: Sequence[int], field: Field) -> SlotBlocks:
    query = f"""
        SELECT heads, packed
        FROM unnest((SELECT %(owners)b::int[])) AS owner,
             LATERAL (SELECT max(block) AS last FROM slot_blocks
                      WHERE owner_id = owner AND field = {field:d}) AS extent,
             generate_series(0, last, {_JOINED_BLOCKS}) AS first,
             LATERAL (SELECT string_agg(int8send(owner_id::bigint << 32 | block * {BLOCK_SLOTS})
                                        || int4send(length(packed)), '' ORDER BY block) AS heads,
                             string_agg(packed, '' ORDER BY block) AS packed
                      FROM slot_blocks WHERE owner_id = owner AND field = {field:d}
                       AND block >= first AND block < first + {_JOINED_BLOCKS}) AS joined
        WHERE heads IS NOT NULL"""
    rows = sorted(tx.execute(query, {"owners": list(owner_ids)}))
    heads, dtype = np.frombuffer(b"".join([heads for heads, _ in rows]), _HEAD), _DTYPES[field]
    return SlotBlocks(
        heads["key"].astype(np.int64),
        np.frombuffer(b"".join([packed for _, packed in rows]), dtype),
        heads["bytes"].astype(np.int64) // dtype.itemsize,
    )


def as_slot_blocks(rows: list[tuple[Any, ...]], field: Field) -> SlotBlocks:
    """Join rows that each hold a slot block's first key and its packed records."""
    rows.sort()
    dtype = _DTYPES[field]
    return SlotBlocks(
        np.array([key for key, _ in rows], np.int64),
        np.frombuffer(b"".join([packed for _, packed in rows]), dtype),
        np.array([len(packed) // dtype.itemsize for _, packed in rows], np.int64),
    )
