"""Things that are told apart by a number, such as "invoice 4400". To an embedder, all invoices are nearly one."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from memstow.passages.dates import without_dates
from memstow.passages.terms import QueryWord, fold, query_words, words_of

# In folded text, it finds "room 7b" and "order no. 31", and also "ba2490", "proj-101" and "v2.3.1".
_NUMBERED = re.compile(
    r"\b(?P<kind>[^\W\d_]+)(?:(?P<apart> (?:number(?:ed)? |n[or]\.? ?)?#?)|[-_]?)(?P<number>\d+(?:[.,:]\d+)*[a-z]?)\b"
)
_PLURAL = re.compile(r"%| (?!(?:was|has|does|its|as)\b)\w*[^\Wisu]s\b")
# What follows the thing that a sentence is about.
VERB = re.compile(r" (?:is|are|has|have|was|were|costs?)\b|:")
_HAS_DIGIT = re.compile(r"\d").search
_MOST_THINGS = 8


class NumberedThing(NamedTuple):
    kind: str
    words: Sequence[QueryWord]
    """Its kind and its number. It has none if it is written as one, which is an identifier already."""


class Mention(NamedTuple):
    """A numbered thing in a statement."""

    kind: str
    number: str
    opens: bool
    """Whether at most one word comes before it."""
    has_verb: bool
    """Whether the sentence goes on about it. In "my desk is in room 7", the number is only a value."""


def mentions_in(sentence: str) -> list[Mention]:
    text = fold(sentence)
    return [
        Mention(
            found["kind"],
            found["number"],
            opens=len(words_of(text[: found.start()])) < 2,
            has_verb=bool(VERB.match(text, found.end())),
        )
        for found in islice(_NUMBERED.finditer(text), _MOST_THINGS)
    ]


def numbered_things(query: str, languages: Sequence[str]) -> list[NumberedThing]:
    if not _HAS_DIGIT(query):
        return []
    text, things = fold(without_dates(query, only_relative=False)), []
    for found in islice(_NUMBERED.finditer(text), _MOST_THINGS):
        if not found["apart"]:
            things.append(NumberedThing(found["kind"], []))
        # In "bought 3 apples" the number is an amount.
        elif not _PLURAL.match(text, found.end()):
            words = query_words(f"{found['kind']} {found['number']}", languages)
            # "In" and "the" are no query words, and "3.5" is several.
            if [word.text for word in words] == [found["kind"], found["number"]]:
                things.append(NumberedThing(found["kind"], words))
    return things
