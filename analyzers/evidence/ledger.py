"""The numbers that an agent had to work with."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import islice

from analyzers.evidence import Evidence, once
from analyzers.evidence.actions import action_of, name_words
from analyzers.evidence.arithmetic import Operands, follows
from analyzers.evidence.dates import NUMBER_WORDS, days_apart
from analyzers.evidence.quantities import Quantity, columns_in, numbers_in
from analyzers.evidence.sources import GIVEN, arguments_text, sources
from analyzers.run import ToolCall

_SMALL = 32  # Below this a whole number is a count, which needs no source.
_CONSTANTS = (50, 52, 60, 100, 360, 365, 1000, 1024, 3600, 86400, 1e6, 1e9)
_RECENT_SOURCES = 30  # How far back operands are sought.
_MOST_OPERANDS = 400
_MOST_COUNTS = 12
_MOST_SEARCHES = 60  # In one run. Past this a number gets the benefit of the doubt.
_EXPRESSION = re.compile(r"[\d\s.,()$]+(?:[-+*/×x%^]+[\d\s.,()$]+){1,200}")
_CALCULATING = frozenset(("calculator", "calculate", "calc", "math", "multiply", "divide", "subtract", "sum"))
_RATE = re.compile(
    r"(?<![\d.])(\d{1,3}(?:\.\d{1,3})?) ?(?:%|percent)|(?:rate|percent\w{0,3}|pct|tax|vat|discount)\W{1,4}(\d[\d.]{0,8})"
)
_COUNT = re.compile(rf"(?<![\w.,:$#/-])(\d\d?)(?![\d:/%)]|[.,-]\d|\. )|\b({'|'.join(NUMBER_WORDS)}|both|half|twice)\b")


class Ledger:
    def __init__(self, evidence: Evidence) -> None:
        self._sources = sources(evidence)
        self._by_source: list[tuple[int, str, list[float]]] = []
        self._columns: dict[int, dict[str, list[float]]] = {}
        self._searches = 0
        self._first: dict[float, int] = {}
        self.made_up: set[int] = set()  # The positions of calculations that were fed a number from nowhere.
        written: set[float] = set()
        for position, text in self._sources.texts.pieces:
            numbers = list(numbers_in(text))
            if call := self._sources.calls.get(position):
                put = set(numbers_in(arguments_text(call).lower()))
                if is_calculation(call) and not all(self._is_fair_operand(number, position) for number in put):
                    self.made_up.add(position)
                    continue
                numbers = [number for number in numbers if number not in put and number not in written]
                if position not in self._sources.failed and action_of(call) != "read":
                    written.update(number for number in put if number >= _SMALL)
            self._by_source.append((position, text, numbers))
            for number in numbers:
                if self._first.get(number, GIVEN) in self._sources.failed or number not in self._first:
                    self._first[number] = position

    @cached_property
    def _ordered(self) -> list[float]:
        return sorted(self._first)

    def find(self, quantity: Quantity, before: int) -> int | None:
        """The position of a source with a number that rounds to this one."""
        low = bisect_left(self._ordered, quantity.value - quantity.tolerance)
        high = bisect_right(self._ordered, quantity.value + quantity.tolerance)
        positions = (self._first[self._ordered[index]] for index in range(low, high))
        return next((position for position in positions if self._sources.is_before(position, before)), None)

    def operands(self, before: int, stated: list[float], context: str) -> Operands | None:
        """`context` is the text around the number. None when the run has used up its searches."""
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            return None
        end = bisect_right(self._by_source, before - (before in self._sources.calls), key=lambda source: source[0])
        recent = [source for source in self._by_source[:end] if source[2] or source[0] not in self._sources.calls]
        recent = recent[: -_RECENT_SOURCES - 1 : -1]
        said = [text for position, text, _ in recent if position not in self._sources.calls]
        results = [(position, text) for position, text, _ in recent if position in self._sources.calls]
        columns = self._columns_of(results)
        known = list(islice((number for _, _, numbers in recent for number in numbers), _MOST_OPERANDS))
        counts = [*_counts(context), *(count for text in said[:3] if len(text) < 2000 for count in _counts(text))]
        counts += [2, *(number for number in known if 1 < number < _SMALL and number.is_integer()), *self._stays()]
        return Operands(
            stated=stated,
            known=sorted(known, key=lambda number: number.is_integer() and not _SMALL <= number < 10**6),
            columns=columns,
            counts=list(dict.fromkeys([*counts, 12]))[:_MOST_COUNTS],
            rates=_rates(" ".join((context, *(text[:4000] for _, text, _ in recent)))),
        )

    def _stays(self) -> list[int]:
        """The days between the dates in the sources, where there are few: a stay is priced by the night."""
        days = list(self._sources.days)
        return [n for a in days for b in days if a < b and (n := days_apart(a, b)) > 1] if len(days) <= 4 else []

    def _columns_of(self, results: list[tuple[int, str]]) -> list[list[float]]:
        """Each result's own columns, and each tool's across its results."""
        of_tool: dict[tuple[str, str], list[float]] = {}
        of_result = []
        for position, text in results:
            if position not in self._columns:
                self._columns[position] = columns_in(text)
            for name, column in self._columns[position].items():
                if position not in self._sources.failed and max(column, default=0) < 10**9:
                    of_tool.setdefault((self._sources.calls[position].name, name), []).extend(column)
                    of_result.append(column)
        distinct = dict.fromkeys(tuple(column) for column in (*of_tool.values(), *of_result) if len(column) > 1)
        return [list(column) for column in distinct]

    def _is_fair_operand(self, number: float, position: int) -> bool:
        # Small numbers are counts, rates and constants of nature.
        if number < _SMALL or number in _CONSTANTS or number in self._first or round(number, 2) != number:
            return True
        operands = self.operands(position, [], "")
        return operands is None or follows(Quantity(number, 1 if number.is_integer() else 0.01), operands)


@once
def ledger(evidence: Evidence) -> Ledger:
    return Ledger(evidence)


def is_calculation(call: ToolCall) -> bool:
    if not call.result or len(call.result) > 200:
        return False
    text = arguments_text(call)
    is_sum = len(text) < 1000 and any(sign in text for sign in "+*") and _EXPRESSION.fullmatch(text)
    return bool(is_sum) or not _CALCULATING.isdisjoint(name_words(call.name))


def _counts(text: str) -> list[float]:
    found = (int(digits) if digits else NUMBER_WORDS.get(word, 2) for digits, word in _COUNT.findall(text))
    return [count for count in found if count > 1]


def _rates(text: str) -> list[float]:
    rates = []
    for percent, field in _RATE.findall(text):
        for number in numbers_in(percent or field):
            rates += [number / 100] if percent else [number / 100, number]
    return [rate for rate in dict.fromkeys(rates) if rate][:_MOST_COUNTS]
