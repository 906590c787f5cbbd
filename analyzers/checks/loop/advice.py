"""Puts a loop of calls into words: what happened, and what to change."""

from analyzers.checks.loop.cause import Cause, undoes_itself
from analyzers.checks.remedies import error_words, in_words, remedy
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.errors import CallFailure
from analyzers.facts.series import Series
from analyzers.facts.variation import changed, has_payload
from analyzers.run import Ending
from analyzers.wording import count, how_often, listing, prompt_line

_DID = {"write": "succeeded", "empty": "found nothing", "move": "led to the same view"}
_MOST_NAMED = 3  # Tools or arguments named in one sentence.
_LONGEST_NAME = 30  # A longer key is data, not a parameter's name.


def explain(facts: Facts, series: Series, cause: Cause) -> tuple[str, list[str]]:
    """The summary and the fixes."""
    tool = series.main[0].name
    if cause.name == "tool":
        reason, fixes = _tool_trouble(series.main[-1].failure, series, tool)
    elif cause.name == "memory":
        reason, fixes = _forgetting(cause, tool)
    elif cause.name == "exit":
        reason, fixes = _no_exit(series, cause, tool)
    else:
        reason, fixes = _no_plan(series, tool)
    return f"{reason} {_what_happened(facts, series)}", fixes


def _what_happened(facts: Facts, series: Series) -> str:
    repeated = [repeat.call for repeat in series.repeats]
    main, every = _tools(series.main), _tools(repeated)
    if len(series.main) == 2 and series.manner in ("read", "redone"):
        return (
            f"At call {repeated[0].number} it started over, with {count(len(repeated), 'call')} to "
            f"{listing(every, _MOST_NAMED)} that it had already made, from call {series.first.number} on."
        )
    others = [tool for tool in every if tool not in main]
    cycle = f", in a cycle with {listing(others, _MOST_NAMED)}" if others else ""
    to_the_end = facts.run.ending is Ending.CAPPED and repeated[-1] is facts.calls[-1]
    span = "from call {} until the step limit" if to_the_end else "starting at call {}"
    return f"{listing(main, _MOST_NAMED)} {_outcome(series)}{cycle}, {span.format(series.first.number)}."


def _outcome(series: Series) -> str:
    times, failure, changes = how_often(len(series.main)), series.main[-1].failure, _varied(series)
    if undoes_itself(series):
        return f"went back and forth between two states {how_often(len(series.main))}"
    if series.manner == "unchanged":
        return f"gave the same outcome {times} while the edits kept changing"
    if series.manner == "overlap":
        return f"returned only lines that it had returned before, {how_often(len(series.repeats))}"
    if failure:
        despite = f" despite changes to its {changes}" if changes and failure.kind != "unknown-tool" else ""
        return f"failed {times} with {error_words(failure)}{despite}"
    did = _DID.get(series.manner, "gave the same answer")
    return f"{did} {times} " + (f"despite changes to its {changes}" if changes else "with the same arguments")


def _varied(series: Series) -> str:
    """The arguments that changed from try to try. Their names come from the tool's schema, unlike their values."""
    names = sorted({path.partition(".")[0] for call in series.main[1:] for path in changed(series.main[0], call)})
    if len(names) > _MOST_NAMED or not all(name.isidentifier() and len(name) < _LONGEST_NAME for name in names):
        return "arguments"
    return listing(names)


def _tools(calls: list[Call]) -> list[str]:
    return list(dict.fromkeys(call.name for call in calls))


def _tool_trouble(failure: CallFailure | None, series: Series, tool: str) -> tuple[str, list[str]]:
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
            remedy(failure),
            prompt_line("Use only the tools you were given. If none fits, say so and stop."),
            "End the run in code after two calls to unknown tools",
        ]
    if failure.transient:
        reason = f"{in_words(failure)}, and the model keeps retrying."
        line = f"If {tool} fails twice, stop and tell the user that it is unavailable."
    elif _varied(series) and failure.kind in ("input", "not-found"):
        reason = "The model is guessing at an input that the tool keeps rejecting."
        line = f"Never guess an input for {tool}. After two failures, look the value up or ask the user."
    else:
        reason = f"{in_words(failure)}, and retrying cannot fix that."
        line = f"If {tool} gives the same error twice, do not try it again. Take another approach, or report the error."
    return reason, [remedy(failure), prompt_line(line), cap]


def _forgetting(cause: Cause, tool: str) -> tuple[str, list[str]]:
    forgot = f"forgot work it had done: {cause.sign}" if cause.sign else "seems to forget work it did earlier"
    return f"The agent {forgot}.", [
        f"Keep a running record of findings, with what {tool} returned, and put it in every model call",
        "Summarise old turns instead of dropping them, and pin the original task",
        prompt_line(f"Before calling {tool}, check your notes. Never fetch the same thing twice."),
    ]


def _no_exit(series: Series, cause: Cause, tool: str) -> tuple[str, list[str]]:
    cap = "Cap the steps in code, and force an answer at the cap"
    if cause.done_by is None:
        return f"The agent had its answer at call {series.main[0].number} and did not stop.", [
            prompt_line(f"As soon as {tool} has given what was asked for, answer. Do not check it again."),
            prompt_line("After each step, decide whether you can answer. A good-enough answer is enough."),
            cap,
        ]
    writer = cause.done_by.name
    fixes = [
        prompt_line(f"Once {writer} succeeds, that step is done. Do not repeat or re-check it: go on, or reply."),
        cap,
    ]
    copies = sum(repeat.manner == "write" and repeat.origin is cause.done_by for repeat in series.repeats)
    if copies and cause.done_by.adds_up:
        fixes = [
            f"If each call to {writer} took effect, undo the {count(copies, 'duplicate')}",
            fixes[0],
            f"Make {writer} idempotent, and have its result say plainly that the work is done",
            cap,
        ]
    return f"{writer} had succeeded at call {cause.done_by.number}, and the agent did not stop.", fixes


def _no_plan(series: Series, tool: str) -> tuple[str, list[str]]:
    cap = f"Refuse in code a call to {tool} that repeats an earlier one, and say why in its result"
    if undoes_itself(series):
        return "The agent keeps undoing its own last action.", [
            prompt_line(f"Before you use {tool} on the same thing again, read its state. Never undo your last step."),
            prompt_line("If two approaches each break what the other mends, stop and report both."),
            "Check which of the two states the run left behind",
        ]
    if series.manner == "move":
        return "The agent keeps acting on a view that does not change.", [
            prompt_line(f"If {tool} changes nothing twice, take another route or report what blocks you."),
            f"Look at the view at call {series.first.number} for a dialog, a disabled control or a missing login",
            f"Have {tool} say plainly when nothing changed",
        ]
    if series.manner == "unchanged" or (has_payload(series.main[0]) and _varied(series)):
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
