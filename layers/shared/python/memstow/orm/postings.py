"""The keyword index. A row packs one term's entries for 1,024 of an owner's slots.

A common term thus costs 7 bytes a passage, and a search reads a hundredth of the rows that it would
with a row for each term and passage.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from memstow.orm.database import Transaction, listed
from memstow.orm.owners import of_owners
from memstow.orm.passage_keys import Keys, passage_keys

# A full row is 7 KB, so it still fits a page.
_SLOTS_IN_ROW = 1024
ENTRY = np.dtype([("slot", "<u4"), ("count", "u1"), ("length", "<u2")])
_PACK = struct.Struct("<IBH").pack

Packed = list[tuple[int, bytes]]
"""One term's entries: the id of each owner that has any, and their bytes."""

_ROWS = "unnest(%(terms)b::int[], %(blocks)b::int[], %(entries)b::bytea[]) AS given (term, block, entries)"


@dataclass(frozen=True)
class Postings:
    """The passages that hold each of some terms, one term after another."""

    spans: dict[int, slice]
    """Where each term's entries are. A term that no passage holds is left out."""
    keys: Keys
    counts: NDArray[np.uint8]
    lengths: NDArray[np.uint16]

    @classmethod
    def of(cls, by_term: Mapping[int, Packed]) -> "Postings":
        rows = sorted((term, *row) for term, its_rows in by_term.items() for row in its_rows)
        sizes = [len(packed) // ENTRY.itemsize for *_, packed in rows]
        spans: dict[int, slice] = {}
        for (term, *_), size, end in zip(rows, sizes, accumulate(sizes), strict=True):
            spans[term] = slice(spans[term].start if term in spans else end - size, end)
        entries = np.frombuffer(b"".join([packed for *_, packed in rows]), ENTRY)
        keys = passage_keys([owner_id for _, owner_id, _ in rows], sizes, entries["slot"])
        return cls(spans, keys, entries["count"], entries["length"])


def add_postings(tx: Transaction, owner_id: int, passages: Iterable[tuple[int, Mapping[int, int]]]) -> None:
    """Index passages, each given as its slot and its count of each term."""
    rows: dict[tuple[int, int], bytes] = defaultdict(bytes)
    for slot, counts in passages:
        length = min(sum(counts.values()), 0xFFFF)
        for term, count in counts.items():
            rows[term, slot // _SLOTS_IN_ROW] += _PACK(slot, min(count, 0xFF), length)
    tx.execute(
        f"""INSERT INTO postings (owner_id, term, block, entries) SELECT %(owner)s, * FROM {_ROWS}
            ON CONFLICT (owner_id, term, block) DO UPDATE SET entries = postings.entries || excluded.entries""",
        _as_params(owner_id, rows),
    )


def remove_postings(tx: Transaction, owner_id: int, passages: Iterable[tuple[int, Sequence[int]]]) -> None:
    """Unindex passages, each given as its slot and its terms."""
    doomed: dict[tuple[int, int], set[int]] = defaultdict(set)
    for slot, terms in passages:
        for term in terms:
            doomed[term, slot // _SLOTS_IN_ROW].add(slot)
    # Each row is looked up by its whole key. A join may be planned for the average owner, and read all of this one.
    removed = tx.execute(
        f"""DELETE FROM postings WHERE ctid = ANY(ARRAY(
                SELECT (SELECT ctid FROM postings
                        WHERE owner_id = %(owner)s AND term = given.term AND block = given.block)
                FROM {_ROWS}))
            RETURNING term, block, entries""",
        _as_params(owner_id, dict.fromkeys(doomed, b"")),
    )
    kept = {}
    for term, block, packed in removed.fetchall():
        entries, stays = np.frombuffer(packed, ENTRY), np.ones(_SLOTS_IN_ROW, bool)
        stays[[slot % _SLOTS_IN_ROW for slot in doomed[term, block]]] = False
        if remaining := entries[stays[entries["slot"] % _SLOTS_IN_ROW]].tobytes():
            kept[term, block] = remaining
    tx.execute(
        f"INSERT INTO postings (owner_id, term, block, entries) SELECT %(owner)s, * FROM {_ROWS}",
        _as_params(owner_id, kept),
    )


def read_packed_postings(
    tx: Transaction, owner_ids: Sequence[int], terms: Sequence[int]
) -> dict[int, Packed]:
    """The postings of those terms that any passage holds."""
    params: dict[str, object] = {"terms": listed(terms)}
    theirs = of_owners("postings", owner_ids, params)
    query = f"""SELECT term, owner_id, string_agg(entries, '') FROM postings
                WHERE {theirs} AND term = ANY((SELECT %(terms)s::int[])::int[]) GROUP BY owner_id, term"""
    found: dict[int, Packed] = defaultdict(list)
    for term, owner_id, packed in tx.execute(query, params).fetchall():
        found[term].append((owner_id, packed))
    return dict(found)


def _as_params(owner_id: int, rows: Mapping[tuple[int, int], bytes]) -> dict[str, object]:
    return {
        "owner": owner_id,
        "terms": [term for term, _ in rows],
        "blocks": [block for _, block in rows],
        "entries": list(rows.values()),
    }
