"""What a query asks for, read against the passages that it will search."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from memstow.passages.dates import Period, period_in, weekday_in, without_dates
from memstow.passages.languages import ENGLISH_STOP_WORDS
from memstow.passages.terms import QueryWord, fold, hashed, is_mostly_latin, query_words, words_of
from memstow.recall.numbered import NumberedThing, numbered_things

_WORD = re.compile(r"([^\W\d_]+)(?:['’]s\b)?")
_ASKS_WHEN = re.compile(
    r"\s*(?:when|how long|(?:in |on )?(?:what|which) (?:year|month|day|date))\b", re.IGNORECASE
)
# An embedder hardly tells "where do I live" from "where did I use to live", so tense and order are read from words.
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had)\b", re.IGNORECASE)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:used to (?:be|live|work|have|like)|(?:i|we|s?he|they) (?:\w+ )?used to|did (?:\w+ ){1,3}used? to|back then"
    r"|previous(?!\w* (?:chat|conversation|discussion))|(?:my|our) (?:old|original)\b|in the past(?! \w))",
    re.IGNORECASE,
)
# These point back only in the past tense. In "when is the first session", "first" is part of a name.
_EARLIER = re.compile(
    r"\b(?:first|earli\w+|before|prior|former\w*|original\w*|initial\w*|old)\b", re.IGNORECASE
)
# In "when is the last train", which looks back at nothing, "last" is part of a name too.
_LATEST = re.compile(
    r"\b(?:(?:my|our|i|we|you) last|latest|most recent(?:ly)?|last time|leave off|left off)\b"
    r"|(?m:^)(?=.*\b(?:i|we|you|did|was|were|said|told|mention\w*|thing|topic|message|chat|conversation)\b)"
    r".*\bthe last\b|\b(?:last|recently|earlier|just now)\W*$|\b(?:we|i|you) just\b(?= \w+(?: about)?\W*$)|^\W*last\b",
    re.IGNORECASE,
)
_EARLIEST = re.compile(
    r"(?=.*\b(?:first|earliest)\b).*\b(?:talk|discuss|chat|convers|mention|messag|sa(?:y|id)|tell|told|ask)",
    re.IGNORECASE,
)
_ASKS_FOR_REPLY = re.compile(
    r"\b(?:did you|you (?:gave|said|told|wrote|sent|showed|made|listed|mentioned|provided|explained|suggested"
    r"|recommended|proposed))\b",
    re.IGNORECASE,
)
_OF_THE_ASKER = re.compile(r"\b(?:i|my|mine|we|our)\b", re.IGNORECASE)
_SPANS_TIME = re.compile(
    r"\b(?:all (?:of )?(?:the|my|our)|every(?:thing)?|in (?:what|which) order|in order(?! to)|the order (?:of|in)"
    r"|over time|timeline|throughout|summar\w+)\b",
    re.IGNORECASE,
)
_OF_TALKING = """talk talked talking discuss discussed discussing discussion discussions chat chats chatted chatting
    say said saying tell told ask asked asking mention mentioned speak spoke spoken conversation conversations
    message messages session question questions cover covered happen happened came bring brought go went going
    thing things topic topics subject something anything everything recap summary summarise summarize remind
    remember show give list please us ever time last latest recent recently earlier first earliest now leave left
    since morning afternoon evening night"""
_WORDS_OF_TALKING = ENGLISH_STOP_WORDS | frozenset(_OF_TALKING.split())
_OF_FRAMING = """all every everything order sequence timeline throughout across summary summarise summarize overview
    list give walk mention mentioned brought discussed talked conversation conversations chats different various
    first last latest earliest"""
_WORDS_OF_FRAMING = frozenset(_OF_FRAMING.split())
_LOOKS_BACK = re.compile(r"\b(?:did|was|were|had|\w+ed|said|told|spoke|recap|summar\w+)\b", re.IGNORECASE)
# A long message used as a query would otherwise read most of the keyword index.
_MOST_WORDS = 128
_LONGEST_WITHOUT_SUBJECT = 200


@dataclass(frozen=True)
class Question:
    words: Sequence[QueryWord]
    numbered: Sequence[NumberedThing]
    speakers: Sequence[int]
    period: Period | None
    asks_when: bool
    is_foreign: bool
    in_past_tense: bool
    about_the_past: bool
    """It asks how things were, and not how they are."""
    asks_for_reply: bool
    about_the_asker: bool
    spans_time: bool
    end: Literal["latest", "earliest"] | None
    """The end of the record that it asks for, as in "the last thing we discussed"."""
    only_time: bool
    """It names a time and no subject."""


def subject_of(query: str, named: Sequence[int]) -> str:
    """The text to embed. A speaker's name, or "yesterday", is left out, because it would outweigh the subject."""
    subject = _without_framing(without_dates(query, only_relative=True))
    if named:
        subject = _WORD.sub(lambda word: "" if _key(word) in named else word[0], subject)
    return subject if any(word not in ENGLISH_STOP_WORDS for word in words_of(subject)) else query


def read_question(query: str, named: Sequence[int], languages: Sequence[str], today: date) -> Question:
    period = period_in(query, today)
    undated = without_dates(query, only_relative=True) if period else query
    words = query_words(_without_framing(undated), languages)
    if len(words) > _MOST_WORDS:
        words = [*words[: _MOST_WORDS // 2], *words[-_MOST_WORDS // 2 :]]
    end: Literal["latest", "earliest"] | None = (
        "latest" if _LATEST.search(undated) else "earliest" if _EARLIEST.match(undated) else None
    )
    weekday = None if period else weekday_in(query, today)
    is_bare = bool(period or end or weekday) and not _has_subject(query, named)
    if weekday and is_bare and _LOOKS_BACK.search(query):
        period = weekday
    asks_when, past_tense = bool(_ASKS_WHEN.match(query)), bool(_PAST_TENSE.search(query))
    is_over = period is not None and period.last < today
    points_back = past_tense and end != "latest" and (is_over or asks_when or bool(_EARLIER.search(query)))
    return Question(
        words=words,
        numbered=numbered_things(query, languages),
        speakers=named,
        period=period,
        asks_when=asks_when,
        is_foreign=not is_mostly_latin(words_of(query)),
        in_past_tense=past_tense,
        about_the_past=points_back or bool(_ABOUT_THE_PAST.search(query)),
        asks_for_reply=bool(_ASKS_FOR_REPLY.search(query)),
        about_the_asker=bool(_OF_THE_ASKER.search(query)),
        spans_time=bool(_SPANS_TIME.search(query)),
        end=end,
        only_time=bool(period or end) and is_bare,
    )


def _without_framing(query: str) -> str:
    """What a question of span or order is about: "books" in "all the books I mentioned, in order"."""
    if not (_SPANS_TIME.search(query) or _EARLIEST.match(query) or _LATEST.search(query)):
        return query
    subject = _WORD.sub(lambda word: "" if word[1].lower() in _WORDS_OF_FRAMING else word[0], query)
    return subject if any(word not in ENGLISH_STOP_WORDS for word in words_of(subject)) else query


def _has_subject(query: str, named: Sequence[int]) -> bool:
    if len(query) > _LONGEST_WITHOUT_SUBJECT:
        return True
    words = words_of(without_dates(query, only_relative=False))
    return any(word not in _WORDS_OF_TALKING and hashed(word) not in named for word in words)


def _key(word: re.Match[str]) -> int:
    return hashed(fold(word[1]))


def speakers_named(query: str, speakers: Collection[int]) -> list[int]:
    """The speakers whom the query names, in the order of their mention."""
    if not speakers:
        return []
    words = [word for word in _WORD.finditer(query) if word[1].lower() not in ENGLISH_STOP_WORDS]
    # Whoever capitalises one name capitalises them all, and then "will" and "mark" are not people.
    if any(word[1][0].isupper() and word.start() for word in words):
        words = [word for word in words if not word[1][0].islower()]
    keys = list(dict.fromkeys(map(_key, words)))[:_MOST_WORDS]
    return [key for key in keys if key in speakers]
