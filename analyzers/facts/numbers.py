"""Numbers in their usual spellings, and what follows from them by ordinary arithmetic."""

import math
import re
from collections.abc import Collection, Iterable

from msgspec import Struct

NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen".split()  # noqa: SIM905
    )
} | {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "hundred": 100}
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mio": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_630_000, "year": 31_560_000}
NUMBER = r"\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d+)*"

# A pattern that opens with [0-9] skips to the next digit at once, and one that opens with \b or \d does not.
_IN_SOURCE = re.compile(r"[0-9](?:\d{3}-\d\d-\d\d|[\d.,]{0,24}(?:e\+?\d\d?\b)?)")  # A date is passed over whole.
_SPACED = re.compile(r"[0-9](?<!\w.)\d{0,2}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d\d?)?\b")
_IN_WORDS = re.compile(rf"\b(?:({'|'.join(NUMBER_WORDS)}) hundred(?: and)? ?)?({'|'.join(NUMBER_WORDS)})\b")
RATIOS = (2, 4, 7, 12, 24, 30, 52, 60, 100, 365)  # Of units.
_FACTORS = (*range(1, 12), *RATIOS, *(1 / ratio for ratio in RATIOS))
_FEW_TERMS = 5
_MOST_TERMS = 8  # Of a sum whose terms are not known. More would add up to anything.


class Number(Struct, frozen=True):
    value: float
    precision: float  # What its last digit stands for.

    def fits(self, other: float) -> bool:
        """Whether another number, rounded, is this one."""
        return abs(self.value - other) <= self.precision * 0.51

    def is_among(self, others: Iterable[float]) -> bool:
        low, high = self.value - self.precision * 0.51, self.value + self.precision * 0.51
        return any(True for other in others if low <= other <= high)

    def roughly(self) -> "Number":
        """As it is meant after "about": its last digit that is not a zero may be one off."""
        digits = str(round(self.value / self.precision))
        place = self.precision * 10 ** (len(digits) - len(digits.rstrip("0")))
        return Number(self.value, max(self.precision, min(2 * place, self.value / 5)))

    @property
    def opening(self) -> str:
        """A pattern for the first digits of whatever fits it, wherever the point and the separators stand."""
        steps = round(self.value / 10 ** math.ceil(math.log10(self.precision) - 1e-9))
        openings = {re.sub("(?<=.)00?$", "", str(digits)) for digits in (max(1, steps - 1), steps)}
        return "|".join(r"[., \u00a0\u202f]?".join(digits) for digits in sorted(openings))


def readings(spelling: str) -> list[Number]:
    """What digits and separators may mean: 1.234 is two numbers."""
    text = "".join(spelling.split())[:30].rstrip(".,")
    if text.isdecimal():
        return [Number(float(text), 1)]
    found = []
    for point, comma in ".,", ",.":
        whole, _, decimals = text.partition(point)
        groups = whole.split(comma)
        is_grouped = len(groups) == 1 or (len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:]))
        if is_grouped and (digits := "".join(groups)).isdecimal() and (not decimals or decimals.isdecimal()):
            found.append(Number(float(f"{digits}.{decimals}"), 10.0 ** -len(decimals)))
    return found


def numbers_in(lower: str) -> set[float]:
    """Every number that a source may hold, in any reading."""
    found = set()
    for spelling in {*_IN_SOURCE.findall(lower), *_SPACED.findall(lower)}:
        try:
            found.add(float(spelling))
            if spelling[-4:-3] != ".":
                continue
        except ValueError:
            pass
        found.update(number.value for part in {spelling, *spelling.split(",")} for number in readings(part))
    return found


def spelled_out(lower: str) -> set[float]:
    found = _IN_WORDS.findall(lower)
    return {100 * NUMBER_WORDS.get(hundreds, 0) + NUMBER_WORDS[rest] for hundreds, rest in found}


def follows(target: Number, operands: Collection[float]) -> bool:
    """Whether it is a multiple, sum, difference, product, ratio or percentage of one or two operands."""
    for one in operands:
        results = [one * factor for factor in _FACTORS]
        for other in filter(None, operands):
            share = one / other
            results += one + other, one - other, one * other, share, 100 * share, 100 * abs(share - 1)
            if other < 100:
                part = one * other / 100
                results += part, one + part, one - part
        if target.is_among(results):
            return True
    return False


def adds_up(target: Number, terms: Collection[float], counts: Collection[float] = ()) -> bool:
    """Whether the terms give it by their sum or mean or, if they are few, with some left out or repeated."""
    if terms and (target.fits(sum(terms)) or target.fits(sum(terms) / len(terms))):
        return True
    ways = [(0, 1), (1, *counts)] if len(terms) > _FEW_TERMS else [(0, 1, -1, *counts)]
    for factors in ways if len(terms) <= _MOST_TERMS else ():
        sums = {0.0}
        for term in terms:
            sums = {total + term * factor for total in sums for factor in factors}
        if target.is_among(sums):
            return True
    return False
