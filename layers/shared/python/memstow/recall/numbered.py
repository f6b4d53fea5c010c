"""Things that are told apart by a number, such as "invoice 4400". To an embedder, all invoices are nearly one."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from memstow.passages.dates import without_dates
from memstow.passages.terms import QueryWord, fold, query_words

# In lower case, it finds "room 7b" and "order no. 31", and also "ba2490", "proj-101" and "v2.3.1".
NUMBERED = re.compile(
    r"\b(?P<kind>[^\W\d_]+)(?:(?P<apart> (?:number(?:ed)? |n[or]\.? )?#?)|[-_]?)(?P<number>\d+(?:[.,:]\d+)*[a-z]?)\b"
)
_PLURAL = re.compile(r"%| (?!(?:is|was|has|does|this|its|as)\b)\w+s\b")
_HAS_DIGIT = re.compile(r"\d").search
_MOST_THINGS = 8


class NumberedThing(NamedTuple):
    kind: str
    words: Sequence[QueryWord]
    """Its kind and its number. It has none if it is written as one, which is an identifier already."""


def numbered_things(query: str, languages: Sequence[str]) -> list[NumberedThing]:
    if not _HAS_DIGIT(query):
        return []
    text, things = fold(without_dates(query, only_relative=False)), []
    for found in islice(NUMBERED.finditer(text), _MOST_THINGS):
        if not found["apart"]:
            things.append(NumberedThing(found["kind"], []))
        # In "bought 3 apples" the number is an amount.
        elif not _PLURAL.match(text, found.end()):
            words = query_words(f"{found['kind']} {found['number']}", languages)
            # "In" and "the" are no query words, and "3.5" is several.
            if [word.text for word in words] == [found["kind"], found["number"]]:
                things.append(NumberedThing(found["kind"], words))
    return things
