"""Whether a number follows from others.

Given enough operands, arithmetic reaches any number. So only ordinary calculations are tried, and each search is
sized by how precise its target is: $1,285.12 may be sought among many more sums than $40 before a match is chance.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, permutations
from math import isqrt, log
from statistics import median

from msgspec import Struct

from analyzers.evidence.text.quantities import Quantity

_CHANCE = 0.03  # How often any one search may explain an invented number.
_FEWEST, _MOST = 8, 150  # Operands to pair up.
_FEWEST_TERMS, _MOST_TERMS = 4, 12  # Terms to combine in every way.


class Operands(Struct, frozen=True):
    """Each list has the likeliest first."""

    stated: list[float]  # Amounts that the replies gave, with a source.
    columns: list[list[float]]  # Like amounts of one result, or of one tool.
    singles: list[float]  # The other amounts in the sources.
    counts: list[float]  # What an amount may be multiplied by.
    divisors: list[float]
    rates: list[float]  # As fractions.
    signs: tuple[int, ...]  # Whether amounts may only be added, or also taken away.

    @property
    def totals(self) -> list[float]:
        return [sum(column) for column in self.columns]

    def amounts(self, size: int) -> list[float]:
        likeliest = self.totals[:_FEWEST_TERMS] + self.singles[:_FEWEST_TERMS]
        return _first(size, self.stated, likeliest, *self.columns, self.singles)


def follows(target: Quantity, operands: Operands) -> bool:
    """By an ordinary calculation that is unlikely to fit by chance."""
    size = min(max(isqrt(_room(target)), _FEWEST + _FEWEST_TERMS if target.unit >= 1 else 3 * _FEWEST), _MOST)
    return (
        _from_column(target, operands)
        or _from_pair(target, operands.amounts(size), operands)
        or _from_terms(target, _first(_terms(target, len(operands.signs) + 1), operands.stated), operands.signs)
        or _from_terms(target, _first(_terms(target, 3), operands.stated[:2], operands.singles), operands.signs)
        or any(_from_terms(target.per(n), operands.stated[:_FEWEST_TERMS], operands.signs) for n in operands.counts[:1])
        or _from_multiples(target, operands)
        or _from_bill(target, operands)
        or _from_proportion(target, _first(_FEWEST, operands.singles, operands.counts[:_FEWEST]))
    )


def follows_from(target: Quantity, stated: list[float]) -> bool:
    """The commonest case, which needs no reading of the sources: a precise sum or difference of amounts just given."""
    return target.unit < 1 and _from_terms(target, _first(_terms(target, 3), stated), (1, -1))


def is_percentage(target: Quantity, numbers: list[float]) -> bool:
    """Whether it is one number's share of another, or the change between them."""
    ordered, share = sorted(_first(_MOST, numbers)), target.value / 100
    return any(
        _has(ordered, base * factor, base * target.tolerance / 100)
        for base in ordered
        for factor in (share, 1 + share, 1 - share)
    )


def _room(target: Quantity) -> int:
    """How many candidates a search may try."""
    return int(min(_CHANCE * target.value / target.unit, 1e9))


def _terms(target: Quantity, ways: int) -> int:
    """How many terms fit that room, if each can be taken in so many ways."""
    return min(max(int(log(1 + _room(target), ways)) + 1, _FEWEST_TERMS + (ways == 2)), _MOST_TERMS)


def _first(size: int, *lists: Iterable[float]) -> list[float]:
    return list(dict.fromkeys(abs(number) for numbers in lists for number in numbers if number))[:size]


def _has(ordered: Sequence[float], wanted: float, tolerance: float) -> bool:
    index = bisect_left(ordered, wanted - tolerance)
    return index < len(ordered) and ordered[index] <= wanted + tolerance


def _sums(terms: list[float], times: Sequence[float]) -> list[float]:
    sums = [0.0]
    for term in terms:
        sums += [part + factor * term for part in sums for factor in times]
    return sorted(sums)


def _from_terms(target: Quantity, terms: list[float], times: Sequence[float]) -> bool:
    """Any of the terms taken together, each one of these numbers of times. The two halves meet in the middle."""
    left, right = (_sums(half, times) for half in (terms[::2], terms[1::2]))
    return any(_has(right, target.value - part, target.tolerance) for part in left)


def _from_column(target: Quantity, operands: Operands) -> bool:
    """A column's total, size or average, or the sum of a part of it: any of a short one, or a stretch of a long one."""
    for column in operands.columns:
        figures = [sum(column), len(column), sum(column) / len(column), median(column)]
        if _has(sorted(map(abs, figures)), target.value, target.tolerance):
            return True
        if len(column) <= _terms(target, 2):
            found = _from_terms(target, column, (1,))
        else:
            running = sorted(accumulate(column[: max(isqrt(_room(target)), _FEWEST)], initial=0.0))
            found = any(_has(running, target.value + start, target.tolerance) for start in running)
        if found:
            return True
    return False


def _rate_factors(rates: list[float]) -> list[float]:
    return [factor for rate in rates for factor in ((1 + rate, 1 - rate) if rate < 1 else ())]


def _from_pair(target: Quantity, amounts: list[float], operands: Operands) -> bool:
    """A sum or a difference of two amounts, or one of them scaled."""
    ordered, value, slack = sorted(amounts), target.value, target.tolerance
    changes = _rate_factors(operands.rates)
    factors = [*operands.counts, *operands.rates, *changes, *(1 / by for by in (*operands.divisors, *changes[:1]))]
    return any(_has(ordered, value / factor, slack / factor) for factor in factors) or any(
        _has(ordered, value - sign * amount, slack) and value != 2 * amount
        for amount in amounts
        for sign in operands.signs
    )


def _from_multiples(target: Quantity, operands: Operands) -> bool:
    """A few amounts or subtotals, each taken its own number of times: two flights and three nights."""
    subtotals = operands.totals if len(operands.columns) > 1 else []
    parts = _first(_FEWEST_TERMS, operands.stated, subtotals, operands.singles)
    times = (1, *operands.counts[: 3 if len(parts) < _FEWEST_TERMS or _room(target) > _MOST else 1])
    totals = _first(3, operands.totals)
    short = [column for column in operands.columns[:2] if len(column) <= 3]
    return any(_from_terms(target, terms, times) for terms in (parts, totals, *short))


def _from_proportion(target: Quantity, amounts: list[float]) -> bool:
    """The rule of three, or what it leaves of the whole. With more numbers than three, something would always fit."""
    if len(amounts) > 3:
        return False
    shares = [(a, a * b / c) for a, b, c in permutations((*amounts, 1), 3)]
    return _has(sorted(x for whole, share in shares for x in (share, whole - share)), target.value, target.tolerance)


def _from_bill(target: Quantity, operands: Operands) -> bool:
    """A subtotal, with a charge or a credit before or after a tax, a discount or a split."""
    extras = _first(2 if _room(target) < _MOST else 3, operands.singles)
    bases = _first(_FEWEST_TERMS, operands.totals[:2], operands.stated[:2], extras)
    changes = _rate_factors(operands.rates[:3])
    factors = [1, *changes, *operands.counts[:1], *(1 / by for by in operands.divisors[:1])]
    if _room(target) >= _FEWEST:  # A smaller number would fit one of these by chance.
        bases += [single * count for single in extras for count in operands.counts[:2]]
        bases += [sum(operands.stated[:_MOST_TERMS]), *_first(_FEWEST_TERMS, *operands.columns)]
        factors += [*(a * b for a, b in combinations(changes, 2)), *operands.rates[:1]]
    additions = _sums(extras, operands.signs)
    # Each line of a bill may have been rounded on its own.
    slack = target.tolerance * (3 if changes and target.unit < 1 else 1)
    return any(
        _has(additions, target.value / factor - base, slack / factor)
        or _has(additions, target.value - base * factor, slack)
        for base in bases
        for factor in factors
    )
