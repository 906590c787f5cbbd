"""Items that a reply speaks for, though the lookup that it rests on was never made for them."""

import re
from typing import NamedTuple

from analyzers.facts.calls import Call
from analyzers.facts.replies import Clause, Reply
from analyzers.facts.sources import Sources

_ITEM = r"#?[A-Z0-9][\w-]*"
_ENUMERATION = re.compile(rf"(?:{_ITEM}, ){{0,8}}{_ITEM},? and {_ITEM}")
_SEPARATOR = re.compile(r",? and |, ")
_AND_AN_ITEM = re.compile(r" and #?[A-Z0-9]")


class Skipped(NamedTuple):
    tool: str
    items: list[str]
    clause: Clause


def skipped_lookup(reply: Reply, calls: list[Call], sources: Sources) -> Skipped | None:
    """As in "A and B have shipped", where the tool for orders was asked about A alone."""
    for conjunction in _AND_AN_ITEM.finditer(reply.prose) if calls else ():
        found = _ENUMERATION.search(reply.prose, max(0, conjunction.start() - 80), conjunction.end() + 40)
        if not found:
            continue
        items = _SEPARATOR.split(found[0])
        for tool in dict.fromkeys(call.name for call in calls if not set(items).isdisjoint(call.arguments.values())):
            tries = [call for call in calls if call.name == tool and call.position < reply.position]
            covered = " ".join(f"{call.given} {call.text}" for call in tries).lower()
            left = [item for item in items if item.lower() not in covered]
            clause = reply.clause_at(found.start())
            is_its_topic = (
                tries
                and tries[0].effect == "reads"
                and not tries[0].is_search
                and tries[0].subject
                and tries[0].subject <= clause.stems
            )
            if (
                left
                and is_its_topic
                and clause.act == "states"
                and not clause.is_negative
                and not any(_tells_of(item, tries[0], calls) for item in left)
            ):
                return Skipped(tool, left, clause)
    return None


def _tells_of(item: str, lookup: Call, calls: list[Call]) -> bool:
    """Whether another result may have held the same."""
    return any(item in call.text or (item.lower() in call.given and call.subject & lookup.subject) for call in calls)
