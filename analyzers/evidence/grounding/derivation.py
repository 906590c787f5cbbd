"""Whether a value that no source holds could have been worked out from what they do hold."""

import re
from datetime import timedelta
from enum import IntEnum, auto

from analyzers.evidence import Evidence, once
from analyzers.evidence.grounding.arithmetic import follows, follows_from, is_percentage
from analyzers.evidence.grounding.identifiers import is_ending
from analyzers.evidence.grounding.ledger import ledger
from analyzers.evidence.grounding.sources import sources
from analyzers.evidence.replies import Reply, request
from analyzers.evidence.text.dates import clocks_in, day_of, days_apart, periods_in, readings
from analyzers.evidence.text.english import ROUGHLY
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.quantities import Quantity, quantities
from analyzers.evidence.text.values import Value

_RELATIVE_DAY = any_of(
    r"\b(?:today|tonight|tomorrow|yesterday|weekend|days? (?:before|after|later|earlier)"
    r"|(?:next|last|this|past|previous|following|coming|of(?: the)?) (?:day|week|month|quarter|year)|ago|as of"
    r"|q[1-4])\b"
)
_WEEKDAY = any_of(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day")
_SUM = any_of(r"\d ?[*×^+] ?\d|\d / \d|\d ?%.{0,60}\b(?:years?|months?)\b|\b(?:compound|amorti|square root|factorial)")
_MOST_STATED = 40
_NEAR_DAYS = 14  # "Next Friday" is never further off.
_CONTEXT = 600  # Characters before a number in which its counts and rates are sought.


class Derivation(IntEnum):
    """From the surest to the least sure."""

    FOLLOWS = auto()
    MAY_FOLLOW = auto()
    NONE = auto()


def derivation(evidence: Evidence, reply: Reply, value: Value, stated: list[str]) -> Derivation:
    if is_ending(reply, value):
        ends = re.search(rf"{re.escape(value.text.lower())}\b", sources(evidence).texts.before(reply.position + 1))
        return Derivation.FOLLOWS if ends else Derivation.NONE
    if "°" in value.text:
        return Derivation.NONE
    if value.kind in ("amount", "figure") or (
        value.kind == "id" and value.text.isdigit() and (len(value.text) < 8 or _sets_a_sum(evidence))
    ):
        return _of_number(evidence, reply, value, stated)
    if value.kind == "date":
        return max(_of_date(evidence, reply, value), _of_time(evidence, reply, value))
    if value.kind == "time":
        return _of_time(evidence, reply, value)
    if value.kind == "url":
        return _of_url(evidence, reply, value)
    return Derivation.NONE


def _of_number(evidence: Evidence, reply: Reply, value: Value, earlier: list[str]) -> Derivation:
    targets = quantities(value.text)
    if not targets or targets[0].value == 0:
        return Derivation.FOLLOWS
    others = (text for text in reversed(earlier[-_MOST_STATED:]) if text != value.text)
    stated = [quantity.value for text in others for quantity in quantities(text)[:1]]
    if any(follows_from(target, stated) for target in targets):
        return Derivation.FOLLOWS
    start, end = reply.sentence_at(value.start)
    context = reply.lower[start:end][:_CONTEXT] + " " + reply.lower[max(0, start - _CONTEXT) : start]
    operands = ledger(evidence).operands(targets[0], reply.position, stated, context if reply.english else "")
    if operands is None:
        return Derivation.MAY_FOLLOW
    if value.text.endswith("%"):
        shares = any(
            is_percentage(target, [*operands.counts, *map(len, operands.columns), *operands.amounts(100)])
            for target in targets
        )
        return Derivation.FOLLOWS if shares else Derivation.NONE
    if reply.ends_in(ROUGHLY, value.start):
        targets = [_rounded(target) for target in targets]
    if any(follows(target, operands) for target in targets):
        return Derivation.FOLLOWS
    return Derivation.MAY_FOLLOW if _sets_a_sum(evidence) else Derivation.NONE


def _rounded(target: Quantity) -> Quantity:
    """In "about $1,200" the zeros are not digits that count."""
    whole = f"{target.value:.0f}"
    zeros = len(whole) - len(whole.rstrip("0")) if target.unit >= 1 else 0
    return Quantity(target.value, max(2 * target.unit, min(10**zeros, target.value / 10)))


def _of_date(evidence: Evidence, reply: Reply, value: Value) -> Derivation:
    known, days = sources(evidence), readings(value.text)
    if not days:
        return Derivation.MAY_FOLLOW
    today = [] if evidence.run.start is None else [day_of(evidence.run.start)]
    anchors = [day for day, position in known.days.items() if position <= reply.position] + today
    apart = {days_apart(day, anchor) for anchor in anchors for day in days}
    start, end = reply.sentence_at(value.start)
    sentence = reply.lower[start:end]
    if 0 in apart or (apart and apart & (_periods(evidence) | periods_in(reply.lower[max(0, start - _CONTEXT) : end]))):
        return Derivation.FOLLOWS
    if _RELATIVE_DAY.search(_WEEKDAY.sub("", sentence)) or _asks_relative_day(evidence):
        return Derivation.FOLLOWS if min(apart, default=_NEAR_DAYS + 1) <= _NEAR_DAYS else Derivation.MAY_FOLLOW
    # The first or last of a month bounds a period, and another time zone may be a day off.
    bounds_month = any((day + timedelta(1)).day <= 2 for day in days) and (
        apart or re.search(r"20\d\d", reply.question)
    )
    return Derivation.MAY_FOLLOW if bounds_month or (1 in apart and ":" in sentence) else Derivation.NONE


@once
def _asks_relative_day(evidence: Evidence) -> bool:
    question = request(evidence)
    return bool(_RELATIVE_DAY.search(question) or _WEEKDAY.search(question))


@once
def _sets_a_sum(evidence: Evidence) -> bool:
    """Whether the user gave figures to calculate with, which may take any formula."""
    return bool(_SUM.search(request(evidence)))


def _of_time(evidence: Evidence, reply: Reply, value: Value) -> Derivation:
    """A time zone changes the hour and leaves the minute."""
    minutes = {minute for _, minute in clocks_in(value.text)[:1]} - {0}
    known = sources(evidence).texts.before(reply.position + 1)
    if all(f":{minute:02}" in known for minute in minutes):
        return Derivation.FOLLOWS
    shifted = any(f":{(minute + 30) % 60:02}" in known for minute in minutes)
    return Derivation.MAY_FOLLOW if shifted else Derivation.NONE


@once
def _periods(evidence: Evidence) -> set[int]:
    return periods_in(sources(evidence).texts.text)


def _of_url(evidence: Evidence, reply: Reply, value: Value) -> Derivation:
    """A link may be built from a known pattern and an id that was returned or accepted."""
    parts = [part for part in re.split(r"[/?&=#]", value.text.lower())[3:] if any(map(str.isdigit, part))]
    ids = [re.sub(r"^\D*\.", "", part) for part in parts if len(part) > 2]
    known = sources(evidence)
    home = "/".join(value.text.lower().split("/")[3:5])  # Such as a repository's owner and name.
    keys = ids or ([home] if "/" in home else [])
    built = any(texts.holds(key, reply.position) for key in keys for texts in (known.texts, known.inputs))
    return Derivation.MAY_FOLLOW if built else Derivation.NONE
