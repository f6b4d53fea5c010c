"""The questions that the weights are fitted to, each with the measures of its best candidates."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from benchmarks.fit_index import Index, Stored, stored_passages
from benchmarks.recall_sets import LOCOMO_FIRST, TOP_K, Chat, Question
from benchmarks.xquad import Article
from memstow.adapters.embedder import Embedder
from memstow.recall.closeup import Closeup
from memstow.recall.corpus import speakers_of
from memstow.recall.keywords import match_keywords
from memstow.recall.measures import Measures, measure_closely, measure_context, measure_cosines, measure_rows
from memstow.recall.questions import read_question, speakers_named, subject_of
from memstow.recall.sheet import Sheet
from memstow.recall.signals import Groups, Intents, Model, Term, groups_of, intents_of
from memstow.recall.weighing import CLOSELY_MEASURED

MIXED, SMALL, TOLD, UNRELATED = "mixed", "small", "told", "unrelated"
_MOST_QUESTIONS_A_CHAT = 240
_BORROWED_QUESTIONS, _RETELLINGS, _PERSONAL_TOLD = 24, 5, 6
_SMALL_USERS_A_SET, _OTHERS_OF_SMALL_USER = 40, 12
# Each of these users holds one chat of each set named.
_MIXES = (
    ("preferences", "beam", "xquad-en"),
    ("memora", "beam", "cranfield"),
    ("longmemeval", LOCOMO_FIRST, "xquad-en"),
    ("preferences", LOCOMO_FIRST, "cranfield"),
)
# The first set's questions have no answer in a chat of the second.
_STRANGERS = (
    *(("xquad-en", chats) for chats in ("preferences", "beam", "memora", "longmemeval", LOCOMO_FIRST)),
    *(("longmemeval", chats) for chats in ("preferences", "beam", "xquad-en", "xquad-ru", "cranfield")),
    *(("preferences", chats) for chats in ("beam", "xquad-en", "cranfield")),
    ("beam", "preferences"),
    ("beam", LOCOMO_FIRST),
)


@dataclass(frozen=True)
class Asked:
    set_name: str
    index: Index
    question: Question


@dataclass(frozen=True)
class Measured:
    set_name: str
    wanted: int
    """How many groups of evidence the question has."""
    evidence: NDArray[np.intp]
    """Each candidate's group of evidence, or -1."""
    measures: Measures
    groups: Groups
    intents: Intents

    def values(self, terms: Sequence[Term]) -> NDArray[np.float32]:
        values = np.zeros((len(self.evidence), len(terms)), np.float32)
        for column, term in enumerate(terms):
            if term.measure in self.measures and term.among in self.groups:
                part = self.measures[term.measure] * self.groups[term.among]
                values[:, column] = part * self.intents.get(term.intent, 0)
        return values

    def totals(self, model: Model) -> NDArray[np.float32]:
        weights = np.array([term.weight for term in model.terms], np.float32)
        return self.values(model.terms) @ weights + np.float32(model.offset(self.intents))

    def found(self, model: Model) -> list[float]:
        """The best total of each group of evidence that is among the first ten."""
        totals = self.totals(model)
        best = np.argsort(-totals)[:TOP_K][::-1]
        by_group = dict(zip(self.evidence[best].tolist(), totals[best].tolist(), strict=True))
        return [total for group, total in by_group.items() if group >= 0]

    def recall(self, model: Model) -> float:
        return len(self.found(model)) / min(self.wanted, TOP_K)


def questions_asked(embedder: Embedder, sets: Mapping[str, Sequence[Chat]]) -> Iterator[Asked]:
    """Each set's own questions, then those of made-up users: mixed, small, with no answer, or told by another."""
    chance, indexes = random.Random(0), {}

    def some(chat: Chat, most: int) -> list[Question]:
        return chance.sample(list(chat.questions), min(most, len(chat.questions)))

    for name, chats in sets.items():
        for chat in chats:
            index = indexes[chat.user_id] = Index(stored_passages(embedder, chat))
            yield from (Asked(name, index, question) for question in some(chat, _MOST_QUESTIONS_A_CHAT))
    for names in _MIXES:
        chats = [chance.choice(sets[name]) for name in names]
        # Two chats may use the same ids.
        index = Index(
            [
                Stored(chat.user_id + one.source, one.passage)
                for chat in chats
                for one in indexes[chat.user_id].stored
            ]
        )
        for chat in chats:
            for question in some(chat, _BORROWED_QUESTIONS):
                evidence = [[chat.user_id + source for source in group] for group in question.evidence]
                yield Asked(MIXED, index, replace(question, evidence=evidence))
    for name in ("preferences", "beam", "memora", "longmemeval", "xquad-en"):
        for chat in chance.choices(sets[name], k=_SMALL_USERS_A_SET):
            [question], stored = some(chat, 1), indexes[chat.user_id].stored
            others = {one.source for one in chance.sample(list(stored), _OTHERS_OF_SMALL_USER)}
            kept = others.union(*question.evidence)
            yield Asked(SMALL, Index([one for one in stored if one.source in kept]), question)
    for asking, holding in _STRANGERS:
        index = indexes[chance.choice(sets[holding]).user_id]
        for question in some(chance.choice(sets[asking]), _BORROWED_QUESTIONS):
            yield Asked(UNRELATED, index, replace(question, evidence=[]))
    for chat, retold in product([*sets["longmemeval"]] * _RETELLINGS, (_as_replies, _as_files)):
        questions = some(chat, _BORROWED_QUESTIONS)
        # Most such questions are not about the asker: "when does the flight leave".
        questions[_PERSONAL_TOLD:] = map(_impersonal, questions[_PERSONAL_TOLD:])
        chat = retold(replace(chat, questions=questions))
        index = Index(stored_passages(embedder, chat))
        yield from (Asked(TOLD, index, question) for question in chat.questions)


def _impersonal(question: Question) -> Question:
    text = re.sub(r"\b(?:I|we)\b", "they", re.sub(r"\b(?:my|our)\b", "the", question.text))
    return replace(question, text=text)


def _evidence_of(chat: Chat) -> set[str]:
    return {source for question in chat.questions for group in question.evidence for source in group}


def _as_replies(chat: Chat) -> Chat:
    """The sets seldom ask plainly for what only a reply or a tool said, such as a booking's number. Users do."""
    evidence = _evidence_of(chat)
    messages = [replace(each, role="assistant") if each.id in evidence else each for each in chat.messages]
    return replace(chat, messages=messages)


def _as_files(chat: Chat) -> Chat:
    """The sets' documents hold only knowledge of the world. A user's also hold their timetables and contracts."""
    names = {source: f"{number}.txt" for number, source in enumerate(sorted(_evidence_of(chat)))}
    return Chat(
        chat.user_id,
        [each for each in chat.messages if each.id not in names],
        [
            replace(each, evidence=[[names[source] for source in group] for group in each.evidence])
            for each in chat.questions
        ],
        [Article(names[each.id], each.content, []) for each in chat.messages if each.id in names],
    )


@cache
def _query_vector(embedder: Embedder, text: str) -> NDArray[np.float32]:
    return embedder.embed_query(text)


def measure(embedder: Embedder, asked: Asked, model: Model) -> Measured:
    """Measure the candidates that `model` shortlists, as a search does."""
    index, corpus, text = asked.index, asked.index.corpus, asked.question.text
    speakers = speakers_named(text, speakers_of(corpus))
    question = read_question(text, speakers, ["english"], asked.question.asked_at.date())
    vector = _query_vector(embedder, subject_of(text, speakers))
    postings = index.postings([term for word in question.words for term in word.terms])
    keywords = match_keywords(corpus, question, postings, len(corpus), index.term_count)
    every_row, cosines = np.arange(len(corpus)), measure_cosines(embedder, index.wholes @ vector)
    measures = measure_rows(corpus, question, keywords, every_row) | {"cosine": cosines}
    groups = groups_of(is_foreign=question.is_foreign, english_only=embedder.english_only)
    intents = intents_of(embedder, question, vector)
    sheet = Sheet.of(model.for_query(intents, groups), corpus, every_row, measures).best(CLOSELY_MEASURED)
    rows = sheet.rows
    closeup = Closeup(embedder, corpus.keys[rows], index.vectors(rows), vector)
    context = measure_context(cosines.take(corpus.beside(rows)))
    stored = (index.stored[row] for row in rows)
    return Measured(
        asked.set_name,
        len(asked.question.evidence),
        np.array([min(asked.question.groups_of(one.source, one.passage.text), default=-1) for one in stored]),
        sheet.measures | measure_closely(corpus, rows, sheet.totals, closeup) | context,
        {name: members[sheet.kinds] for name, members in groups.items()},
        intents,
    )
