"""Finds what a clause gives of which a person has only one, such as a home or an employer.

A later fact of a kind hides the earlier, so a pattern asks for a value: "my rent is due" gives no rent.
"""

from memstow.passages.standing.content_words import content_words
from memstow.passages.standing.patterns import ADVERBS, DIETS, PEOPLE, I, pattern
from memstow.standing import Category

_NUMBER = r"""one|two|three|four|five|six|seven|eight|nine|ten|twelve|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|
    hundred|thousand"""
# People type places and firms in lower case too, so these say what is not one.
_PLACE = r"""(?! (?:an?|my|our|the (?-i:[a-z])\w*|\w+ at (?:work|the office)|
    (?-i:marketing|sales|engineering|management|fear|hope|denial|constant|peace|jeans|(?:\w+ )?housing))\b)"""
_FIRM = rf"""(?!(?-i:home|night|noon|my(?! \w+['’]s)|me|you|least|most|fun|free|about|around|{_NUMBER})\b|
    \d+(?:[ap]m)?\b|
    (?:[\w-]+ ){{0,2}}(?-i:desk|table|pace|office|moment|while|hours?|minutes?)\b)"""
_NO_MEASURE = r"(?!\S+ (?:minute|hour|day|week|month|year|mile|km)s?\b|\d+(?:st|nd|rd|th)\b)"
_AMOUNT = rf"(?= (?:(?!due\b|paid\b)[a-z]+ ){{0,4}}?{_NO_MEASURE}(?:[$€£\d]|(?:{_NUMBER})\b))"
# A name, an address, a model or the like.
_VALUE = rf"""(?= (?:(?:now|still|not|no longer|called|flat|\w+ly|an?|the) ){{0,4}}
    {_NO_MEASURE}(?:\S*(?-i:[A-Z\d@/])|dr\b))"""
_NAME = rf"""(?:{_VALUE}|(?= (?:now |actually )?
    (?!(?:back|out|up|later|again|please|tomorrow|today|anytime|train|bus|car|bike|\w{{4,}}ed)\b)
    \w+(?:,? (?:please|thanks|now|instead|from now on|these days)){{0,2}}$))"""
_JOB_CHANGE = r"""(?:quit|left|lost|resigned from) my job|(?:(?<!\ba )(?<!\bmy )|(?<=m a ))retired|unemployed|
    between jobs|laid off"""
_PAID = r"(?:\w+ ){0,2}budget(?: for [\w ]+?)?|salary|rent"
_HELD = (
    "address|e-?mail(?: address)?|phone(?: number)?|laptop|dentist|doctor|manager|boss|time ?zone|pronouns"
)
# A pattern's group tells kinds apart, as colour and film among favourites.
_OF_A_PERSON = {
    name: pattern(source)
    for name, source in {
        "home": rf"""\b(?:lives?|living|based|settled|reside) (?:here |now )?
            (?:in|outside|near(?! (?:\w+ ){{0,2}}(?:park|station|road|street|school|airport)\b)){_PLACE}|
            (?:^|{I}|\b(?:has|have|just|(?:{PEOPLE})s?) {ADVERBS})(?:moved|relocated)
            (?: house| back| over| from [\w ]+?)? to{_PLACE}|
            \bhome is (?:now )?(?:in\b|near\b|(?-i:[A-Z]))""",
        "employer": rf"""\bwork(?:s|ing)? (?:remotely |full[- ]time |as [\w -]+? )?(?:at|for) {_FIRM}|
            \b(?:new )?job at\b|\bmy employer is(?: now\b|{_NAME})|\b(?:{_JOB_CHANGE})\b""",
        "job": rf"""\bwork(?:s|ing)? (?:(?:at|for) [\w -]+? )?as\b(?! \w+ as\b| if\b| part| usual| needed)|
            \b(?:job as|promoted to|{_JOB_CHANGE})\b|\bmy (?:job|role) is(?:{_VALUE}| (?:now|an?|as)\b)""",
        "age": r"\b(?:i'm|i am|turned|is) (?:now )?\d\d?(?: years old| now)?$|\b(?:i'm|i am) \d\d years old",
        "diet": rf"""\b(?:am|i'm|is|are|been|went|gone|became|become|turned|being|longer|follow)
             (?:(?:an?|now|not|strict|\w+ly) )*(?:{DIETS})\b|\beat(?:ing)? meat (?:again|now)\b""",
        "marital status": r"""\b(?:i'm|i am|got|we're) (?:now |\w+ly )?
            (?:single$|married(?! to my (?:job|work))|divorced|engaged(?! in \D| with)|separated)""",
    }.items()
}
_OF_THE_SPEAKER = {
    name: pattern(source)
    for name, source in {
        "name": rf"\bmy name(?: is|'s){_NAME}",
        "address as": rf"(?<!\bt )(?<!not )(?<!never )\b(?:call me|address me as|i go by){_NAME}",
        "car": rf"""\bi (?:now )?drive an? (?!(?:lot|bit|little|few|long|\w+ bit|hour|couple|\w+ (?:at|for) work)\b)|
            \bmy (?:new car is\b|car is(?:{_VALUE}| (?:now )?an? ))""",
        "favourite": r"""\bmy (?:new )?favou?rite ([\w ]+?) is\b
            (?! (?-i:on|in|at|from|closed|too|very|always|never|often|\w+ing (?:next|this|in|soon))\b)""",
        "amount": rf"\b(?:my|our) (?:new |current )?({_PAID}) (?:is|are){_AMOUNT}",
        "own": rf"\b(?:my|our) (?:new (?=({_HELD}) (?:is|are)\b)|(?:current )?({_HELD}) (?:is|are){_VALUE})",
    }.items()
}
_OF_INSTRUCTIONS = {
    name: pattern(source)
    for name, source in {
        "citations": r"\b(?:apa|mla|chicago|harvard|ieee|vancouver)\b(?! time| weather)",
        "language": r"""\b(?:answer|reply|respond|write|speak|talk)(?: to me)?(?: only)?
             in (?-i:[A-Z])\w+(?:ish|ese|an|ch|ic|i|k)\b""",
        "units": r"\b(?:metric|imperial)\b",
        "temperatures": r"\b(?:celsius|fahrenheit)\b",
        "spelling": r"\b(?:british|american|uk|us) (?:spelling|english)\b",
        "length": r"""\b(?:short|brief|concise|detailed|long|longer) (?:answers|replies|responses)|
            \b(?:answers|replies|responses) (?:short|brief|concise)""",
    }.items()
}
_OCCASION = pattern(r"\b(?:when(?:ever)?|if|for) ([^,]+)")
OTHER_SUBJECT = pattern(
    rf"""^(?:my|our) (?:(other|big|little|best|(?:young|old|eld)(?:er|est)) |\w+ )?
    ((?:{PEOPLE})s?\b(?:-in-law|['’]s (?:{PEOPLE})\b)?(?: (?-i:[A-Z])\w+)?)
    (?! and i\b| is (?-i:[A-Z]))"""
)
# The words before a person's kind, when it is said of something else: "my company is" based in Berlin.
_OTHER_HOLDER = pattern(
    r"(?:^(?:my|our(?! family)|['’]s) |\b(?=\w+,? (?:who|that|which)\b))((?:(?!(?:i|we|i'm|i've)\b)[^ ]+ ){1,6})$"
)
# "I have cousins" living in Canada, as against "I have been" living there.
_PARTICIPLE = pattern(r"(?:based|settled|living|working)\b")
_LEADS_TO_OWN = pattern(
    rf"""(?:^|, |(?:['’](?:m|re|s|ve)|\b(?:im|i|we|am|is|are|was|were|been|have|has|and|but|not|longer|up|back|start|
    started|began|stopped|quit|keep|kept|love|like|enjoy)) ){ADVERBS}$|
    ^(?:i'm|i am|as) (?:an?|from) (?!.*\b(?:at|for|with|in) (?:an?|the) )"""
)
_DESCRIBES_SELF = pattern(
    r"(?:i'm|i am|as) (?:someone|an?(?: (?!(?:with|of)\b)[\w-]+){1,6}?),? (?:who|that)\b"
)
_ANOTHERS_TURN = pattern(rf"\b(?:he|she|they|it) (?:is |are )?{ADVERBS}$")
_NAMES_NO_HOLDER = pattern(r"\b(?:new|current|age|diet)\b")


def kinds_of(clause: str, category: Category) -> set[str]:
    kinds = {
        " ".join([name, *filter(None, found.groups())]).lower()
        for name, kind in _OF_THE_SPEAKER.items()
        if (found := kind.search(clause))
    }
    for name, kind in _OF_A_PERSON.items():
        if found := kind.search(clause):
            holder = content_words(_NAMES_NO_HOLDER.sub(" ", _holder(clause[: found.start()], found[0])))
            kinds.add(f"{name} {holder}" if holder else name)
    if category == "instruction":
        # Rules for different occasions stand side by side.
        occasion = _OCCASION.search(clause)
        when = content_words(occasion[1]) if occasion else []
        kinds |= {f"{name} {when}" for name, kind in _OF_INSTRUCTIONS.items() if kind.search(clause)}
    return kinds


def is_home(kind: str) -> bool:
    """Whether it is a home, whoever's."""
    return kind.startswith("home")


def _holder(before: str, said: str) -> str:
    """What a person's kind is said of, if not of the clause's subject. A shoe size of 42 is nobody's age."""
    if _DESCRIBES_SELF.match(before):
        return ""
    subject = OTHER_SUBJECT.match(before)
    if holder := _OTHER_HOLDER.search(before[subject.end() :] if subject else before):
        return holder[1]
    if _ANOTHERS_TURN.search(before) and not subject:
        return before
    return before if _PARTICIPLE.match(said) and not _LEADS_TO_OWN.search(before) else ""
