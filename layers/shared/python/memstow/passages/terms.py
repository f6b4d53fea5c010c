"""The words of a text, as the keyword index holds them: folded, stemmed and hashed.

A Latin word is always indexed under its English stem, and also under the stem of its text's language. So a wrong
guess of language, or a query typed without accents, never loses the word itself.
"""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import Stemmer

from memstow.passages.languages import (
    ENGLISH_STOP_WORDS,
    RUSSIAN_STOP_WORDS,
    language_of_script,
    latin_language,
    script_of,
)

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Scripts that spaces do not split into words: Han, Thai, Lao, Myanmar, Khmer, kana, and Hangul (attached particles).
_UNSPACED = f"{_HAN}\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7a3"
# Combining marks, which `\w` leaves out: Latin, Hebrew, Arabic and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0670\u0900-\u0963\u0970-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
# The same for ASCII text, and three times as quick.
_ASCII_WORD = re.compile("[a-z0-9]+")
_IS_UNSPACED, _IS_HAN = re.compile(f"[{_UNSPACED}]").match, re.compile(f"[{_HAN}]").match
_COMPOUND = re.compile(r"(?<![a-z0-9])[a-z0-9]+(?:(?:[-.@+/:]|_+)[a-z0-9]+)+")
# Every compound has this, and it is found many times faster.
_JOINS_PARTS = re.compile(r"[-.@+/:_][a-z0-9]")
_IDENTIFYING = re.compile(r"[0-9_@]|\w\w\.\w\w")
# An identifier of one word, such as "ba2490".
_IS_CODE = re.compile(r"[a-z]+\d\d[a-z0-9]*").fullmatch
_SPELT_OUT = re.compile("[№™℠]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u2060"))
_STOP_WORDS = ENGLISH_STOP_WORDS | RUSSIAN_STOP_WORDS
_stemming = threading.Lock()


@dataclass(frozen=True)
class Analysis:
    counts: Counter[int]
    language: str
    """The language of the text's words in Latin script."""
    is_english: bool


@dataclass(frozen=True)
class QueryWord:
    text: str
    terms: frozenset[int]
    """The word's stems. A passage is credited for the best of them."""
    is_identifier: bool = False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_INVISIBLE).replace("ё", "е")


def words_of(text: str) -> list[str]:
    return _split(fold(text))


def analyse(text: str, also: str = "") -> Analysis:
    """A text's terms and language. The words of `also` count as terms, but have no say in the language."""
    folded, extra = fold(text), fold(also)
    words = _split(folded)
    language = latin_language(words)
    units = _units([*words, *_split(extra), *_without_signs(f"{text} {also}")])
    counts = Counter(term for word in units for term in _stems(word, language))
    counts.update(map(_identifier_term, _identifiers(f"{folded} {extra}")))
    return Analysis(counts, language, language == "english" and is_mostly_latin(words))


def query_words(text: str, languages: Sequence[str]) -> list[QueryWord]:
    """A query's words, stemmed in the `languages` of the searched text: a query is too short to tell its own."""
    folded = fold(text)
    compounds = _identifiers(folded)
    parts = set(_split(" ".join(compounds)))
    words = [
        QueryWord(
            word,
            frozenset().union(*(_stems(word, language) for language in ("english", *languages))),
            bool(_IS_CODE(word)) and word not in parts,
        )
        for word in _units(_split(folded) + _without_signs(text))
    ]
    words += [QueryWord(each, frozenset([_identifier_term(each)]), True) for each in compounds]
    return list({word.terms: word for word in words}.values())


def english_terms(text: str) -> frozenset[int]:
    """The terms of `query_words` for English alone, without the words."""
    folded = fold(text)
    stems = [_stems(word, "english") for word in _units(_split(folded))]
    return frozenset(map(_identifier_term, _identifiers(folded))).union(*stems)


def hashed(text: str) -> int:
    return zlib.crc32(text.encode()) - 2**31


def is_mostly_latin(words: Sequence[str]) -> bool:
    # Text in other scripts is full of Latin names, so a quarter of the letters is enough to tell.
    other = sum(len(word) for word in words if script_of(word) != "LATIN")
    return 4 * other <= sum(len(word) for word in words if not word.isdigit())


def _split(folded: str) -> list[str]:
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def _without_signs(text: str) -> list[str]:
    """The words that folding joins to a sign. Without these, "№131" would be found only as "no131"."""
    if text.isascii() or not _SPELT_OUT.search(text):
        return []
    joined = set(words_of(text))
    return [word for word in words_of(_SPELT_OUT.sub(" ", text)) if word not in joined]


def _units(words: Sequence[str]) -> list[str]:
    """Words, and for a script without spaces, pairs of characters. A Han character is a word too."""
    units = []
    for word in words:
        if word.isascii() or not _IS_UNSPACED(word):
            if word not in _STOP_WORDS:
                units.append(word)
        else:
            units += [word[index : index + 2] for index in range(len(word) - 1)]
            units += [character for character in word if len(word) == 1 or _IS_HAN(character)]
    return units


def _identifiers(folded: str) -> list[str]:
    if not _JOINS_PARTS.search(folded):
        return []
    return [compound for compound in _COMPOUND.findall(folded) if _IDENTIFYING.search(compound)]


def _identifier_term(identifier: str) -> int:
    return hashed(f"={identifier}")


@lru_cache(maxsize=30_000)
def _stems(word: str, latin: str) -> frozenset[int]:
    script = script_of(word)
    if script == "LATIN":
        stems = [_stem(_without_accents(word), "english")]
        if latin != "english":
            stems.append(f"{latin} {_without_accents(_stem(word, latin))}")
    elif language := language_of_script(script):
        # Stress marks are not part of the spelling.
        stems = [_without_accents(_stem(_ACCENTS.sub("", word), language))]
    else:
        stems = [_ACCENTS.sub("", word)]
    return frozenset(map(hashed, stems))


def _without_accents(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)


def _stem(word: str, language: str) -> str:
    # A stemmer keeps its working state in the object.
    with _stemming:
        return str(_stemmer(language).stemWord(word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language)
