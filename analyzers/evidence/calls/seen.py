"""How much of a call's result reached the model."""

from collections.abc import Sequence

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.results import failure_in
from analyzers.run import Message, ModelTurn, ToolCall

_OPENING = 40  # Characters by which a result is recognised in the model's input.


def shown(evidence: Evidence, position: int) -> str | None:
    """The result of the call at a position as the next model turn had it, or None if the trace cannot say."""
    call, turn = evidence.run.steps[position], _next_turns(evidence).get(position)
    if not isinstance(call, ToolCall) or turn is None or not turn.input or evidence.run.gaps:
        return None
    results = _latest_results(turn.input)
    opening = (call.result or call.error or "")[:_OPENING]
    matches = [message for message in results if call.call_id and message.call_id == call.call_id]
    matches = matches or [message for message in results if opening and opening in message.text[: 5 * _OPENING]]
    if matches:
        return max((message.text for message in matches), key=len)
    return results[0].text if len(results) == 1 and not (call.call_id and results[0].call_id) else None


def was_shown_error(evidence: Evidence, position: int) -> bool | None:
    call, text = evidence.run.steps[position], shown(evidence, position)
    if not isinstance(call, ToolCall):
        return None
    if text is None and call.error is not None:
        text = call.result
    if text is None:
        return None
    told = call.error or call.result or ""
    return (
        bool(failure_in(text))
        or bool(told and text.strip() and (told[:_OPENING] in text or (len(text) > 8 and text in told)))
        or "error" in text.lower()
    )


def _latest_results(messages: Sequence[Message]) -> list[Message]:
    results = []
    for message in reversed(messages):
        if message.role == "assistant":
            break
        if message.role == "tool":
            results.append(message)
    return results


@once
def _next_turns(evidence: Evidence) -> dict[int, ModelTurn]:
    found: dict[int, ModelTurn] = {}
    upcoming: dict[str, ModelTurn] = {}
    for position, step in reversed(list(enumerate(evidence.run.steps))):
        if isinstance(step, ModelTurn):
            upcoming[step.sub_agent] = step
        elif step.sub_agent in upcoming:
            found[position] = upcoming[step.sub_agent]
    return found
