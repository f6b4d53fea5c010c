"""Reads what a standing fact is about, so that a later one can be matched with it."""

from memstow.passages.standing.content_words import content_words
from memstow.passages.standing.kinds import OTHER_SUBJECT, is_home, kinds_of
from memstow.passages.standing.patterns import ADVERB, DIETS, DISLIKING, pattern
from memstow.passages.terms import hashed
from memstow.standing import Category, Gist, Stance

_IS_A = pattern(r"^(?:i'm|i am) (?:now |currently )?an? ")
_JOINED = pattern(r"\b(?:joined|started at|i left) (?-i:[A-Z])")
_MEATLESS = pattern(r"\b(?:vegan|vegetarian|veggie|pesc[ae]tarian)\b")
_BUT_NOW = pattern(r"\bbut (?:now|these days|nowadays),? (i\b.+)")
_BESIDES = pattern(
    r"\b(?:also|too|as well|part-time|volunteer\w*|on the side|second|weekends|evenings|on \w+days|at heart)\b"
)
_UP_TO_A_BREAK = r"""(.+?)(?= (?:but|because|since|so|due|after|last|this|yesterday|
    for (?:good|now|lent|\w+ reasons|my)|
    in (?:\d+|jan|febr|march|april|may|june|july|august|\w+ber)\w*|and (?:now|i)|\w+ \w+ ago)\b|[,;]|$)"""
_ALLERGY = pattern(
    rf"\b(?:allergic|intolerant|allergy) (?:to|of) {_UP_TO_A_BREAK}|(\w+) (?:allergy|intoleran)"
)
# "I'm not just allergic to figs" and "I never outgrew my allergy" deny nothing.
_NO_ALLERGY = pattern(
    r"""\b(?:no longer|not|(?<!not )(?<!never )(?<!\bt )outgr[eo]wn?|don't have)\b
    (?! (?:an? )?(?:just|only|very|that|too|mild|severe|outgrown|(?!actual|real)\w+ly)\b)
    (?: \w+){0,3} (?:allerg|intoleran)"""
)
# Only these words, before a denial, make it the subject's own.
_OWN_DENIAL = pattern(
    rf"""(?:(?:it )?turns out |{ADVERB},? )?
    (?:(?:i'm|i've|i|we're|we|am|is|are|has|have|do|does)\b(?: \w+ly\b)*+|now\b|(?<=\w ){ADVERB}| )*"""
)
_ENDINGS = [
    pattern(source)
    for source in (
        r"^(?:my|our) (.+?),? (?:has |sadly )*(?:died|passed away)",
        r"^(?:please )?stop (.+)",
        rf"\b(?:am|i'm|is|are) not (?:an? )?({DIETS})\b",
        r"\b(?:switched|moved on|changed) from (.+?) to\b",
        r"\b(?:don't|do not|doesn't|not|can't) (.+?) any ?more\b",
        rf"""\b(?:no longer|(?:given|gave|giving) up(?: on)?|quit|stopped|cut out|gone off|went off|sold|got rid of|
        lost interest in|outgrown|(?<!am )(?<!\bm )(?<!get )used to|broke up with|i left) {_UP_TO_A_BREAK}""",
        rf"\b(?:now|these days|nowadays)\b.* instead of {_UP_TO_A_BREAK}",
    )
]
_REJECTION = pattern(
    rf"\b(?:{DISLIKING}|don't|do not|doesn't|can't|cannot|won't|never|not (?:a fan|keen|into)) {_UP_TO_A_BREAK}"
)
_AT_TIMES = pattern(r" after (?:\d|(?:noon|midday|lunch|dinner|dark)\b)")
_CANNOT_DO_WITHOUT = pattern(r"^i (?:can't|cannot) (?:\w+ ){1,4}without\b")
_PAST_DISLIKE = pattern(rf"\b(?:used to|no longer) (?:\w+ly )?(?:{DISLIKING})\b")
_CHANGE = pattern(r"\b(?:joined|now|nowadays|these days|instead|again|switched|changed|started|lately|new)\b")
_PREFERS = pattern(r"\bi (?:\w+ )?prefers?\b")
# "Tea to coffee" has the words of "coffee to tea".
_FIRST_OF_TWO = pattern(r"\b(?:prefers?|translate|convert) (.{1,80}?) (?:to|into|over|rather than) ")
_LIST = pattern(r"\b(?:and|or)\b(?! i\b)|,")
# Nearness of vectors cannot tell a thing's family from its siblings: tea is as near to coffee as caffeine is.
_FAMILIES = {
    family: pattern(rf"(?<!decaf )\b(?:{members})s?\b")
    for family, members in {
        "coffee": "espresso|latte|cappuccino|americano|macchiato|flat white|cold brew|mocha|cortado",
        "caffeine": """coffee|espresso|latte|cappuccino|americano|macchiato|flat white|cold brew|mocha|cortado|
            energy drink|cola|matcha""",
        "alcohol": "wine|beer|whiske?y|gin|vodka|rum|cocktail|cider|lager|ale|ipa|champagne|prosecco|booze",
        "meat": "beef|pork|steak|bacon|ham|lamb|sausage|burger|veal|salami|ribs|brisket",
        "dairy": "cheese|(?<!oat )(?<!soy )(?<!almond )milk|yogh?urt|ice cream|cheddar|brie",
        "sugar": "sweets|candy|cake|dessert|soda",
        "smoking": "cigarette|cigar|tobacco",
        "seafood": "fish|shellfish|shrimp|prawn|oyster|lobster|crab|salmon|tuna",
        "social media": "instagram|tiktok|facebook|twitter|snapchat",
    }.items()
}
_BARE_DRINKING = pattern(r"^drink(?:ing)?$")


def gist_of(clause: str, category: Category, *, about_work: bool = False, other_move: bool = False) -> Gist:
    """`clause` is in the first person. An `other_move` is to something that is no place."""
    # "I used to live in Leeds, but now I live in York" is about York.
    if (present := _BUT_NOW.search(clause)) and kinds_of(present[1], category):
        clause = f"{present[1]} now"
    stance, denied = _stance_of(clause)
    subject = OTHER_SUBJECT.match(clause)
    marks_change = (
        stance == "ends" or bool(_CHANGE.search(clause)) or _is_cure(clause, subject.end() if subject else 0)
    )
    kinds = kinds_of(clause, category) if stance != "rejects" else set()
    if stance == "holds" and _MEATLESS.search(clause) and "diet" in kinds:
        stance, denied = "rejects", "meat"
    if about_work and _JOINED.search(clause):
        kinds.add("employer")
    if about_work and _IS_A.match(clause):
        kinds |= {"job", "employer"} if " at " in clause else {"job"}
    # To love "working at cafes", or bands "live in concert", is to have no new employer or home.
    if category == "preference" or _BESIDES.search(clause):
        kinds -= {"job", "employer", "home"}
    if other_move:
        kinds = {kind for kind in kinds if not is_home(kind)}
    families = " ".join(family for family, members in _FAMILIES.items() if members.search(clause))
    words = content_words(f"{clause} {families}")
    if (first := _FIRST_OF_TWO.search(clause)) and (its_words := content_words(first[1])):
        words = sorted([*words, hashed(f"first {its_words}")])
    return Gist(
        category=category,
        subject=hashed(" ".join(filter(None, subject.groups())).lower()) if subject else 0,
        stance=stance,
        kinds=sorted(map(hashed, kinds)),
        words=words,
        denied=content_words(_BARE_DRINKING.sub("alcohol", denied)),
        marks_change=marks_change,
        is_compound=bool(_LIST.search(clause)),
    )


def _is_cure(clause: str, after_subject: int) -> bool:
    denial = _NO_ALLERGY.search(clause)
    return bool(denial and _OWN_DENIAL.fullmatch(clause, after_subject, denial.start()))


def _stance_of(clause: str) -> tuple[Stance, str]:
    if allergy := _ALLERGY.search(clause):
        return "holds" if _NO_ALLERGY.search(clause) else "rejects", allergy[1] or allergy[2]
    if _CANNOT_DO_WITHOUT.search(clause):
        return "holds", ""
    if _PAST_DISLIKE.search(clause):
        return "ends", ""
    for ending in _ENDINGS:
        if found := ending.search(clause):
            return "ends", found[1]
    if _PREFERS.search(clause) and " not " not in clause:
        return "prefers", ""
    found = _REJECTION.search(clause)
    # In "I am vegan, so I can't eat eggs" the main clause holds something.
    if not found or "," in clause[: found.start()]:
        return "holds", ""
    # To refuse "coffee after 4pm" is not to refuse coffee.
    return "rejects", clause[found.start(1) :] if _AT_TIMES.match(clause, found.end()) else found[1]
