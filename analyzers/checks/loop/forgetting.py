"""Signs that an agent looped because it had lost part of its context."""

import re
from collections.abc import Sequence

from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.series import Series
from analyzers.run import Message, ModelTurn, UserMessage
from analyzers.wording import count

_SAME_DEPTH_RUNS = 3  # Earlier loops that began within a call of this one before the depth means something.
_DEEP = 5  # A context does not overflow in fewer calls.
_TOKEN_FALL = 0.8  # A model's input only grows, unless something was dropped from it.
_SAMPLE = 60  # Characters by which a text is looked for in the model's input.
_QUOTING = re.compile(r"\\{1,8}(?:u[0-9a-f]{4}|[nrt])|[^A-Za-z0-9]")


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
        if (
            (turn := call.turn) and turn.input_tokens and not turn.sub_agent
        ):  # A sub-agent starts afresh with each task.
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
