from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.wording import count


@check("skipped-steps", "hallucination")
def skipped_steps(facts: Facts) -> Iterator[Finding]:
    """A note: the platform reported a number of iterations that the spans do not bear out.

    Platforms count model turns, rounds of tool calls or the calls themselves, with or without the final answer and
    sub-agents' work. A figure that fits any of these is left alone.

    **Fix:** find the step that has no span. Either it never ran, or it is not instrumented.
    """
    reported, turns, calls = facts.run.iterations, facts.turns, facts.calls
    if not reported:
        return
    own = [turn for turn in turns if not turn.sub_agent]
    rounds = {call.round for call in calls}
    fitting = {len(turns), len(own), sum(turn.calls_tools for turn in own), len(calls), len(rounds), len(rounds) + 1}
    if reported in fitting or (not turns and reported <= len(calls)):
        return
    seen = f"{count(len(turns), 'model turn')} and {count(len(calls), 'tool call')}"
    yield Finding(
        severity="note",
        headline="reported steps that its trace does not match",
        summary=f"A step may not have run, or was not traced: the platform reported {count(reported, 'iteration')}, "
        f"but the trace has {seen}.",
        fixes=[
            "Compare the trace with the steps that the prompt asks for, and find the one without a span",
            "If that step did run, instrument it",
        ],
    )
