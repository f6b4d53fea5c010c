"""Keeps near-duplicates from filling the top of the results."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memstow.recall.twins import Scored

_ALIKE = 0.8
_DEMOTED_SHARE = 0.45
_COMPARED_WITH = 50
_WORD = re.compile(r"\w+")


def demote_duplicates(ranked: Sequence[Scored], texts: Mapping[int, str], floor: float) -> list[Scored]:
    """Lower, but never below `floor`, each passage that has nearly the words of a better one."""
    distinct: list[frozenset[str]] = []
    adjusted = []
    for entry in ranked:
        words = frozenset(_WORD.findall(texts[entry.key].casefold()))
        if _repeats(words, distinct):
            entry = replace(entry, score=max(entry.score * _DEMOTED_SHARE, min(floor, entry.score)))
        elif len(distinct) < _COMPARED_WITH:
            distinct.append(words)
        adjusted.append(entry)
    return sorted(adjusted, key=lambda entry: -entry.score)


def _repeats(words: frozenset[str], others: Sequence[frozenset[str]]) -> bool:
    least, most = _ALIKE * len(words), len(words) / _ALIKE
    if not (of_like_size := [other for other in others if least <= len(other) <= most]):
        return False
    # A near-duplicate lacks few of the words, so it has one of any larger handful. Long words are the rarest.
    handful = sorted(words, key=len, reverse=True)[: len(words) - int(least) + 1]
    return any(_alike(words, other) for other in of_like_size if not other.isdisjoint(handful))


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared > 0 and shared >= _ALIKE * (len(one) + len(other) - shared)
