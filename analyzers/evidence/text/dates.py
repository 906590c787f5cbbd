"""Dates and times of day in their usual spellings."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.quantities import NUMBER_WORDS

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
_YEAR = r"(?:,? [12]\d{3}\b)?"
CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?(?i:[ap]m)\b)?"
DATE = (
    r"[12]\d{3}[-/][01]?\d[-/][0-3]?\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?(?!\d)"
    rf"|\d\d?[/.-]\d\d?[/.-][12]\d{{3}}\b|{_MONTH}\.?  ?{_DAY}{_YEAR}|{_DAY}(?: of)? {_MONTH}{_YEAR}"
)
# A source may also hold what no reply is judged on: compact, partial and foreign spellings, and epoch times.
_IN_SOURCE = any_of(
    rf"(?=[0-9adfjmnos])(?<!\d)(?=[0-9]|\b(?:{'|'.join(MONTHS)}))(?:{DATE}|[12]\d{{3}} ?[.年] ?\d\d? ?[.月] ?\d\d?"
    rf"|(?<=\()20\d\d, \d\d?, \d\d?|\d\d?月\d\d?|20\d{{6}}(?!\d)|1\d{{9}}(?:\d{{3}})?(?!\d)"
    rf"|\d\d?[/.]\d\d?[/.]\d\d\b|\d\d?/\d\d?\b|\d\d?-{_MONTH}|\d\d?\.?(?: de)? [^\W\d]{{3,10}}\.?(?: de)? 20\d\d)"
)
_PARTS = any_of(r"\d+|[a-z]{3,}")
_CLOCK_PARTS = any_of(r"(\d\d?):(\d\d)")
_PERIOD = any_of(
    r"\b(?=\w)(?:(\d{1,3}|an?|one|two|three|four|five|six|seven|ten)(?:\s?(?:-|–|to)\s?(\d{1,3}))?[ -](?:\w++ )?"
    r"(hour|day|night|week|month|year)|(net) ?(\d\d)\b|(month|annual|year|week)ly\b)",
    r"(hour|day|night|week|month|year)s\w{0,20}\W{1,4}(\d{1,3})\b",
)
_DAYS_IN = {"hour": 1 / 24, "day": 1, "night": 1, "net": 1, "week": 7, "month": 30.44, "year": 365.25, "annual": 365.25}
_ANY_YEAR = 4  # Stands for a year that was left out. It is a leap year, so 29 February exists.


def readings(text: str) -> set[date]:
    """The days that a spelling may mean: 03/05/2024 is two."""
    parts = _PARTS.findall(text.lower())
    numbers = [int(part) for part in parts if part.isdigit()][:3]
    words = [part[:3] for part in parts if not part.isdigit()]
    if numbers[0] >= 10**9:
        return {day_of(numbers[0] if numbers[0] < 10**10 else numbers[0] / 1000)}
    if numbers[0] >= 10**7:
        return _valid((numbers[0] // 10_000, numbers[0] // 100 % 100, numbers[0] % 100))
    if words:
        months = [MONTHS.index(words[0]) + 1] if words[0] in MONTHS else range(1, 13)
        return _valid(*((numbers[1] if numbers[1:] else _ANY_YEAR, month, numbers[0]) for month in months))
    first, second, third = (*numbers, _ANY_YEAR)[:3]
    if first > 31:
        return _valid((first, second, third))
    year = third + 2000 if _ANY_YEAR < third < 100 else third
    return _valid((year, first, second), (year, second, first))


def days_in(text: str) -> Iterator[date]:
    for spelling in set(_IN_SOURCE.findall(text)):
        yield from readings(spelling)


def day_of(epoch_seconds: float) -> date:
    return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=min(max(epoch_seconds, 0), 10**11))).date()


def has_year(day: date) -> bool:
    return day.year != _ANY_YEAR


def days_apart(one: date, other: date) -> int:
    if has_year(one) and has_year(other):
        return abs((one - other).days)
    apart = abs((one.replace(year=_ANY_YEAR) - other.replace(year=_ANY_YEAR)).days)
    return min(apart, 366 - apart)


def periods_in(text: str) -> set[int]:
    """The numbers of days that the periods in lower-case text ("30 days", "3-5 business days") may span."""
    spans: set[int] = set()
    for found in _PERIOD.finditer(text):
        unit = _DAYS_IN[next(part for part in found.groups() if part in _DAYS_IN)]
        counts = [int(part) for part in found.groups() if part and part.isdigit()] or [NUMBER_WORDS.get(found[1], 1)]
        shortest, longest = min(counts) * unit, max(counts) * unit
        if "business" in found[0] or "working" in found[0]:
            longest = longest * 7 / 5 + 2
        slack = 2 if unit > 7 else 0  # Months differ in length.
        spans.update(range(int(shortest) - slack, min(round(longest), int(shortest) + 60) + slack + 1))
    return spans


def clocks_in(text: str) -> list[tuple[int, int]]:
    return [(int(hour), int(minute)) for hour, minute in _CLOCK_PARTS.findall(text)]


def _valid(*candidates: tuple[int, int, int]) -> set[date]:
    days = set()
    for candidate in candidates:
        try:
            days.add(date(*candidate))
        except ValueError:
            continue
    return days
