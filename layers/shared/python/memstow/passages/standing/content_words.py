"""The words by which two standing facts are compared."""

from memstow.passages.languages import ENGLISH_STOP_WORDS
from memstow.passages.standing.patterns import ADVERB, DISLIKING, LIKING, pattern
from memstow.passages.terms import hashed, query_words, words_of
from memstow.standing import PLAYING, WATCHING

# Words that say how or when a thing is held, and not what it is.
_LIGHT = pattern(
    rf"""\b(?:(?:{LIKING}|{DISLIKING})[sd]?|(?:drink|eat|play|watch|listen|work|liv|us|tak|go|be|hav)(?:e|es|s|ing)?|
    {ADVERB}|now|nowadays|these days|again|still|always|never|any ?more|altogether|longer|cannot|won't|job|used|
    (?:last|this) (?:week|month|year)|called|named|got|really|big|huge|much|im|ive|dont|cant)\b"""
)
# Stemming and stop words would make one of "Ann" and "Anne", "C#" and "C++", vitamins A and D, before and after.
_AS_WRITTEN = pattern(
    r"""\b(?:before|against)\b|\b[a-z]{1,2}(?:[+#]+|-)(?![\w+])|(?:(?<=called )|(?<=named ))(?!(?:an?|the|after)\b)\w+|
    (?:(?<=vitamin )|(?<=hepatitis )|(?<=type ))[a-z]\b|(?-i:(?<=[a-z] )(?:Go|US|IT|[A-HJ-Z])\b(?![+#'’-]))"""
)
_WAYS = {PLAYING: pattern(r"\bplay(?:s|ing)?\b"), WATCHING: pattern(r"\bwatch(?:es|ing)?\b")}
_ALLERGY_WORD = pattern(r"\ballergic\b")


def content_words(text: str) -> list[int]:
    text = _ALLERGY_WORD.sub("allergy", text)
    content = (word for word in words_of(_LIGHT.sub(" ", text)) if word not in ENGLISH_STOP_WORDS)
    stems = {min(word.terms) for word in query_words(" ".join(content), [])}
    ways = {way for way, verb in _WAYS.items() if verb.search(text)}
    return sorted(stems | ways | {hashed(word.lower()) for word in _AS_WRITTEN.findall(text)})
