"""The search route: a request in, cited passages out."""

import time

from memstow.memories.filters import Selection, said_by, unexpired
from memstow.memories.views import FileView, file_views, fit_reply, memory_fields
from memstow.metrics import record
from memstow.orm.conditions import AllOf, Condition
from memstow.orm.database import Transaction
from memstow.orm.reach import users_named
from memstow.recall.as_of import hits_as_of
from memstow.recall.hits import Hit
from memstow.recall.models import SearchReply, SearchRequest, SearchResult, Source
from memstow.recall.queries import as_queries
from memstow.recall.retrieval import retrieve, within_budget
from memstow.recall.signals import shares
from memstow.runtime import Runtime

# With a budget, smaller passages from this far down the ranking may fill what room is left.
_SPARE_FOR_BUDGET = 20


def search(runtime: Runtime, tx: Transaction, request: SearchRequest) -> SearchReply:
    started = time.perf_counter()
    condition = request.condition(tx.scope)
    users = users_named(tx, condition)
    reply = runtime.replicas.read(tx, users, lambda source: _search(runtime, source, request, condition))
    record(
        runtime.settings.metrics,
        {
            "memory_search_latency": (time.perf_counter() - started) * 1000,
            "memory_tokens_returned": reply.tokens_returned,
            "memory_hit_rate": 100 * bool(reply.results),
        },
    )
    return reply


def _search(runtime: Runtime, tx: Transaction, request: SearchRequest, condition: Condition) -> SearchReply:
    if not (queries := as_queries(runtime, tx, condition, [request.query])):
        return SearchReply(results=[], tokens_returned=0, truncated=False)
    hits = retrieve(
        runtime,
        queries[0],
        request.top_k + (0 if request.token_budget is None else _SPARE_FOR_BUDGET),
        threshold=request.threshold,
        today=request.local_now(request.reference_date).date(),
        rerank=request.rerank,
        visible=visible_to(request),
    )
    hits = hits_as_of(runtime.embedder, tx, hits, request.until)
    if request.token_budget is not None:
        hits = within_budget(hits, request.token_budget)[: request.top_k]
    files = file_views(tx, (hit.passage.memory for hit in hits))
    views = (_result(hit, files[hit.passage.memory.memory_id], request.explain) for hit in hits)
    results, truncated = fit_reply(views, runtime.settings.limits.reply_bytes)
    tokens = sum(hit.passage.tokens for hit in hits[: len(results)])
    return SearchReply(results=results, tokens_returned=tokens, truncated=truncated)


def visible_to(request: Selection) -> Condition:
    """What the request could see of its owners if it had no filters."""
    parts = [] if request.show_expired else [unexpired()]
    return AllOf((*parts, *([said_by(request.until)] if request.until else [])))


def source_of(hit: Hit, files: list[FileView]) -> Source | None:
    passage = hit.passage
    file = next((file for file in files if file.upload_id == passage.upload_id), None)
    if file is None:
        return None
    return Source(
        filename=file.filename,
        upload_id=file.upload_id,
        position=passage.position,
        page=passage.page,
        line=passage.line,
        sheet=passage.sheet,
        member=passage.member,
        start_seconds=passage.start_seconds,
        end_seconds=passage.end_seconds,
    )


def _result(hit: Hit, files: list[FileView], explain: bool) -> SearchResult:
    fields = memory_fields(hit.passage.memory, files)
    fields["memory"] = hit.passage.text
    return SearchResult(
        **fields,
        score=hit.score,
        outdated_by=hit.outdated_by,
        explain=_explained(hit) if explain else None,
        source=source_of(hit, files),
    )


def _explained(hit: Hit) -> dict[str, float]:
    own = hit.score - hit.owed_to_earlier
    # A fact can owe its whole score to the turn that it was drawn from.
    explained = shares(hit.contributions(), own) or {"source": own}
    return explained | ({"current": hit.owed_to_earlier} if hit.owed_to_earlier else {})
