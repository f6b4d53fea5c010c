"""A user's packed index, built in memory by the product's own code, so that fitting needs no database."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from uuid import uuid4

import click
import numpy as np

from benchmarks.recall_sets import Chat
from memstow.adapters.embedder import Embedder
from memstow.ingest.detection import detect
from memstow.ingest.readers import read_blocks
from memstow.orm.episodes import Place, place_after
from memstow.orm.passages import NewPassage, traits_records
from memstow.orm.postings import Postings
from memstow.orm.searching import Eligible
from memstow.orm.slot_blocks import SlotBlocks
from memstow.orm.speech import speech_records
from memstow.orm.statements import Statement
from memstow.orm.stored_vectors import StoredVectors
from memstow.passages.chunking import cut_passages
from memstow.passages.indexing import Draft, cut_text, prepare_passages
from memstow.recall.corpus import Corpus, Rows
from memstow.recall.vectors import Vectors
from memstow.settings import LimitSettings


@dataclass(frozen=True)
class Stored:
    source: str
    """The id of the passage's message, or the name of its file."""
    passage: NewPassage


def stored_passages(embedder: Embedder, chat: Chat) -> list[Stored]:
    sources, drafts = zip(*drafts_of(embedder, chat), strict=True)
    return list(map(Stored, sources, prepare_passages(embedder, drafts)))


def drafts_of(embedder: Embedder, chat: Chat) -> Iterator[tuple[str, Draft]]:
    for message in chat.messages:
        said = Statement(
            raw_memory=message.content,
            run_id=message.run_id,
            role=message.role,
            name=message.name,
            created_at=message.timestamp,
        )
        for position, passage in enumerate(cut_text(embedder, message.content)):
            yield message.id, Draft(said, passage, position)
    for article in chat.articles:
        upload, upload_id = Statement(raw_memory="", created_at=chat.questions[0].asked_at), uuid4()
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, article.filename)).write_text(article.markdown, encoding="utf-8")
            blocks = read_blocks(path, detect(path, path.name), LimitSettings(), click.echo)
            for position, passage in enumerate(cut_passages(blocks, embedder.count_tokens, embedder.window)):
                yield path.name, Draft(upload, passage, position, upload_id, "" if position else path.name)


class Index:
    def __init__(self, stored: Sequence[Stored]) -> None:
        self.stored = stored
        passages = [each.passage for each in stored]
        self.wholes = np.array([passage.embedding for passage in passages], np.float32)
        self.term_count = sum(passage.length for passage in passages)
        self._entries: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        ends: dict[int | None, Place] = {}
        placed = []
        for slot, passage in enumerate(passages):
            ends[passage.thread] = place_after(ends.get(passage.thread) if passage.thread else None, slot)
            placed.append((passage, ends[passage.thread]))
            length = passage.length
            for term, count in passage.terms.items():
                self._entries[term].append((slot, count, length))
        blocks = SlotBlocks(np.zeros(1, np.int64), traits_records(placed), np.array([len(placed)]))
        speech = speech_records([passage.speech for passage in passages])
        self.corpus = Corpus.of(blocks, speech, Eligible(np.empty(0, np.int64), all_but=True))

    def postings(self, terms: Sequence[int]) -> Postings:
        held = {term: self._entries[term] for term in terms if term in self._entries}
        ends = accumulate(map(len, held.values()))
        spans = {term: slice(end - len(held[term]), end) for term, end in zip(held, ends, strict=True)}
        entries = np.array([entry for each in held.values() for entry in each], np.int64).reshape(-1, 3)
        return Postings(spans, entries[:, 0], entries[:, 1].astype(np.uint8), entries[:, 2].astype(np.uint16))

    def vectors(self, rows: Rows) -> Vectors:
        remarks = (self.stored[row].passage.speech.remarks for row in rows)
        packed = [each.sentences if each else b"" for each in remarks]
        return Vectors.of(
            StoredVectors(self.wholes[rows], b"".join(packed), np.array(list(map(len, packed))))
        )
