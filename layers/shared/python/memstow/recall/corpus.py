"""The passages of the owners searched, as arrays with one row for each slot."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Concatenate, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from memstow.orm.passage_keys import Keys
from memstow.orm.searching import Eligible
from memstow.orm.slot_blocks import Flag, SlotBlocks

P = ParamSpec("P")
T = TypeVar("T")
Rows = NDArray[np.intp]
Values = NDArray[np.float32]

EVERY_ROW = slice(None)
_ALL = Eligible(np.empty(0, np.int64), all_but=True)
_FIRST_DAY_OF_1970 = date(1970, 1, 1).toordinal()


def keys_in(blocks: SlotBlocks) -> Keys:
    starts = np.cumsum(blocks.sizes) - blocks.sizes
    keys: Keys = np.repeat(blocks.keys - starts, blocks.sizes) + np.arange(len(blocks.records))
    return keys


def rows_in(blocks: SlotBlocks, keys: Keys) -> Rows:
    """Where each key's record is, or -1 if it has none, as when it was written after the slot blocks were read."""
    if not len(blocks.keys):
        return np.full(len(keys), -1)
    if blocks.keys[-1] - blocks.keys[0] + blocks.sizes[-1] == len(blocks.records):
        # One owner usually has no gaps. At 100,000 passages this saves 1 ms a call, and a search makes three.
        rows: Rows = keys - blocks.keys[0]
        # Read without its sign, a row before the first is also past the last.
        rows[rows.view(np.uint64) >= len(blocks.records)] = -1
        return rows
    block = np.maximum(np.searchsorted(blocks.keys, keys, side="right") - 1, 0)
    offset = keys - blocks.keys[block]
    starts = np.cumsum(blocks.sizes) - blocks.sizes
    return np.where((offset >= 0) & (offset < blocks.sizes[block]), starts[block] + offset, -1)


@dataclass(frozen=True)
class Corpus:
    """The passages that a search may return. In `previous` and `following`, a passage with none has itself."""

    blocks: SlotBlocks
    keys: Keys
    traits: NDArray[np.void]
    speech: NDArray[np.void]
    _row_of_record: Rows | None
    """Each record's row or -1, then a last -1 for keys with no record. None if every record is a row."""
    derived: dict[object, object] = field(default_factory=dict)
    """The results of `once_a_corpus`. Searches share a corpus, so none may change its arrays."""

    @classmethod
    def of(cls, blocks: SlotBlocks, speech: NDArray[np.void], eligible: Eligible = _ALL) -> "Corpus":
        """`speech` has a record for each of the blocks' traits."""
        keys = keys_in(blocks)
        chosen = np.full(len(keys) + 1, eligible.all_but)
        chosen[rows_in(blocks, eligible.keys)] = not eligible.all_but
        chosen = chosen[:-1] & (blocks.records["flags"] != 0)
        if chosen.all():
            return cls(blocks, keys, blocks.records, speech, None)
        kept = np.flatnonzero(chosen)
        row_of_record = np.full(len(keys) + 1, -1)
        row_of_record[kept] = np.arange(len(kept))
        return cls(blocks, keys[kept], blocks.records.take(kept), speech.take(kept), row_of_record)

    def __len__(self) -> int:
        return len(self.keys)

    def rows_of(self, keys: Keys) -> Rows:
        """The row of each key, or -1 for a key that is not here."""
        records = rows_in(self.blocks, keys)
        return records if self._row_of_record is None else self._row_of_record[records]

    @cached_property
    def records(self) -> Rows | None:
        """Each row's place among the blocks' records. None if every record is a row."""
        return None if self._row_of_record is None else rows_in(self.blocks, self.keys)

    @cached_property
    def flags(self) -> NDArray[np.uint16]:
        traits, speech = (np.ascontiguousarray(each["flags"]) for each in (self.traits, self.speech))
        if not speech.all():
            # Until a job has described it, any line of a conversation is taken for a person's.
            speech = speech | ((speech == 0) & (traits & int(Flag.CONVERSATION) > 0)) * np.uint16(Flag.OWN)
        flags: NDArray[np.uint16] = traits | speech
        return flags

    @cached_property
    def moments(self) -> NDArray[np.int64]:
        """Numbers that order the rows as they were said. Within one minute, that is the order of storing."""
        days = self.traits["day"].astype(np.int64) - _FIRST_DAY_OF_1970
        minutes = np.where(self.speech["flags"] == 0, days * 24 * 60, self.speech["minute"])
        moments: NDArray[np.int64] = minutes * len(self) + np.arange(len(self))
        return moments

    def has(self, flag: Flag, rows: Rows | slice = EVERY_ROW) -> NDArray[np.bool_]:
        return (self.flags[rows] & int(flag)).astype(np.bool_)

    @cached_property
    def speakers(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.traits["speaker"])

    @cached_property
    def days(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.traits["day"])

    @cached_property
    def previous(self) -> Rows:
        """The row before each row: a conversation's last line, or the last piece of the same paragraph."""
        distance = self.traits["previous"] * self.has(Flag.CONVERSATION | Flag.SAME_PARAGRAPH)
        rows = self.rows_of(self.keys - distance)
        return np.where(rows < 0, np.arange(len(self)), rows)

    @cached_property
    def following(self) -> Rows:
        rows = np.arange(len(self))
        linked = np.flatnonzero(self.previous != rows)
        rows[self.previous[linked]] = linked
        return rows

    def beside(self, rows: Rows) -> Rows:
        """The rows before these, and the rows after them."""
        return np.array([self.previous.take(rows), self.following.take(rows)])

    @cached_property
    def episodes(self) -> Rows:
        """A number for each row's episode, from 0 and without gaps."""
        first = self.keys - self.traits["episode"]
        records = rows_in(self.blocks, first)
        if (gone := records < 0).any():
            # The episode's first passage went with its whole slot block, so its first survivor names it.
            _, survivor, which = np.unique(first[gone], return_index=True, return_inverse=True)
            records[gone] = rows_in(self.blocks, self.keys[gone][survivor])[which]
        names_one = np.zeros(len(self.blocks.records), np.bool_)
        names_one[records] = True
        numbers: Rows = (names_one.cumsum() - 1)[records]
        return numbers


def once_a_corpus(derive: Callable[Concatenate[Corpus, P], T]) -> Callable[Concatenate[Corpus, P], T]:
    """Keep with the corpus what does not depend on the query."""

    def kept(corpus: Corpus, /, *args: P.args, **kwargs: P.kwargs) -> T:
        name = (derive, *args, *kwargs.items())
        if name not in corpus.derived:
            corpus.derived[name] = derive(corpus, *args, **kwargs)
        return cast(T, corpus.derived[name])

    return kept


@once_a_corpus
def speakers_of(corpus: Corpus) -> frozenset[int]:
    return frozenset(np.unique(corpus.speakers[corpus.speakers != 0]).tolist())
