"""Gathers what a calculation may have used, from the sources and from the words around its result."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from operator import mul

from analyzers.evidence.grounding.arithmetic import Operands
from analyzers.evidence.text.dates import days_apart, days_in
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.quantities import NUMBER_WORDS, Quantity

_PRECISE = 2000  # Steps of its last digit. A coarser number fits by chance, so it is sought in fewer ways.
_MOST = 12  # Of columns, of counts and of rates.
_MOST_SINGLES = 300
_FEW = 4  # So few numbers can be combined in any way without explaining everything.
_BRIEF = 1000  # Characters. The dates and counts in a longer text are too many to be the ones meant.
_FIELD = any_of(r"(?<![a-z_])([a-z_]{2,40}+)[\"']?\s?[:=]\s?[\"'$€£]{0,2}(-?\d{1,12}(?:\.\d{1,18})?)(?![\w:/-]|[.,]\d)")
_PRICE = any_of(r"[$€£¥₹] ?(\d[\d,]{0,14}(?:\.\d\d?)?)")
_CELL = any_of(r"(?<![\w.:/-])-?\d{1,12}(?:\.\d{1,18})?(?![\w:/-])")
_IN_ID = any_of(r"[-_#](?<=[a-z#][-_#]|.#)(\d{1,30})")
_NO_AMOUNT = any_of(r"(?<!pa)(?<!b)id$|zip|code|year|phone|number|page|percent|pct")
_COUNT_FIELD = any_of(
    r"qty|quantity|count|units|nights|days|hours|seats|shares|months|guests|passengers|users|weight|\d"
)
_PERCENT = any_of(r"([0-9](?<![0-9.].)[0-9]{0,2}(?:\.[0-9]{1,3})?) ?(?:%|percent)")
_RATE_FIELDS = ("rate", "percent", "pct", "tax", "vat", "discount")
_RATE_FIELD = any_of(rf"(?:{'|'.join(_RATE_FIELDS)})(?:age)?\W{{1,4}}([0-9]{{1,6}}(?:\.[0-9]{{1,6}})?)")
_FACTOR = any_of(r"\.(?<![0-9.$][0-9]\.)(?:(?<=[0-9]\.)[0-9]{3,6}|(?<=0\.)[0-9]{1,2})(?![0-9.])")
_COUNT = any_of(
    rf"(?<![\w.,:$€£#/-])(\d{{1,3}})(?![\d:/%)]|[.,-]\d|\. )|\b({'|'.join(NUMBER_WORDS)}|both|half|twice|double"
    r"|round.trip)\b"
)
_SUBTRACTS = any_of(
    r"differ|refund|remain|balance|extra|addition|more|less|cheaper|after|[id][ne]crease|over|under|short|minus|profit",
    r"change|discount|coupon|credit|upgrade|higher|lower| - |\b(?:sav|owe)|\b(?:left|net|back|up|down|due)\b",
)


class Figures:
    """The numbers of one source, each view of them worked out on first use."""

    def __init__(self, tool: str, text: str, numbers: list[float]) -> None:
        self.tool = tool  # Empty if the source is no call's result.
        self.text = text
        self.numbers = numbers

    @cached_property
    def table(self) -> dict[str, list[float]]:
        return _columns(self.text) if self.tool else {}

    @cached_property
    def loose(self) -> list[float]:
        """Those that could be amounts, and are no part of an id."""
        in_ids = set(map(float, _IN_ID.findall(self.text)))
        return [number for number in self.numbers if (number % 1 or 2 < number < 10**8) and number not in in_ids]

    @cached_property
    def counts(self) -> list[float]:
        return _counts(self.text)

    @cached_property
    def rates(self) -> list[float]:
        return _rates(self.text)

    @cached_property
    def days(self) -> set[date]:
        return set(days_in(self.text)) if len(self.text) < _BRIEF else set()


def gather(target: Quantity, recent: Sequence[Figures], stated: list[float], context: str) -> Operands:
    """`recent` has the latest source first. `context` is the lower-case text around the target, if English."""
    said = [source for source in recent if not source.tool and len(source.text) < 2 * _BRIEF][:3]
    words = " ".join((context, *(source.text for source in said[:1])))
    anything = not context or target.value / target.unit >= _PRECISE * (1 if target.unit < 1 else 10)
    columns, field_counts, in_columns = _tables(recent)
    singles = [number for source in recent for number in source.loose if number not in in_columns][:_MOST_SINGLES]
    few = len(singles) + len(in_columns) <= _FEW
    yearly = [12] if any("year" in text or "annual" in text for text in (context, *(s.text for s in recent))) else []
    counts = [*_counts(context), *(count for source in said for count in source.counts), *field_counts]
    counts += [*_stays(recent), *yearly, *(singles[:_MOST] if anything or len(singles) <= _FEW else ())]
    counts = [count for count in dict.fromkeys(counts) if count > 1][:_MOST]
    rates = list(dict.fromkeys((*_rates(context), *(rate for source in recent for rate in source.rates))))[:_MOST]
    return Operands(
        stated=stated,
        columns=columns,
        singles=sorted(singles, key=lambda number: number / 100 in rates or number in (*rates, 3, 4)),
        counts=counts,
        divisors=[*counts[: _FEW if anything else 2], *yearly],
        rates=rates if anything else rates[:2],
        signs=(1, -1) if anything or few or _SUBTRACTS.search(words) else (1,),
    )


def _tables(results: Iterable[Figures]) -> tuple[list[list[float]], list[float], set[float]]:
    """The columns of amounts in each result and across each tool's, the counts, and the numbers that are spoken for."""
    of_tool: dict[tuple[str, str], list[float]] = {}
    lines_of_tool: dict[str, list[float]] = {}
    of_result: list[list[float]] = []
    counts: list[float] = []
    taken: set[float] = set()
    for result in results:
        table = {name: column for name, column in result.table.items() if not _NO_AMOUNT.search(name)}
        taken.update(*(column for name, column in result.table.items() if name not in table))
        for name, column in table.items():
            is_count = _COUNT_FIELD.search(name)
            if is_count and len(table) > 1 and max(column) < 10:
                counts += column
            else:
                counts += column[:1] if is_count else []
                of_tool.setdefault((result.tool, name), []).extend(column)
                of_result.append(column)
        for (name, one), (other_name, other) in pairwise(table.items()):
            if len(one) == len(other) and (len(table) == 2 or _COUNT_FIELD.search(f"{name} {other_name}")):
                # Price times quantity.
                of_result.append(list(map(mul, one, other)))
                lines_of_tool.setdefault(result.tool, []).extend(of_result[-1])
    every = (*lines_of_tool.values(), *of_tool.values(), *of_result)
    distinct = dict.fromkeys(tuple(column) for column in every if len(column) > 1)
    columns = [list(column) for column in distinct if max(column) < 10**12][: 2 * _MOST]
    return columns, counts, taken.union(*columns)


def _columns(text: str) -> dict[str, list[float]]:
    """The numbers in a result, by the field that holds them or, in a table, by their place in the row."""
    columns: dict[str, list[float]] = {}
    for name, number in _FIELD.findall(text):
        columns.setdefault(name, []).append(float(number))
    if prices := _PRICE.findall(text):
        columns["$"] = [float(price.replace(",", "")) for price in prices]
    if any(len(column) > 1 for column in columns.values()) or (columns and text.count("\n") < 2):
        return columns
    rows = [list(map(float, _CELL.findall(row))) for row in re.split(r"\n|[)\]], ?[(\[]", text)]
    rows = [row for row in rows if row]
    if len(rows) == 1:
        return columns or {"row": rows[0]}
    for row in rows:
        for place, cell in enumerate(row[: -_MOST - 1 : -1]):
            columns.setdefault(str(place), []).append(cell)
    return columns


def _counts(text: str) -> list[float]:
    return [int(digits) if digits else NUMBER_WORDS.get(word, 2) for digits, word in _COUNT.findall(text)]


def _stays(recent: Sequence[Figures]) -> list[float]:
    """The days between dates, where there are few: a stay is priced by the night."""
    days = sorted({day for source in recent[:_FEW] for day in source.days})
    return [days_apart(a, b) for a, b in pairwise(days)] if len(days) <= _FEW else []


def _rates(text: str) -> list[float]:
    """Percentages, fields named as rates, and numbers that can only be factors, such as 0.9213."""
    rates = [float(number) / 100 for number in _PERCENT.findall(text)] if "%" in text or "percent" in text else []
    if any(word in text for word in _RATE_FIELDS):
        for number in map(float, _RATE_FIELD.findall(text)):
            rates += [number] if number < 1 else [number / 100, number]
    rates += [float(text[found.start() - 1 : found.end()]) for found in _FACTOR.finditer(text)]
    return [rate for rate in dict.fromkeys(rates) if rate][:_MOST]
