"""The compose and prefetch routes, which build an agent's context. Neither calls a language model."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from memstow.memories.filters import parse_filters, scoped_condition, unexpired
from memstow.memories.spaces import with_spaces
from memstow.orm.conditions import AllOf, Condition, Test
from memstow.orm.database import Transaction
from memstow.orm.searching import read_passages
from memstow.orm.session_log import newest_archives
from memstow.orm.sessions import Session, keep_prefetched
from memstow.orm.standing_reads import Reach
from memstow.passages.tokens import budget_tokens, remembering
from memstow.profile.budgeting import laid_out
from memstow.profile.evidence import needed_for
from memstow.profile.items import Item
from memstow.profile.show import profile_items, reach_of
from memstow.recall.corrected import corrected_passages
from memstow.recall.hits import Hit
from memstow.recall.queries import Query, as_queries
from memstow.recall.threads import meanwhile
from memstow.runtime import Runtime
from memstow.sessions import layout
from memstow.sessions.evidence import Evidence, of_hits, of_standing_fact
from memstow.sessions.lookup import NamedSession, name_session
from memstow.sessions.models import (
    Citation,
    Compose,
    Composed,
    Prefetch,
    Prefetched,
    State,
)
from memstow.sessions.schedule import use_up_prefetch
from memstow.sessions.window import Window, in_order_said, read_window, recall_for
from memstow.times import local_time

# Fixed shares, so that the first parts stay the same from one question to the next.
_PROFILE_SHARE, _HISTORY_SHARE, _STATE_SHARE = 0.25, 0.12, 0.18
_LEAST_HISTORY, _LEAST_STATE = 45, 70
# One token for each of the joins between the parts.
_JOINS = 3
_STANDING_SHARE, _TOKENS_A_FACT, _MOST_STANDING = 0.5, 40, 10
_HITS_BEFORE_FACTS = 1
_ARCHIVES_READ = 12
_TOKENS_A_HIT = 64
_PREFETCHED = 30


def prefetch(runtime: Runtime, tx: Transaction, session_id: str, request: Prefetch) -> Prefetched:
    named = name_session(tx, session_id, request)
    window = read_window(request.messages, named.find(tx))
    queries = as_queries(runtime, tx, _of_user(named.user_id), window.queries)
    hits = recall_for(runtime, window, queries, _PREFETCHED)
    kept = {"topic": window.topic, "hits": [[hit.key, hit.score] for hit in hits]}
    keep_prefetched(tx, named.open(tx).session_key, kept)
    return Prefetched(topic=window.topic, prefetched=len(hits))


def compose(runtime: Runtime, tx: Transaction, session_id: str, request: Compose) -> Composed:
    named = name_session(tx, session_id, request)
    return runtime.replicas.read(
        tx, [named.user_id], lambda source: _compose(runtime, source, named, request)
    )


def _compose(runtime: Runtime, tx: Transaction, named: NamedSession, request: Compose) -> Composed:
    count, session = remembering(runtime.embedder.count_tokens), named.find(tx)
    window, condition = read_window(request.messages, session), _searched(tx, named.user_id, request)
    queries = as_queries(runtime, tx, condition, window.queries)
    ahead = [] if "meaning" in runtime.settings.search.signals_off else queries
    with meanwhile(lambda: [query.vector() for query in ahead]) as embedding:
        reach = reach_of(tx, named.user_id, [parse_filters(request.filters)] if request.filters else [])
        current, history, items = _fixed_parts(tx, session, reach, request.token_budget, count)
        profile = laid_out(items)
        spent = budget_tokens(profile, count) + history.tokens + current.tokens
        embedding.result()
    room = request.token_budget - spent - _JOINS
    today = local_time(request.reference_date, request.time_zone).date()
    hits = recall_for(runtime, window, queries, _hits_wanted(request, room), today)
    if session and session.prefetched:
        hits += _prefetched(runtime, tx, session, condition, window, {hit.key for hit in hits})
        use_up_prefetch(runtime, tx, session)
    hits = [hit for hit in hits if not window.holds(hit.passage.text)]
    needed = _needed(runtime, tx, reach, items, window, queries[-1], room, count) if reach and queries else []
    recalled, shown = _within(room, of_hits(tx, hits), in_order_said(hits), needed, count)
    in_profile = dict.fromkeys(memory_id for item in items for memory_id in item.memory_ids)
    return Composed(
        episodic_context="\n\n".join(filter(None, [profile, history.text])),
        session_context=current.text,
        retrieved_evidence=recalled.text,
        citations=[
            *(
                Citation(number=number, id=each.memory_id, space_id=each.space_id, source=each.source)
                for number, each in enumerate(shown, 1)
            ),
            *(Citation(number=number, id=each) for number, each in enumerate(in_profile, len(shown) + 1)),
        ],
        archive_count=session.commit_count if session else 0,
        topic=window.topic,
        tokens_returned=spent + recalled.tokens,
    )


def _searched(tx: Transaction, user_id: str, request: Compose) -> Condition:
    own = scoped_condition(
        tx.scope, {"user_id": user_id}, request.filters, in_spaces=request.spaces is not None
    )
    return AllOf((with_spaces(tx.scope, own, request.spaces), unexpired()))


def _fixed_parts(
    tx: Transaction, session: Session | None, reach: Reach | None, budget: int, count: layout.CountTokens
) -> tuple[layout.ContextPart, layout.ContextPart, list[Item]]:
    """The session's state, its history and the profile, none of which depends on the question."""
    archive_count = session.commit_count if session else 0
    archives = newest_archives(tx, session.session_key, _ARCHIVES_READ) if session and archive_count else []
    for_state = _share(budget, _STATE_SHARE, _LEAST_STATE)
    for_history = _share(budget, _HISTORY_SHARE, _LEAST_HISTORY)
    current = layout.session_state(State.model_validate(session.state if session else {}), for_state, count)
    room = min(for_history, budget - current.tokens - _JOINS)
    history = layout.archive_history(archives, max(archive_count, len(archives)), room, count)
    room = min(int(budget * _PROFILE_SHARE), budget - for_state - for_history - _JOINS)
    return current, history, profile_items(tx, reach, room, count) if reach and room > 0 else []


def _hits_wanted(request: Compose, room: int) -> int:
    # Some hits will turn out to be in the window, or too long for the room that is left.
    return min(max(room, 0) // _TOKENS_A_HIT + min(len(request.messages), 100) + 4, 1000)


def _needed(
    runtime: Runtime,
    tx: Transaction,
    reach: Reach,
    in_profile: Sequence[Item],
    window: Window,
    query: Query,
    room: int,
    count: layout.CountTokens,
) -> list[Evidence]:
    most = min(int(room * _STANDING_SHARE) // _TOKENS_A_FACT, _MOST_STANDING)
    if most < 1:
        return []
    shown = {item.said.standing_id for item in in_profile}
    items = needed_for(runtime.embedder, tx, reach, query.vector(), shown, most)
    return [of_standing_fact(item, count) for item in items if not window.holds(item.said.text)]


def _within(
    room: int,
    hits: Sequence[Evidence],
    order: Sequence[int],
    needed: Sequence[Evidence],
    count: layout.CountTokens,
) -> tuple[layout.ContextPart, list[Evidence]]:
    """The best hits have first claim on the room, and then the standing facts, which are shown last."""
    claims = [*hits[:_HITS_BEFORE_FACTS], *needed, *hits[_HITS_BEFORE_FACTS:]]
    chosen = layout.EvidenceBudget(room, count)
    taken: list[Evidence] = []
    texts: dict[UUID, list[str]] = defaultdict(list)
    for each in claims:
        of_its_memory = texts[each.memory_id]
        if not any(each.entry.text in text for text in of_its_memory) and chosen.admits(each.entry):
            taken.append(each)
            of_its_memory.append(each.entry.text)
    places = {
        each.entry: place for place, each in reversed(list(enumerate([*(hits[at] for at in order), *needed])))
    }
    taken.sort(key=lambda each: places[each.entry])
    return chosen.laid_out([each.entry for each in taken]), taken


def _share(budget: int, share: float, least: int) -> int:
    return min(budget, max(int(budget * share), least))


def _of_user(user_id: str) -> Condition:
    return AllOf((Test("user_id", "eq", user_id), unexpired()))


def _prefetched(
    runtime: Runtime,
    tx: Transaction,
    session: Session,
    condition: Condition,
    window: Window,
    found: set[int],
) -> list[Hit]:
    """Prefetched hits serve one compose. Their text is read afresh, so that a deleted one is gone."""
    kept = session.prefetched or {}
    if window.topic not in (kept["topic"], "general"):
        return []
    scores = {key: score for key, score in kept["hits"] if key not in found}
    passages = corrected_passages(runtime, tx, read_passages(tx, list(scores), condition))
    return [Hit(key, passages[key], score, dict) for key, score in scores.items() if key in passages]
