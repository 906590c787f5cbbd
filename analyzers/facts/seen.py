"""How much of a call's result reached the model."""

from itertools import takewhile

from analyzers.facts.calls import Call
from analyzers.facts.results import Result
from analyzers.run import ModelTurn, Run

_OPENING = 40  # Characters by which a result is recognised in the model's input.


def shown(call: Call, run: Run) -> str | None:
    """The result as the next model turn had it, or None if the trace cannot say."""
    step, later = call.step, run.steps[call.position + 1 :]
    turn = next((one for one in later if isinstance(one, ModelTurn) and one.sub_agent == step.sub_agent), None)
    if turn is None or not turn.input or run.gaps:
        return None
    latest = takewhile(lambda message: message.role != "assistant", reversed(turn.input))
    results = [message for message in latest if message.role == "tool"]
    opening = (step.result or step.error or "")[:_OPENING]
    matches = [message for message in results if step.call_id and message.call_id == step.call_id]
    matches = matches or [message for message in results if opening and opening in message.text[: 5 * _OPENING]]
    if matches:
        return max((message.text for message in matches), key=len)
    return results[0].text if len(results) == 1 and not (step.call_id and results[0].call_id) else None


def missed_the_error(call: Call, run: Run) -> bool:
    """Whether the trace shows that the model was told something else than that the call failed."""
    text = shown(call, run)
    if text is None and (call.step.error is None or (text := call.step.result) is None):
        return False
    error = call.step.error or call.step.result or ""
    is_the_error = bool(error and text.strip()) and (error[:_OPENING] in text or (len(text) > 8 and text in error))
    return not (is_the_error or Result(text).failure or "error" in text.lower())
