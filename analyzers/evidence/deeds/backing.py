"""Finds a claimed deed that no successful call stands behind."""

import re

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, is_write
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.calls.results import failure_in
from analyzers.evidence.deeds.claims import Claim, claims_in, could_do
from analyzers.evidence.deeds.nature import takes_a_call
from analyzers.evidence.grounding.sources import GIVEN, arguments_text
from analyzers.evidence.replies import Reply
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.values import find_values
from analyzers.run import ToolCall

_LIST = any_of(r"(?:\s{0,4}\n {0,12}(?:[-*•]|\d+[.)]) [^\n]*){1,50}")
_SETS_APART = any_of(r"n't|\b(?:not|but|except|remain\w*|still|kept|left|from|instead|duplicate|while|already)\b")
_MOST_CALLS = 200  # A run with more successful calls than this has one for any claim.


def unbacked(evidence: Evidence, reply: Reply) -> tuple[Claim, list[str]] | None:
    """The reply's first such claim, with the ids that it covers if calls were made for others."""
    if _all_is_possible_from(evidence) < reply.position or not (claims := claims_in(evidence, reply)):
        return None
    done = [call for position, call in _successes(evidence) if position < reply.position]
    for claim in claims:
        able = [call for call in done if could_do(evidence, call, claim) or _reports(evidence, call, claim)]
        if not able and takes_a_call(evidence, reply, claim, done):
            return claim, []
        is_sole = sum(other.start == claim.start and other.action != "read" for other in claims) == 1
        if (
            able
            and is_sole
            and all(is_write(evidence, call) for call in able)
            and (ids := _left_out(reply, claim, able))
        ):
            return claim, ids
    return None


@once
def _all_is_possible_from(evidence: Evidence) -> int:
    """The position from which any claim has a call behind it: one that could do anything, or one of very many."""
    for number, (position, call) in enumerate(_successes(evidence), 1):
        if number == _MOST_CALLS or action_of(evidence, call) == "unknown":
            return position
    return len(evidence.run.steps)


@once
def _successes(evidence: Evidence) -> list[tuple[int, ToolCall]]:
    calls, failed = enumerate(zip(evidence.positions, evidence.calls, strict=True)), failures(evidence)
    earlier = [step for step in evidence.run.earlier if isinstance(step, ToolCall) and step.error is None]
    return [
        *((GIVEN, call) for call in earlier if not failure_in(call.result or "")),
        *(placed for index, placed in calls if index not in failed),
    ][:_MOST_CALLS]


def _reports(evidence: Evidence, call: ToolCall, claim: Claim) -> bool:
    """A write may do more than its name says, and say so."""
    said = "" if action_of(evidence, call) == "read" else (call.result or "")[:2000].lower()
    return claim.root in said or claim.verb in said


def _left_out(reply: Reply, claim: Claim, able: list[ToolCall]) -> list[str]:
    """Ids that the claim lists beside one that a call was made for, when no call was made for them."""
    end = reply.sentence_at(claim.start)[1]
    listed = _LIST.match(reply.prose, end - 1) if claim.after.endswith(":") else None
    text = reply.prose[claim.start : listed.end() if listed else end]
    ids = {value.text: value.text.lower().lstrip("#") for value in find_values(text) if value.kind == "id"}
    if len(ids) < 2 or claim.action in ("read", "unknown") or _SETS_APART.search(text.lower()):
        return []
    given = " ".join(arguments_text(call) for call in able).lower()
    touched = given + " ".join(call.result or "" for call in able).lower()
    shapes = {re.sub(r"\d", "0", bare) for bare in ids.values() if bare in given}
    return [spelt for spelt, bare in ids.items() if re.sub(r"\d", "0", bare) in shapes and bare not in touched]
