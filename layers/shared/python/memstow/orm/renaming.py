"""Changes a file's name, and the keyword entries that come from it. The caller holds the owner's lock."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from memstow.orm.database import Transaction
from memstow.orm.files import File
from memstow.orm.passage_keys import passage_keys
from memstow.orm.postings import Postings, add_postings, read_packed_postings, remove_postings


@dataclass(frozen=True)
class IndexedText:
    owner_id: int
    slot: int
    text: str
    terms: list[int]
    term_count: int


def set_filename(tx: Transaction, file: File, filename: str) -> None:
    query = "UPDATE files SET filename = %(name)s WHERE upload_id = %(id)s"
    tx.execute(query, {"name": filename, "id": file.upload_id})


def set_unindexed_note(tx: Transaction, memory_id: UUID, note: str) -> None:
    query = "UPDATE memories SET raw_memory = %(note)s WHERE memory_id = %(id)s"
    tx.execute(query, {"note": note, "id": memory_id})


def first_passage(tx: Transaction, file: File) -> IndexedText | None:
    return tx.row(
        IndexedText,
        """SELECT owner_id, slot, text, terms, term_count FROM passages
           WHERE memory_id = %(memory)s AND upload_id = %(upload)s AND position = 0""",
        {"memory": file.memory_id, "upload": file.upload_id},
    )


def term_counts(tx: Transaction, passage: IndexedText) -> Counter[int]:
    postings = Postings.of(read_packed_postings(tx, [passage.owner_id], passage.terms))
    own = postings.keys == passage_keys([passage.owner_id], [1], np.array([passage.slot]))
    return Counter(
        {term: int(postings.counts[span][own[span]].sum()) for term, span in postings.spans.items()}
    )


def replace_terms(tx: Transaction, passage: IndexedText, counts: Mapping[int, int]) -> None:
    remove_postings(tx, passage.owner_id, [(passage.slot, passage.terms)])
    add_postings(tx, passage.owner_id, [(passage.slot, counts)])
    params = vars(passage) | {"terms": list(counts), "length": sum(counts.values())}
    tx.execute(
        """UPDATE passages SET terms = %(terms)s::int[], term_count = %(length)s
           WHERE owner_id = %(owner_id)s AND slot = %(slot)s""",
        params,
    )
    tx.execute(
        "UPDATE owners SET term_count = term_count - %(term_count)s + %(length)s WHERE owner_id = %(owner_id)s",
        params,
    )
