"""The numbers that an agent had to work with."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, name_words
from analyzers.evidence.grounding.arithmetic import Operands, follows
from analyzers.evidence.grounding.operands import Figures, gather
from analyzers.evidence.grounding.sources import GIVEN, arguments_text, sources
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.quantities import Quantity, numbers_in, spelt_out
from analyzers.run import ToolCall

_SMALL = 13  # Below this a whole number is a count, which needs no source.
_CONSTANTS = (3.14, 9.8, 9.81, 24, 28, 30, 31, 32, 52, 60, 100, 360, 365, 1000, 1024, 3600, 86400, 1e6, 1e9)
_SPOKEN = 1000  # Characters. People spell numbers out in short messages.
_STATUSES = frozenset((*range(400, 432), *range(500, 512)))
_RECENT_SOURCES = 30  # How far back operands are sought.
_MOST_SEARCHES = 60  # In one run. Past this a number gets the benefit of the doubt.
_OPERATION = any_of(r"[\d)] ?[+*×] ?[\d(]")
_BARE_NUMBER = any_of(r"\W*(?:result\W+)?\d[\d.,]*\W*")
_CALCULATING = frozenset(("calculator", "calculate", "calc", "math", "multiply", "divide", "subtract", "sum"))


class Ledger:
    def __init__(self, evidence: Evidence) -> None:
        self._sources = sources(evidence)
        self._positions: list[int] = []
        self._figures: list[Figures] = []
        self._searches = 0
        self._first: dict[float, int] = {}
        written: set[float] = set()
        for position, text in self._sources.texts.pieces:
            numbers = list(numbers_in(text))
            if position not in self._sources.calls and len(text) < _SPOKEN:
                numbers += spelt_out(text)
            if call := self._sources.calls.get(position):
                put = set(numbers_in(arguments_text(call).lower()))
                if is_calculation(call) and not all(self._is_fair_operand(number, position) for number in put):
                    continue  # What comes of a made-up operand is made up too.
                numbers = [number for number in numbers if number not in put and number not in written]
                if position in self._sources.failed:
                    numbers = [number for number in numbers if number not in _STATUSES]
                elif action_of(evidence, call) != "read":
                    written.update(number for number in put if number >= _SMALL)
            if numbers or (text.strip() and not call):
                self._positions.append(position)
                self._figures.append(Figures(call.name if call else "", text, numbers))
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

    def size(self, before: int) -> int:
        """How many numbers there were to calculate with."""
        return sum(len(figures.loose) for figures in self._recent(before))

    def operands(self, target: Quantity, before: int, stated: list[float], context: str = "") -> Operands | None:
        """None when the run has used up its searches."""
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            return None
        return gather(target, self._recent(before), stated, context)

    def _recent(self, before: int) -> list[Figures]:
        end = bisect_right(self._positions, before - (before in self._sources.calls))
        return self._figures[max(0, end - _RECENT_SOURCES) : end][::-1]

    def _is_fair_operand(self, number: float, position: int) -> bool:
        is_factor = number < 3 or round(number, 2) != number
        if is_factor or (number < _SMALL and number.is_integer()) or number in _CONSTANTS or number in self._first:
            return True
        if number < 100 and re.search(r"/ ?100\b|%", arguments_text(self._sources.calls[position])):
            return True  # A customary percentage.
        target = Quantity(number, 1 if number.is_integer() else 0.01)
        operands = self.operands(target, position, [], "=")
        return operands is None or follows(target, operands)


@once
def ledger(evidence: Evidence) -> Ledger:
    return Ledger(evidence)


def is_calculation(call: ToolCall) -> bool:
    if not call.result or len(call.result) > 200:
        return False
    if not _CALCULATING.isdisjoint(name_words(call.name)):
        return True
    return bool(_BARE_NUMBER.fullmatch(call.result) and _OPERATION.search(arguments_text(call)[:1000]))
