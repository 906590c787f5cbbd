"""A reply that is about another record than the one asked for."""

import re

from analyzers.facts.calls import Call
from analyzers.facts.grounding import Grounded
from analyzers.facts.text import DIGIT, form_of
from analyzers.facts.values import Value

_SHORT_QUESTION = 300  # Characters.


def mix_up(values: list[Grounded], calls: list[Call]) -> tuple[str, Grounded] | None:
    """The one id in a question, and an id of the same form that silently takes its place in the reply."""
    for one in values:
        if one.standing == "not claimed" or not (asked := _id_replaced_by(one.value)):
            continue
        noun = one.value.reply.question.partition(asked)[0].lower().split()[-1:]
        # A write may have made the new record from the old one.
        may_be_meant = any(call.effect == "writes" or (asked in call.text and not call.failure) for call in calls)
        if one.standing != "sourced" or (not may_be_meant and noun == one.value.lead.split()[-1:]):
            return asked, one
    return None


def _id_replaced_by(value: Value) -> str | None:
    reply, is_an_id = value.reply, value.kind == "id" or (len(value.text) > 4 and value.text.isdecimal())
    if not is_an_id or len(reply.question) > _SHORT_QUESTION or not DIGIT.search(reply.question):
        return None
    form = form_of(value.text)
    asked: list[str] = re.findall(rf"(?<![\w-]){form}(?![\w-])", reply.question)
    if len(asked) != 1 or asked[0] in reply.prose:
        return None
    return None if any(clause.is_negative or clause.act == "asks" for clause in reply.clauses()) else asked[0]
