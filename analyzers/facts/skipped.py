"""Items that a reply speaks for, though the lookup that it rests on was never made for them."""

import re
from itertools import islice
from typing import NamedTuple

from analyzers.facts.calls import Call
from analyzers.facts.replies import Clause, Reply

_ITEM = r"#?[A-Z0-9][\w-]*"
_ENUMERATION = re.compile(rf"(?:{_ITEM}, ){{0,8}}{_ITEM},? and {_ITEM}")
_MOST_LISTS = 20
_SEPARATOR = re.compile(r",? and |, ")
_AND_AN_ITEM = re.compile(r" and #?[A-Z0-9]")


class Skipped(NamedTuple):
    tool: str
    items: list[str]
    clause: Clause


def skipped_lookup(reply: Reply, calls: list[Call]) -> Skipped | None:
    """As in "A and B have shipped", where the tool for orders was asked about A alone."""
    for conjunction in islice(_AND_AN_ITEM.finditer(reply.prose), _MOST_LISTS) if calls else ():
        if not (found := _ENUMERATION.search(reply.prose, max(0, conjunction.start() - 80), conjunction.end() + 40)):
            continue
        items = _SEPARATOR.split(found[0])
        before = [call for call in calls if call.position < reply.position]
        for lookup in (call for call in before if not set(items).isdisjoint(call.arguments.values())):
            left = [item for item in items if not _tells_of(item, lookup, before)]
            if left and _rests_on(clause := reply.clause_at(found.start()), lookup):
                return Skipped(lookup.name, left, clause)
    return None


def _rests_on(clause: Clause, lookup: Call) -> bool:
    is_its_topic = bool(lookup.subject) and lookup.subject <= clause.stems
    fetches_one = lookup.effect == "reads" and not lookup.is_search
    return is_its_topic and fetches_one and clause.act == "states" and not clause.is_negative


def _tells_of(item: str, lookup: Call, calls: list[Call]) -> bool:
    """Whether any result may have held the same about another item."""
    return any(item in call.text or (item.lower() in call.given and call.subject & lookup.subject) for call in calls)
