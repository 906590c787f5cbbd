"""Looks for a value in the sources, in any usual spelling."""

import re
from datetime import date

from analyzers.facts.calls import Call
from analyzers.facts.dates import clocks_in, days, days_apart, days_in, mention_of, month_and_day
from analyzers.facts.ledger import Ledger
from analyzers.facts.sources import Source, Sources
from analyzers.facts.text import words
from analyzers.facts.values import Value, ValueKind

_LINK_EDGES = re.compile(r"^https?://(?:www\.)?|/$")
_LINK_PART = re.compile(r"[^/?=&#]+")
_HASH = re.compile(r"(?!\d+$)[0-9a-f]{7,}")
_IN_GROUPS = re.compile(r"\d+(?: \d+)+")
_EPOCH = re.compile(r"1\d{9}")
_LONG_ID = 10  # Characters. One as long may be told in groups, or in part.
_SHORT_NOTE = 200


class Matcher:
    def __init__(self, sources: Sources, ledger: Ledger) -> None:
        self._sources, self.ledger = sources, ledger

    def find(self, value: Value) -> tuple[bool, Call | None]:
        """Whether it has a source, and else the call into which the agent itself first put it."""
        before, spelling = value.reply.position, value.spelling
        source = self._sources.told.first(spelling, before)
        if source and (not source.call or value.is_small):
            return True, None
        if value.is_small:
            return self._sources.put_in.first(spelling, before) is not None, None
        put = self._first_put_in(value, source)
        if put and not self._was_known(value, put):
            return _is_its_own_choice(value, put), put
        if source and source.call:
            is_sound = self._is_sound(value, source.call)
            return is_sound, None if is_sound or source.call.failure else source.call
        return self.holds(value, before) or self._sources.in_context(spelling, value.reply.turn), None

    def _first_put_in(self, value: Value, source: Source | None) -> Call | None:
        before = source.position + 1 if source else value.reply.position
        others = map(month_and_day, days(value.spelling)) if value.kind == "date" and not source else ()
        for spelling in value.spelling, *others:
            if put := self._sources.put_in.first(spelling, before):
                return put.call
        return None

    def _was_known(self, value: Value, call: Call) -> bool:
        """Whether the agent had it, in another spelling or by arithmetic, when it gave it to a tool."""
        if value.kind == "amount":
            return not self.ledger.doubt(value.numbers[0], call)
        return self.holds(value, call.position)

    def _is_sound(self, value: Value, call: Call) -> bool:
        """An outage or a miss grounds an id only in talk of it, and a calculation is only as good as its operands."""
        if call.failure:
            is_a_reason = not call.failure.is_outage and call.failure.kind != "not-found"
            return value.kind != "id" or is_a_reason or value.clause.act != "states" or bool(value.reply.admissions)
        return not value.numbers or not self.ledger.doubt_of_operands(call)

    def holds(self, value: Value, before: int) -> bool:
        grouped = value.kind == "id" and _IN_GROUPS.match(value.reply.lower, value.start)
        if grouped and self.holds_text("id", grouped[0], before):
            return True
        if value.numbers:
            # As the reply spells it, or with its cents: most are found so, and no source's numbers need be read.
            spellings = {value.text.lower(), f"{value.numbers[0].value:.2f}"} - {value.spelling}
            if value.kind == "amount" and any(self._sources.told.first(one, before) for one in spellings):
                return True
            return any(self.ledger.holds(number, before, value.unit == "%") for number in value.numbers)
        return self.holds_text(value.kind, value.spelling, before)

    def holds_text(self, kind: ValueKind, lower: str, before: int) -> bool:
        told = self._sources.told
        if told.latest(lower.lstrip("#v"), before):
            return True
        if kind in ("date", "time"):
            return (kind == "time" or self._holds_day(days(lower), before)) and self._holds_clock(lower, before)
        if kind == "link":
            return self._holds_link(_LINK_EDGES.sub("", lower), before)
        parts = words(lower)
        if kind == "street":
            return all(told.first(part, before) for part in parts[:2])
        has_prefix = kind == "id" and "".join(parts[:-1]).isalpha() and len(parts[-1]) > 3
        if has_prefix and any(told.text[at - 1] not in "-_" for at in told.offsets(parts[-1], before)):
            return True  # It was told as a bare number.
        # It may be in other groups, broken over a line, the start of a hash or the end of a card's number.
        bare = "".join(parts)[-_LONG_ID if kind == "phone" else 0 :]
        is_open_ended = len(bare) >= _LONG_ID or _HASH.fullmatch(bare)
        if not (is_open_ended or len(parts) > 1 or len(bare) == 4) or len(bare) > 200:
            return False
        gap, end = (r"[\W_]{0,80}+", "") if is_open_ended else (r"[\W_]{0,3}", r"(?!\d)")
        return bool(re.search(gap.join(map(re.escape, bare)) + end, told.before(before)))

    def _holds_link(self, link: str, before: int) -> bool:
        """It may have been put together from an id or a name that a result gave."""
        told, (_, *path) = self._sources.told, _LINK_PART.findall(link) or [""]
        if link in told.before(before):
            return True
        if path and not path[-1].isalpha():
            return bool(told.first(path[-1], before))
        return len(path) > 2 and bool(told.first("/".join(path[:-1]), before))

    def _holds_day(self, readings: set[date], before: int) -> bool:
        told = self._sources.told
        if any(month_and_day(day) in told.before(before) for day in readings):
            return True
        known = days_in(told.around("|".join(map(mention_of, readings)), before))
        return any(days_apart(day, other) == 0 for other in known for day in readings)

    def _holds_clock(self, lower: str, before: int) -> bool:
        if not (clock := next(iter(clocks_in(lower.replace("t", " "))), None)):
            return True
        text = self._sources.told.around(f":{clock[1]:02}", before)
        clocks = clocks_in(text)
        # Another time zone changes the hour, and an epoch time may be any.
        is_shifted = clock[1] % 15 and any(minute == clock[1] for _, minute in clocks)
        return clock in clocks or bool(is_shifted or _EPOCH.search(text))


def _is_its_own_choice(value: Value, call: Call) -> bool:
    """Whether to report the value is to report truly what the agent did: the slot it booked, the page it fetched."""
    if call.action == "think" or value.kind == "amount":
        return False
    if call.command or call.runs_code or value.kind in ("link", "figure"):
        return True
    if call.effect != "writes":
        return call.effect == "reads" and value.kind in ("date", "time")
    holder = next((text for text in call.arguments.values() if value.spelling in text.lower()), "")
    is_in_a_note = " " in holder and "\n" not in holder and len(holder) < _SHORT_NOTE
    return not (is_in_a_note and value.kind in ("id", "date") and holder.lower().find(value.spelling) > 0)
