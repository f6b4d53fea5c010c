"""From a ranking to the passages worth returning, best first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from uuid import UUID

import numpy as np

from memstow.orm.conditions import Condition
from memstow.orm.database import Transaction
from memstow.orm.memory_orm import MemoryOrm
from memstow.orm.searching import FoundPassage, keys_of_memories, read_passages
from memstow.orm.sources import Link, links_of
from memstow.recall.corrected import corrected_passages
from memstow.recall.current import current_first
from memstow.recall.duplicates import demote_duplicates
from memstow.recall.hits import Hit
from memstow.recall.queries import Query, as_queries
from memstow.recall.rank import Ranking, rank
from memstow.recall.signals import as_score
from memstow.recall.twins import Scored, merge_twins
from memstow.recall.updates import Update, find_updates
from memstow.recall.weighing import Weighed
from memstow.runtime import Runtime

# Twins may halve the best passages, and duplicates thin them further, so this many more may be read.
_SPARE, _MOST_SPARE = 60, 500
_LONG_LIST, _RERANKED = 20, 30
_SUPERSEDED_SHARE = 0.8


def retrieve(
    runtime: Runtime,
    query: Query,
    count: int,
    *,
    threshold: float = 0,
    today: date | None = None,
    rerank: bool = False,
    visible: Condition | None = None,
) -> list[Hit]:
    """The best `count` passages. More are read for as long as an unread one could still be among them.

    `visible` is the condition without the caller's filters. A memory that meets only this can still outdate a hit.
    """
    tx, condition = query.index.tx, query.condition
    first = max(count, _RERANKED if rerank else 0)
    most = first + min(first + _SPARE, _MOST_SPARE)
    ranking = rank(runtime, query, today or datetime.now(UTC).date(), most)
    # A long list nearly always loses a few, and reading those at once saves a second round.
    read = first + first // 5 if first >= _LONG_LIST and not rerank else first
    found = read_passages(tx, ranking.best[:read], condition)
    bonus = _cross_encoded(runtime, query.text, found) if rerank else {}
    while True:
        links = _links_with_facts(tx, condition, found)
        weighed = ranking.weighed([*found, *ranking.best[read : read + 1]])
        ranked = _arranged(ranking, weighed, found, links, bonus, threshold)[:count]
        if len(ranking.best) <= read:
            break
        next_best = as_score(weighed[ranking.best[read]].total)
        if next_best < threshold or (len(ranked) == count and ranked[-1].score >= next_best):
            break
        depth = 2 * first if read < 2 * first else most
        found |= read_passages(tx, ranking.best[read:depth], condition)
        read = depth
    hits = []
    for each in ranked:
        explain = partial(_explain, weighed[each.key], bonus.get(each.key, 0))
        hits.append(Hit(each.key, found[each.key], each.score, explain, ranking.vector_of(each.key)))
    if "current" not in runtime.settings.search.signals_off:
        hits = _with_updates(visible, ranking, found, links, hits, count)[:count]
    shown = corrected_passages(runtime, tx, {hit.key: hit.passage for hit in hits})
    return [hit if shown[hit.key] is hit.passage else replace(hit, passage=shown[hit.key]) for hit in hits]


def _with_updates(
    visible: Condition | None,
    ranking: Ranking,
    found: dict[int, FoundPassage],
    links: Sequence[Link],
    hits: Sequence[Hit],
    room: int,
) -> list[Hit]:
    """The hits, labelled and in their new order, with the updates that the condition lets in."""
    query = ranking.query
    tx, condition = query.index.tx, query.condition

    def read_updates(keys: Sequence[int]) -> dict[int, FoundPassage]:
        unread = np.array([key for key in keys if key not in found], np.int64)
        allowed = query.corpus.rows_of(unread) >= 0
        if allowed.any():
            found.update(read_passages(tx, unread[allowed].tolist(), condition))
        if visible is None or allowed.all():
            return found
        return found | read_passages(tx, unread[~allowed].tolist(), visible)

    def as_hit(update: Update) -> Hit | None:
        return _hit(ranking, update.key, update.passage) if update.key in found else None

    updates = find_updates(ranking, {hit.key: hit.passage for hit in hits}, read_updates)
    # What extraction found is known, and not guessed.
    corrected = {link.turn_id: link.fact_id for link in links if link.outdated}
    if corrected:
        hits = [replace(hit, outdated_by=corrected.get(hit.passage.memory.memory_id)) for hit in hits]
    twins = _twins_shown(hits, links)
    updates = {
        hit.key: [_as_shown(update, twins) for update in updates[hit.key]]
        for hit in hits
        if hit.key in updates and not hit.outdated_by
    }
    return current_first(hits, updates, ranking.question, room, as_hit)


def _twins_shown(hits: Sequence[Hit], links: Sequence[Link]) -> dict[UUID, Hit]:
    """For each memory whose twin has taken its place among the hits, that twin."""
    shown = {hit.passage.memory.memory_id: hit for hit in hits}
    pairs = [(link.fact_id, link.turn_id) for link in links if not link.outdated]
    return {
        one: shown[other]
        for pair in pairs
        for one, other in (pair, pair[::-1])
        if other in shown and one not in shown
    }


def _as_shown(update: Update, twins: Mapping[UUID, Hit]) -> Update:
    twin = twins.get(update.passage.memory.memory_id)
    return replace(update, key=twin.key, passage=twin.passage) if twin else update


def _hit(ranking: Ranking, key: int, passage: FoundPassage) -> Hit:
    weighed = ranking.weighed([key])[key]
    return Hit(key, passage, as_score(weighed.total), weighed.contributions, ranking.vector_of(key))


def _explain(weighed: Weighed, bonus: float) -> dict[str, float]:
    return weighed.contributions() | {"rerank": bonus}


def related_memories(
    runtime: Runtime, tx: Transaction, condition: Condition, texts: Sequence[str], most: int
) -> list[MemoryOrm]:
    """The memories nearest to the texts: each text's best, then each one's second best, and so on."""
    today = datetime.now(UTC).date()
    lists = [rank(runtime, query, today, most).best for query in as_queries(runtime, tx, condition, texts)]
    keys = dict.fromkeys(each[place] for place in range(most) for each in lists if place < len(each))
    found = read_passages(tx, list(keys)[:most], condition)
    memories = {passage.memory.memory_id: passage.memory for passage in found.values()}
    return sorted(memories.values(), key=lambda memory: memory.seq)


def _cross_encoded(runtime: Runtime, query: str, found: dict[int, FoundPassage]) -> dict[int, float]:
    keys = list(found)[:100]
    chances = np.clip(runtime.reranker.score(query, [found[key].text for key in keys]), 1e-5, 1 - 1e-5)
    # The bonus has the scale of the other signals. It is never negative, so a reranked passage stays above the rest.
    return dict(zip(keys, np.maximum(0.25 * (np.log(chances / (1 - chances)) + 10), 0).tolist(), strict=True))


def _arranged(
    ranking: Ranking,
    weighed: Mapping[int, Weighed],
    found: dict[int, FoundPassage],
    links: Sequence[Link],
    bonus: dict[int, float],
    threshold: float,
) -> list[Scored]:
    totals = {key: weighed[key].total + bonus.get(key, 0) for key in found if key in weighed}
    best_first = sorted(totals, key=lambda key: (-totals[key], -key))
    scores = {key: as_score(totals[key]) for key in best_first}
    # A turn that extraction superseded is placed by its fact. Any other was marked by a person.
    linked = {link.turn_id for link in links}
    for key in scores:
        memory = found[key].memory
        if memory.superseded and memory.memory_id not in linked and not ranking.question.about_the_past:
            scores[key] *= _SUPERSEDED_SHARE
    ranked = [
        Scored(key, found[key].memory.memory_id, scores[key])
        for key in sorted(scores, key=lambda key: -scores[key])
    ]
    if links:
        ranked = merge_twins(ranked, links)
    # A correction reads like what it corrects, and must stay above it.
    corrections = {link.fact_id for link in links if link.outdated}
    texts = {key: "" if each.memory.memory_id in corrections else each.text for key, each in found.items()}
    return [each for each in demote_duplicates(ranked, texts, threshold) if each.score >= threshold]


def _links_with_facts(tx: Transaction, condition: Condition, found: dict[int, FoundPassage]) -> list[Link]:
    """The links of the turns found. Their facts are added to `found`, because a fact may take its turn's place."""
    memories = {passage.memory.memory_id: passage.memory for passage in found.values()}
    turns = [memory_id for memory_id, memory in memories.items() if memory.kind == "turn"]
    links = links_of(tx, turns) if turns else []
    if absent := {link.fact_id for link in links} - memories.keys():
        found |= read_passages(tx, keys_of_memories(tx, list(absent)).tolist(), condition)
    return links


def within_budget(hits: Sequence[Hit], budget: int) -> list[Hit]:
    """The best hits that fit. One that is too large is passed over for smaller ones behind it."""
    chosen = []
    for hit in hits:
        if hit.passage.tokens <= budget:
            chosen.append(hit)
            budget -= hit.passage.tokens
    return chosen
