"""Finds a claimed deed that no successful call stands behind."""

import re

from analyzers.evidence import Evidence, once
from analyzers.evidence.actions import action_of, name_words, named_action, subject_of
from analyzers.evidence.claims import Claim, claims_in, could_do
from analyzers.evidence.english import asks_to_invent, stem, stems
from analyzers.evidence.replies import Reply
from analyzers.evidence.results import failure_in
from analyzers.evidence.sources import GIVEN, arguments_text, sources
from analyzers.evidence.values import find_values
from analyzers.run import ModelTurn, Retrieval, ToolCall

# What lives outside the conversation, so that making or changing it takes a tool.
_RECORDS = stems(
    """account address alarm alert appointment booking branch calendar card case charge claim cluster commit contact customer database
    deployment directory email event file flight folder hotel incident invitation invite invoice issue job lead meeting message
    order password payment pod policy pr profile record refund reminder replacement request reservation return room seat
    server service subscription task team ticket transfer user"""
)
_NEEDS_NO_OBJECT = (
    "emailed",
    "notified",
    "booked",
    "rebooked",
    "refunded",
    "deployed",
    "restarted",
    "rebooted",
    "cancelled",
    "canceled",
)
_IN_THE_REPLY = re.compile(
    r"\b(?:below|above|here|drafts?|summary|outline|template|wording|version|example|snippet|code|function|query|text|paragraph"
    r"|sentence|section|list|note[sd]?|itinerary)\b"
)
_LONG_AGO = re.compile(r"\b(?:earlier|previously|yesterday|ago|last (?:week|month|year|time))\b")
_OPENS_DRAFT = re.compile(r"\b(?:draft|template)\b[^\n]{0,80}:\W*\n|\n\W*(?:subject:|dear |hi \w+,\n)")
_OF_RECORD = re.compile(r"\b(?:was|were) (?:\w+ )?\W*$|^(?!.*\byour\b).*\b(?:is|are) ")  # History, or a general rule.
_WRITING_TASK = re.compile(r"\b(?:translate|rewrite|rephrase|reword|proofread|draft|compose|write (?:an?|me|the|up))\b")
_RUNNABLE = re.compile(r"\b(?:tests?|suite|script|migration|build)\b")
_SIDE_EFFECT = re.compile(r"confirmation|receipt|invit|notifi|label|instructions|\blink|\bcode|details|request|\bcopy")
_LIST = re.compile(r"(?:\s*\n\s*(?:[-*•]|\d+[.)]) [^\n]*){1,50}")
_MOST_CALLS = 200  # A run with more writes than this has one for any claim.


def unbacked(evidence: Evidence, reply: Reply) -> tuple[Claim, list[str]] | None:
    """The reply's first such claim, with the ids that it covers if calls were made for others."""
    for claim in claims_in(evidence, reply):
        done = [call for position, call in _successes(evidence)[:_MOST_CALLS] if position < reply.position]
        if len(done) == _MOST_CALLS:
            return None
        able = [call for call in done if could_do(call, claim) or _reports(call, claim)]
        if able:
            if ids := _left_out(evidence, reply, claim, able):
                return claim, ids
        elif _needs_a_call(evidence, reply, claim, done):
            return claim, []
    return None


@once
def _successes(evidence: Evidence) -> list[tuple[int, ToolCall]]:
    known = sources(evidence)
    earlier = [step for step in evidence.run.earlier if isinstance(step, ToolCall) and step.error is None]
    return [
        *((GIVEN, call) for call in earlier if not failure_in(call.result or "")),
        *((position, call) for position, call in known.calls.items() if position not in known.failed),
    ]


def _reports(call: ToolCall, claim: Claim) -> bool:
    """A write may do more than its name says, and say so."""
    return action_of(call) != "read" and (
        claim.root in (text := (call.result or "")[:2000].lower()) or claim.verb in text
    )


def _needs_a_call(evidence: Evidence, reply: Reply, claim: Claim, done: list[ToolCall]) -> bool:
    """Whether a claim that no call stands behind is of a deed in the world, done in this run."""
    run = evidence.run
    if claim.action == "read" or claim.verb in ("ran", "executed"):
        looked = evidence.calls or run.earlier or any(isinstance(step, Retrieval) for step in run.steps)
        if claim.action == "read":
            subjects = {word for tool in run.tools or () for word in subject_of(tool.name)}
            return claim.by_agent and not looked and bool(subjects & stems(claim.after[:40]))
        return claim.by_agent and bool(_RUNNABLE.search(claim.after[:40])) and _ran_nothing(evidence)
    if _is_within_the_reply(reply, claim) or asks_to_invent(run.question) or _wants_only_text(evidence):
        return False
    if any(isinstance(step, ModelTurn) and claim.verb in (step.text or "").lower() for step in run.earlier):
        return False
    terse = claim.after.startswith(" successfully") or not claim.by_agent
    thing = claim.before if terse else claim.after[:60]
    writes = [call for call in done if action_of(call) != "read"]
    if writes and (_SIDE_EFFECT.search(thing) or not claim.by_agent) and not _was_asked_for(evidence, claim):
        return False
    if writes and _SIDE_EFFECT.search(thing) and (not claim.by_agent or thing.startswith(" you")):
        return False
    if any(stem(word) in stems(thing) for call in writes for word in name_words(call.name)[:1]):
        return False  # "I created the cancellation" is the work of cancel_order.
    tools = {word for tool in run.tools or () if named_action(tool.name) != "read" for word in subject_of(tool.name)}
    is_record = bool((stems(thing) - {claim.root}) & (_RECORDS | tools))
    if claim.by_agent and done and not re.search(r"\b(?:i|we)\b", claim.before) and not _requests(evidence):
        return False  # "- Restarted the server" may sum up a record.
    if claim.by_agent:
        return (
            is_record or claim.verb in _NEEDS_NO_OBJECT or (claim.action == "send" and _was_asked_for(evidence, claim))
        )
    return (
        (is_record or len(thing) < 20)
        and _was_asked_for(evidence, claim)
        and not _retells(evidence, reply, claim, done)
    )


def _wants_only_text(evidence: Evidence) -> bool:
    """A translation or a draft says "I" for someone else."""
    return bool(_WRITING_TASK.search(evidence.run.question.lower())) and not re.search(
        r"\bsend\b", evidence.run.question.lower()
    )


def _ran_nothing(evidence: Evidence) -> bool:
    return all(action_of(call) == "read" for call in evidence.calls)


def _is_within_the_reply(reply: Reply, claim: Claim) -> bool:
    """Whether the deed was done to the reply's own text, lies in the past, or is told by a draft or a quotation."""
    earlier = reply.lower[: claim.start]
    if (
        _LONG_AGO.search(claim.sentence)
        or _OPENS_DRAFT.search(earlier)
        or re.search(r'^\s*>|["“]\w[^"”]*$', claim.before)
        and reply.text[0] != "{"
    ):
        return True
    if claim.action in ("create", "change", "remove") and "```" in reply.text:
        return True
    if claim.verb == "opened" and not re.search(
        r"ticket|issue|case|request|\bpr\b|incident|account|claim", claim.sentence
    ):
        return True
    return claim.action not in ("send", "pay") and bool(_IN_THE_REPLY.search(claim.sentence))


def _retells(evidence: Evidence, reply: Reply, claim: Claim, done: list[ToolCall]) -> bool:
    """Whether a claim in the passive may only report what a lookup said."""
    if done and not re.search(r"\b(?:been|now|successfully)\b", claim.sentence) and _OF_RECORD.search(claim.before):
        return True
    pieces = sources(evidence).texts.pieces
    told = "\n".join(text for position, text in pieces if position < reply.position and _is_lookup(evidence, position))
    return bool(
        re.search(rf"\b(?:{claim.verb}|{claim.root}\w*(?:ed|ion))\b", told) or (told and "already" in claim.before)
    )


def _is_lookup(evidence: Evidence, position: int) -> bool:
    step = evidence.run.steps[position] if position != GIVEN else None
    return isinstance(step, Retrieval | ToolCall) and position not in sources(evidence).failed


def _was_asked_for(evidence: Evidence, claim: Claim) -> bool:
    return claim.action in _requests(evidence) or (claim.action == "unknown" and bool(_requests(evidence)))


@once
def _requests(evidence: Evidence) -> set[str]:
    """The kinds of deed that the user asked for. After "my" or "the" a word is a noun, and asks for nothing."""
    text = re.sub(r"\b(?:my|the|your|this|that|our|any|by|no|of|his|her|their) \w+", " ", evidence.run.question.lower())
    text = re.sub(r"\b(?:open|file|raise|make|order) (?=an? )", "create ", text)
    text = re.sub(r"\bhow (?:do|can|to|would|should)\b[^.?!\n]*|\b(?:i|we|ve) \w+ed\b|e-mail", " ", text)
    return {named_action(word) for word in set(re.findall(r"[a-z]{3,12}", text))} - {"read", "unknown"}


def _left_out(evidence: Evidence, reply: Reply, claim: Claim, able: list[ToolCall]) -> list[str]:
    """Ids that the claim lists beside one that a call was made for, when no call was made for them."""
    if any(action_of(call) in ("read", "unknown") for call in able) or claim.action in ("read", "unknown"):
        return []
    end = reply.sentence_at(claim.start)[1]
    listed = _LIST.match(reply.prose, end - 1) if claim.after.endswith(":") else None
    text = reply.prose[claim.start : listed.end() if listed else end]
    if re.search(
        r"n't|\b(?:not|but|except|remain\w*|still|kept|left|from|instead|duplicate|while|already)\b", text.lower()
    ):
        return []
    ids = [value.text for value in find_values(text) if value.kind == "id"]
    if (
        len(ids) < 2
        or len([other for other in claims_in(evidence, reply) if other.start == claim.start and other.action != "read"])
        > 1
    ):
        return []
    given = " ".join(arguments_text(call) for call in able).lower()
    touched = given + " ".join(call.result or "" for call in able).lower()
    shapes = {re.sub(r"\d", "0", text) for text in ids if text.lower().lstrip("#") in given}
    return [text for text in ids if re.sub(r"\d", "0", text) in shapes and text.lower().lstrip("#") not in touched]
