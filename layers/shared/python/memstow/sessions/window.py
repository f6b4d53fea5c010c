"""What compose recalls for an agent's window of messages, and in what order it is shown."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

import numpy as np

from memstow.adapters.embedder import DIMENSIONS
from memstow.memories.filters import unexpired
from memstow.orm.sessions import Session
from memstow.passages.terms import query_words
from memstow.recall.hits import Hit
from memstow.recall.queries import Query
from memstow.recall.retrieval import retrieve
from memstow.runtime import Runtime
from memstow.sessions.fence import without_recall
from memstow.sessions.models import Topic, WindowMessage
from memstow.sessions.sentences import is_filler, spoken
from memstow.sessions.topics import topic_of

_QUERY_CHARACTERS = 2000
_CONTEXT_CHARACTERS, _REPLY_CHARACTERS, _MOST_NAMES = 400, 200, 8
_MOST_WORDS_THAT_LEAN = 6
_LEAST_SCORE, _FARTHEST_BEHIND = 0.4, 0.4
_ON_ONE_THING = 0.5

_POINTS_BACK = re.compile(
    r"\b(?:it|its|there|they|them|their|he|him|his|she|her|(?:that|this|those|these)(?: ones?| place)?(?! \w)"
    r"|(?:that|those) \w+|the same)\b|^\W*(?:and|what about|how about)\b",
    re.IGNORECASE,
)
_GOES_AHEAD = re.compile(
    r"\b(?:yes|yeah|yep|yup|sure|please|go|continue|proceed|do|again|да)\b", re.IGNORECASE
)
_NAME = re.compile(r"(?<=[\w,*] )[*\"“]*([A-Z][\w'’-]+(?: [A-Z][\w'’-]+)*)")


@dataclass(frozen=True)
class Window:
    queries: Sequence[str]
    """What to search for. A message that may lean on the ones before it is searched with them, and alone."""
    topic: Topic
    known: str
    """What the model can already see."""

    def holds(self, text: str) -> bool:
        return " ".join(text.split()) in self.known


def read_window(messages: Sequence[WindowMessage], session: Session | None) -> Window:
    texts = [message.text for message in messages]
    own = [without_recall(text) for text in texts]
    lines = [
        (message.role, said) for message, text in zip(messages, own, strict=True) if (said := spoken(text))
    ]
    from_user = [said for role, said in lines if role == "user"]
    asking = [at for at, (role, said) in enumerate(lines) if role == "user" and not is_filler(said)]
    if asking:
        latest = _shortened(lines[asking[-1]][1])
        queries = _with_context(latest, _context(lines, asking))
    else:
        latest = _shortened((session.state.get("active_task") if session else "") or "".join(own[-1:]))
        queries = [] if is_filler(latest) else [latest]
    if from_user and is_filler(from_user[-1]) and not _accepts(lines):
        queries = []
    topic = topic_of(queries[0] if queries and len(latest) < 16 else latest)
    # Evidence recalled for an earlier topic is far back in the window, so it is offered again.
    changed = len(asking) > 1 and topic_of(lines[asking[-2]][1][:_QUERY_CHARACTERS]) != topic
    return Window(queries, topic, "\n".join(" ".join(text.split()) for text in (own if changed else texts)))


def recall_for(
    runtime: Runtime, window: Window, queries: Sequence[Query], count: int, today: date | None = None
) -> list[Hit]:
    """What bears on the window and is not in it, best first. There may be far fewer than `count`."""
    best: dict[int, Hit] = {}
    visible = unexpired()
    for query in queries:
        hits = retrieve(runtime, query, count, threshold=_LEAST_SCORE, today=today, visible=visible)
        hits = [hit for hit in hits if not window.holds(hit.passage.text)]
        for hit in hits:
            is_better = hit.key not in best or hit.score > best[hit.key].score
            if is_better and hit.score >= hits[0].score - _FARTHEST_BEHIND:
                best[hit.key] = hit
    return sorted(best.values(), key=lambda hit: -hit.score)[:count]


def in_order_said(hits: Sequence[Hit]) -> list[int]:
    """The hits' places, with the statements on one thing together and oldest first. The best thing leads."""
    things: list[list[int]] = []
    linked, alike = _linked_by_updates(hits), _alike(hits)
    for place in range(len(hits)):
        same = [thing for thing in things if not linked[place].isdisjoint(thing)] if linked[place] else []
        same = same or [thing for thing in things if alike[place][thing[0]]][:1]
        if not same:
            things.append([place])
            continue
        same[0] += [place, *(other for thing in same[1:] for other in thing)]
        things = [thing for thing in things if thing not in same[1:]]
    return [
        place
        for thing in things
        for place in sorted(thing, key=lambda place: (hits[place].passage.memory.said_at, hits[place].key))
    ]


def _linked_by_updates(hits: Sequence[Hit]) -> list[set[int]]:
    """For each hit, the places of those that it outdates or is outdated by."""
    places: dict[UUID | None, list[int]] = defaultdict(list)
    for place, hit in enumerate(hits):
        places[hit.passage.memory.memory_id].append(place)
    linked = [set[int]() for _ in hits]
    for place, hit in enumerate(hits):
        for later in places[hit.outdated_by]:
            linked[place].add(later)
            linked[later].add(place)
    return linked


def _alike(hits: Sequence[Hit]) -> list[list[bool]]:
    """Whether each two hits are on one thing. A file's passage is like no other."""
    vectors = np.zeros((len(hits), DIMENSIONS), np.float32)
    for place, hit in enumerate(hits):
        if hit.vector is not None and not hit.passage.upload_id:
            vectors[place] = hit.vector
    alike: list[list[bool]] = (vectors @ vectors.T >= _ON_ONE_THING).tolist()
    return alike


def _accepts(lines: Sequence[tuple[str, str]]) -> bool:
    """Whether the user's last words, which say nothing themselves, tell the assistant to go on."""
    last = max(at for at, (role, _) in enumerate(lines) if role == "user")
    was_asked = last > 0 and lines[last - 1][1].endswith(("?", "？"))
    said = lines[last][1].lower()
    return bool(_GOES_AHEAD.search(said)) or (was_asked and said.startswith("ok") and "thank" not in said)


def _context(lines: Sequence[tuple[str, str]], asking: Sequence[int]) -> str:
    """What the user said before their latest message, and the gist of the reply."""
    earlier = [lines[at][1] for at in asking[-3:-1]]
    # "Where is it?" names nothing either, so the message before it is needed too.
    if earlier and not _leans(earlier[-1]):
        earlier = earlier[-1:]
    parts = [said[-_CONTEXT_CHARACTERS:] for said in earlier]
    between = lines[asking[-2] if len(asking) > 1 else 0 : asking[-1]]
    if replies := [said for role, said in between if role == "assistant" and not is_filler(said)]:
        names = dict.fromkeys(_NAME.findall(replies[-1][_REPLY_CHARACTERS:_QUERY_CHARACTERS]))
        parts += [replies[-1][:_REPLY_CHARACTERS], *list(names)[:_MOST_NAMES]]
    return "\n".join(parts)


def _with_context(latest: str, context: str) -> list[str]:
    if not (context and _leans(latest)):
        return [latest]
    # "Did I like it?" alone would find everything that the user likes.
    says_little = len(query_words(latest, ())) <= bool(_POINTS_BACK.search(latest))
    return [f"{context}\n{latest}", *([] if says_little else [latest])]


def _leans(said: str) -> bool:
    words = len(query_words(said[:_QUERY_CHARACTERS], ()))
    return len(said) < 16 or not words or (words <= _MOST_WORDS_THAT_LEAN and bool(_POINTS_BACK.search(said)))


def _shortened(query: str) -> str:
    if len(query) <= _QUERY_CHARACTERS:
        return query
    return f"{query[-_QUERY_CHARACTERS // 4 :]}\n{query[: _QUERY_CHARACTERS * 3 // 4]}"
