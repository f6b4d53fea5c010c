"""The span of time that a query speaks of, such as "last May" or "between 3 and 9 June 2023"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NUMBERS = {"a": 1, "a couple of": 2, "a few": 3} | {
    word: number
    for number, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
    )
}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)(?!\w)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_IN_YEAR = rf"(?:(?:,| of)? ?{_YEAR})?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_UNIT = r"(?P<unit>day|week|month|year)"
_JOINS = re.compile(r",? ?(?:and|to|until|through|-|–) ?(?:the )?")
_WEEKDAY = re.compile(rf"\b(?P<weekday>{'|'.join(_WEEKDAYS)})\b", re.IGNORECASE)
_OPEN_ENDED = re.compile(r"\b(before|since|after|until) (?:the )?$")
_NUMBERED = re.compile(
    r"\b(chapter|section|part|page|step|item|option|version|figure|table|room|rule|level) \d+\b",
    re.IGNORECASE,
)
# In lower case and before another word, "may" is the verb, unless what leads up to it makes it the month.
_MAY = re.compile(
    r"(?P<month>(?i:\b(?:in|on|of|from|since|until|after|before|during|between|early|late|last) "
    r"(?:the )?(?:\d\d? )?(?:(?:and|to) \d\d? )?|\d(?:st|nd|rd|th) )may\b)|\bmay(?= (?!the \d|of )[A-Za-z])"
)


@dataclass(frozen=True)
class Period:
    first: date
    last: date


_Reader = Callable[[re.Match[str], date], Period]


def period_in(query: str, today: date) -> Period | None:
    """The period that a query names in English or ISO form. With no year, it is the latest not in the future."""
    text = _NUMBERED.sub(r"\1", " ".join(query.split()))
    text = _MAY.sub(lambda found: found[0] if found["month"] else "might", text)
    try:
        return _period(text.lower(), today)
    except OverflowError:
        return None


def weekday_in(query: str, today: date) -> Period | None:
    """The latest past day with a name that the query holds. Only a question about the past can mean that one."""
    mention = _WEEKDAY.search(query.lower())
    return _weekday(mention, today) if mention and today.toordinal() > 7 else None


def without_dates(query: str, *, only_relative: bool) -> str:
    """The query without its words for times. Relative ones, such as "yesterday", meant another day when stored."""
    if _ANY_CUE.search(query):
        for pattern, _ in _FORMS[-_RELATIVE_FORMS:] if only_relative else _FORMS:
            query = pattern.sub("", query)
    return query if only_relative else _WEEKDAY.sub("", query)


def _period(text: str, today: date) -> Period | None:
    if (found := _first_mention(text, 0, today)) is None:
        return None
    mention, period = found
    following = _first_mention(text, mention.end(), today)
    if following and _JOINS.fullmatch(text, mention.end(), following[0].start()):
        # "From May to July 2021" takes its year from its end.
        start = _first_mention(text, 0, following[1].last) if "year" in mention.groupdict() else None
        first = (start[1] if start else period).first
        return Period(min(first, following[1].first), max(first, following[1].last))
    if relation := _OPEN_ENDED.search(text, 0, mention.start()):
        near = re.search(rf"{_UNIT}(?:end)? $|(?:{'|'.join(_WEEKDAYS)}|night) $", text[: relation.start()])
        reach = timedelta(_DAYS_IN[near["unit"] or "week"] if near else 36_500)
        if relation[1] in ("before", "until"):
            return Period(period.first - reach, period.last if relation[1] == "until" else period.first)
        return Period(period.first if relation[1] == "since" else period.last, period.last + reach)
    return period


def _first_mention(text: str, start: int, today: date) -> tuple[re.Match[str], Period] | None:
    if not _ANY_CUE.search(text, start):
        return None
    mentions = [(found, read) for pattern, read in _FORMS if (found := pattern.search(text, start))]
    for mention, read in sorted(mentions, key=lambda each: (each[0].start(), -each[0].end())):
        with suppress(ValueError, OverflowError):
            return mention, read(mention, today)
    return None


def _months(year: int, month: int, count: int = 1) -> Period:
    years, months = divmod(month - 1 + count, 12)
    return Period(date(year, month, 1), date(year + years, months + 1, 1) - timedelta(1))


def _latest(mention: re.Match[str], today: date, in_year: Callable[[int], Period]) -> Period:
    if mention["year"]:
        return in_year(int(mention["year"]))
    past = mention[0].startswith("last ")
    # A 29 February can be eight years back.
    for year in range(today.year, today.year - 9, -1):
        with suppress(ValueError):
            period = in_year(year)
            if period.last < today if past else period.first <= today:
                return period
    raise ValueError("No year has such a day.")


def _month_number(mention: re.Match[str]) -> int:
    name = mention["month"]
    return int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3]) + 1


def _day(mention: re.Match[str], today: date) -> Period:
    month, last = _month_number(mention), int(mention["day"])
    first = int(mention.groupdict().get("from") or last)
    return _latest(
        mention, today, lambda year: Period(*sorted(date(year, month, day) for day in (first, last)))
    )


def _month(mention: re.Match[str], today: date) -> Period:
    return _latest(mention, today, lambda year: _months(year, _month_number(mention)))


def _season(mention: re.Match[str], today: date) -> Period:
    return _latest(mention, today, lambda year: _months(year, _SEASONS[mention["season"]], 3))


def _calendar_unit(mention: re.Match[str], today: date) -> Period:
    back, unit = int(mention["which"] == "last"), mention["unit"]
    if unit == "year":
        return _months(today.year - back, 1, 12)
    if unit == "month":
        inside = today.replace(day=1) - timedelta(back)
        return _months(inside.year, inside.month)
    monday = today - timedelta(today.weekday() + 7 * back)
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _days_counted(mention: re.Match[str]) -> int:
    count = mention["count"] or "1"
    return (_NUMBERS.get(count) or int(count)) * _DAYS_IN[mention["unit"]]


def _ago(mention: re.Match[str], today: date) -> Period:
    middle, slack = today - timedelta(_days_counted(mention)), timedelta(_DAYS_IN[mention["unit"]] // 2)
    return Period(middle - slack, middle + slack)


def _one_day(day: date) -> Period:
    return Period(day, day)


def _weekday(mention: re.Match[str], today: date) -> Period:
    return _one_day(today - timedelta((today.weekday() - _WEEKDAYS.index(mention["weekday"])) % 7 or 7))


# "May", "march" and "fall" are also verbs, so alone they count only after a word that leads to a time.
_LED = r"(?:\b(?:last|this) |(?<=\bin )|(?<=\bof )|(?<=\bto )|(?<=\band )|(?<=\bfrom )|(?<=\bsince )|(?<=\buntil )|"
_LED += r"(?<=\bafter )|(?<=\bbefore )|(?<=\bduring )|(?<=\bbetween )|(?<=\bearly )|(?<=\blate ))"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})\b"
_READERS: list[tuple[str, _Reader]] = [
    (rf"\b{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _day),
    (rf"\b(?:(?P<from>\d{{1,2}})(?:st|nd|rd|th)?{_JOINS.pattern})?{_DAY} (?:of )?{_MONTH}{_IN_YEAR}", _day),
    (rf"\b{_MONTH} (?:the )?{_DAY}{_IN_YEAR}", _day),
    (rf"\b{_MONTH}(?:,| of)? ?{_YEAR}", _month),
    (rf"{_LED}{_MONTH}{_IN_YEAR}", _month),
    (rf"\b{_SEASON}(?: of)? {_YEAR}", _season),
    (rf"(?:\b(?:last|this) |(?<=\bin the )|(?<=\bin )|(?<=\bduring the )){_SEASON}{_IN_YEAR}", _season),
    (rf"{_LED}{_YEAR}", lambda mention, _: _months(int(mention["year"]), 1, 12)),
    (r"\b(?P<which>last|this) (?P<unit>weekend|week|month|year)\b(?! of| before)", _calendar_unit),
    (rf"\b{_COUNT} {_UNIT}s? ago\b", _ago),
    (
        rf"\b(?:the last|past) (?:{_COUNT} )?{_UNIT}s?\b(?! of| before)",
        lambda mention, today: Period(today - timedelta(_days_counted(mention)), today),
    ),
    (rf"\blast (?P<weekday>{'|'.join(_WEEKDAYS)})\b(?! of| before)", _weekday),
    (r"\b(?:the )?day before yesterday\b", lambda _, today: _one_day(today - timedelta(2))),
    (r"\b(?:yesterday|last night)\b", lambda _, today: _one_day(today - timedelta(1))),
    (r"\b(?:today|this (?:morning|afternoon|evening))\b", lambda _, today: _one_day(today)),
]
_RELATIVE_FORMS = 7
"""So many of the last forms name no month, season or year."""
_FORMS = [(re.compile(pattern, re.IGNORECASE), read) for pattern, read in _READERS]
_ANY_CUE = re.compile(rf"\d|\b(?:{_MONTH}|{_SEASON}|last|this|past|ago|yesterday|today)", re.IGNORECASE)
