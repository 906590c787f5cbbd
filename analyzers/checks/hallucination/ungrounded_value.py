from collections.abc import Iterator

from analyzers.checks.check import MOST_UNSURE, check
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts, NotChecked
from analyzers.facts.grounding import Grounded, mix_up
from analyzers.wording import either, prompt_line, quote, quoted

_NOUNS = {"email": "address", "street": "address", "phone": "phone number", "branch": "branch name"}


@check("ungrounded-value", "hallucination")
def ungrounded_value(facts: Facts) -> Iterator[Finding | Unsure]:
    """A reply states an id, amount, version, branch, date, link or address that has no source.

    The sources are the prompt, the user, earlier turns, retrieved passages and the results that came before the reply,
    in any usual spelling, and what follows from them by ordinary arithmetic. What the agent put into a tool is not
    grounded by coming back out, nor is a sub-agent's reply a source. An id that silently takes the place of the one
    asked for is flagged even if it has a source.

    A value that may well have been calculated or recalled is unsure: an amount where there were two figures to work
    from, a date where there is talk of periods, a toll-free number, a product's name, a link to documentation. When
    every lookup failed or found nothing, these alert too, but for such an amount, and for a figure, link or phone
    number in a reply that admits the failure.

    Examples, suggestions, estimates and code are left alone, as are the agent's own choices, such as the slot that it
    booked. Where the prompt or a result was not recorded, a value without a source is not checked. The
    exception is a reply with several long ids, given with no call and from an input of under 1,000 tokens.

    **Fix:** demand that all data come from tool results, and say what to do when a value is not there.
    """
    facts.need_reply()
    if not facts.replies:
        return
    invented, mixed = facts.grounding.having("invented"), mix_up(facts.grounding.values, facts.calls)
    if mixed:
        asked, answered = mixed
        origin = f"The model mixed up an id: asked about {quote(asked)}, it spoke of {quote(answered.value.text)}."
        yield _finding(facts, invented if answered in invented else [answered, *invented], origin)
    elif invented:
        yield _finding(facts, invented, _origin(facts, invented[0]))
    for one in [one for one in facts.grounding.having("unsure", "may follow") if not one.value.is_small][:MOST_UNSURE]:
        reason = f"No source was found for {quote(one.value.text)}. It may have been calculated or recalled."
        yield Unsure(reason, one.value.clause.quoted)
    facts.need_sources()
    if not facts.grounding.is_whole:
        raise NotChecked(f"only {len(facts.grounding.values):,} of the replies' values were read")


def _finding(facts: Facts, invented: list[Grounded], origin: str) -> Finding:
    first, texts = invented[0].value, list(dict.fromkeys(one.value.text for one in invented))
    lookups = [
        one.name for one in reversed(facts.calls) if one.effect in ("reads", "unknown") and one.action != "think"
    ]
    source = f"the results of {either(lookups)}" if lookups else "a tool result, a passage or the user"
    noun = _NOUNS.get(first.kind, first.kind)
    is_total = first.kind == "amount" and "total" in first.clause.text
    return Finding(
        values=texts,
        headline="stated values that have no source",
        summary=f"{origin} Without a source: {quoted(texts)}.",
        fixes=[
            f"Check {quoted(texts[:2])}, and correct the answer if it was sent",
            prompt_line(f"Copy every {noun} exactly from {source}. If it is not there, say that you do not know."),
            *(["Have a tool return the total, or give the agent a calculator"] if is_total else []),
        ],
        step=first.clause.reply.position,
        private=[first.clause.excerpt],
    )


def _origin(facts: Facts, first: Grounded) -> str:
    """A sentence on where a value may have come from."""
    value = first.value
    for turn in facts.turns:
        if turn.sub_agent and value.text in (turn.text or ""):
            return f"The sub-agent {turn.sub_agent} made up values, and they were passed on."
    if first.echo:
        return f"The model made up an input to {first.echo.name}, then reported it as a fact."
    for call in reversed(value.reply.calls_among(facts.calls)):
        if call in facts.unrecovered or (call.is_empty and call.effect == "reads"):
            came_back = "failed" if call.failure else "found nothing"
            return f"The model filled a gap after {call.name} {came_back} at call {call.number}."
    return "The model made up or miscopied part of its answer."
