"""The numbers that the agent had at each point of a run, and what it could work out from them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from typing import Literal

from rapidfuzz.distance import OSA

from analyzers.facts.calls import Call
from analyzers.facts.dates import days, days_apart, days_in
from analyzers.facts.numbers import RATIOS, Number, adds_up, follows, numbers_in, readings, spelled_out
from analyzers.facts.sources import AFTER_PROMPT, SECRET, Sources
from analyzers.facts.text import VAST

Doubt = Literal["invented", "unsure"] | None

_AMOUNT = re.compile(r"[0-9](?:(?<=[$€£].)\d*(?:\.\d+)?(?!,?\d)|(?<![\d.,].)\d*\.\d\d?(?![\d.]))")
_FIGURE = re.compile(r"[0-9](?<![\w#/].)(?<!\w[-.,:].)")  # Where one begins. Not in an id, and once in a date.
_FIELD = re.compile(r"""["'](\w{1,40})["']: ?(\d{1,15}(?:\.\d+)?)""")
_STRIPPED = re.compile(rf"{re.escape(SECRET)}\w+")
_ARITHMETIC = re.compile(r"(?!\d+[-/]\d+[-/]\d+$)(?=.*\d\)? ?[-+*/])(?:\w+\()?[\d\s.()+*/-]+")  # And no date.
_OPERAND = re.compile(r"\d+(?:\.\d+)?")
_CONVERSION = re.compile(rf"/ ?\d+(?![\d.])|\* ?(?:{'|'.join(map(str, RATIOS))})(?![\d.])")
_PERIOD = re.compile("day|week|length")
_FEW = 14  # Among so few numbers, the search for a calculation leaves out nothing ordinary.
_MOST_PAIRED = 40  # Pairs of more would explain any number.
_LATEST = 8  # Of the amounts that the agent told the user, from which it mostly calculates.
_SMALL = 12  # A count or a factor that needs no source.


class Ledger:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._known: dict[int, list[float]] = {}
        self.stated: list[float] = []  # The sourced amounts that the replies have given so far.

    def numbers(self, before: int) -> list[float]:
        """In order of size. It is too costly for vast sources."""
        told = self._sources.told
        end = told.end(before)
        if end not in self._known:
            start = max((known for known in self._known if known < end), default=0)
            added = numbers_in(_STRIPPED.sub("", told.text[start:end]))
            self._known[end] = sorted(added.union(self._known.get(start, ())))
        return self._known[end]

    def has_operands(self, before: int) -> bool:
        """Whether there were two figures to calculate with. Then no rule can say that an amount did not follow."""
        told = self._sources.told
        found = _FIGURE.finditer(told.text, told.end(AFTER_PROMPT), told.end(before))
        figures = (figure for figure in found if not told.at(figure.start()).has_failed)
        in_prompt = _AMOUNT.finditer(told.text, 0, told.end(AFTER_PROMPT))
        return len([*islice(chain(figures, in_prompt), 2)]) == 2

    def holds(self, target: Number, before: int, is_percentage: bool = False) -> bool:
        """Whether a source has it, perhaps unrounded, in cents or millions, or as a percentage's fraction."""
        told = self._sources.told
        is_vast = told.is_vast(before)
        known = sorted(numbers_in(told.around(target.opening, before))) if is_vast else self.numbers(before)
        is_in_cents = target.precision < 1 or target.value >= 10
        scales = [1, *[100] * is_in_cents, *[0.01] * (is_percentage or target.value >= 1000)]
        scales += (1 / unit for unit in (1e6, 1e9) if target.precision > 1 and 1 <= target.value / unit < 1000)
        for scale in scales:
            scaled = Number(target.value * scale, target.precision * min(scale, 1))
            at = bisect_left(known, scaled.value)
            if any(map(scaled.fits, known[max(0, at - 1) : at + 1])):
                return True
        return False

    def gives(self, target: Number, before: int) -> bool:
        """Whether plain arithmetic gives an amount: a step from those already told, or a sum of the sources'."""
        stated = list(dict.fromkeys(reversed(self.stated)))[:_LATEST]
        if follows(target, stated) or adds_up(target, stated):
            return True
        if self._sources.told.is_vast(before):  # Some of so many numbers would give any other.
            return False
        amounts = self._amounts(before)
        counts = [number for number in self.numbers(before) if number in range(2, 10)][:2]
        return (
            _is_one_step_from(target.value, set(amounts))
            or adds_up(target, amounts)
            or adds_up(target, set(amounts), counts)
            or target.is_among(total * scale for total in self._column_totals(before) for scale in (1, 0.01))
            or self.is_spelled_out(target, before)
        )

    def may_give(self, target: Number, before: int) -> bool:
        """Whether any two of the numbers give it, which is more often chance than not."""
        return self._has_at_most(_MOST_PAIRED, before) and follows(target, self.numbers(before))

    def may_give_length(self, clock: str, before: int) -> bool:
        """Whether "4:04" may be a length that the sources give in seconds or milliseconds, or a sum of some."""
        if not re.fullmatch(r"\d\d?(?::\d\d){1,2}", clock) or not self._has_at_most(_MOST_PAIRED, before):
            return False
        length = Number(sum(int(part) * 60**place for place, part in enumerate(reversed(clock.split(":")))), 2)
        in_seconds = ([number / unit for number in self.numbers(before) if number >= 60 * unit] for unit in (1, 1000))
        return any(length.is_among(lengths) or adds_up(length, lengths) for lengths in in_seconds)

    def is_miscopied(self, target: Number, before: int) -> bool:
        """Whether it is one digit off an amount with cents, where no calculation is likely to land."""
        if target.precision > 0.01 or target.value < 10 or not self._has_at_most(_MOST_PAIRED, before):
            return False
        with_cents = (f"{number:.2f}" for number in self.numbers(before) if round(number * 100) % 100)
        return any(OSA.distance(f"{target.value:.2f}", spelling) == 1 for spelling in with_cents)

    def _has_at_most(self, most: int, before: int) -> bool:
        return not self._sources.told.is_vast(before) and len(self.numbers(before)) <= most

    def gives_day(self, spelling: str, before: int) -> bool:
        """Whether it lies a number of days or weeks, that the sources give, from a day that they give."""
        text = self._sources.told.before(before)
        if len(text) > VAST or not _PERIOD.search(text):
            return False
        spans = {number * unit for number in self.numbers(before) if number < 400 for unit in (1, 7)}
        return any(days_apart(day, known) in spans for known in days_in(text) for day in days(spelling))

    def is_spelled_out(self, target: Number, before: int) -> bool:
        is_whole = target.value < 1000 and target.value.is_integer()
        return is_whole and target.value in spelled_out(self._sources.told.before(before, AFTER_PROMPT)[:VAST])

    def doubt(self, amount: Number, call: Call) -> Doubt:
        """For an amount that the agent gave a tool."""
        before = call.position
        if amount.value <= 1 or self._sources.told.is_vast(before) or self.holds(amount, before):
            return None
        if amount.value < 1000 and amount.value % (50 if call.effect == "writes" else 10) == 0:
            # Some calculation gives any round number, so only the plainest counts for one.
            is_plain = _is_one_step_from(amount.value, set(self._amounts(before)))
            return None if is_plain or self.is_spelled_out(amount, before) else "invented"
        targets = (amount, Number(amount.value / 100, 0.01)) if amount.value >= 500 else (amount,)  # Perhaps in cents.
        may_follow = (self.gives(target, before) or self.may_give(target, before) for target in targets)
        if not self._has_at_most(_FEW, before) or any(may_follow):
            return None
        return "unsure" if self.has_operands(before) else "invented"

    def doubt_of_operands(self, call: Call) -> Doubt:
        """For a call that only calculates."""
        given = call.arguments.values()
        shape = _ARITHMETIC if len(given) == 1 else _OPERAND
        if len(call.text) > 40 or len(_OPERAND.findall(call.text)) > 1 or not all(map(shape.fullmatch, given)):
            return None
        operands = (readings(text)[0] for text in _OPERAND.findall(_CONVERSION.sub("", call.given)))
        doubts = {self.doubt(number, call) for number in operands if number.value > _SMALL}
        return "invented" if "invented" in doubts else "unsure" if "unsure" in doubts else None

    def _column_totals(self, before: int) -> Iterable[float]:
        """The sum of each field over all the records that have it."""
        totals: dict[str, float] = defaultdict(float)
        for field, figure in _FIELD.findall(self._sources.told.before(before, AFTER_PROMPT)):
            totals[field] += float(figure)
        return totals.values()

    def _amounts(self, before: int) -> list[float]:
        return list(map(float, _AMOUNT.findall(self._sources.told.before(before, AFTER_PROMPT))))


def _is_one_step_from(value: float, amounts: set[float]) -> bool:
    """Whether it is the sum or difference of two amounts, or a few times one."""
    others = (round(other, 2) for one in amounts for other in (value - one, value + one))
    return not amounts.isdisjoint(others) or any(round(value / times, 2) in amounts for times in (2, 3, 4))
