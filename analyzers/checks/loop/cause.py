"""Why an agent looped."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.progress import MUCH_LATER
from analyzers.facts.series import Series
from analyzers.facts.text import words
from analyzers.lexicon.prompts import ASKS_FOR_A_FACT
from analyzers.run import Message, ModelTurn, UserMessage
from analyzers.wording import count

_VALUE = re.compile(r"\b\w++(?![\"']:)")  # A word that is not a key.
_READ = 2000  # Characters of a result in which the answer is looked for.
_SAME_DEPTH_RUNS = 3  # Earlier loops that began within a call of this one before the depth means something.
_DEEP = 5  # A context does not overflow in fewer calls.
_TOKEN_FALL = 0.8  # A model's input only grows, unless something was dropped from it.
_SAMPLE = 60  # Characters by which a text is looked for in the model's input.
_QUOTING = re.compile(r"\\{1,8}(?:u[0-9a-f]{4}|[nrt])|[^A-Za-z0-9]")


class Cause(Struct, frozen=True):
    name: Literal["tool", "plan", "memory", "exit"]
    sign: str = ""  # For memory, what shows it.
    done_by: Call | None = None  # For exit, the write that had finished the job.


def cause_of(facts: Facts, series: Series) -> Cause:
    manners = Counter(repeat.manner for repeat in series.repeats)
    if series.manner in ("unchanged", "move") or undoes_itself(series):
        return Cause("plan")
    done_by = _finishing_write(facts, series)
    if series.manner in ("failed", "empty"):
        if done_by is None or manners["failed"] > manners["write"]:
            return Cause("tool")
        # To find nothing after deleting it is no fault of the tool's. While anything else fails, the job is not done.
        failure = series.main[0].failure
        is_done = not failure or failure.kind in ("not-found", "refused")
        return Cause("exit", done_by=done_by) if is_done else Cause("tool")
    if sign := sign_of_forgetting(facts, series):
        return Cause("memory", sign)
    if done_by:
        # To restart what stays broken is a poor plan, and no job well done.
        is_in_vain = any(repeat.origin.reports_failure for repeat in series.repeats)
        return Cause("plan") if is_in_vain else Cause("exit", done_by=done_by)
    if 2 * manners["redone"] >= len(series.repeats) and any(repeat.gap >= MUCH_LATER for repeat in series.repeats):
        return Cause("memory")
    return Cause("exit" if _had_the_answer(facts, series) else "plan")


def undoes_itself(series: Series) -> bool:
    """Whether one tool keeps putting something into one state and then into another."""
    states = {repeat.origin for repeat in series.repeats if repeat.call.name == series.main[0].name}
    return len(states) == 2 and all(call.action in ("change", "move") and not call.failure for call in states)


def _finishing_write(facts: Facts, series: Series) -> Call | None:
    """The write that the loop repeats, or that was the last thing done before it."""
    if rewritten := next((repeat.origin for repeat in series.repeats if repeat.manner == "write"), None):
        return rewritten
    origins = {repeat.origin for repeat in series.repeats}
    last = next((call for call in reversed(facts.progress.useful) if call not in origins), None)
    # Useful work after the loop began shows that the job had not been done.
    if last is None or last.number > series.main[1].number or last.failure or last.runs_code:
        return None
    return last if last.effect == "writes" and len(last.text) < _READ / 5 and not last.reports_failure else None


def _had_the_answer(facts: Facts, series: Series) -> bool:
    """Whether the agent asked the very same thing again although it needed nothing more."""
    if series.manner == "reworded" and series.main[0].is_sql and not facts.last_reply:
        return len(series.main[0].text) < _READ / 10
    if series.manner != "read" or facts.progress.useful[-1].number > series.repeats[0].call.number:
        return False
    if not facts.last_reply:
        return len(series.main) > len(series.repeats) and bool(ASKS_FOR_A_FACT.match(facts.request))
    news = set(words(facts.last_reply.lower)).difference(words(f"{facts.request} {series.main[0].given}"))
    found = _VALUE.findall(series.main[0].text[:_READ].lower())
    return any(word in news for word in found if len(word) > 3 or not word.isalpha())


def sign_of_forgetting(facts: Facts, series: Series) -> str:
    turn = series.repeats[0].call.turn
    if turn and turn.input and not facts.run.gaps:
        sign = _missing_from_input(facts, turn, series.repeats[0].previous)
    else:
        sign = _fall_in_tokens(facts, series)
    return sign or _same_depth_as_before(facts, series)


def _missing_from_input(facts: Facts, turn: ModelTurn, earlier: Call) -> str:
    messages, call = turn.input or (), earlier.step
    if not _holds(messages, call.result or ""):
        # A framework may only have respelled the result, so its message must be gone, or have matched before.
        following = facts.calls[earlier.number].turn
        was_shown = following and following.input and _holds(following.input, call.result or "")
        results = [message.call_id for message in messages if message.role == "tool"]
        is_gone = call.call_id not in results if call.call_id and all(results) else not results
        if was_shown or is_gone:
            return f"the result of call {earlier.number} was no longer in the model's input"
    said = [step.text for step in facts.run.steps if isinstance(step, UserMessage) and step.sub_agent == turn.sub_agent]
    if said and not (_holds(messages, said[0]) or _holds(messages, said[-1])):
        return "the task was no longer in the model's input"
    return ""


def _holds(messages: Sequence[Message], text: str) -> bool:
    sample = _QUOTING.sub("", text[: 10 * _SAMPLE])[:_SAMPLE]
    return any(sample in _QUOTING.sub("", message.text) for message in messages)


def _fall_in_tokens(facts: Facts, series: Series) -> str:
    peaks: dict[str, int] = {}
    for call in facts.calls[max(0, series.first.number - 2) : series.repeats[-1].call.number]:
        # A sub-agent starts afresh with each task.
        if (turn := call.turn) and turn.input_tokens and not turn.sub_agent:
            peak = peaks[turn.model] = max(peaks.get(turn.model, 0), turn.input_tokens)
            if turn.input_tokens < _TOKEN_FALL * peak:
                return f"the model's input fell from {peak:,} to {turn.input_tokens:,} tokens"
    return ""


def _same_depth_as_before(facts: Facts, series: Series) -> str:
    depth = series.first.number
    depths = [past.loop_start for past in facts.history.runs if past.loop_start is not None]
    alike = sum(abs(other - depth) <= 1 for other in depths)
    if depth >= _DEEP and alike >= _SAME_DEPTH_RUNS and 2 * alike > len(depths):
        return f"{count(alike, 'earlier loop')} of this agent also began near call {depth}"
    return ""
