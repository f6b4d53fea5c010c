"""A linear classifier of clauses. `scripts/bench profile-fit` makes its weights.

One set of weights reads a clause's wording alone. It picks the clauses that are worth embedding, and has the last
word under an embedding model other than the default. The other set also reads the default model's vector.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memstow.passages.standing.patterns import DIETS, DISLIKING, HEALTH, LIKING, PEOPLE, I, pattern

LABELS = ("none", "identity", "work", "people", "health", "limit", "preference", "instruction")
STANDING = 0.6
"""The least chance at which a clause is taken for a standing fact."""
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
Matrix = NDArray[np.float32]

# A class of words carries what is learnt from one example over to the words that no example has.
_CLASSES = {
    name: pattern(source)
    for name, source in {
        "likes": rf"{I}(?:(?:do not|don't|not|much|a|an|big|huge|strong) )*(?:{LIKING})\b|\bmy favou?rite",
        "dislikes": rf"\b(?:{DISLIKING})\b",
        "points": rf"""\b(?:{LIKING}|{DISLIKING})(?: of| in)? (?:it|that|this|these|those|how|your?|
            the (?:idea|way|sound))\b""",
        "wishes": r"\b(?:would|'d) (?:\w+ly )?(?:like|love)\b|\b(?:want|need|hope|plan|going|have) to\b",
        "own person": rf"^(?:my|our) (?:\w+ )?(?:{PEOPLE})s?\b",
        "has person": rf"{I}(?:have |got |adopted )?(?:an?|one|two|three|four|\d) (?:[\w-]+ ){{0,3}}(?:{PEOPLE})s?\b",
        "health": rf"\b(?:{HEALTH}|{DIETS})\b",
        "habit": r"""\b(?:usually|typically|mostly|daily|weekly|regularly|tend to|(?:every|most|each) \w+|
            (?:a|per) (?:day|week|month)|on \w+days|only|exclusively|strict(?:ly)?)\b""",
        "rule": r"^(?:please )?(?:always|never)\b|\b(?:from now on|going forward|whenever|when(?:ever)? i ask)\b",
        "moment": r"""\b(?:today|tonight|yesterday|tomorrow|right now|this (?:morning|afternoon|
            evening|week|weekend|time)|
            last (?:night|week|weekend)|next \w+|upcoming|so far|earlier)\b""",
        "in progress": r"""\b(?:i'm|i am|i was|i've been|we're) (?:\w+ )?
            (?!living|studying|training|interning|freelancing|working (?:[\w-]+ )?(?:at|for|as)\b)\w+ing\b""",
        "past": r"""^(?:i|we)(?:'ve| have)? (?:just |recently |also |already )?(?:\w+[^e]ed|went|
            had|got|saw|bought|spent|made|was)\b""",
        "future": r"\b(?:i|we)(?:['’]ll| will(?! not| never)| should| could)\b",
        "opinion": r"""\b(?:think|guess|suppose|wonder\w*|curious|agree|heard|fascinat\w+|
            interest(?:ing|ed in how)|intrigu\w+)\b""",
        "pointing": r"\b(?:this|these|those|here|that$|it$)\b",
        "you": r"\b(?:you|your)\b",
        "change": r"\b(?:no longer|any ?more|given up|gave up|quit|switched|these days|moved to|used to)\b",
        "refuses": r"""\b(?:i|we) (?:\w+ly )?(?:don't|do not|can't|cannot|won't|will not|
            never) (?!know|think|understand)""",
        "is a": r"^(?:i'm|i am|as) an? (?!bit|little)",
        "not the subject": r"^(?!(?:i|i'm|i've|my|we|our|as)\b)",
    }.items()
}
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|\d+")
_SPELT_OUT = {
    "i'm": "i am",
    "im": "i am",
    "i've": "i have",
    "ive": "i have",
    "don't": "do not",
    "dont": "do not",
}
_OPENING_WORDS = 4


@dataclass(frozen=True)
class Weights:
    features: dict[str, int]
    wording_alone: Matrix
    wording: Matrix
    meaning: Matrix

    def chances(self, clauses: Sequence[str], vectors: Matrix | None = None) -> Matrix:
        """For each clause, the chance of each of `LABELS`."""
        present = encoded(clauses, self.features)
        if vectors is None:
            return softmax(present @ self.wording_alone)
        return softmax(present @ self.wording + vectors @ self.meaning)


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        features = {name: column for column, name in enumerate(stored["features"].tolist())}
        matrices = (stored[name].astype(np.float32) for name in ("wording_alone", "wording", "meaning"))
        return Weights(features, *matrices)


def features_of(clause: str) -> dict[str, float]:
    words = " ".join(_SPELT_OUT.get(word, word) for word in _WORD.findall(clause.lower())).split()
    # The verb decides, and it comes early. The many words of a long clause must not outvote it.
    grams = {*words, *map(" ".join, pairwise(words))}
    features = dict.fromkeys(grams, 1 / max(len(grams), 8) ** 0.5)
    features |= {"^" + " ".join(words[:count]): 0.5 for count in range(_OPENING_WORDS)}
    return features | {f"<{name}>": 0.7 for name, cue in _CLASSES.items() if cue.search(clause)}


def encoded(clauses: Sequence[str], features: dict[str, int]) -> Matrix:
    present = np.zeros((len(clauses), len(features)), np.float32)
    for row, clause in enumerate(clauses):
        for name, value in features_of(clause).items():
            if name in features:
                present[row, features[name]] = value
    return present


def softmax(scores: Matrix) -> Matrix:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Matrix = raised / raised.sum(axis=1, keepdims=True)
    return chances
