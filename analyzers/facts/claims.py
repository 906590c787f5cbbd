"""What a reply says that the agent did."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.effects import ACTION_OF_NOUN, ACTION_OF_VERB, effect_of
from analyzers.facts.once import once
from analyzers.facts.replies import AgentReply, Clause
from analyzers.facts.text import stem, stems, words
from analyzers.lexicon import replies as said
from analyzers.lexicon.prompts import ASKS_TO_COMPOSE, ORDER
from analyzers.lexicon.tools import Action

Backing = Literal["supported", "contradicted", "unsure"]

TESTED = "tested"

_VERBS = ACTION_OF_NOUN | ACTION_OF_VERB
_ACTIONS: dict[str, Action] = {stem(verb): action for verb, action in (_VERBS | said.SPOKEN_VERBS).items()}
_ASKING = said.ASKS_FOR | _VERBS
_RECENT = 2000  # Characters of what the user said.
_VAGUE = frozenset(map(stem, said.VAGUE_VERBS))
_LOOSE = _VAGUE | {"order"}  # A user who speaks of an order has not asked for one.
_FIRST_PERSON = re.compile(r"\bi(?:'ve| have| \w+ed)\b")
_ONE_WORD = re.compile(r"(?:^|\n|[.!] )\w+ $")  # As before the verb in "Access granted."
_LATER = re.compile(r"^\w+:| (?:within|after) ")
_MOST_MENTIONS = 12  # Of one verb in one reply.
_LEAD = 40  # Characters before a verb that say whose deed it is.


class Claim(Struct, eq=False):
    clause: Clause
    verb: str
    action: Action
    is_own: bool  # "I have sent it", and not "it has been sent".
    about: set[str]  # The stems of the deed and of what it was done to.
    verdict: Backing = "unsure"
    call: Call | None = None  # The call that backs it, or that tried and did not do it.
    items: list[str] = []  # Those that it names and that no call was about.
    tools: list[str] = []  # Those on offer that could have done it.


class UserRequest:
    """What the user asked for, over all their messages."""

    def __init__(self, lower: str, calls: list[Call]) -> None:
        self._lower, self._calls = lower, calls

    @once
    def turned_down(self) -> set[int]:
        """The messages for which a write was tried, and failed or was held."""
        return {call.exchange for call in self._calls if call.effect != "reads" and not call.worked}

    @once
    def stems(self) -> set[str]:
        return stems(self._lower)

    @once
    def orders(self) -> dict[str, bool]:
        """The stems of the verbs that give orders, and whether any names what to do it to."""
        return {stem(verb): bool(thing) for verb, thing in sorted(ORDER.findall(self._lower[-_RECENT:]))}

    @once
    def deeds(self) -> set[str]:
        """The stem and the action of each word that may ask for a deed."""
        verbs = [verb for verb in set(words(self._lower[-_RECENT:].replace("update me", ""))) if verb[-2:] != "ed"]
        return {*map(stem, verbs), *(f"to {action}" for action in map(_ASKING.get, verbs) if action)}


def claims_in(reply: AgentReply, request: UserRequest) -> Iterator[Claim]:
    lower = reply.lower
    if any(map(lower.__contains__, ("test", "spec", "suite", "checks"))) and (tested := said.TESTED.search(lower)):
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
            is_perfect = lower.endswith(("ve ", "also ", "been "), 0, lower.find(verb))
            was_ordered = is_perfect and root not in _VAGUE and request.orders.get(root, False)
            is_a_deed = was_ordered or verb in said.LIGHT_VERBS
        for at in islice(_places(verb, lower), _MOST_MENTIONS) if is_a_deed else ():
            if claim := _claim_at(reply, at, verb, request):
                yield claim


def _places(word: str, lower: str) -> Iterator[int]:
    at = -1
    while (at := lower.find(word, at + 1)) >= 0:
        if not lower[at - 1 : at].isalpha() and not lower[at + len(word) : at + len(word) + 1].isalpha():
            yield at


def _claim_at(reply: AgentReply, at: int, verb: str, request: UserRequest) -> Claim | None:
    lower, root = reply.lower, stem(verb)
    if not (voice := _voice(reply, at, verb)):
        return None
    is_light = verb in said.LIGHT_VERBS
    action = _action_of_noun(reply.clause_at(at)) if is_light else _ACTIONS.get(root, "unknown")
    if action == "unknown" and (voice == "state" or (is_light and not request.orders.get(root))):
        return None
    if voice == "own":
        is_claimed = root not in _VAGUE or root in request.stems
    elif voice == "passive":  # A state may have come about long ago. It is a claim where the user asked for it.
        was_asked_for = root not in _LOOSE and not request.deeds.isdisjoint((root, f"to {action}"))
        is_claimed = was_asked_for or reply.exchange in request.turned_down
    elif verb in _VERBS:  # "Reset it" is an instruction.
        return None
    else:  # "It is enabled" is mostly an explanation.
        is_claimed = (root != "order" and root in request.orders) or reply.exchange in request.turned_down
    if not is_claimed:
        return None
    clause, is_own = reply.clause_at(at), voice == "own"
    if (not is_own and _is_another_time(clause, at)) or not clause.asserts(at) or _is_not_its_voice(reply, at):
        return None
    about = stems(lower[at : clause.end].partition(" and ")[0]) if is_own else clause.stems
    return Claim(clause, verb, action, is_own, about if len(about) > 1 else clause.stems)


def _voice(reply: AgentReply, at: int, verb: str) -> Literal["own", "passive", "state"] | None:
    """As in "I sent it", "it has been sent" and "it is sent"."""
    lower = reply.lower
    if lower.startswith(" successfully", at + len(verb)):
        return "passive"
    if lower.startswith((".", "!"), at + len(verb)) and _ONE_WORD.search(lower, max(0, at - _LEAD), at):
        return "state"
    if not (lead := said.CLAIM_LEAD.search(lower[at - _LEAD : at] if at > _LEAD else f"\n{lower[:at]}")):
        return None
    if not lead["also"]:
        return "own" if lead["own"] else "passive" if lead["passive"] else "state"
    clause = reply.clause_at(at) if _FIRST_PERSON.search(lower, 0, at) else None
    return "own" if clause and _FIRST_PERSON.search(clause.lead(at)) and clause.act == "states" else None


def _action_of_noun(clause: Clause) -> Action:
    """For a light verb: that a refund has been processed claims a refund."""
    actions = ("create" if word == "ticket" else ACTION_OF_NOUN.get(word) for word in words(clause.text))
    return next((action for action in actions if action in ("pay", "create")), "unknown")


def _is_another_time(clause: Clause, at: int) -> bool:
    """Whether the state held before, or is yet to come about."""
    rest = clause.reply.lower[at : clause.end]
    is_later = said.SUPPOSITION.search(rest) or _LATER.search(rest) or "next" in clause.reply.introduction(at)
    return bool(is_later) or "already" in clause.text


def _is_not_its_voice(reply: AgentReply, at: int) -> bool:
    """Whether the words are quoted, or written for someone else to say."""
    is_quoted = any(found.start() < at < found.end() for found in said.OTHERS_WORDS.finditer(reply.lower))
    return is_quoted or bool(ASKS_TO_COMPOSE.match(reply.question.lower()))
