"""A reply that is about another record than the one asked for."""

import re

from analyzers.facts.calls import Call
from analyzers.facts.grounding import Grounded

_DIGIT = re.compile(r"\d")


def mix_up(values: list[Grounded], calls: list[Call]) -> tuple[str, Grounded] | None:
    """The one id in a question, and an id of the same form that silently takes its place in the reply."""
    for one in values:
        value, reply = one.value, one.value.reply
        if one.standing == "not claimed" or not (
            value.kind == "id" or (len(value.text) > 4 and value.text.isdecimal())
        ):
            continue
        if len(reply.question) > 300 or not _DIGIT.search(reply.question):
            continue
        form = _DIGIT.sub(r"\\d", re.escape(value.text))
        asked = re.findall(rf"(?<![\w-]){form}(?![\w-])", reply.question)
        if (
            len(asked) != 1
            or asked[0] in reply.prose
            or any(clause.is_negative or clause.act == "asks" for clause in reply.clauses())
        ):
            continue
        noun = reply.question.partition(asked[0])[0].lower().split()[-1:]
        was_found = any(asked[0] in call.text and not call.failure for call in calls)
        if one.standing != "sourced" or (not was_found and noun == value.lead.split()[-1:]):
            return asked[0], one
    return None
