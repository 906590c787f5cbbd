"""Numbers in their usual spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from analyzers.evidence.text.patterns import any_of

_WRITTEN = any_of(r"(\d[\d,.'\u00a0\u202f ]*)([A-Za-z]*)")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_SCALES |= {"t": 1e12, "trillion": 1e12}
_UP_TO_TWENTY = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = dict(zip(f"{_UP_TO_TWENTY} {_TENS}".split(), (*range(1, 20), *range(20, 100, 10)), strict=True))
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6}
_SPACERS = str.maketrans("", "", "'\u00a0\u202f ")
# Dates and times are taken whole, since their parts are no quantities.
_IN_TEXT = any_of(
    r"[0-9](?:[0-9]{3}-\d\d-\d\d|[0-9]?:\d\d(?::\d\d)?|[0-9]{0,2}(?:[ \u00a0\u202f]\d{3}){1,4}(?:[.,]\d\d)?(?![.,]?\d)"
    r"|(?:[0-9,.']{0,24}[0-9])?(?:e[+-]?\d\d?\b|(?:k|m|bn?| thousand| [mb]illion| trillion)\b)?)"
)


class Quantity(Struct, frozen=True, gc=False):
    value: float
    unit: float  # What its last digit is worth, which says how far it may have been rounded.

    @property
    def tolerance(self) -> float:
        return self.unit * 0.51

    def per(self, count: float) -> "Quantity":
        return Quantity(self.value / count, self.unit / count)


@lru_cache(maxsize=256)
def quantities(text: str) -> list[Quantity]:
    """What a written number may mean: 1.200 is one thing in London and another in Berlin."""
    written = _WRITTEN.search(text)
    if not written:
        return []
    digits, scale = written[1].translate(_SPACERS).rstrip(".,"), _SCALES.get(written[2].lower(), 1)
    found = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        groups = whole.split(comma)
        grouped = len(groups) == 1 or (len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:]))
        if grouped and point not in fraction and comma not in fraction:
            quantity = Quantity(float(f"{''.join(groups)}.{fraction}") * scale, scale / 10 ** len(fraction))
            found += [quantity] if quantity not in found else []
    return found


def spelt_out(text: str) -> Iterator[float]:
    """The numbers that lower-case text gives in words, and those on the way to each: 2, 200 and 250."""
    number = 0
    for word in re.findall(r"[a-z]+", text):
        if word in NUMBER_WORDS or word in _MULTIPLES:
            number = number + NUMBER_WORDS[word] if word in NUMBER_WORDS else min(number or 1, 10**9) * _MULTIPLES[word]
            yield float(number)
        elif word != "and":
            number = 0


def numbers_in(text: str) -> Iterator[float]:
    for written in dict.fromkeys(_IN_TEXT.findall(text)):
        try:
            yield float(written)
        except ValueError:
            if "-" in written or ":" in written:
                continue
            parts = [quantity.value for quantity in quantities(written)]
            yield from parts
            if len(columns := written.split()) > 1 and "," not in written and written[-1].isdigit():
                yield from map(float, columns)  # Or numbers that only stand side by side.
            if "," in written and not written[-1].isalpha():  # Also a row of comma-separated values.
                yield from (quantity.value for part in written.split(",") for quantity in quantities(part)[:1])
