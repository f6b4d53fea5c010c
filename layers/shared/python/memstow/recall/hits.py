"""A passage that a search returns."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from memstow.orm.searching import FoundPassage
from memstow.recall.corpus import Values


@dataclass(frozen=True)
class Hit:
    key: int
    passage: FoundPassage
    score: float
    contributions: Callable[[], dict[str, float]]
    """Gives what each signal added to its total."""
    vector: Values | None = None
    outdated_by: UUID | None = None
    owed_to_earlier: float = 0
    """The part of the score that it has from a statement which it outdates."""
