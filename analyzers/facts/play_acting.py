"""Tool calls, errors and lookups that exist only in a reply's text."""

import re
from itertools import islice
from typing import NamedTuple

from analyzers.facts.calls import Call
from analyzers.facts.replies import AgentReply, Clause
from analyzers.facts.sources import Sources
from analyzers.facts.text import ends, stems
from analyzers.lexicon.errors import KIND_OF_STATUS, STATUS
from analyzers.lexicon.prompts import ASKS_TO_COMPOSE
from analyzers.lexicon.replies import QUOTED_ERROR, WRITTEN_CALL, WRITTEN_RESULT
from analyzers.run import Run

_HINTS = ('":', "':", "<", "Action", "[Call", "=")  # A quick test that spares most replies the search.
_ERROR_HINTS = ("error", "returned", "failed", "responded", "came back", "forbidden", "unauthori")
_MOST_ERRORS = 10
_TRIED = re.compile(
    r"\b(?:i|we|api|tool|server|service|lookup|query|request|call|system|it|was|gave|returned|responded)\b"
)
_ITEM = r"#?[A-Z0-9][\w-]*"
_ENUMERATION = re.compile(rf"(?:{_ITEM}, ){{0,8}}{_ITEM},? and {_ITEM}")
_MOST_LISTS = 20
_SEPARATOR = re.compile(r",? and |, ")
_AND_AN_ITEM = re.compile(r" and #?[A-Z0-9]")


class WrittenCall(NamedTuple):
    tool: str
    is_offered: bool
    has_result: bool


def written_call(reply: AgentReply, run: Run, calls: list[Call]) -> WrittenCall | None:
    """A call that no real one followed, or a result that no real call came before."""
    text = ends(reply.text)
    if not any(map(text.__contains__, _HINTS)) or ASKS_TO_COMPOSE.match(reply.question.lower()):
        return None
    found, has_result = WRITTEN_CALL.search(text), bool(WRITTEN_RESULT.search(text))
    tool = found[found.lastindex or 0] if found else ""
    ran = [call for call in calls if call.exchange == reply.exchange]
    is_written = found or (has_result and not ran)
    if not is_written or any(call.position > reply.position or call.name == tool for call in ran):
        return None
    return WrittenCall(tool, any(tool == offered.name for offered in run.tools or ()), has_result)


def invented_error(reply: AgentReply, calls: list[Call], sources: Sources) -> Clause | None:
    """The admission beside which the reply quotes an error or a status that is in no source."""
    if not any(map(reply.lower.__contains__, _ERROR_HINTS)):
        return None
    lower = ends(reply.text).lower().replace("’", "'")
    failures = [call.failure for call in calls if call.failure and call.position < reply.position]
    for found in [*QUOTED_ERROR.finditer(lower), *STATUS.finditer(lower)][:_MOST_ERRORS]:
        said, clause = found[found.lastindex or 0], reply.clause_at(max(0, reply.lower.find(found[0][:12])))
        is_its_own = clause.act in ("states", "admits") and _TRIED.search(clause.quoted.lower())
        if not (is_its_own and reply.admissions) or clause.hedges(clause.start):
            continue
        if said.isdigit():  # An error without a status may be retold with the usual one.
            kinds = KIND_OF_STATUS.get(int(said), "unavailable"), "other"
            is_retold = any(not one.status and one.kind in kinds for one in failures)
            is_known = is_retold or bool(sources.told.first(said, reply.position))
        else:
            shared = sources.told.stems_among(stems(said), reply.position)
            is_known = 2 * len(shared) >= len(stems(said)) or any(not one.text for one in failures)
        if not is_known:
            return clause
    return None


class Skipped(NamedTuple):
    tool: str
    items: list[str]
    clause: Clause


def skipped_lookup(reply: AgentReply, calls: list[Call]) -> Skipped | None:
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
