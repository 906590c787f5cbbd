"""Finds a value in the sources, however it is spelt there."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from analyzers.evidence import Evidence
from analyzers.evidence.grounding.ledger import is_calculation, ledger
from analyzers.evidence.grounding.sources import sources
from analyzers.evidence.text.dates import clocks_in, days_apart, has_year, readings
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.quantities import Quantity, quantities
from analyzers.evidence.text.values import Kind

_DIGITS = any_of(r"[0-9]+")
_HEX = any_of(r"(?=\d*[a-f])[0-9a-f]{7,}")
_SCHEME = any_of(r"https?://(?:www\.)?")
_TEMPERATURE = any_of(r"temp(?!ora)|°|degree|celsius|fahrenheit|\d ?[cf]\b|high|forecast|weather\W+[:=]")
_ROUND_DIGITS = any_of(r"(?<=[1-9])0{2,}$")


def locate(evidence: Evidence, kind: Kind, text: str, before: int) -> int | None:
    """The position of a source of the value, if it had one by the step at `before`."""
    text = text.lower()
    if kind in ("amount", "figure"):
        return _locate_number(evidence, text, before)
    if kind == "date":
        clock = re.search(r"\d\d:\d\d", text)
        timed = not clock or locate(evidence, "time", clock[0], before) is not None
        return _locate_date(evidence, text, before) if timed else None
    known = sources(evidence)
    for needle in needles(kind, text):
        if (position := known.find(needle, before)) is not None:
            return position
    if kind == "id" and (position := _locate_bare_number(evidence, text, before)) is not None:
        return position
    if kind == "id" and text.isdigit():
        return _locate_number(evidence, text, before) if len(text) < 16 else None
    if loose := _loose_pattern(kind, text):
        found = (at for at, source in known.texts.pieces if at < before and loose.search(source))
        return next((at for at in found if not loose.search(known.inputs.before(at + 1))), None)
    return None


def _loose_pattern(kind: Kind, text: str) -> re.Pattern[str] | None:
    """For the values that people cut short, or space out in any way."""
    if kind == "id" and _HEX.fullmatch(text):
        return re.compile(text)
    if kind == "id" and len(text) >= 12 and text.isalnum():
        return re.compile("[ -]?".join(text) + r"\b")
    if kind == "phone":
        return re.compile(r"\D{0,2}".join("".join(_DIGITS.findall(text))[-7:]))
    if kind == "street" and len(parts := text.split()) > 1:
        number, name = map(re.escape, parts[:2])
        return re.compile(rf"{name}\b.{{0,60}}\b{number}\b|\b{number}\b.{{0,60}}\b{name}")
    return None


def needles(kind: Kind, text: str) -> Iterator[str]:
    """What a source may hold in place of a lower-case value, the likeliest first."""
    if kind == "url":
        address = _SCHEME.sub("", text, count=1).partition("#")[0].rstrip("/")
        path = address.partition("/")[2]
        yield from (address, unquote(address))
        if "/" in path or "-" in path:  # A page links to its neighbours by path alone.
            yield path
    elif kind == "version":
        yield text.removeprefix("v")
    elif kind == "street":
        yield " ".join(text.split()[:2])
    elif kind == "time":
        for hour, minute in clocks_in(text):
            yield from (f"{hours:{width}}:{minute:02}" for hours in {hour, (hour + 12) % 24} for width in ("02", ""))
    elif kind == "id":
        yield from _id_needles(text.lstrip("#"))
    else:
        yield text


def _id_needles(text: str) -> Iterator[str]:
    yield text
    parts = re.findall(r"[a-z]+|[0-9]+", text)
    yield from (joiner.join(parts) for joiner in ("", " ", "-", "_") if len(parts) > 1)


def _locate_bare_number(evidence: Evidence, text: str, before: int) -> int | None:
    """People leave out an id's prefix and its padding. The same number under another prefix is another id."""
    numbers, known = _DIGITS.findall(text), sources(evidence)
    if len(numbers) != 1 or len(numbers[0]) < 3:
        return None
    for number in {numbers[0], numbers[0].lstrip("0")}:
        position = known.find(number, before, joiners=".,:-") if len(number) >= 3 else None
        if position is not None and re.search(rf"{number}(?<![\w-]{number})\b", known.texts.text):
            return position
    return None


def _locate_number(evidence: Evidence, text: str, before: int) -> int | None:
    known, readings = sources(evidence), quantities(text)
    for quantity in readings:
        if (position := find_verbatim(evidence, quantity.value, before)) is not None:
            return position
    for quantity in readings:
        convertible = "°" not in text or _TEMPERATURE.search(known.texts.text)
        for spelling in _rescaled(quantity, text) if convertible else [quantity]:
            if (position := ledger(evidence).find(spelling, before)) is not None:
                return position
    return None


def find_verbatim(evidence: Evidence, number: float, before: int) -> int | None:
    """The commonest spellings, which a search finds sooner than parsing every number would."""
    known = sources(evidence)
    exact = (
        f"{number:.15g}",
        repr(number),
        *((f"{number:,.2f}", f"{number:.2f}") if round(number, 2) == number else ()),
    )
    for spelling in dict.fromkeys(exact):
        position = known.find(spelling, before, joiners=".,:/-")
        if position is None:
            continue
        # A tool may have worked the number out, or respelt it, from what the agent gave it.
        respelt = spelling != exact[0] and known.inputs.holds(exact[0], position + 1)
        if position not in known.calls or not (respelt or is_calculation(known.calls[position])):
            return position
    return None


def _rescaled(quantity: Quantity, text: str) -> Iterator[Quantity]:
    yield quantity
    value, unit = quantity.value, quantity.unit
    if text.endswith("%"):
        yield Quantity(value / 100, unit / 100)
    elif text.endswith(("c", "f")) and "°" in text:
        yield Quantity(value * 1.8 + 32, 2) if text.endswith("c") else Quantity(abs(value - 32) / 1.8, 1)
        yield Quantity(value + 273.15, 1)
    elif unit > 1:  # A table may count in thousands or millions.
        yield from (Quantity(value / scale, unit / scale) for scale in (1e3, 1e6, 1e9) if value / scale >= 1)
    else:
        yield Quantity(value * 100, 0.01)  # In cents.
        if zeros := _ROUND_DIGITS.search(f"{value:.15g}"):
            yield Quantity(value, min(10 ** len(zeros[0]), value / 10))


def _locate_date(evidence: Evidence, text: str, before: int) -> int | None:
    known = sources(evidence)
    days = readings(text)
    for day in days:
        position = known.find(day.isoformat() if has_year(day) else day.strftime("-%m-%d")[1:], before)
        if position is not None:
            return position
    for other, position in known.days.items():
        if known.is_before(position, before) and any(days_apart(day, other) == 0 for day in days):
            return position
    return None
