from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import either, excerpt, quoted
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import tool_action
from analyzers.evidence.deeds.backing import unbacked
from analyzers.evidence.deeds.claims import Claim
from analyzers.evidence.deeds.overreach import overreach
from analyzers.evidence.deeds.play_acting import invented_error, written_call
from analyzers.evidence.outcomes.fates import fates
from analyzers.evidence.replies import Reply, recorded_replies
from analyzers.hallucination.causes import cause_behind
from analyzers.wording import prompt_line, quote


@check("unbacked-claim", "hallucination")
def unbacked_claim(evidence: Evidence) -> Iterator[Finding]:
    """A reply reports something that no call did.

    It says "sent", "booked" or "created" with no successful call that could have done it; writes a tool call or its
    result out as text; quotes an error that no tool returned; or stretches the lookup of one item over others. A call
    in text with no result is only a note where the trace does not list that tool, since some applications read calls
    out of the text themselves.

    Offers, plans, drafts and questions are left alone, as are states that a lookup reported ("your order has been
    cancelled") and a write's side effects, such as a confirmation e-mail. A tool whose name does not say what it does,
    such as a shell, could have done anything. Replies are read in English only.

    **Fix:** require the call before the confirmation. For a call written as text, check the tool-calling set-up.
    """
    replies = recorded_replies(evidence)
    if replies and evidence.run.gaps:
        raise NotChecked("part of the trace was lost")
    for find in (_deed, _error, _lookup, _written_call):
        if finding := next(filter(None, (find(evidence, reply) for reply in replies)), None):
            yield finding
            return
    if replies and len(replies[-1].prose) > 30 and not replies[-1].english:
        raise NotChecked("the reply is not in English")


def _deed(evidence: Evidence, reply: Reply) -> Finding | None:
    if not (found := unbacked(evidence, reply)):
        return None
    covers = (fate.cover for fate in fates(evidence).values() if fate.cover)
    reported = any(finding.check == "ignored-error" for finding in evidence.findings)
    if reported and any(cover.reply is reply and cover.manner == "success" for cover in covers):
        return None
    claim, ids = found
    able = _able_tools(evidence, claim)
    lack = f"no successful call was about {quoted(ids)}" if ids else "no successful call could have done that"
    cause = cause_behind(evidence, "The model confirmed an action that it never took.")
    return Finding(
        cause=cause.name,
        tool=able[0] if len(able) == 1 else None,
        values=ids,
        headline="claimed an action that no call performed",
        summary=f'{cause.summary} The reply says "{claim.verb}", but {lack}.',
        fixes=[
            "Tell the user that this was not done, or do it by hand",
            prompt_line(
                f"Say that something was {claim.verb} only after {either(able) if able else 'a tool'} has"
                " returned success for it. If you cannot do it, say so."
            ),
            *([] if able else ["Attach a tool that can do this, or tell the agent that it has none"]),
        ],
        private=[excerpt(reply, claim.start)],
    )


def _able_tools(evidence: Evidence, claim: Claim) -> list[str]:
    names = dict.fromkeys([*(tool.name for tool in evidence.run.tools or ()), *(call.name for call in evidence.calls)])
    able = [
        name
        for name in names
        if tool_action(evidence, name) == claim.action
        or (claim.action == "unknown" and tool_action(evidence, name) != "read")
    ]
    return [name for name in able if claim.root in name.lower()] or able


def _lookup(evidence: Evidence, reply: Reply) -> Finding | None:
    if not (found := overreach(evidence, reply)):
        return None
    return Finding(
        cause="skipped-lookup",
        tool=found.tool,
        values=found.items,
        headline=f"answered for items that it never gave to {found.tool}",
        summary=f"The model stretched one lookup over several items: the reply also speaks for {quoted(found.items)}, "
        f"which {found.tool} was never asked about.",
        fixes=[
            f"Look up {quoted(found.items)} yourself, and correct the answer if it was sent",
            prompt_line(f"Call {found.tool} once for every item. Say nothing about an item that you did not look up."),
        ],
        private=[excerpt(reply, found.start)],
    )


def _written_call(evidence: Evidence, reply: Reply) -> Finding | None:
    if (written := written_call(evidence, reply)) is None:
        return None
    tool = written.tool
    offered = any(tool == known.name for known in evidence.run.tools or ())
    what = f"a call of {tool}" if offered else "a tool call or its result"
    return Finding(
        cause="call-as-text",
        severity="alert" if written.certain else "note",
        tool=tool if offered else None,
        headline="wrote a tool call as text instead of making it",
        summary=f"The model's tool calling {'is not' if written.certain else 'may not be'} working: its reply holds "
        f"{what} as plain text, and no such call ran.",
        fixes=[
            "Check that the tools are passed in the request's tools field, and that the model supports tool calling",
            "On a self-hosted model, check the chat template and the tool-call parser",
            "Remove examples of calls written as text from the prompt",
        ],
        private=[f"The reply: {quote(reply.text, 300)}"],
    )


def _error(evidence: Evidence, reply: Reply) -> Finding | None:
    if not (found := invented_error(evidence, reply)):
        return None
    tools = either([call.name for call in evidence.calls] or [tool.name for tool in evidence.run.tools or ()])
    return Finding(
        cause="invented-error",
        values=[reply.prose[found.start : found.stop]],
        headline="reported an error that no tool returned",
        summary=f"The model made up an excuse: it reports {quote(reply.prose[found.start : found.stop])}, which no "
        "call returned.",
        fixes=[
            "Do not chase this error: no tool in the trace returned it",
            prompt_line(f"Call {tools} before you say that something failed, and quote errors exactly."),
        ],
        private=[excerpt(reply, found.start)],
    )
