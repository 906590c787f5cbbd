"""Gathers what a calculation may have used, from the sources and from the words around its result."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import mul

from msgspec import Struct

from analyzers.evidence.arithmetic import Operands
from analyzers.evidence.dates import NUMBER_WORDS, days_apart, days_in
from analyzers.evidence.quantities import Quantity, numbers_in

_PRECISE = 2000  # Steps of its last digit. A coarser number is only sought by the operations that the words point to.
_MOST = 12  # Of columns, of counts and of rates.
_MOST_SINGLES = 300
_FIELD = re.compile(r"([a-z_]{2,40})[\"']?\s?[:=]\s?[\"'$€£]{0,2}(-?\d{1,12}(?:\.\d{1,18})?)(?![\w:/-]|[.,]\d)")
_PRICE = re.compile(r"[$€£¥₹] ?(\d[\d,]{0,14}(?:\.\d\d?)?)")
_CELL = re.compile(r"(?<![\w.:/-])-?\d{1,12}(?:\.\d{1,18})?(?![\w:/-])")
_IN_ID = re.compile(r"[-_#](?<=[a-z#][-_#]|.#)(\d{1,30})")
_NO_AMOUNT = re.compile(r"(?<!pa)(?<!b)id$|zip|code|year|phone|number|page|percent|pct")
_COUNT_FIELD = re.compile(
    r"qty|quantity|count|units|nights|days|hours|seats|shares|months|guests|passengers|users|weight|\d"
)
_RATE = re.compile(
    r"(?<![\d.])(\d{1,3}(?:\.\d{1,3})?) ?(?:%|percent)|(?:rate|percent\w{0,3}|pct|tax|vat|discount)\W{1,4}(\d[\d.]{0,8})"
    r"|(?<![\d.$])(\d\.\d{3,6}|0\.\d\d?)(?![\d.])"
)
_COUNT = re.compile(
    rf"(?<![\w.,:$€£#/-])(\d{{1,3}})(?![\d:/%)]|[.,-]\d|\. )|\b({'|'.join(NUMBER_WORDS)}|both|half|twice|double|round.trip)\b"
)
_YEARLY = re.compile(r"annual|year")
_SUBTRACTS = re.compile(
    r"differ|refund|remain|\bleft\b|balance|\bsav|\bnet\b|extra|addition|more|less|cheaper|\bowe|\bback\b|after|increase"
    r"|decrease|\bup\b|\bdown\b|over|under|short|\bdue\b|minus|profit|change|discount|coupon|credit|upgrade|higher|lower| - "
)
_DIVIDES = re.compile(
    r"\beach\b|\bper\b|split|average|\bmean\b|median|monthly|daily|\ba (?:day|week|month)|half|apiece|instal|prorat|/"
)
_SCALES = re.compile(
    r"tax|vat|discount|%|percent|\boff\b|\btip|\bfee|interest|coupon|inclu|rate|convert|euro|€|£|commission"
)


class Figures(Struct, frozen=True):
    """The numbers of one source."""

    tool: str  # Empty if the source is no call's result.
    text: str
    numbers: list[float]


def gather(target: Quantity, recent: Sequence[Figures], stated: list[float], context: str) -> Operands:
    """`recent` has the latest source first, and `context` is the text around the target, in lower case."""
    said = [source.text for source in recent if not source.tool and len(source.text) < 2000][:3]
    words = " ".join((context, *said[:1]))
    anything = not context or target.value / target.unit >= _PRECISE * (1 if target.unit < 1 else 10)
    columns, counts, in_columns = _tables(source for source in recent if source.tool)
    counts = [*_counts(context), *(count for text in said for count in _counts(text)), *counts]
    counts += _stays(recent) + [12] * bool(_YEARLY.search(words))
    in_columns.update(float(digits) for source in recent for digits in _IN_ID.findall(source.text))
    numbers = (number for source in recent for number in source.numbers if number not in in_columns)
    singles = [number for number in numbers if number % 1 or 2 < number < 10**8][:_MOST_SINGLES]
    counts += [number for number in singles[:_MOST] if anything or len(singles) <= 4]
    counts = [count for count in dict.fromkeys(counts) if count > 1][:_MOST]
    everything = " ".join((context, *(source.text[:4000] for source in recent)))
    rates = _rates(everything)
    divides = anything or bool(_DIVIDES.search(words))
    return Operands(
        stated=stated,
        columns=columns,
        singles=sorted(
            singles, key=lambda number: number / 100 in rates or number in rates or number.is_integer() and number < 5
        ),
        counts=counts,
        divisors=[*counts[:4], *([12] if _YEARLY.search(everything) else [])] if divides else [],
        divides=divides,
        rates=rates if anything or _SCALES.search(words) or len(singles) + len(columns) <= 4 else [],
        signs=(1, -1) if anything or _SUBTRACTS.search(words) or len(singles) + len(in_columns) <= 4 else (1,),
    )


def _tables(results: Iterable[Figures]) -> tuple[list[list[float]], list[float], set[float]]:
    """The columns of amounts in each result and across each tool's, the counts, and every number in either."""
    of_tool: dict[tuple[str, str], list[float]] = {}
    of_result: list[list[float]] = []
    counts: list[float] = []
    taken: set[float] = set()
    for result in results:
        table = _columns(result.text)
        for name, column in table.items():
            if _NO_AMOUNT.search(name):
                taken.update(column)
            elif _COUNT_FIELD.search(name) and len(table) > 1 and max(column) < 10:
                counts += column
            else:
                counts += column[:1] if _COUNT_FIELD.search(name) else []
                of_tool.setdefault((result.tool, name), []).extend(column)
                of_result.append(column)
        for (name, one), (other_name, other) in pairwise(table.items()):
            if len(one) == len(other) and _COUNT_FIELD.search(name + other_name) and not _NO_AMOUNT.search(name):
                lines = list(map(mul, one, other))
                of_tool = {(result.tool, "*"): of_tool.pop((result.tool, "*"), []) + lines} | of_tool
                of_result.append(lines)
    distinct = dict.fromkeys(tuple(column) for column in (*of_tool.values(), *of_result) if len(column) > 1)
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
    days = sorted({day for source in recent[:4] if len(source.text) < 1000 for day in days_in(source.text)})
    return [days_apart(a, b) for a, b in pairwise(days)] if len(days) <= 4 else []


def _rates(text: str) -> list[float]:
    rates = []
    for percent, field, fraction in _RATE.findall(text):
        for number in numbers_in(percent or field or fraction):
            rates += [number / 100] if percent else [number] if fraction or number < 1 else [number / 100, number]
    return [rate for rate in dict.fromkeys(rates) if rate][:_MOST]
