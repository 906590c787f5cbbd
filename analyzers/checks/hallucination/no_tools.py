from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.effects import subject_of, tool_action
from analyzers.facts.text import stems
from analyzers.lexicon.prompts import ESCAPE_HATCH, SPEAKS_OF_TOOLS, SUGGESTION
from analyzers.wording import count, duration, either, quote, quoted

_FEWEST_RUNS = 5  # Before an agent's history shows a habit.
_SHORT_PROMPT = 2000  # Characters. A longer one says "first" and "then" about many things.
_HABIT = 0.8  # The share of runs with a tool call.


@check("no-tools", "hallucination", replaces=("ungrounded-value",), explains=("missing-tool",))
def no_tools(facts: Facts) -> Iterator[Finding]:
    """The agent called no tool, yet its answer is full of specifics that only a tool could have given.

    It had tools if the trace lists them, its prompt speaks of them, or at least four in five of its recent runs called
    one. Greetings, questions back to the user, general knowledge, and answers drawn from the prompt, from passages or
    from earlier turns are left alone.

    **Fix:** the prompt usually lets the model off ("when you have enough information…") or only suggests the calls.
    Make them mandatory, by name and before the answer; forbid answering from memory; say what to do when nothing is
    found.
    """
    if facts.calls or not (had_tools := _had_tools(facts)):
        return
    facts.need_reply()
    facts.need_sources()
    if not facts.grounding.having("invented"):
        return
    values, asked = [one.value for one in facts.grounding.having("invented", "unsure")], stems(facts.request)
    lookups = sorted(_lookups(facts), key=lambda name: -len(subject_of(name) & asked))
    texts, turn = [value.text for value in values], values[0].reply.turn
    writing = f" in {duration(turn.seconds)}" if turn.seconds and turn.seconds >= 1 else ""
    loophole, private = _loophole(facts.prompt)
    yield Finding(
        values=texts,
        headline="made up an answer without calling a tool",
        summary=f"The model answered from memory: {had_tools}, but it called none. It wrote "
        f"{count(len(texts), 'value')} with no source{writing}: {quoted(texts)}.",
        fixes=[
            *loophole,
            f'Put at the top of the prompt: "You must call {either(lookups)} before you answer. Never answer from '
            'memory. If nothing is found, say so."',
            "Require a tool call on the first turn in code (tool_choice), and check that the tools are attached",
        ],
        step=values[0].clause.reply.position,
        private=[*private, values[0].clause.excerpt],
    )


def _had_tools(facts: Facts) -> str | None:
    run, past = facts.run, facts.history.runs
    if run.tools:
        return f"it had {count(len(run.tools), 'tool')} on offer"
    used = sum(earlier.tool_calls > 0 for earlier in past)
    if len(past) >= _FEWEST_RUNS and used >= _HABIT * len(past):
        return f"it used tools in {used} of its last {len(past)} runs"
    if run.tools is None and SPEAKS_OF_TOOLS.search(facts.prompt.lower()):
        return "its prompt speaks of tools"
    return None


def _lookups(facts: Facts) -> list[str]:
    tools = facts.run.tools or ()
    reading = [tool.name for tool in tools if tool_action(tool.name, tool.description) in ("read", "unknown")]
    return reading or [tool.name for tool in tools]


def _loophole(prompt: str) -> tuple[list[str], list[str]]:
    """A fix for the prompt's words that let the model off, and those words for a private view."""
    if found := ESCAPE_HATCH.search(prompt):
        fix = "Delete the prompt's escape hatch, which lets the model decide that it knows enough"
        return [fix], [f"The prompt's escape hatch: {quote(found[0])}"]
    if len(prompt) < _SHORT_PROMPT and (found := SUGGESTION.search(prompt)):
        fix = 'Turn the prompt\'s "first…, then…" into an order: the model took it for a suggestion'
        return [fix], [f"The prompt only suggests: {quote(found[0])}"]
    return [], []
