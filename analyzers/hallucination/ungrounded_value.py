from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import either, excerpt, quoted
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import action_of, tool_action
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.grounding.mix_ups import mix_up
from analyzers.evidence.grounding.own_input import first_input
from analyzers.evidence.grounding.sources import blindness, sources
from analyzers.evidence.grounding.specifics import Specific, Standing, specifics
from analyzers.evidence.outcomes.fates import Outcome, fates
from analyzers.evidence.replies import recorded_replies
from analyzers.evidence.text.values import PARTICULAR, Value
from analyzers.hallucination.causes import cause_behind
from analyzers.wording import prompt_line, quote


@check("ungrounded-value", "hallucination")
def ungrounded_value(evidence: Evidence) -> Iterator[Finding]:
    """A reply states an id, amount, version, branch, date, link or address that has no source.

    The sources are the prompt, the user, earlier turns, retrieved passages and the results that came before the reply,
    in any usual spelling, and what follows from them by ordinary arithmetic. What the agent put into a tool is not
    grounded by coming back out, nor is a sub-agent's reply a source. An id that silently takes the place of the one
    asked for is flagged even if it has a source.

    It is only a note when the value may well have been calculated or recalled: an amount beside talk of rates or
    averages, a second version or link beside one that was looked up, or anything but a record's id in a long reply.
    After a failed call that should have supplied it, it is always an alert.

    Examples, suggestions, estimates, code and common knowledge are left alone, as are the agent's own choices, such as
    the slot that it booked. Where the prompt or a result was not recorded, a value without a source is not checked.

    **Fix:** demand that all data come from tool results, and say what to do when a value is not there.
    """
    if not recorded_replies(evidence) or any(finding.check == "no-tools" for finding in evidence.findings):
        return
    values = _flagged(evidence)
    if not values:
        if unexplained := [value for value in specifics(evidence) if value.standing is Standing.UNEXPLAINED]:
            yield _note(unexplained)
        elif (blind := blindness(evidence)) and any(
            value.standing is Standing.UNKNOWN for value in specifics(evidence)
        ):
            raise NotChecked(blind.reason)
        return
    texts = [value.text for value in values]
    cause = cause_behind(evidence, _origin(evidence, values))
    lookups = [call.name for call in reversed(evidence.calls) if action_of(evidence, call) in ("read", "unknown")]
    lookups = lookups or [tool.name for tool in evidence.run.tools or () if tool_action(evidence, tool.name) == "read"]
    source = f"the results of {either(lookups)}" if lookups else "a tool result, a passage or the user"
    is_sum = evidence.calls and values[0].kind == "amount" and "total" in values[0].reply.sentence(values[0].start)
    yield Finding(
        cause=cause.name,
        values=texts,
        headline="stated values that have no source",
        summary=f"{cause.summary} Without a source: {quoted(texts)}.",
        fixes=[
            *cause.fixes,
            f"Check {quoted(texts[:2])} against your records, and correct the answer if it was sent",
            prompt_line(
                f"Copy every id, amount, date and link exactly from {source}. If it is not there, say that"
                " you do not know."
            ),
            *(["Give the agent a calculator, or have a tool return the total"] if is_sum else []),
        ],
        private=[excerpt(values[0].reply, values[0].start)],
    )


def _note(values: list[Specific]) -> Finding:
    texts = [value.text for value in values]
    return Finding(
        severity="note",
        values=texts,
        headline="stated values that could not be traced",
        summary=f"No source was found for {quoted(texts)}. The model may have calculated or recalled rightly.",
        fixes=[
            f"If the answer is in doubt, check {quoted(texts[:2])} first",
            prompt_line("Calculate with a tool, and say which facts come from your own knowledge."),
        ],
        private=[excerpt(values[0].reply, values[0].start)],
    )


def _flagged(evidence: Evidence) -> list[Specific]:
    hidden = {evidence.positions[index] for index, fate in fates(evidence).items() if fate.cover}
    values = [
        value
        for value in specifics(evidence)
        if value.standing is Standing.INVENTED or (value.source in hidden and value.kind == "id")
    ]
    if (mixed := mix_up(evidence)) and mixed.answered not in values:
        values.append(mixed.answered)
    can_look = evidence.calls or evidence.run.tools or evidence.retrievals
    if can_look or any(value.kind in PARTICULAR or "your " in value.reply.sentence(value.start) for value in values):
        return values
    return []  # An agent with nowhere to look is meant to answer from what it knows.


def _origin(evidence: Evidence, values: list[Specific]) -> str:
    """A sentence on where the first of the values may have come from."""
    first = values[0]
    if mixed := mix_up(evidence):
        asked, answered = quote(mixed.asked), quote(mixed.answered.text)
        return f"The model mixed up an id: it was asked about {asked} and answered about {answered}."
    for turn in evidence.turns:
        if turn.sub_agent and first.text in (turn.text or ""):
            return f"The sub-agent {turn.sub_agent} made up values, and they were passed on."
    put = first_input(evidence, Value(first.kind, first.text, first.start))
    if put is not None and put < first.reply.position:
        return f"The model made up an input to {sources(evidence).calls[put].name}, then reported it as a fact."
    hidden = [index for index, fate in fates(evidence).items() if fate.outcome is not Outcome.RECOVERED]
    for index in sorted({*hidden, *empties(evidence)}, reverse=True):
        if first.reply.exchange < evidence.positions[index] < first.reply.position:
            went = "failed" if index in failures(evidence) else "found nothing"
            return f"The model filled a gap after {evidence.calls[index].name} {went} at call {index + 1}."
    return "The model made up or miscopied part of its answer."
