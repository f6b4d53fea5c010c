"""Finds the later statements that seem to change the passages found."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from memstow.orm.memory_orm import MemoryOrm
from memstow.orm.searching import FoundPassage
from memstow.passages.sentences import sentences_of
from memstow.recall.pairs import pairs_of, sentence_of
from memstow.recall.rank import Ranking
from memstow.recall.same_thing import Asked, Sentence, changes, is_far_less_relevant

_LONGEST_PLAIN = 120


@dataclass(frozen=True)
class Update:
    key: int
    passage: FoundPassage
    answers_as_well: bool = True
    """Whether it is about as near to the query as what it changes."""
    is_plain: bool = True
    """Whether the guess is a safe one, as it is not between two long messages."""


def find_updates(
    ranking: Ranking,
    hits: Mapping[int, FoundPassage],
    read: Callable[[Sequence[int]], Mapping[int, FoundPassage]],
) -> dict[int, list[Update]]:
    """The updates of each hit that has any, oldest first. `read` gives those of some passages that may be seen."""
    split = cache(sentences_of)
    if not (pairs := pairs_of(ranking, hits, split)):
        return {}
    passages = read(list({pair.later for pair in pairs}))
    asked = Asked.of(ranking.question)
    updates: dict[int, dict[int, Update]] = defaultdict(dict)
    sentences: dict[tuple[int, tuple[int, int]], Sentence] = {}
    for earlier_key, key, compared in pairs:
        earlier, later = hits[earlier_key], passages.get(key)
        if later is None or not may_outdate(earlier.memory, later.memory):
            continue
        if compared is None:
            updates[earlier_key][key] = Update(key, later)
            continue
        one, meaning, place, cosine = compared
        if (other := sentences.get((key, place))) is None:
            other = sentences[key, place] = Sentence(sentence_of(split, later.text, *place), meaning)
        if changes(one, other, cosine, asked):
            is_plain = max(len(earlier.text), len(later.text)) <= _LONGEST_PLAIN
            update = Update(key, later, not is_far_less_relevant(one, other), is_plain)
            updates[earlier_key].setdefault(key, update)
    return {key: sorted(each.values(), key=as_said) for key, each in updates.items()}


def as_said(update: Update) -> tuple[object, ...]:
    return update.passage.memory.said_at, update.key


def may_outdate(earlier: MemoryOrm, later: MemoryOrm) -> bool:
    """Whether the times allow it, and no person has said otherwise."""
    if later.superseded or (earlier.confirmed_at and later.said_at <= earlier.confirmed_at):
        return False
    # The messages of one request may share a timestamp. A fact has that of its turn, and never outdates it.
    follows = later.seq > earlier.seq and earlier.role is not None and later.role is not None
    return later.said_at > earlier.said_at or (later.said_at == earlier.said_at and follows)
