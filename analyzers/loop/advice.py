"""Puts a loop into words: what happened, and what to change."""

from analyzers.error.advice import in_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.loop.account import varied, what_happened
from analyzers.loop.cause import Cause
from analyzers.loop.series import Series
from analyzers.wording import count, prompt_line


def explain(evidence: Evidence, series: Series, cause: Cause) -> tuple[str, list[str]]:
    """The summary and the fixes."""
    tool = evidence.calls[series.main[0]].name
    if cause.name == "tool":
        reason, fixes = _tool_trouble(evidence, series, tool)
    elif cause.name == "memory":
        reason, fixes = _forgetting(cause, tool)
    elif cause.name == "exit":
        reason, fixes = _no_exit(evidence, series, cause, tool)
    else:
        reason, fixes = _no_plan(evidence, series, tool)
    return f"{reason} {what_happened(evidence, series)}", fixes


def _tool_trouble(evidence: Evidence, series: Series, tool: str) -> tuple[str, list[str]]:
    failure = failures(evidence).get(series.main[-1])
    cap = f"Cap retries of {tool} at 2 in code"
    if not failure:
        return "The agent does not accept an empty result as an answer.", [
            f"Check that {tool} covers this data; if not, name the right tool or filter in the prompt",
            prompt_line(f"If {tool} finds nothing twice, stop searching and say what you looked for."),
            f"Make {tool} say in words that nothing matched, and what to try instead",
            cap,
        ]
    if failure.kind == "unknown-tool":
        return "The model wants a tool that it does not have.", [
            remedy(failure, tool),
            prompt_line("Use only the tools you were given. If none fits, say so and stop."),
            "End the run in code after two calls to unknown tools",
        ]
    if failure.transient:
        reason = f"{in_words(failure)}, and the model keeps retrying."
        line = f"If {tool} fails twice, stop and tell the user that it is unavailable."
    elif varied(evidence, series) and failure.kind in ("input", "not-found"):
        reason = "The model is guessing at an input that the tool keeps rejecting."
        line = f"Never guess an input for {tool}. After two failures, look the value up or ask the user."
    else:
        reason = f"{in_words(failure)}, and retrying cannot fix that."
        line = f"If {tool} gives the same error twice, do not try it again. Take another approach, or report the error."
    return reason, [remedy(failure, tool), prompt_line(line), cap]


def _forgetting(cause: Cause, tool: str) -> tuple[str, list[str]]:
    reason = (
        f"The agent forgot work it had done: {cause.sign}."
        if cause.sign
        else "The agent seems to forget work it did earlier."
    )
    return reason, [
        f"Keep a running record of findings, with what {tool} returned, and put it in every model call",
        "Summarise old turns instead of dropping them, and pin the original task",
        prompt_line(f"Before calling {tool}, check your notes. Never fetch the same thing twice."),
    ]


def _no_exit(evidence: Evidence, series: Series, cause: Cause, tool: str) -> tuple[str, list[str]]:
    cap = "Cap the steps in code, and force an answer at the cap"
    if cause.done_by is None:
        return f"The agent had its answer at call {series.main[0] + 1} and did not stop.", [
            prompt_line(f"As soon as {tool} has given what was asked for, answer. Do not check it again."),
            prompt_line("After each step, decide whether you can answer. A good-enough answer is enough."),
            cap,
        ]
    writer = evidence.calls[cause.done_by].name
    fixes = [
        prompt_line(f"Once {writer} succeeds, that step is done. Do not repeat or re-check it: go on, or reply."),
        cap,
    ]
    if copies := sum(repeat.manner == "write" and repeat.origin == cause.done_by for repeat in series.repeats.values()):
        fixes = [
            f"If each call to {writer} took effect, undo the {count(copies, 'duplicate')}",
            fixes[0],
            f"Make {writer} idempotent, and have its result say plainly that the work is done",
            cap,
        ]
    return f"{writer} had succeeded at call {cause.done_by + 1}, and the agent did not stop.", fixes


def _no_plan(evidence: Evidence, series: Series, tool: str) -> tuple[str, list[str]]:
    cap = f"Refuse in code a call to {tool} that repeats an earlier one, and say why in its result"
    if series.manner == "unchanged" or (
        arguments_of(evidence)[series.main[0]].has_payload and varied(evidence, series)
    ):
        return "The agent keeps editing without finding the fault.", [
            prompt_line(
                f"If two edits change nothing in {tool}, stop. Re-read the failure and state a new hypothesis."
            ),
            prompt_line("Try at most three distinct approaches, then report what you found."),
            "Check that the edits are saved where they are run or judged",
        ]
    if series.manner == "reworded":
        return "The agent keeps asking the same thing in other words.", [
            prompt_line(
                f"Do not call {tool} with a rewording of an earlier call. Try at most three distinct approaches."
            ),
            prompt_line("Not found is a valid outcome. Say what you tried, and stop."),
            f"Check whether {tool} can supply what the task needs at all",
        ]
    return "The calls work, but the agent does not move on to its next step.", [
        prompt_line(f"Reuse what {tool} has returned. Before each call, say what it will add."),
        "List the task's steps in the prompt, and have the agent tick them off",
        cap,
    ]
