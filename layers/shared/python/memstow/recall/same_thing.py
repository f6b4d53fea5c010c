"""Guesses whether a later sentence changes an earlier one.

The embedder says whether the two are on one thing, and of what kind each is. It is nearly blind to whose thing it
is, to "also" and to "not", so a few English words are looked for as well.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memstow.passages.terms import english_terms, words_of
from memstow.recall.numbered import Mention, mentions_in
from memstow.recall.qualified import Subject, subject_in
from memstow.recall.questions import Question

_LEAST_COSINE = 0.45
_LEAST_TIE, _CUE_ADDS = 0.82, 0.1
_RELEVANCE_COUNTS = 0.6
_FAR_LESS_RELEVANT = 0.12
_NEARLY_THE_SAME = 0.75
_LONGEST_PLAIN = 80
_LEAST_TIE_OF_VALUES, _LEAST_TIE_OF_LONG = 1.03, 1.22

_CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|any ?more|no longer|instead|new|(?:chang|switch|mov|replac|updat|migrat"
    r"|reschedul|postpon|cancell?|stopp|increas|rais|reduc|lower|extend|shorten)ed|quit|g[ai]ven? up|not|never)\b"
    r"|n['’]t\b"
)
_VALUE = re.compile(
    r"\d+(?:[.,:]\d+)*|\b(?:once|twice|two|three|four|five|six|seven|eight|nine|ten"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)
_HAPPENED = re.compile(
    r"\b(?:I|[Ww]e) (?:\w+ly |just |also )*(?:\w+[^e ]ed|spent|went|got|bought|had|ate|ran|saw|took|paid|hit|met)\b"
    r".*\b(?:today|yesterday|this (?:morning|afternoon|evening)|last night|earlier)\b"
    r"|\bI (?:\w+ly )?just (?:spent|paid)"
)
_ADDS = re.compile(r"^\W*(?:\S+ ){0,2}also\b|\b(?:too|as well)\W*$", re.IGNORECASE)
_NOT_SO_NOW = re.compile(r"\W*(?:(?:i|we) (?:used to|might|may|could|would|wish)|if|maybe)\b", re.IGNORECASE)
_OF_ANOTHER = re.compile(
    r"\W*(?:my|our) (?:\w+ )?(wife|husband|partner|(?:boy|girl)?friend|son|daughter|sister|brother|mother|mum|mom"
    r"|father|dad|parents|aunt|uncle|cousin|niece|nephew|grand\w+|colleague|neighbou?r)\b",
    re.IGNORECASE,
)
_OF_THE_SPEAKER = re.compile(r"\W*i\b", re.IGNORECASE)


class Meaning(NamedTuple):
    """What a sentence's vector tells: its cosine with the query, and its chances in `statement_examples.py`."""

    relevance: float
    state: float
    event: float
    one_of_many: float
    talk: float


class Asked(NamedTuple):
    """What of a query bears on whether two sentences are on one thing."""

    terms: frozenset[int]
    words: frozenset[str]
    numbered_kinds: frozenset[str]

    @classmethod
    def of(cls, question: Question) -> "Asked":
        return cls(
            frozenset(term for word in question.words for term in word.terms),
            frozenset(word.text for word in question.words),
            frozenset(thing.kind for thing in question.numbered),
        )

    def tells_apart(self, one: Mention, other: Mention) -> bool:
        """Whether the query takes two things of a kind for two."""
        kind, words = one.kind, self.words
        if kind in self.numbered_kinds or f"{kind}s" in words or f"{kind}es" in words:
            return True
        return kind in words and (one.number in words or other.number in words)


@dataclass(frozen=True)
class Sentence:
    text: str
    meaning: Meaning

    @cached_property
    def terms(self) -> frozenset[int]:
        return english_terms(self.text)

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(_CHANGE.findall(self.text.lower()))

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(_VALUE.findall(self.text.lower()))

    @cached_property
    def numbered(self) -> list[Mention]:
        return mentions_in(self.text) if self.values else []

    @cached_property
    def subject(self) -> Subject | None:
        return subject_in(self.text)

    @property
    def is_event(self) -> bool:
        return self.meaning.event > 0.5 or bool(_HAPPENED.search(self.text))

    @property
    def only_asks(self) -> bool:
        return self.text.endswith(("?", "？")) and len(self.text) <= _LONGEST_PLAIN

    @property
    def whose(self) -> str | None:
        if another := _OF_ANOTHER.match(self.text):
            return another[1].lower()
        return "own" if _OF_THE_SPEAKER.match(self.text) else None


def may_be_one_thing(cosines: NDArray[np.float32], relevances: NDArray[np.float32]) -> NDArray[np.bool_]:
    """A quick test that every pair which `changes` accepts also passes."""
    return (cosines >= _LEAST_COSINE) & (cosines + _RELEVANCE_COUNTS * relevances >= _LEAST_TIE - _CUE_ADDS)


def could_change(earlier: Sentence, later: Meaning, cosine: float) -> bool:
    """The test that needs no later text, which most pairs fail."""
    if earlier.only_asks or later.talk > 0.5:
        return False
    tie = cosine + later.relevance
    return (
        len(earlier.text) <= _LONGEST_PLAIN
        or (tie >= _LEAST_TIE_OF_VALUES and bool(earlier.values))
        or (tie >= _LEAST_TIE_OF_LONG and _are_states(earlier.meaning, later))
    )


def changes(earlier: Sentence, later: Sentence, cosine: float, asked: Asked) -> bool:
    """For a pair that `could_change` lets through, given its cosine."""
    if later.only_asks or later.text == earlier.text:
        return False
    if earlier.whose and later.whose and earlier.whose != later.whose:
        return False
    marks_change = bool(later.cues - earlier.cues)
    return (
        _are_tied(earlier, later, cosine, marks_change)
        and (marks_change or _may_change_unmarked(earlier, later, cosine, asked.terms))
        and not _has_another_number(earlier, later, marks_change, asked)
        and not (earlier.subject and later.subject and earlier.subject.contrasts_with(later.subject))
    )


def _has_another_number(earlier: Sentence, later: Sentence, marks_change: bool, asked: Asked) -> bool:
    """Whether the two are about "room 7" and "room 11", as against giving the number of one room anew."""
    for one in earlier.numbered:
        theirs = [other for other in later.numbered if other.kind == one.kind]
        if not theirs or any(other.number == one.number for other in theirs):
            continue
        other = theirs[0]
        if asked.tells_apart(one, other):
            if marks_change:
                return other.opens and (one.opens or one.has_verb)
            return other.opens or one.has_verb
        # "Version 3 is live" replaces "version 2 is live", but not a sentence that says something else of it.
        if not marks_change and all(each.opens and each.has_verb for each in (one, other)):
            return not earlier.terms - english_terms(f"{one.kind}{one.number} {one.number}") <= later.terms
    return False


def _are_tied(earlier: Sentence, later: Sentence, cosine: float, marks_change: bool) -> bool:
    has_new_value = bool(earlier.values and later.values - earlier.values)
    are_states = _are_states(earlier.meaning, later.meaning)
    # Two sentences that both answer the query are on one thing even if they are less alike.
    if max(len(earlier.text), len(later.text)) <= _LONGEST_PLAIN:
        tie = cosine + _RELEVANCE_COUNTS * later.meaning.relevance
        differs = has_new_value or _open_alike(earlier, later) or (are_states and cosine >= _NEARLY_THE_SAME)
        return (marks_change and tie >= _LEAST_TIE - _CUE_ADDS) or (differs and tie >= _LEAST_TIE)
    # A long sentence says several things, so it must come nearer, or give another number.
    tie = cosine + later.meaning.relevance
    differs = are_states and (marks_change or cosine >= _NEARLY_THE_SAME)
    return (has_new_value and tie >= _LEAST_TIE_OF_VALUES) or (differs and tie >= _LEAST_TIE_OF_LONG)


def _are_states(one: Meaning, other: Meaning) -> bool:
    return (one.state + other.state) / 2 > 0.4


def _may_change_unmarked(earlier: Sentence, later: Sentence, cosine: float, asked: frozenset[int]) -> bool:
    """Without a word such as "now", the later one may be a repeat, one more of a kind, or about something else."""
    if (earlier.is_event and later.is_event) or _ADDS.search(later.text) or _NOT_SO_NOW.match(later.text):
        return False
    if min(earlier.meaning.one_of_many, later.meaning.one_of_many) > 0.35 and cosine < _NEARLY_THE_SAME:
        return False
    if earlier.cues == later.cues and earlier.terms <= later.terms:
        return False
    matched = asked & earlier.terms
    lacks_the_words = 2 * len(matched & later.terms) <= len(matched) > 0
    return not (lacks_the_words and is_far_less_relevant(earlier, later)) or _open_alike(earlier, later)


def is_far_less_relevant(earlier: Sentence, later: Sentence) -> bool:
    return later.meaning.relevance < earlier.meaning.relevance - _FAR_LESS_RELEVANT


def _open_alike(one: Sentence, other: Sentence) -> bool:
    """Whether they differ only towards the end, where a value stands, as after "I live in"."""
    words, others = words_of(one.text), words_of(other.text)
    most = (2 * len(words) + 2) // 3
    return words[:most] == others[:most]
