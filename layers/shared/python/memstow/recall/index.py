"""The packed index of the owners searched. Its parts come from the process's copies while the owners' stamps hold."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import count
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from memstow.copies import Copies
from memstow.orm.conditions import Condition
from memstow.orm.database import Transaction
from memstow.orm.memory_orm import DIMENSIONS
from memstow.orm.passage_keys import Keys
from memstow.orm.postings import ENTRY, Packed, Postings, read_packed_postings
from memstow.orm.reindexing import all_of_own_model
from memstow.orm.searching import (
    Eligible,
    Owner,
    hidden_keys,
    matching_keys,
    read_traits,
    split_condition,
)
from memstow.orm.slot_blocks import Field, SlotBlocks, read_slot_blocks
from memstow.orm.stored_vectors import read_vectors, similarities
from memstow.passages.sentences import MOST_SENTENCES
from memstow.recall.corpus import Corpus, Rows, Values, keys_in
from memstow.recall.signs import Signs
from memstow.recall.vectors import Vectors

T = TypeVar("T")

# A corpus comes to this much with all that is derived from it, and a filtered one also copies its records.
_BYTES_A_ROW, _BYTES_A_FILTERED_ROW = 100, 135
_MOST_BYTES_OF_VECTORS, _SHARE_FOR_VECTORS = (1 + MOST_SENTENCES) * DIMENSIONS * 4, 1 / 4
# Reading this many costs as much as a search spends on vectors without them.
_VECTORS_A_SEARCH = 200
# A rarer term is quick to read, and seldom asked for again.
_LEAST_BYTES_OF_POSTINGS = 100 * ENTRY.itemsize


@dataclass
class Index:
    tx: Transaction
    owners: Sequence[Owner]
    copies: Copies
    _in_use: dict[Hashable, object] = field(default_factory=dict)
    _last_read: tuple[Keys, Vectors] | None = None
    _searches: int = 0
    """Which request this is since the owners last changed, once that has been asked."""

    @property
    def owner_ids(self) -> list[int]:
        return [owner.owner_id for owner in self.owners]

    def everything(self) -> Corpus:
        """All of the owners' passages, whatever the condition."""
        traits, speech = self._records()
        is_whole = sum(owner.passage_count for owner in self.owners) == len(speech)
        size = len(speech) * (_BYTES_A_ROW if is_whole else _BYTES_A_FILTERED_ROW)
        return self._kept("everything", lambda: Corpus.of(traits, speech), lambda _: size)

    def meeting(self, condition: Condition) -> Corpus:
        """The passages that meet the condition. What has expired changes with time alone, so it is read anew."""
        filters, hiding = split_condition(condition)
        hidden = hidden_keys(self.tx, self.owners, hiding)
        if not filters.parts and not len(hidden):
            return self.everything()
        traits, speech = self._records()

        def make() -> Corpus:
            if not filters.parts:
                return Corpus.of(traits, speech, Eligible(hidden, all_but=True))
            keys = matching_keys(self.tx, self.owner_ids, filters)
            return Corpus.of(traits, speech, Eligible(keys[~np.isin(keys, hidden)], all_but=False))

        # A digest, because a filter's values may be long, and private.
        name = blake2b(repr(filters).encode() + np.sort(hidden).tobytes()).digest()
        return self._kept(name, make, lambda corpus: len(corpus) * _BYTES_A_FILTERED_ROW + 33 * len(speech))

    def postings(self, terms: Sequence[int]) -> Postings:
        """A large owner's entries for one term lie in a page for each 1,024 passages, so they are kept too."""
        version, owner_ids = self._version(), self.owner_ids
        copies = {term: version and self.copies.find((*owner_ids, "term", term), version) for term in terms}
        kept: dict[int, Packed] = {term: copy.value for term, copy in copies.items() if copy}
        unread = [term for term in copies if term not in kept]
        read = read_packed_postings(self.tx, owner_ids, unread) if unread else {}
        for term, rows in read.items():
            size = sum(len(packed) for _, packed in rows)
            if version and size >= _LEAST_BYTES_OF_POSTINGS:
                self.copies.keep((*owner_ids, "term", term), version, rows, size)
        return Postings.of(kept | read)

    def has_own_signs(self) -> bool:
        """Signs do not say which model made them, so they cannot stand for vectors during a reindex."""
        return self._kept("own signs", lambda: all_of_own_model(self.tx, self.owner_ids), lambda _: 0)

    def all_signs(self) -> Signs:
        """The signs of every record, in the order of the traits."""

        def read() -> Signs:
            return Signs.of(
                read_slot_blocks(self.tx, self.owner_ids, Field.SIGNS), keys_in(self._records()[0])
            )

        return self._kept("signs", read, lambda signs: signs.words.nbytes)

    def signs(self, corpus: Corpus, rows: Rows) -> Signs:
        return self.all_signs().take(rows if corpus.records is None else corpus.records[rows])

    def vectors(self, corpus: Corpus, rows: Rows) -> Vectors:
        """The vectors of some ascending rows."""
        if kept := self._all_vectors():
            return kept.take(self._rows_in_everything(corpus, rows))
        keys = corpus.keys[rows]
        # An update is weighed just after its vectors were read to find it.
        if self._last_read and set(keys.tolist()).issubset(self._last_read[0].tolist()):
            return self._last_read[1].take(self._last_read[0].searchsorted(keys))
        self._last_read = keys, Vectors.of(read_vectors(self.tx, keys))
        return self._last_read[1]

    def cosines(self, corpus: Corpus, rows: Rows, vector: Values) -> Values:
        """The cosines of some ascending rows, to about four places. A passage with no vector yet gets 0."""
        if kept := self._all_vectors():
            # PostgreSQL gets the vector as 16-bit floats, and both ways must choose the same rows.
            of_all: Values = kept.wholes @ vector.astype(np.float16).astype(np.float32)
            return of_all[self._rows_in_everything(corpus, rows)]
        wanted, cosines = corpus.keys[rows], np.zeros(len(rows), np.float32)
        if 2 * len(rows) > len(corpus.blocks.records):
            keys, found = similarities(self.tx, vector, owner_ids=self.owner_ids)
        else:
            keys, found = similarities(self.tx, vector, keys=wanted)
        places = wanted.searchsorted(keys) % len(wanted)
        is_wanted = wanted[places] == keys
        cosines[places[is_wanted]] = found[is_wanted]
        return cosines

    def _all_vectors(self) -> Vectors | None:
        """Read once the searches since the last change would have paid for it, and only if they can be kept."""
        everything = self.everything()
        self._searches = self._searches or next(self._kept("searches", lambda: count(1), lambda _: 0))
        fits = len(everything) * _MOST_BYTES_OF_VECTORS <= self.copies.most_bytes * _SHARE_FOR_VECTORS
        if len(everything) > _VECTORS_A_SEARCH * (self._searches if fits else 1):
            return None
        return self._kept(
            "vectors",
            lambda: Vectors.of(read_vectors(self.tx, everything.keys)),
            lambda vectors: vectors.wholes.nbytes + vectors.sentences.nbytes,
        )

    def _rows_in_everything(self, corpus: Corpus, rows: Rows) -> Rows:
        everything = self.everything()
        return rows if corpus is everything else everything.rows_of(corpus.keys[rows])

    def _records(self) -> tuple[SlotBlocks, NDArray[np.void]]:
        return self._kept(
            "records",
            lambda: read_traits(self.tx, self.owner_ids),
            lambda records: records[0].records.nbytes + records[1].nbytes,
        )

    def _kept(self, name: Hashable, make: Callable[[], T], size: Callable[[T], int]) -> T:
        """One request gets each part once, even if no copy of it can be kept."""
        if name not in self._in_use:
            if version := self._version():
                self._in_use[name] = self.copies.get((*self.owner_ids, name), version, make, size)
            else:
                self._in_use[name] = make()
        return cast(T, self._in_use[name])

    def _version(self) -> tuple[int | None, ...] | None:
        """What a copy must have been made under. None if no copy may be used or kept."""
        stamps = tuple(owner.stamp for owner in self.owners)
        # A transaction that writes sees other changes between its statements, and its own may be undone.
        return stamps if self.tx.reading and None not in stamps else None
