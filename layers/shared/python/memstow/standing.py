"""A standing fact, which is something that stays true of a user, and what a later one does to an earlier one."""

from dataclasses import dataclass, replace
from typing import Literal

Category = Literal["identity", "people", "constraint", "preference", "instruction"]
Stance = Literal["holds", "prefers", "rejects", "ends"]
Effect = Literal["repeats", "replaces", "may_replace"]
USER_ROLES = ("user", "human")
# Among a gist's words, these tell two facts apart only if both have one: to love football is to love either.
PLAYING, WATCHING = _WAYS = 1, 2

_SAME_CHOICE, _SIMILAR_CHOICE, _RELATED = 0.7, 0.55, 0.45
_WORDS_OF_A_CHOICE = 5


@dataclass(frozen=True)
class Gist:
    """What a statement is about. Kinds and words are hashed."""

    category: Category
    subject: int
    """The user, or one of their people or pets."""
    stance: Stance
    kinds: list[int]
    """What it gives of which the subject has only one, such as a home or an employer."""
    words: list[int]
    """Its content words, and the families that they belong to: espresso is caffeine."""
    denied: list[int]
    """The words of what it ends or rejects, or of an allergy that it takes back."""
    marks_change: bool
    """It has a word such as "now" or "instead"."""
    is_compound: bool
    """It lists several things, so the end of one does not end it."""


def effect_of(later: Gist, earlier: Gist, similarity: float) -> Effect | None:
    """Only what is plain replaces a statement. For the rest, both are shown."""
    if any(set(gist.words).isdisjoint(_WAYS) for gist in (later, earlier)):
        later, earlier = _in_any_way(later), _in_any_way(earlier)
    words, old_words = set(later.words), set(earlier.words)
    is_loss = later.category == earlier.category == "people" and later.stance == "ends"
    if is_loss and earlier.stance != "ends" and later.denied and set(later.denied) <= old_words:
        # Without a name, "my dog died" may be about another dog.
        return "replaces" if len(later.denied) > 1 and not earlier.is_compound else "may_replace"
    if later.subject != earlier.subject:
        return None
    if words and (words, later.stance, set(later.kinds)) == (old_words, earlier.stance, set(earlier.kinds)):
        return "repeats"
    if set(later.kinds) & set(earlier.kinds):
        return _of_same_kind(later, earlier)
    if effect := _of_denial(later, earlier):
        return effect
    if later.stance == earlier.stance == "prefers" and similarity >= _SIMILAR_CHOICE:
        # "Tea without milk" only says more of "tea".
        if old_words < words:
            return None
        is_brief = max(len(later.words), len(earlier.words)) <= _WORDS_OF_A_CHOICE
        return "replaces" if is_brief and similarity >= _SAME_CHOICE else "may_replace"
    same_way = _is_negative(later) and _is_negative(earlier)
    is_ban = earlier.category == "constraint" and earlier.stance == "rejects"
    if later.marks_change and similarity >= _RELATED and not (same_way or is_ban):
        return "may_replace" if earlier.category in (later.category, "preference") else None
    return None


def _in_any_way(gist: Gist) -> Gist:
    words, denied = ([word for word in each if word not in _WAYS] for each in (gist.words, gist.denied))
    return replace(gist, words=words, denied=denied)


def _of_same_kind(later: Gist, earlier: Gist) -> Effect | None:
    if later.stance == "ends":
        # "I no longer live in Leeds" says nothing against "I live in York".
        if earlier.stance == "ends" or not set(later.denied) <= set(earlier.words):
            return None
    elif earlier.stance == "ends":
        return "replaces" if set(earlier.denied) <= set(later.words) else None
    says_more = not set(earlier.kinds) <= set(later.kinds) and (earlier.is_compound or not later.marks_change)
    says_more |= earlier.is_compound and earlier.category == "constraint"
    if says_more:
        return None if set(later.words) <= set(earlier.words) and later.stance != "ends" else "may_replace"
    return "replaces"


def _of_denial(later: Gist, earlier: Gist) -> Effect | None:
    """One of the two denies what the other holds."""
    if _is_negative(later) == _is_negative(earlier):
        return None
    denial, holding = (later, earlier) if _is_negative(later) else (earlier, later)
    if not denial.denied or not set(denial.denied) <= set(holding.words):
        takes_back_a_part = (
            later.marks_change and earlier.is_compound and set(later.words) <= set(earlier.words)
        )
        return "may_replace" if takes_back_a_part and later.words else None
    if earlier.category == "constraint":
        # A liking for peanuts does not cure an allergy to them. The constraint itself must be taken back.
        is_whole = set(later.denied) <= set(earlier.words) <= set(later.words)
        takes_back = is_whole and not earlier.is_compound
        return "replaces" if takes_back and later.marks_change else "may_replace"
    if earlier.category not in ("preference", later.category):
        return None
    is_plain = later.stance == "ends" or set(holding.words) <= set(denial.words)
    return "replaces" if is_plain and not earlier.is_compound else "may_replace"


def _is_negative(gist: Gist) -> bool:
    return gist.stance in ("rejects", "ends")
