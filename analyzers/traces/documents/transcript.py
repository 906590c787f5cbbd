"""A conversation in OpenAI's chat or Responses form, or in Anthropic's."""

from typing import Any

from analyzers.run import Ending, ModelTurn, Run, ToolCall
from analyzers.traces.conversation import instructions_in, steps_in
from analyzers.traces.documents.header import canonical, run_from, validated
from analyzers.traces.documents.schema import Header
from analyzers.traces.endings import cut_off
from analyzers.traces.errors import BadInput
from analyzers.traces.gaps import conversation_gaps
from analyzers.traces.messages import ROLES, Entry, read_messages
from analyzers.traces.payloads import finish_reason_in
from analyzers.traces.values import as_dict, as_list, as_name


def is_transcript(record: dict[str, Any]) -> bool:
    if as_list(record.get("steps")):
        return False
    items = (as_dict(item) for key in ("input", "output") for item in as_list(record.get(key)))
    return "messages" in record or any("role" in item or "call_id" in item for item in items)


def check_transcript(record: dict[str, Any]) -> Run:
    """The run without its steps."""
    if "messages" in record:
        _check_messages(record["messages"])
    return run_from(validated(canonical(record), Header))


def read_transcript(record: dict[str, Any]) -> Run:
    run = run_from(validated(canonical(record), Header))
    if "messages" in record:
        entries = read_messages(record["messages"])
    else:
        entries = read_messages(record.get("input")) + read_messages(record.get("output"), "assistant")
    run.steps = steps_in(entries)
    if run.steps and isinstance(last := run.steps[-1], ModelTurn):
        last.cut_off = last.cut_off or cut_off(finish_reason_in(record))
    run.instructions = instructions_in([Entry("system", run.instructions), *entries])
    if run.ending is Ending.PAUSED:  # Calls that wait for approval have not run.
        run.steps = [step for step in run.steps if not (isinstance(step, ToolCall) and step.result is None)]
    run.gaps = conversation_gaps(run, history_is_elsewhere=bool(record.get("previous_response_id")))
    return run


def _check_messages(messages: object) -> None:
    if not isinstance(messages, list):
        raise BadInput("`messages` must be a list")
    if not messages:
        raise BadInput("`messages` holds nothing")
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            raise BadInput(f"`messages[{index}]` must be an object")
        if "role" not in message:
            if "type" not in message:
                raise BadInput(f"`messages[{index}].role` is missing")
        elif as_name(message["role"]).strip().lower() not in ROLES:
            raise BadInput(f"`messages[{index}].role` must be system, developer, user, assistant or tool")
