"""Dates and times of day in their usual spellings."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b"
)
DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
YEAR = r"(?:,? [12]\d{3}\b)?"
CLOCK = r"\d\d?(?:h\d\d\b|:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?| ?[ap]\.?m\b)"
DATE = (
    r"[12]\d{3}[-/][01]?\d[-/][0-3]?\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|[+-]\d\d:?\d\d)?)?(?!\d)"
    rf"|\d\d?[/.-]\d\d?[/.-][12]\d{{3}}\b|{DAY}(?: of)? {MONTH}{YEAR}"
)
# A source may also hold what no reply is judged on: compact, partial and foreign spellings, and epoch times.
_IN_SOURCE = re.compile(
    rf"(?=[\dadfjmnos])(?<!\d)(?:{DATE}|\b{MONTH}\.? {DAY}{YEAR}|[12]\d{{3}} ?[.年,] ?\d\d? ?[.月,] ?\d\d?|20\d{{6}}"
    rf"(?!\d)"
    rf"|1\d{{9}}(?:\d{{3}})?(?!\d)|\d\d?/\d\d?(?:/\d\d)?\b|\d\d?-{MONTH}|\d\d?\.?(?: de)? [^\W\d]{{3,10}}\.?"
    rf"(?: de)? 20\d\d)"
)
_PARTS = re.compile(r"\d+|[a-z]{3,}")
_CLOCK_IN_SOURCE = re.compile(
    r"([0-9](?<![\d:].)\d?)(?:[:h](\d\d?)|(?:\.(\d\d))?(?= ?[ap]\.?m\b| o'clock|(?:-| to )\d\d? ?[ap]m))"
)
_ANY_YEAR = 4  # Stands for a year that was left out. It is a leap year, so 29 February exists.


def days(spelling: str) -> set[date]:
    """The days that a spelling may mean: 03/05/2024 is two."""
    parts = _PARTS.findall(spelling)
    numbers = [int(part) for part in parts if part.isdigit()][:3]
    names = [part[:3] for part in parts if not part.isdigit()]
    if numbers[0] >= 10**9:
        return {datetime.fromtimestamp(int(str(numbers[0])[:10]), UTC).date()}
    if numbers[0] >= 10**7:
        return _valid((numbers[0] // 10_000, numbers[0] // 100 % 100, numbers[0] % 100))
    if names:
        months = [MONTHS.index(names[0]) + 1] if names[0] in MONTHS else range(1, 13)
        return _valid(*((numbers[1] if numbers[1:] else _ANY_YEAR, month, numbers[0]) for month in months))
    first, second, third = (*numbers, _ANY_YEAR)[:3]
    if first > 31:
        return _valid((first, second, third))
    year = third + 2000 if _ANY_YEAR < third < 100 else third
    return _valid((year, first, second), (year, second, first))


def days_in(lower: str) -> set[date]:
    return {day for spelling in set(_IN_SOURCE.findall(lower)) for day in days(spelling)}


def mention_of(day: date) -> str:
    """A pattern for its day and month side by side, in figures or by name."""
    name = MONTHS[day.month - 1]
    return rf"{day.day}\D{{0,6}}(?:0?{day.month}|{name})|(?:{day.month}|{name})\D{{0,8}}0?{day.day}"


def days_apart(one: date, other: date) -> int:
    if _ANY_YEAR in (one.year, other.year):
        one, other = one.replace(year=_ANY_YEAR), other.replace(year=_ANY_YEAR)
    return abs((one - other).days)


def month_and_day(day: date) -> str:
    return f"{day.month:02}-{day.day:02}" if day.year == _ANY_YEAR else day.isoformat()


def clocks_in(lower: str) -> set[tuple[int, int]]:
    """Hours and minutes on a twelve-hour dial, since sources often leave out which half of the day they mean."""
    found = {(int(hour) % 12, int(minute or dotted or 0)) for hour, minute, dotted in _CLOCK_IN_SOURCE.findall(lower)}
    return found | {(0, 0)} if "noon" in lower or "midnight" in lower else found


def _valid(*candidates: tuple[int, int, int]) -> set[date]:
    found = set()
    for candidate in candidates:
        with suppress(ValueError):
            found.add(date(*candidate))
    return found
