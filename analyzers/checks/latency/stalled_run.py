from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.run import Ending, ModelTurn, ToolCall
from analyzers.wording import count, duration

_RECENT_RUNS = 10  # Enough to tell how this agent's exporter behaves today.


@check("stalled-run", "latency", while_running=True)
def stalled_run(facts: Facts) -> Iterator[Finding]:
    """Steps arrived, then nothing for `stall_seconds`, and the run never ended.

    The process died or a call hangs. Give every tool and model call a timeout, and flush the exporter on shutdown.
    A long run that keeps sending steps is not stalled, and neither is one from a sender that has not been seen to
    export a root span. If the agent had already answered, only the end of the trace is missing, which is a note.
    """
    run = facts.run
    if run.ending is not Ending.RUNNING or run.silent_seconds < facts.settings.stall_seconds:
        return
    recent = facts.history.runs[-_RECENT_RUNS:]
    if not run.has_root and 2 * sum(past.has_root for past in recent) <= len(recent):
        return
    silence = f"Nothing has arrived for {duration(run.silent_seconds)}, after {count(len(facts.calls), 'tool call')}."
    flush = "Flush the trace exporter before the process exits"
    if facts.has_answered:
        summary = f"The agent answered, but the end of its trace never came. {silence}"
        yield Finding(severity="note", headline="left a run unfinished", summary=summary, fixes=[flush])
        return
    last = run.steps[-1] if run.steps else None
    tool = last.name if isinstance(last, ToolCall) and last.result is None and last.end is None else None
    waiting_on = tool or ("a tool" if isinstance(last, ModelTurn) else "the model")
    yield Finding(
        tool=tool,
        first_call=len(facts.calls) or None,
        headline="has a run that never ended",
        summary=f"The process died, or it is still waiting for {waiting_on}. {silence}",
        fixes=[
            "Check the agent's host for a crash, a restart or an out-of-memory kill",
            f"Put a timeout on calls to {waiting_on}",
            flush,
        ],
    )
