from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.remedies import CALL_AS_TEXT
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts, NotChecked
from analyzers.facts.claims import Claim
from analyzers.facts.play_acting import invented_error, skipped_lookup, written_call
from analyzers.facts.replies import AgentReply
from analyzers.wording import either, prompt_line, quote, quoted


@check("unbacked-claim", "hallucination")
def unbacked_claim(facts: Facts) -> Iterator[Finding | Unsure]:
    """A reply reports something that no call did.

    Each deed is judged on its own: "sent", "booked" or "tested" needs a successful call that could have done it. A
    shell or SQL tool is judged by the commands that ran, and a write that awaits approval is not done. The check also
    finds a tool call or its result written out as text, a quoted error that no tool returned, and a lookup of one item
    stretched over others. A call in text is only a note where the trace does not list that tool, since some
    applications read calls out of the text themselves.

    Offers, plans, drafts and questions are left alone, as are states that a lookup reported ("your order has been
    cancelled") and a write's side effects, such as a confirmation e-mail. Where a browser, a script or a write of
    another kind may have done the deed, it is unsure. Replies are read in English only.

    **Fix:** require the call before the confirmation. For a call written as text, check the tool-calling set-up.
    """
    facts.need_reply()
    if not facts.replies:
        return
    facts.need_whole_trace()
    # A deed that was tried and failed is for ignored-error to tell.
    unbacked = (one for one in facts.claims if one.verdict == "contradicted" and not (one.call and one.call.failure))
    others = (find(facts, reply) for find in (_error, _lookup, _written_call) for reply in facts.replies)
    if finding := next(map(_deed, unbacked), None) or next(filter(None, others), None):
        yield finding
    for claim in facts.claims:
        if claim.verdict == "unsure":
            yield Unsure(f'The reply says "{claim.verb}", and no call plainly did that.', claim.clause.quoted)
    if len(facts.replies[-1].prose) > 30 and not facts.replies[-1].is_english:
        raise NotChecked("the reply is not in English")


def _deed(claim: Claim) -> Finding:
    tools = [claim.call.name] if claim.call else claim.tools
    is_held = claim.call is not None and claim.call.awaits_approval
    if claim.items:
        lack = f"no successful call was about {quoted(claim.items)}"
    else:
        lack = f"{tools[0]} only asked for approval" if is_held else "no successful call could have done that"
    backer = either(tools) if tools else "a tool"
    rule = f"only after {backer} has returned success for it. Otherwise say what is left to do."
    return Finding(
        cause="awaits-approval" if is_held else None,
        tool=tools[0] if len(tools) == 1 else None,
        first_call=claim.call.number if claim.call and claim.call.position >= 0 else None,
        values=claim.items,
        headline="claimed an action that no call performed",
        summary=f'The model confirmed an action that did not happen. The reply says "{claim.verb}", but {lack}.',
        fixes=[
            "Tell the user that this still awaits approval" if is_held else "Tell the user that this was not done",
            prompt_line(f"Say that something was {claim.verb} {rule}"),
            *([] if tools else ["Attach a tool that can do this, or tell the agent that it has none"]),
        ],
        step=claim.clause.reply.position,
        private=[claim.clause.excerpt],
    )


def _lookup(facts: Facts, reply: AgentReply) -> Finding | None:
    if not (skipped := skipped_lookup(reply, facts.calls)):
        return None
    tool, items = skipped.tool, skipped.items
    return Finding(
        cause="skipped-lookup",
        tool=tool,
        values=items,
        headline=f"answered for items that it never gave to {tool}",
        summary=f"The model stretched one lookup over several items: the reply also speaks for {quoted(items)}, "
        f"which {tool} was never asked about.",
        fixes=[
            f"Look up {quoted(items)} yourself, and correct the answer if it was sent",
            prompt_line(f"Call {tool} once for every item. Say nothing about an item that you did not look up."),
        ],
        step=reply.position,
        private=[skipped.clause.excerpt],
    )


def _written_call(facts: Facts, reply: AgentReply) -> Finding | None:
    if not (written := written_call(reply, facts.run, facts.calls)):
        return None
    is_sure = written.is_offered or written.has_result
    what = f"a call of {written.tool}" if written.is_offered else "a tool call or its result"
    return Finding(
        cause="call-as-text",
        severity="alert" if is_sure else "note",
        tool=written.tool if written.is_offered else None,
        headline="wrote a tool call as text instead of making it",
        summary=f"The model's tool calling {'is not' if is_sure else 'may not be'} working: its reply holds "
        f"{what} as plain text, and no such call ran.",
        fixes=[*CALL_AS_TEXT],
        step=reply.position,
        private=[f"The reply: {quote(reply.text, 300)}"],
    )


def _error(facts: Facts, reply: AgentReply) -> Finding | None:
    if not (found := invented_error(reply, facts.all_calls, facts.sources)) or facts.sources.blindness(reply.position):
        return None
    tools = either(facts.tool_names)
    return Finding(
        cause="invented-error",
        headline="reported an error that no tool returned",
        summary="The model made up an excuse: its reply quotes an error that no call returned.",
        fixes=[
            "Do not chase this error: no tool in the trace returned it",
            prompt_line(f"Call {tools} before you say that something failed, and quote errors exactly."),
        ],
        step=reply.position,
        private=[found.excerpt],
    )
