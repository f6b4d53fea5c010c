"""The ranking model: a sum of weighted measures. `scripts/bench fit` writes its weights to `weights.json`."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from memstow.adapters.embedder import Embedder
from memstow.orm.slot_blocks import Flag
from memstow.passages.classifiers import classifier_of
from memstow.recall.corpus import Corpus, Rows, Values, once_a_corpus
from memstow.recall.measures import Measures
from memstow.recall.query_examples import QUERIES
from memstow.recall.questions import Question
from memstow.settings import Signal

SHIPPED = files("memstow.recall") / "weights.json"
_TOTAL_PER_LOG_ODDS = 2.0
_KIND_FLAGS = (Flag.OWN, Flag.REPLY, Flag.FOREIGN)
KINDS = np.arange(2 ** len(_KIND_FLAGS))

Groups = dict[str, NDArray[np.bool_]]
Intents = dict[str, float]


@dataclass(frozen=True)
class Term:
    """`weight` times a measure, among one group of passages, as far as the query has one intent."""

    signal: Signal
    measure: str
    among: str
    intent: str
    weight: float


@dataclass(frozen=True)
class Model:
    terms: Sequence[Term]
    offsets: Mapping[str, float]
    """What each intent adds to every total, so that scores compare between kinds of query."""

    def offset(self, intents: Intents) -> float:
        return sum(weight * intents.get(intent, 0) for intent, weight in self.offsets.items())

    def for_query(self, intents: Intents, groups: Groups, off: Collection[Signal] = ()) -> "Weights":
        """`groups` tells which of the `KINDS` each group has."""
        strengths = [
            0 if term.signal in off else term.weight * intents.get(term.intent, 0) for term in self.terms
        ]
        members = np.array([groups[name] for name in self._groups])[self._group_of_term]
        by_term = members * np.array(strengths, np.float32)[:, None]
        return Weights(self, by_term, self._terms_of_measure @ by_term, self.offset(intents))

    @cached_property
    def measures(self) -> dict[str, int]:
        """A number for each measure that a term weighs."""
        return {
            name: number for number, name in enumerate(dict.fromkeys(term.measure for term in self.terms))
        }

    @cached_property
    def _terms_of_measure(self) -> Values:
        return np.array([[term.measure == name for term in self.terms] for name in self.measures], np.float32)

    @cached_property
    def _groups(self) -> list[str]:
        return sorted({term.among for term in self.terms})

    @cached_property
    def _group_of_term(self) -> Rows:
        return np.array([self._groups.index(term.among) for term in self.terms])


@dataclass(frozen=True)
class Weights:
    """The model for one query. Both tables have a column for each kind of passage."""

    model: Model
    by_term: Values
    by_measure: Values
    offset: float

    def of(self, measure: str) -> Values:
        """The measure's weight for each kind."""
        number = self.model.measures.get(measure)
        return np.zeros(len(KINDS), np.float32) if number is None else self.by_measure[number]

    def highest(self, kinds: NDArray[np.uint8]) -> dict[str, np.float32]:
        """Each measure's highest weight for any of these kinds."""
        highest = self.by_measure[:, np.bincount(kinds).nonzero()[0]].max(axis=1)
        return defaultdict(np.float32, zip(self.model.measures, highest, strict=True))

    def weigh(self, kinds: NDArray[np.uint8], measures: Measures) -> Values:
        """What the measures add to the totals of rows of these kinds."""
        numbers = self.model.measures
        weighed = [name for name in measures if name in numbers]
        parts = self.by_measure[[numbers[name] for name in weighed]].take(kinds, 1)
        parts *= np.array([measures[name] for name in weighed], np.float32)
        totals: Values = parts.sum(axis=0)
        return totals

    def contributions(self, kind: int, measures: Mapping[str, float]) -> dict[str, float]:
        """Each signal's part of one row's total."""
        parts: dict[str, float] = defaultdict(float)
        for term, weight in zip(self.model.terms, self.by_term[:, kind].tolist(), strict=True):
            parts[term.signal] += weight * measures.get(term.measure, 0)
        return dict(parts)


def as_score(total: float) -> float:
    """The logistic function of the total, in a form that cannot overflow."""
    return (1 + math.tanh(total / _TOTAL_PER_LOG_ODDS / 2)) / 2


@cache
def shipped_model() -> Model:
    stored = json.loads(SHIPPED.read_bytes())
    return Model([Term(*row) for row in stored["terms"]], stored["offsets"])


@once_a_corpus
def kinds_of(corpus: Corpus) -> NDArray[np.uint8]:
    """Each row's kind, which has a bit for each of `_KIND_FLAGS`."""
    kinds = np.zeros(len(corpus), np.uint8)
    for bit, flag in enumerate(_KIND_FLAGS):
        kinds |= corpus.has(flag).view(np.uint8) << bit
    return kinds


@cache
def groups_of(*, is_foreign: bool, english_only: bool) -> Groups:
    """The groups of passages that have weights of their own, and which kinds are in each, for a query."""
    own, reply, foreign = (KINDS >> bit & 1 == 1 for bit in range(len(_KIND_FLAGS)))
    foreign = (foreign | is_foreign) & english_only
    return {
        "all": np.ones(len(KINDS), np.bool_),
        "understood": ~foreign,
        "foreign": foreign,
        "own": own & ~foreign,
        "reply": reply,
        "spoken": (own | reply) & ~foreign,
        "document": ~(own | reply | foreign),
    }


def intents_of(embedder: Embedder, question: Question, vector: Values | None) -> Intents:
    """How far, from 0 to 1, the query has each intent."""
    intents: Intents = {"fact": 1}
    if vector is not None and not (question.is_foreign and embedder.english_only):
        chances = classifier_of(embedder, QUERIES).chances(vector[None])
        intents = {name: chance.item() for name, chance in chances.items()}
    request = intents.get("request", 0)
    return intents | {
        "any": 1,
        "overview": max(intents.get("overview", 0), question.spans_time),
        # With `request`, these two add up to 1.
        "recall": 0 if question.speakers else 1 - request,
        "speaker": 1 - request if question.speakers else 0,
        "when": question.asks_when,
        "said_by_you": question.asks_for_reply,
        "about_me": question.about_the_asker and not question.asks_for_reply,
        "span": question.spans_time,
    }


def shares(contributions: Mapping[str, float], score: float) -> dict[str, float]:
    """The score, divided among the signals that spoke for the passage."""
    helping = {name: value for name, value in contributions.items() if value > 0}
    return {name: score * value / sum(helping.values()) for name, value in helping.items()}
