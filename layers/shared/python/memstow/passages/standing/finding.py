"""Finds the standing facts in memories that are being indexed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memstow.adapters.embedder import Embedder
from memstow.orm.passages import NewPassage
from memstow.orm.standing_writes import NewStanding
from memstow.passages.standing.classifier import LABELS, STANDING, shipped_weights
from memstow.passages.standing.clauses import Clause, clauses_of, core_of
from memstow.passages.standing.gists import gist_of
from memstow.passages.standing.moves import are_other_moves
from memstow.passages.standing.patterns import HEALTH, pattern
from memstow.passages.standing.third_person import in_first_person
from memstow.passages.terms import analyse
from memstow.passages.traits import Memory, in_conversation
from memstow.standing import USER_ROLES, Category
from memstow.text import storable

_WORTH_EMBEDDING = 0.15
_MOST_CLAUSES = 60
_LONGEST_FACT = 2000
_CATEGORIES: dict[str, Category] = {
    "identity": "identity",
    "work": "identity",
    "people": "people",
    "health": "constraint",
    "limit": "constraint",
    "preference": "preference",
    "instruction": "instruction",
}
_VITAL = pattern(r"\b(?:allerg\w+|anaphyla\w+|epipen)\b")
_OF_AN_ACQUAINTANCE = pattern(
    r"^(?:my|our) (?:\w+ )?(?:friend|colleague|co-?worker|boss|neighbou?r|cousin|guest)"
)
_OF_HEALTH = pattern(rf"\b(?:{HEALTH})\b")
# Between two facts that are about as certain, the newer has more claim to a place.
_WEIGHT_OF_A_YEAR = 0.1
_YEAR_SECONDS = 365.25 * 86400


@dataclass(frozen=True)
class _Candidate:
    memory: Memory
    clause: Clause
    named: Category | None = None
    """The category that a language model gave."""
    spoken: str | None = None
    """A fact about "the user" in the first person, which is all that the classifier was trained on."""


def with_standing(
    embedder: Embedder, memories: Sequence[Memory], passages: Sequence[NewPassage]
) -> list[NewPassage]:
    """Attach each memory's standing facts to its first passage. If that waits for its vector, so do they."""
    embedded = {each.memory_id for each in passages if each.position == 0 and each.embedding is not None}
    known = {each.text: each.embedding for each in passages if each.embedding is not None}
    found = standing_in(embedder, [memory for memory in memories if memory.memory_id in embedded], known)
    return [
        replace(each, standing=found.get(each.memory_id)) if each.position == 0 else each for each in passages
    ]


def standing_in(
    embedder: Embedder, memories: Sequence[Memory], known: Mapping[str, NDArray[np.float32]]
) -> dict[UUID, list[NewStanding]]:
    """Each memory's standing facts. `known` holds the vectors of texts that are embedded already."""
    found: dict[UUID, list[NewStanding]] = {memory.memory_id: [] for memory in memories}
    candidates = [candidate for memory in memories for candidate in _likely(_candidates_in(memory))]
    if not candidates:
        return found
    texts = [storable(candidate.clause.text) for candidate in candidates]
    # The classifier reads only the default model's vectors.
    judged = [storable(each.spoken or each.clause.text) for each in candidates] if embedder.is_default else []
    missing = list(dict.fromkeys(text for text in texts + judged if text not in known))
    by_text = {**known, **dict(zip(missing, embedder.embed(missing), strict=True))}
    vectors = np.array([by_text[text] for text in judged]) if judged else None
    cores = [candidate.clause.core for candidate in candidates]
    chances = shipped_weights().chances(cores, vectors)
    moves = are_other_moves(embedder, list(map(storable, cores)))
    for candidate, text, row, other_move in zip(candidates, texts, chances, moves, strict=True):
        label, certainty = LABELS[1 + int(row[1:].argmax())], float(1 - row[0])
        if candidate.clause.only_as_instruction:
            label, certainty = "instruction", float(row[LABELS.index("instruction")])
        if candidate.named or certainty >= STANDING:
            core, category = candidate.clause.core, candidate.named or _CATEGORIES[label]
            if not candidate.named and _OF_AN_ACQUAINTANCE.match(core):
                category = "people"
            elif not candidate.named and _VITAL.search(core):
                category = "constraint"
            found[candidate.memory.memory_id].append(
                NewStanding(
                    text=text,
                    gist=gist_of(core, category, about_work=label == "work", other_move=other_move),
                    weight=_weight(candidate, label, 1 if candidate.named else certainty),
                    vector=by_text[text],
                    unrelated_cosine=embedder.unrelated_cosine,
                )
            )
    return found


def _candidates_in(memory: Memory) -> list[_Candidate]:
    text = memory.raw_memory.strip()
    if memory.user_id is None or memory.kind == "upload" or memory.standing == "none":
        return []
    if memory.role is not None and memory.role.lower() not in USER_ROLES:
        return []
    # A model or an app writes a fact about the user in the third person. In a conversation, that is someone else.
    if len(text) <= _LONGEST_FACT and (memory.role is None or not in_conversation(memory)):
        spoken = in_first_person(text, [name for name in (memory.user_id, memory.name) if name])
        if memory.standing or (spoken and _is_one_clause(spoken)):
            clause = Clause(text, core_of(spoken or text))
            return [_Candidate(memory, clause, memory.standing, None if memory.standing else spoken)]
    clauses = clauses_of(text)[:_MOST_CLAUSES]
    return [_Candidate(memory, clause) for clause in clauses if analyse(clause.text).is_english]


def _is_one_clause(text: str) -> bool:
    return [clause.text for clause in clauses_of(text)] == [text]


def _likely(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    if not candidates:
        return []
    chances = shipped_weights().chances([each.clause.core for each in candidates])
    return [
        each
        for each, row in zip(candidates, chances, strict=True)
        if each.named or 1 - row[0] >= _WORTH_EMBEDDING
    ]


def _weight(candidate: _Candidate, label: str, certainty: float) -> float:
    """The fact's claim to a place among those of its category. What could harm the user if missed comes first."""
    core = candidate.clause.core
    harm = 4 if _VITAL.search(core) else 1 if label == "health" or _OF_HEALTH.search(core) else 0
    return certainty + harm + _WEIGHT_OF_A_YEAR * candidate.memory.said_at.timestamp() / _YEAR_SECONDS
