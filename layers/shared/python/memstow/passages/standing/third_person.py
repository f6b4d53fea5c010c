"""Puts an extracted fact into the first person, so that it is judged like something that the user said."""

import re

from memstow.passages.standing.patterns import ADVERB, pattern

_IRREGULAR = {"is": "am", "has": "have", "does": "do", "doesn't": "don't", "isn't": "am not", "was": "was"}
_WHEN = "now|still|also|always|never|no longer|just"
_BARE_VERB = pattern(
    rf"""^(?:(?:{ADVERB}|{_WHEN}) )*
    (?:is|has|does|doesn't|can't|cannot|lives|works|likes|loves|enjoys|prefers|dislikes|hates|avoids|
    drinks|eats|plays|owns|drives|speaks|studies|follows|uses|wants|takes|moved|gave|quit|stopped|
    (?:rides|teaches|suffers|needs|requires|wears|collects|commutes|cooks|reads|watches|listens|runs|swims|cycles|
    travels|practi[cs]es|keeps|goes|adores|smokes)(?! (?:are|were|have|of)\b))\b"""
)
_BARE_NOUN = pattern(r"^(?:name|age|favou?rite \w+|birthday|budget) is\b")
_VERB = pattern(rf"^((?:(?:\w+ly|{_WHEN}) )*)([a-z]+(?:n't)?)")


def in_first_person(fact: str, names: list[str]) -> str | None:
    """The fact as the user would say it, if its subject is "the user", one of `names`, or left out."""
    who = "|".join(["(?:the )?user", *map(re.escape, names)])
    if subject := re.match(rf"(?:{who})(['’]s)? ", fact, re.IGNORECASE):
        rest = fact[subject.end() :]
        return f"My {rest}" if subject[1] else f"I {_VERB.sub(_uninflected, rest)}"
    if _BARE_VERB.match(fact):
        return f"I {_VERB.sub(_uninflected, fact)}"
    return f"My {fact[0].lower()}{fact[1:]}" if _BARE_NOUN.match(fact) else None


def _uninflected(found: re.Match[str]) -> str:
    verb = found[2].lower().replace("’", "'")
    plain = re.sub(r"(?:(?<=ch|sh|ss|go)es|(?<!s)s)$", "", re.sub("(?<=..)ies$", "y", verb))
    return found[1].lower() + _IRREGULAR.get(verb, plain)
