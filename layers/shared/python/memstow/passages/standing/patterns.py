"""The word classes that the grammar, the classifier and the gist share. They are English."""

import re

_APOSTROPHE_OR_SET = re.compile(r"'|(?<!\\)\[[^\]]*\]")


def pattern(source: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Compile a pattern that is written over several lines, and whose apostrophes may be curly or missing."""
    joined = re.sub(r"\n(?: {4})*", "", source)
    return re.compile(
        _APOSTROPHE_OR_SET.sub(lambda found: "['’]?" if found[0] == "'" else found[0], joined), flags
    )


PEOPLE = """wife|husband|spouse|partner|(?:girl|boy)friend|gf|bf|fianc[eé]e?|ex|son|daughter|kid|child|children|baby|
    toddler|twin|teenager|m[ou]m|mother|dad|father|parent|brother|sister|sibling|grand(?:ma|pa|mother|father|son|
    daughter|child|children|parent|kid)|aunt|uncle|cousin|niece|nephew|friend|(?:room|flat|house)mate|boss|manager|
    colleague|co-?worker|neighbou?r|dog|puppy|cat|kitten|pet|horse|rabbit|parrot|hamster"""
DIETS = "vegan|vegetarian|veggie|pesc[ae]tarian|flexitarian|omnivore|carnivore|keto|paleo|plant-based"
LIKING = """like|love|enjoy|adore|prefer|preference|favou?r|favou?rite|fan|keen|fond|into|passionate|rather|drawn"""
DISLIKING = """dislike|hate|loathe|detest|despise|avoid|refuse|averse|aversion|object(?:ion)?|opposed|
    (?:can't|cannot) (?:stand|bear|tolerate)|steer clear|stay away"""
HEALTH = r"""allerg\w+|intoleran\w+|anaphyla\w+|epipen|co?eliac|diabet\w+|asthma\w*|epilep\w+|pregnant|diagnosed|
    chronic|medication|disease|disorder|syndrome|disabilit\w+|wheelchair|phobia|\w+itis|\w+-free|kosher|halal"""
# Names and nouns such as "Carly", "Italy" and "jelly" end alike, so this needs an adjective ending or a known word.
ADVERB = r"""(?>(?:\w{2,}(?:al|ful|ous|ive|[ae]nt|[aeiu]te|ing|ed|[iu]lar|[ai]b|[cps]t|less|ain|ere|ari|ish|ense|ine)|
    on|tru|late|new|main|part|ful|high|deep|strong|great|slight|mild|bad|sad|hard|bare|rare|near|fair|firm|simp|sole|
    pure|mere|sure|clear|dear|frank|odd|quick|slow|large|entire|extreme|genuine|thorough|sudden|former|proper|remote|
    brief|close|loose|common|open|glad|proud|easi|happi|lucki|heavi|steadi|dai|hour|night|week|month|quarter|year|whol|
    chief|secret|quiet|utter|eager|bitter|fierce|avid|keen|fond|kind|rigid|rapid|random|wide|broad|free|public)ly\b)"""
# Between a subject and its verb there is no name, so any such word will do.
ADVERBS = r"(?:(?:(?!family)\w+ly|now|still|just|also|always|since|already|all|both) )*"
I = rf"\b(?:i|we)(?:'m|'re|'ve|'d| am| are| have| had)? {ADVERBS}(?:been )?{ADVERBS}"  # noqa: E741
