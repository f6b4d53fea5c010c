"""The parts of the recall benchmark. Each prints its tables and yields its figures."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import get_args

import click
import numpy as np

from benchmarks.bare_embedder import BareEmbedder
from benchmarks.documents import Figure
from benchmarks.locomo import Query
from benchmarks.mem0_store import Mem0Store
from benchmarks.recall_cosine import ask_by_cosine
from benchmarks.recall_latency import interleave, timed
from benchmarks.recall_memstow import MemstowStore
from benchmarks.recall_plot import Curve, draw
from benchmarks.recall_scores import (
    Answers,
    auc,
    current_first,
    first,
    kept_by,
    line,
    recall_of,
    tokens_of,
    top_score,
)
from benchmarks.recall_sets import LOCOMO_LAST, TOP_K, XQUAD_SETS, Chat, Question
from memstow.adapters.embedder_loading import load_embedder
from memstow.passages.tokens import budget_tokens
from memstow.settings import EmbeddingSettings, Signal

RECALL_BARS = {
    "preferences": 0.94,
    "beam": 0.64,
    "memora": 0.79,
    "longmemeval": 0.87,
    "cranfield": 0.47,
    LOCOMO_LAST: 0.83,
    "xquad-en": 0.98,
    "xquad-ru": 0.93,
    "xquad-zh": 0.93,
}
CURRENT_FIRST_BAR = 0.8
THRESHOLD, KEPT_BAR = 0.5, 0.9
AUC_BAR = 0.98
MEM0_TIME_BAR = 0.25
EMBEDDER_TIME_BAR = 3

BUDGETS = (100, 250, 500, 1000)
# This is so many that the budget, not the count, ends the list.
BUDGET_TOP_K = 100
MEM0_CUTS = (1, 2, 5, 10, 15, 20)
_UNRELATED_A_SET = 100


class Parts:
    def __init__(
        self, sets: Mapping[str, Sequence[Chat]], ours: MemstowStore, mem0: Mem0Store | None, *, linked: bool
    ) -> None:
        self._sets, self._ours, self._mem0, self._linked = sets, ours, mem0, linked
        self._embedder = load_embedder(EmbeddingSettings())
        # Several parts read the same answers.
        self._default = cache(self._ask)

    def latency(self, count: int) -> Iterator[Figure]:
        bare = BareEmbedder(EmbeddingSettings())
        timers = {
            "Memstow": timed(partial(self._ours.search, top_k=TOP_K)),
            "embedder": timed(lambda query: bare.embed([query.text])),
        }
        chats = [chat for chats in self._sets.values() for chat in chats]
        if self._mem0:
            self._mem0.load(chats, linked=False)
            timers["mem0"] = partial(self._mem0.time_search, top_k=TOP_K)
        warm_up = [
            Query(message.content[:200], chat.user_id, message.timestamp)
            for chat in chats
            for message in chat.messages[:3]
        ]
        # Mixing the users denies both stores a run of one user's rows.
        questions = [question for chat in chats for question in chat.questions]
        queries = random.Random(0).sample(questions, min(count, len(questions)))
        self._ours.disconnect()
        taken = interleave(timers, warm_up, queries)
        click.echo(
            f"\nMilliseconds for {len(queries):,} queries, top {TOP_K}. Memstow over HTTP (http.client, "
            "keep-alive); mem0 in-process, without entity links; the bare fp32 embedder."
        )
        median = {name: float(np.median(times)) for name, times in taken.items()}
        p95 = {name: float(np.percentile(times, 95)) for name, times in taken.items()}
        for name in taken:
            click.echo(f"{name:<28}median {median[name]:6.2f}   p95 {p95[name]:6.2f}")
        if self._mem0:
            yield _ratio("Median, against mem0", median["Memstow"], median["mem0"], MEM0_TIME_BAR)
            yield _ratio("p95, against mem0", p95["Memstow"], p95["mem0"], MEM0_TIME_BAR)
        yield _ratio("Median, against embedder", median["Memstow"], median["embedder"], EMBEDDER_TIME_BAR)

    def recall(self, rerank: bool) -> Iterator[Figure]:
        changed: dict[str, list[tuple[int, int]]] = {}
        for number, name in enumerate(self._sets):
            contenders = self._contenders(name, rerank)
            if not number:
                click.echo("\n" + line("Recall@10, or @5 for XQuAD", ["questions", *contenders]))
            recalls = {who: recall_of(answers, _depth(name)) for who, answers in contenders.items()}
            click.echo(line(name, [f"{len(contenders['Memstow']):,}", *recalls.values()]))
            for who, answers in contenders.items():
                changed.setdefault(who, []).append(current_first(answers))
            if bar := RECALL_BARS.get(name):
                yield Figure(name, f"{recalls['Memstow']:.3f}", f"{bar} or more", recalls["Memstow"] >= bar)
            if self._mem0:
                ours, theirs = recalls["Memstow"], max(recalls["mem0"], recalls.get("mem0 linked", 0))
                yield Figure("  against mem0", f"{ours:.3f} and {theirs:.3f}", "ahead", ours > theirs)
        totals = {who: np.sum(counts, axis=0).tolist() for who, counts in changed.items()}
        right, asked = totals["Memstow"]
        if asked:
            click.echo(line("current first", [str(asked), *(each / asked for each, _ in totals.values())]))
            value = f"{right / asked:.3f} ({right} of {asked})"
            yield Figure(
                "Current first", value, f"{CURRENT_FIRST_BAR} or more", right >= CURRENT_FIRST_BAR * asked
            )

    def scores(self, unrelated: Sequence[str]) -> Iterator[Figure]:
        click.echo("\n" + line(f"A threshold of {THRESHOLD}", ["keeps", "refuses", "AUC"]))
        kept = []
        for name, chats in self._sets.items():
            answers = self._default(name)
            kept.append(kept_by(answers, THRESHOLD))
            if name in XQUAD_SETS:
                click.echo(line(name, kept[-1:]))
                continue
            self._ours.disconnect()
            noise = [
                top_score(self._ours.search(replace(chat.questions[0], text=text)))
                for text, chat in zip(random.Random(0).sample(unrelated, _UNRELATED_A_SET), cycle(chats))
            ]
            separation = auc([top_score(found) for _, found in answers], noise)
            click.echo(line(name, [kept[-1], float(np.mean(np.less(noise, THRESHOLD))), separation]))
            if name == LOCOMO_LAST:
                yield Figure(
                    "AUC on LoCoMo", f"{separation:.3f}", f"{AUC_BAR} or more", separation >= AUC_BAR
                )
        yield Figure("Least evidence kept", f"{min(kept):.3f}", f"{KEPT_BAR} or more", min(kept) >= KEPT_BAR)

    def tokens(self, plot: Path | None) -> Iterator[Figure]:
        count = cache(partial(budget_tokens, count_tokens=self._embedder.count_tokens))
        sweeps: dict[str, list[Answers]] = {
            "Memstow, by token_budget": [
                [
                    pair
                    for name in self._sets
                    for pair in self._ask(name, top_k=BUDGET_TOP_K, token_budget=most)
                ]
                for most in BUDGETS
            ]
        }
        if self._mem0:
            theirs = [pair for name in self._sets for pair in self._ask_mem0(name, linked=False)]
            sweeps["mem0, by top k"] = [first(theirs, k) for k in MEM0_CUTS]
        curves: dict[str, Curve] = {
            name: [(tokens_of(answers, count), recall_of(answers, BUDGET_TOP_K)) for answers in sweep]
            for name, sweep in sweeps.items()
        }
        click.echo("\nMean tokens returned: recall")
        for name, curve in curves.items():
            click.echo(f"{name:<34}" + "".join(f"{tokens:7.0f}: {recall:.3f}" for tokens, recall in curve))
        if plot:
            draw(curves, f"Retrieval recall on {', '.join(self._sets)}", plot)
            yield Figure("Plot", str(plot))

    def signals(self) -> None:
        """Leaves the server without its last signal, so it comes after the other parts."""
        click.echo("\n" + line("Recall with one signal off", [name[:11] for name in self._sets]))
        click.echo(line("all signals", [recall_of(self._default(name), _depth(name)) for name in self._sets]))
        for signal in get_args(Signal):
            self._ours.restart_without(signal)
            click.echo(
                line(f"without {signal}", [recall_of(self._ask(name), _depth(name)) for name in self._sets])
            )

    def _contenders(self, name: str, rerank: bool) -> dict[str, Answers]:
        contenders = {"Memstow": self._default(name)}
        if rerank:
            contenders["reranked"] = self._ask(name, rerank=True)
        if self._mem0:
            if self._linked:
                contenders["mem0 linked"] = self._ask_mem0(name, linked=True)
            contenders["mem0"] = self._ask_mem0(name, linked=False)
        by_cosine = [pair for chat in self._sets[name] for pair in ask_by_cosine(self._embedder, chat)]
        return contenders | {"cosine": by_cosine}

    def _questions(self, name: str) -> list[Question]:
        return [question for chat in self._sets[name] for question in chat.questions]

    def _ask(self, name: str, **options: object) -> Answers:
        self._ours.disconnect()
        return [(question, self._ours.search(question, **options)) for question in self._questions(name)]

    def _ask_mem0(self, name: str, *, linked: bool) -> Answers:
        assert self._mem0
        return [pair for chat in self._sets[name] for pair in self._mem0.answers(chat, linked=linked)]


def _depth(name: str) -> int:
    return 5 if name in XQUAD_SETS else TOP_K


def _ratio(name: str, ours: float, theirs: float, bar: float) -> Figure:
    value = f"{ours / theirs:.2f} times ({ours:.2f} and {theirs:.2f} ms)"
    return Figure(name, value, f"{bar:.2g} or less", ours / theirs <= bar)
