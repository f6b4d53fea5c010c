"""Tells a move to Graz from a move to Linux, which read alike."""

from collections.abc import Sequence

from memstow.adapters.embedder import Embedder
from memstow.passages.classifiers import classifier_of
from memstow.passages.standing.kinds import is_home, kinds_of
from memstow.passages.standing.patterns import pattern
from memstow.passages.standing.place_examples import PLACES

# Moves to places are commoner, but missing one only shows two homes, whereas a false one hides the true home.
_LEAST_CHANCE = 0.6
_NAME = r"""(?:(?!(?:to|from|in|on|at|for|with|and|but|so|after|since|because|when|a|an|about|last|this|yesterday|today|
    now|recently|ago|i|we|it|which|\w+ (?:day|week|month|year)s?)\b)[^\s,;]++(?:,? )?){1,4}+"""
_MOVE = pattern(rf"\bmoved (?:back |over )?((?:(?:from|to|in) {_NAME})++)")
_END = pattern(rf"\b(?:from|to|in) ({_NAME})")
_A_TIME = pattern(
    r"""(?:\d+|\w+uary|march|april|may|june|july|august|\w+(?:em|o)ber|
    (?:the )?(?:spring|summer|autumn|fall|winter))(?: \d+)?"""
)


def are_other_moves(embedder: Embedder, clauses: Sequence[str]) -> list[bool]:
    """For each clause, whether it tells of moves, none of which starts or ends at a place."""
    ends = list(map(_ends_of_move, clauses))
    if not (names := list({name: None for each in ends for name in each})):
        return [False] * len(clauses)
    chances = dict(
        zip(names, classifier_of(embedder, PLACES).chances(embedder.embed(names))["other"], strict=True)
    )
    return [bool(each) and all(chances[name] >= _LEAST_CHANCE for name in each) for each in ends]


def _ends_of_move(clause: str) -> list[str]:
    """The names that its moves join, unless the rest of the clause gives a home too."""
    moves = _MOVE.findall(clause)
    if not moves or any(map(is_home, kinds_of(_MOVE.sub("", clause), "identity"))):
        return []
    names = (name.strip(" ,.!") for move in moves for name in _END.findall(move))
    return [name for name in names if name and not _A_TIME.fullmatch(name)]
