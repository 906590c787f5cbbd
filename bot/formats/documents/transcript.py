"""A conversation in OpenAI's chat or Responses form, or in Anthropic's."""

from typing import Any

from analyzers.run import Ending, Run, ToolCall
from bot.formats.conversation import instructions_in, steps_in
from bot.formats.documents.header import canonical, run_from, validated
from bot.formats.documents.schema import Header
from bot.formats.errors import BadInput
from bot.formats.messages import ROLES, Entry, read_messages
from bot.formats.values import as_dict, as_list, as_name


def is_transcript(record: dict[str, Any]) -> bool:
    items = as_list(record.get("input")) or as_list(record.get("output"))
    return "messages" in record or any("role" in as_dict(item) or "call_id" in as_dict(item) for item in items)


def read_transcript(record: dict[str, Any]) -> Run:
    run = run_from(validated(canonical(record), Header))
    entries = _entries(record)
    run.steps = steps_in(entries)
    if not run.steps:
        raise BadInput("`messages` holds nothing from a user, an assistant or a tool")
    run.instructions = instructions_in([Entry("system", run.instructions), *entries])
    if run.ending is Ending.PAUSED:  # Calls that wait for approval have not run.
        run.steps = [step for step in run.steps if not (isinstance(step, ToolCall) and step.result is None)]
    return run


def _entries(record: dict[str, Any]) -> list[Entry]:
    if "messages" not in record:
        return read_messages(record.get("input")) + read_messages(record.get("output"), "assistant")
    messages = record["messages"]
    if not isinstance(messages, list):
        raise BadInput("`messages` must be a list")
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            raise BadInput(f"`messages[{index}]` must be an object")
        if "role" not in message and "type" not in message:
            raise BadInput(f"`messages[{index}].role` is missing")
        if "role" in message and as_name(message["role"]).lower() not in ROLES:
            raise BadInput(f"`messages[{index}].role` must be system, developer, user, assistant or tool")
    return read_messages(messages)
