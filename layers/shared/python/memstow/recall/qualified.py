"""Things that are told apart by a word, such as "shoe size" and "shirt size". To an embedder, those are nearly one."""

import re
from typing import NamedTuple

from memstow.passages.languages import ENGLISH_STOP_WORDS
from memstow.passages.terms import fold
from memstow.recall.numbered import VERB

_WHOSE = r"(?:my|our|the|his|her|their)"
_WORD = rf"(?!{_WHOSE}\b)[a-z]{{1,30}}"
_THING = (
    rf"(?P<before>(?:{_WORD} ){{0,3}}?)(?P<noun>{_WORD})"
    rf"(?: (?:for|of|to|at) (?:{_WHOSE} )?(?P<after>(?:{_WORD} )??{_WORD}))?"
)
_OWNED = rf"\b(?:{_WHOSE}|(?P<owner>{_WORD})['’]s) "
_IS = f"(?:{VERB.pattern})"
# They find "my shoe size is" and "the code for the back door is", then "Shoe size:", and then "Anna's train leaves".
_SUBJECTS = [
    re.compile(source)
    for source in (rf"{_OWNED}{_THING}{_IS}", rf"^(?P<owner>){_THING}{_IS}", rf"^{_OWNED}{_THING} {_WORD}s\b")
]
_TELLS_WHEN = """new old current present latest recent previous former original initial first next final revised updated
    corrected correct right actual real usual today yesterday actually"""
_NO_QUALIFIERS = ENGLISH_STOP_WORDS | frozenset(_TELLS_WHEN.split())
# So many letters make "favourite" and "favorite" one word, and "production" and "prod".
_LETTERS_COMPARED = 4


class Subject(NamedTuple):
    noun: str
    qualifiers: frozenset[str]

    def contrasts_with(self, other: "Subject") -> bool:
        """Each must have a word that the other lacks, since "the door code" may be "the front door code"."""
        own, theirs = self.qualifiers, other.qualifiers
        return self.noun == other.noun and bool(own - theirs and theirs - own)


def subject_in(sentence: str) -> Subject | None:
    text = fold(sentence).replace("-", "")
    if not (found := next(filter(None, (subject.search(text) for subject in _SUBJECTS)), None)):
        return None
    words = " ".join(filter(None, found.group("owner", "before", "after"))).split()
    qualifiers = (word.removesuffix("s")[:_LETTERS_COMPARED] for word in words if word not in _NO_QUALIFIERS)
    return Subject(found["noun"].removesuffix("s"), frozenset(qualifiers))
