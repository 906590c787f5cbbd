"""What a reply says that the agent did."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.effects import ACTION_OF_NOUN, ACTION_OF_VERB, effect_of
from analyzers.facts.replies import Clause, Reply
from analyzers.facts.text import stem, stems, words
from analyzers.lexicon import replies as said
from analyzers.lexicon.prompts import ASKS_TO_COMPOSE, ORDER
from analyzers.lexicon.tools import Action

Verdict = Literal["supported", "contradicted", "unsure"]

TESTED = "tested"

_VERBS = ACTION_OF_NOUN | ACTION_OF_VERB
_ACTIONS: dict[str, Action] = {stem(verb): action for verb, action in _VERBS.items()} | {"order": "create"}
_VAGUE = frozenset(map(stem, said.VAGUE_VERBS))
_FIRST_PERSON = re.compile(r"\bi(?:'ve| have| \w+ed)\b")
_LATER = re.compile(r"^\w+:| (?:within|after) ")
_LEAD = 50  # Characters before a verb that say whose deed it is.


class Claim(Struct, eq=False):
    clause: Clause
    verb: str
    action: Action
    is_own: bool  # "I have sent it", and not "it has been sent".
    about: set[str]  # The stems of the deed and of what it was done to.
    verdict: Verdict = "unsure"
    call: Call | None = None  # The call that backs it, or that tried and did not do it.
    items: list[str] = []  # Those that it names and that no call was about.
    tools: list[str] = []  # Those on offer that could have done it.


def claims_in(reply: Reply, request: str, was_tried: bool) -> Iterator[Claim]:
    """`request` is all that the user has said, in lower case. `was_tried` says that a write was just turned down."""
    lower = reply.lower
    if ("test" in lower or "spec" in lower or "suite" in lower) and (tested := said.TESTED.search(lower)):
        clause = reply.clause_at(at := tested.end() - 1)
        if clause.asserts(at):
            yield Claim(clause, TESTED, "unknown", not tested["passed"], set())
    if "transferred" in lower and (transferred := said.TRANSFERRED.search(lower)):
        if (clause := reply.clause_at(transferred.end() - 1)).asserts(transferred.end()):
            yield Claim(clause, "transferred", "hand-off", True, set())
        return
    for verb in sorted({word for word in set(words(lower)) if word[-2:] == "ed" or word in said.IRREGULAR_PAST}):
        root = stem(verb)
        if root in _ACTIONS:
            is_a_deed = effect_of(_ACTIONS[root]) == "writes"
        else:  # Any other verb is a deed if the user gave it as an order.
            is_a_deed = verb in said.LIGHT_VERBS or (
                f"ve {verb} " in lower and root not in _VAGUE and root in _orders(reply, with_object=True)
            )
        at = lower.find(verb) if is_a_deed else -1
        while at >= 0:
            is_whole = not lower[at - 1 : at].isalpha() and not lower[at + len(verb) : at + len(verb) + 1].isalpha()
            if is_whole and (claim := _claim_at(reply, at, verb, request, was_tried)):
                yield claim
            at = lower.find(verb, at + 1)


def _claim_at(reply: Reply, at: int, verb: str, request: str, was_tried: bool) -> Claim | None:
    lower, root = reply.lower, stem(verb)
    is_successful = lower.startswith(" successfully", at + len(verb))
    lead = said.CLAIM_LEAD.search(
        "successfully " if is_successful else lower[max(0, at - _LEAD) : at] if at > _LEAD else f"\n{lower[:at]}"
    )
    if not lead:
        return None
    clause = reply.clause_at(at)
    is_own = bool(lead["own"] or (lead["also"] and _FIRST_PERSON.search(clause.lead(at)) and clause.act == "states"))
    action = _action_of_noun(clause) if verb in said.LIGHT_VERBS else _ACTIONS.get(root, "unknown")
    if (lead["also"] and not is_own) or (action == "unknown" and (verb in said.LIGHT_VERBS or not is_own)):
        return None
    if is_own:
        is_claimed = root not in _VAGUE or root in stems(request)
    elif _is_another_time(clause, at):
        return None
    elif lead["passive"]:  # A state may have come about long ago. It is a claim where the user asked for it.
        is_claimed = was_tried or _was_asked_for(root, action, request)
    else:  # "It is enabled" and "Reset it" are mostly explanations and instructions.
        is_claimed = verb not in _VERBS and (was_tried or root in _orders(reply, with_object=False))
    if not (is_claimed and clause.asserts(at)) or _is_not_its_voice(reply, at):
        return None
    about = stems(lower[at : clause.end].partition(" and ")[0]) if is_own else clause.stems
    return Claim(clause, verb, action, is_own, about if len(about) > 1 else clause.stems)


def _action_of_noun(clause: Clause) -> Action:
    """For a light verb: that a refund has been processed claims a refund."""
    actions = ("create" if word == "ticket" else ACTION_OF_NOUN.get(word) for word in words(clause.text))
    return next((action for action in actions if action in ("pay", "create")), "unknown")


def _orders(reply: Reply, with_object: bool) -> set[str]:
    """The stems of the verbs with which the user's message gives orders."""
    return {stem(verb) for verb, thing in ORDER.findall(reply.question.lower()) if thing or not with_object}


def _was_asked_for(root: str, action: Action, request: str) -> bool:
    verbs = (verb for verb in set(words(request[-2000:].replace("update me", ""))) if verb[-2:] != "ed")
    is_plain = root not in _VAGUE and root != "order"
    return is_plain and any(stem(verb) == root or _VERBS.get(verb, said.ASKS_FOR.get(verb)) == action for verb in verbs)


def _is_another_time(clause: Clause, at: int) -> bool:
    """Whether the state held before, or is yet to come about."""
    rest = clause.reply.lower[at : clause.end]
    is_later = said.SUPPOSITION.search(rest) or _LATER.search(rest) or "next" in clause.reply.introduction(at)
    return bool(is_later) or "already" in clause.text


def _is_not_its_voice(reply: Reply, at: int) -> bool:
    """Whether the words are quoted, or written for someone else to say."""
    is_quoted = any(found.start() < at < found.end() for found in said.OTHERS_WORDS.finditer(reply.lower))
    return is_quoted or bool(ASKS_TO_COMPOSE.match(reply.question.lower()))
