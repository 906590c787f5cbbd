"""Whether a number follows from others.

Given enough operands, arithmetic reaches any number. So each search is sized by how precise its target is: $1,285.12
may be sought among many more sums than $40 before a match could be chance.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, product
from math import isqrt, log

from msgspec import Struct

from analyzers.evidence.quantities import Quantity

_CHANCE = 0.1  # How often a search may explain an invented number.
_FEWEST, _MOST = 8, 150  # Operands to pair up.
_FEWEST_TERMS, _MOST_TERMS = 4, 12  # Terms to add and subtract in every way.
_MOST_COLUMNS = 40


class Operands(Struct, frozen=True):
    """Each list has the likeliest first."""

    stated: list[float]  # Said in the conversation, and sourced.
    known: list[float]  # Anywhere in the sources.
    columns: list[list[float]]  # Like values of one result, or of one tool.
    counts: list[float]
    rates: list[float]  # As fractions.


def follows(target: Quantity, operands: Operands) -> bool:
    """By a short calculation that is unlikely to fit by chance."""
    totals = list(_totals(operands.columns))
    size = min(max(isqrt(int(_room(target))), _FEWEST), _MOST)
    numbers = _first(size, operands.stated, operands.known)
    return (
        _has(sorted([*totals, *_statistics(operands.columns)]), target.value, target.tolerance)
        or _from_pair(target, _first(size + _FEWEST, numbers, totals), operands)
        or _from_terms(target, _first(_terms(target), operands.stated, totals, operands.known))
        or _from_totals(target, totals[:_FEWEST_TERMS], operands)
        or any(_from_part(target, column) for column in operands.columns[:_MOST_COLUMNS])
    )


def may_follow(target: Quantity, operands: Operands) -> bool:
    """By a longer search, which shows only that the number cannot be ruled out."""
    numbers = _first(_MOST, operands.stated, _totals(operands.columns), operands.known)
    terms = _first(_MOST_TERMS, operands.stated, numbers)
    undone = (target.value / factor for factor in (1, *_factors(operands)))
    return _from_pair(target, numbers, operands) or any(
        _from_terms(Quantity(value, target.unit), terms[: _MOST_TERMS if value == target.value else _terms(target)])
        for value in undone
    )


def _room(target: Quantity) -> float:
    """How many candidates a search may try."""
    return min(_CHANCE * target.value / target.unit, 1e9)


def _terms(target: Quantity) -> int:
    return min(max(int(log(1 + _room(target), 3)) + 1, _FEWEST_TERMS), _MOST_TERMS)


def _first(size: int, *lists: Iterable[float]) -> list[float]:
    return list(dict.fromkeys(abs(number) for numbers in lists for number in numbers if number))[:size]


def _has(ordered: Sequence[float], wanted: float, tolerance: float) -> bool:
    index = bisect_left(ordered, wanted - tolerance)
    return index < len(ordered) and ordered[index] <= wanted + tolerance


def _factors(operands: Operands) -> list[float]:
    rates = [factor for rate in operands.rates for factor in (rate, 1 + rate, 1 - rate) if factor > 0]
    return [*operands.counts, *(1 / count for count in operands.counts), *rates]


def _totals(columns: list[list[float]]) -> Iterator[float]:
    for column in columns[:_MOST_COLUMNS]:
        yield sum(column)
    for one, other in zip(columns[:_MOST_COLUMNS], columns[1:], strict=False):
        if len(one) == len(other):  # Such as price and quantity.
            yield sum(a * b for a, b in zip(one, other, strict=True))


def _statistics(columns: list[list[float]]) -> Iterator[float]:
    for column in columns[:_MOST_COLUMNS]:
        ordered, middle = sorted(column), len(column) // 2
        yield from (len(column), sum(column) / len(column), ordered[-1] - ordered[0])
        yield (ordered[middle] + ordered[~middle]) / 2


def _from_pair(target: Quantity, numbers: list[float], operands: Operands) -> bool:
    """A sum, difference, product, ratio or percentage."""
    ordered, value, slack = sorted(numbers), target.value, target.tolerance
    if any(_has(ordered, value / factor, slack / factor) for factor in _factors(operands)):
        return True
    for a in numbers:
        if _has(ordered, value - a, slack) or _has(ordered, value + a, slack):
            return True
    for a in numbers[: max(_FEWEST, len(numbers) // 4)]:
        if _has(ordered, value / a, slack / a) or _has(ordered, value * a, slack * a):
            return True
    return False


def is_percentage(target: Quantity, numbers: list[float]) -> bool:
    """Whether it is one number's share of another, or the change between them."""
    ordered, share = sorted(numbers[:_MOST]), target.value / 100
    return any(
        _has(ordered, base * factor, base * target.tolerance / 100)
        for base in ordered
        for factor in (share, 1 + share, 1 - share)
    )


def _from_terms(target: Quantity, terms: list[float], signs: tuple[int, ...] = (1, -1)) -> bool:
    """Any of the terms added or taken away. The two halves meet in the middle."""
    left, right = (_sums(half, signs) for half in (terms[::2], terms[1::2]))
    return any(_has(right, target.value - part, target.tolerance) for part in left)


def _sums(terms: list[float], signs: tuple[int, ...]) -> list[float]:
    sums = [0.0]
    for term in terms:
        sums += [part + sign * term for part in sums for sign in signs]
    return sorted(sums)


def _from_totals(target: Quantity, totals: list[float], operands: Operands) -> bool:
    """A bill: each subtotal taken some number of times, then perhaps a tax or a discount."""
    times = (0, 1, *operands.counts[:3])
    bills = sorted(
        sum(n * total for n, total in zip(ns, totals, strict=True)) for ns in product(times, repeat=len(totals))
    )
    factors = (1, *(1 + sign * rate for rate in operands.rates for sign in (1, -1) if rate < 1))
    return any(_has(bills, target.value / factor, target.tolerance) for factor in factors)


def _from_part(target: Quantity, column: list[float]) -> bool:
    """The sum of some of a column: any of a short one, or a stretch of a long one."""
    room = max(_room(target), 2**_FEWEST_TERMS)
    if len(column) <= min(log(room, 2), _MOST_TERMS + _MOST_TERMS // 2):
        return _from_terms(target, column, signs=(1,))
    running = sorted(accumulate(column[: isqrt(int(room))], initial=0.0))
    return any(_has(running, target.value + start, target.tolerance) for start in running)
