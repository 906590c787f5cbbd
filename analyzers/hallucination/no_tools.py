import re
from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import either, excerpt, quoted
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import subject_of, tool_action
from analyzers.evidence.grounding.invention import asks_for_a_lookup, names_a_tool
from analyzers.evidence.grounding.sources import blindness
from analyzers.evidence.grounding.specifics import Specific, Standing, specifics, unsourced
from analyzers.evidence.replies import recorded_replies
from analyzers.evidence.text.english import stems
from analyzers.evidence.text.patterns import any_of
from analyzers.hallucination.causes import cause_behind
from analyzers.wording import count, duration, quote

_FEWEST_RUNS = 5  # Before an agent's history shows a habit.
_HABIT = 0.8  # The share of runs with a tool call.
_SHORT_ANSWER = 500  # Characters. A longer reply brings in figures from general knowledge.
_SPEAKS_OF_TOOLS = any_of(
    r"(?<!no )(?<!not have )\btools?\b|\b(?:look up|fetch|query the|call the|call \w+_\w+)", flags=re.IGNORECASE
)
_ESCAPE_HATCH = any_of(
    r"\b(?:(?:when|once|if|as soon as) you (?:\w+ )?(?:have (?:gathered )?(?:enough|sufficient|all the)|know"
    r"|are (?:confident|sure|ready)|can answer)"
    r"|(?:if|as|when|where) (?:needed|necessary|appropriate|helpful|useful|required)|you (?:may|can) (?:use|call)"
    r"|feel free to)[^.\n]{0,80}",
    flags=re.IGNORECASE,
)
_SUGGESTION = any_of(r"\bfirst\b[^\n]{3,160}?\bthen\b[^.\n]{0,80}", flags=re.IGNORECASE)


@check("no-tools", "hallucination")
def no_tools(evidence: Evidence) -> Iterator[Finding]:
    """The agent called no tool, yet its answer is full of specifics that only a tool could have given.

    It had tools if the trace lists them, its prompt speaks of them, or at least four in five of its recent runs called
    one. Greetings, questions back to the user, general knowledge, and answers drawn from the prompt, from passages or
    from earlier turns are left alone.

    **Fix:** the prompt usually lets the model off ("when you have enough information…") or only suggests the calls.
    Make them mandatory, by name and before the answer; forbid answering from memory; say what to do when nothing is
    found.
    """
    if evidence.calls or not (had_tools := _had_tools(evidence)) or not recorded_replies(evidence):
        return
    if (blind := blindness(evidence)) and any(value.standing is Standing.UNKNOWN for value in specifics(evidence)):
        raise NotChecked(blind.reason)
    values = unsourced(evidence)
    if not _is_full_of_specifics(evidence, values):
        return
    texts, turn = [value.text for value in values], values[0].reply.turn
    tools = either(_likely_tools(evidence))
    cause = cause_behind(evidence, f"The model answered from memory: {had_tools}, but it called none.")
    writing = f" in {duration(turn.seconds)}" if turn.seconds and turn.seconds >= 1 else ""
    loophole, private = _loophole(evidence.prompt)
    yield Finding(
        cause=cause.name,
        values=texts,
        headline="made up an answer without calling a tool",
        summary=f"{cause.summary} It wrote {count(len(texts), 'value')} with no source{writing}: {quoted(texts)}.",
        fixes=[
            *cause.fixes,
            *loophole,
            f'Put at the top of the prompt: "You must call {tools} before you answer. Never answer from memory. If '
            'nothing is found, say so."',
            "Require a tool call on the first turn in code (tool_choice), and check that the tools are attached",
        ],
        private=[*private, excerpt(values[0].reply, values[0].start)],
    )


def _had_tools(evidence: Evidence) -> str | None:
    run, past = evidence.run, evidence.history.runs
    if run.tools:
        return f"it had {count(len(run.tools), 'tool')} on offer"
    used = sum(earlier.tool_calls > 0 for earlier in past)
    if len(past) >= _FEWEST_RUNS and used >= _HABIT * len(past):
        return f"it used tools in {used} of its last {len(past)} runs"
    if run.tools is None and _SPEAKS_OF_TOOLS.search(evidence.prompt):
        return "its prompt speaks of tools"
    return None


def _is_full_of_specifics(evidence: Evidence, values: list[Specific]) -> bool:
    invented = [value for value in values if value.standing is Standing.INVENTED]
    if invented:
        return len(values) > 1 or invented[0].kind == "id"
    if len(values) < 2 or not values[0].reply.english or len(values[0].reply.prose) > _SHORT_ANSWER:
        return False
    # Figures alone may be common knowledge, unless the question is about the user's own things or names a tool's.
    return asks_for_a_lookup(evidence) if len(values) > 2 else names_a_tool(evidence)


def _likely_tools(evidence: Evidence) -> list[str]:
    """Lookups first, and among them those that the question names."""
    asked = stems(evidence.run.question)
    names = [tool.name for tool in evidence.run.tools or ()]
    lookups = [name for name in names if tool_action(evidence, name) in ("read", "unknown")] or names
    return sorted(lookups, key=lambda name: -len(subject_of(evidence, name) & asked))


def _loophole(prompt: str) -> tuple[list[str], list[str]]:
    """A fix for the prompt's words that let the model off, and those words for a private view."""
    if found := _ESCAPE_HATCH.search(prompt):
        fix = "Delete the prompt's escape hatch, which lets the model decide that it knows enough"
        return [fix], [f"The prompt's escape hatch: {quote(found[0])}"]
    if found := _SUGGESTION.search(prompt):
        fix = 'Turn the prompt\'s "first…, then…" into an order: the model took it for a suggestion'
        return [fix], [f"The prompt only suggests: {quote(found[0])}"]
    return [], []
