"""A query, with the passages that it is put to."""

from collections.abc import Sequence
from dataclasses import dataclass

from memstow.adapters.embedder import Embedder
from memstow.orm.conditions import Condition
from memstow.orm.database import Transaction
from memstow.orm.searching import owners_searched
from memstow.recall.corpus import Corpus, Values, speakers_of
from memstow.recall.index import Index
from memstow.recall.questions import speakers_named, subject_of
from memstow.recall.signs import Distances
from memstow.runtime import Runtime


@dataclass
class Query:
    embedder: Embedder
    index: Index
    condition: Condition
    corpus: Corpus
    """The passages that meet the condition."""
    text: str
    speakers: list[int]
    # Before Python 3.12, a `cached_property` would make all requests embed one at a time.
    _vector: Values | None = None
    _distances: Distances | None = None

    def vector(self) -> Values:
        """It reads nothing from the database, so another thread may ask for it ahead of the ranking."""
        if self._vector is None:
            self._vector = self.embedder.embed_query(subject_of(self.text, self.speakers))
        return self._vector

    def distances(self, corpus: Corpus) -> Distances:
        """For each row of any corpus of the index, how many of its signs differ from the query's."""
        if self._distances is None:
            self._distances = self.index.all_signs().distances(self.vector()[None])[0]
        return self._distances if corpus.records is None else self._distances.take(corpus.records)


def as_queries(runtime: Runtime, tx: Transaction, condition: Condition, texts: Sequence[str]) -> list[Query]:
    """A query for each text, or none at all if no passage meets the condition."""
    index = Index(tx, owners_searched(tx, condition) if texts else [], runtime.copies)
    if not (index.owners and len(corpus := index.meeting(condition))):
        return []
    known = speakers_of(index.everything())
    return [
        Query(runtime.embedder, index, condition, corpus, text, speakers_named(text, known)) for text in texts
    ]
