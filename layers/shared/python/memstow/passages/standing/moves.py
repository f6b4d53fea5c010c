"""Tells a move to Graz from a move to Linux, which read alike."""

from collections.abc import Sequence

from memstow.adapters.embedder import Embedder
from memstow.passages.classifiers import classifier_of
from memstow.passages.standing.patterns import pattern
from memstow.passages.standing.place_examples import PLACES

# A doubtful name counts as a place, which is what most people move to.
_SURELY_NO_PLACE = 0.7
_NAME = r"""(?:(?!(?:to|from|in|on|at|for|with|and|but|so|after|since|because|when|a|an|about|last|this|yesterday|today|
    now|recently|ago|\w+ (?:day|week|month|year)s?)\b)[^\s,;]+(?:, (?=(?-i:[A-Z])\w)| )?){1,4}"""
_MOVE = pattern(rf"\bmoved (?:back |over )?(?:from ({_NAME}))?to ({_NAME})(?:from ({_NAME}))?")
_SURELY_OF_HOME = pattern(r"\b(?:lives?|living|based|settled|reside|relocated|home)\b")


def are_other_moves(embedder: Embedder, clauses: Sequence[str]) -> list[bool]:
    """For each clause, whether it tells of a move that neither starts nor ends at a place."""
    ends = list(map(_ends_of_move, clauses))
    if not (names := list({name: None for each in ends for name in each})):
        return [False] * len(clauses)
    chances = dict(
        zip(names, classifier_of(embedder, PLACES).chances(embedder.embed(names))["other"], strict=True)
    )
    return [bool(each) and all(chances[name] >= _SURELY_NO_PLACE for name in each) for each in ends]


def _ends_of_move(clause: str) -> list[str]:
    if _SURELY_OF_HOME.search(clause) or not (move := _MOVE.search(clause)):
        return []
    return [name.strip(" ,.!") for name in move.groups() if name]
