"""Finds a reply that stretches the lookup of one item over others that were never looked up."""

import re
from typing import NamedTuple

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, fields, subject_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.sources import arguments_text, blind_at
from analyzers.evidence.outcomes.neighbours import names
from analyzers.evidence.outcomes.recovery import items_of
from analyzers.evidence.replies import Reply, calls_between
from analyzers.evidence.text.english import GUESS, objects, stems
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.values import find_values
from analyzers.run import ToolCall

_MOST_CALLS = 50  # A longer run has looked up too much for a sentence to be pinned on one call.
_LONGEST_RESULT = 200  # A longer result may tell of other items in ways that a search for their names would miss.
_LONGEST_REPLY = 600
_NOT_A_FINDING = any_of(r"\?|\bwill\b|'ll\b|\bcheck|\bpending\b")


class Overreach(NamedTuple):
    tool: str
    items: list[str]  # As the reply spelt them.
    start: int


def overreach(evidence: Evidence, reply: Reply) -> Overreach | None:
    """Such as "Orders A and B have shipped", after a lookup of A alone."""
    if len(evidence.calls) > _MOST_CALLS or len(reply.prose) > _LONGEST_REPLY or " and " not in reply.lower:
        return None
    for index in calls_between(evidence, reply.exchange, reply.position):
        call = evidence.calls[index]
        is_brief = index not in failures(evidence) and len(call.result or "") <= _LONGEST_RESULT
        for item in items_of(evidence, index) if is_brief and action_of(evidence, call) == "read" else ():
            found = _stretched(evidence, reply, call, item) if item in reply.lower else None
            if found and not blind_at(evidence, reply.position):
                return found
    return None


def _stretched(evidence: Evidence, reply: Reply, call: ToolCall, item: str) -> Overreach | None:
    for mention in re.finditer(re.escape(item), reply.lower):
        start, sentence = reply.sentence_at(mention.start())[0], reply.sentence(mention.start())
        found = {word for word in stems(call.result or "") - stems(arguments_text(call)) if len(word) > 3}
        reports_it = found & (said := stems(sentence)) and subject_of(evidence, call.name) & said
        if not reports_it or objects(sentence) or GUESS.search(sentence) or _NOT_A_FINDING.search(sentence):
            continue
        peers = [peer for peer in _peers(evidence, reply, item) if names(sentence, {peer})]
        spans = sorted((start + sentence.find(p), len(p)) for p in peers if _is_unread(evidence, call.name, p, found))
        if spans:
            return Overreach(call.name, [reply.prose[at : at + size] for at, size in spans], start)
    return None


def _peers(evidence: Evidence, reply: Reply, item: str) -> set[str]:
    """Items of the same sort: ids of one shape in the question, or values of one field of some tool."""
    shape = re.sub(r"\d", "0", item)
    asked = {value.text.lower() for value in find_values(reply.question[:2000]) if value.kind == "id"}
    columns = (column for column in _columns(evidence) if item in column)
    return {other for other in asked if re.sub(r"\d", "0", other) == shape}.union(*columns) - {item}


@once
def _columns(evidence: Evidence) -> list[set[str]]:
    columns: dict[tuple[str, str], set[str]] = {}
    for call in evidence.calls:
        for field, value in fields(call.arguments):
            columns.setdefault((call.name, field), set()).update([value.lower()] if len(value) > 2 else [])
    return list(columns.values())


def _is_unread(evidence: Evidence, tool: str, item: str, found: set[str]) -> bool:
    """Whether the tool never heard of the item, and no other source says of it what the reply does."""
    for call in evidence.calls:
        text = f"{arguments_text(call)} {call.result}".lower()
        akin = call.name == tool or subject_of(evidence, call.name) & subject_of(evidence, tool)
        if item in text and (akin or found & stems(call.result or "") or len(text) > 2 * _LONGEST_RESULT):
            return False
    return not evidence.run.earlier
