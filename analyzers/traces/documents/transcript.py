"""A conversation in OpenAI's chat or Responses form, or in Anthropic's."""

from typing import Any

from analyzers.run import Ending, ModelTurn, Run, ToolCall
from analyzers.traces import conversation
from analyzers.traces.documents.header import canonical, run_from, validated
from analyzers.traces.documents.schema import Header
from analyzers.traces.limits import BadInput, unknown_format
from analyzers.traces.messages import ROLES, ChatMessage, read_messages
from analyzers.traces.payloads import finish_reason_in
from analyzers.traces.statuses import cut_off
from analyzers.traces.values import as_dict, as_list, as_name, first


def is_transcript(record: dict[str, Any]) -> bool:
    if as_list(record.get("steps")) or "span_id" in record:  # The latter is one model call in some vendor's export.
        return False
    items = (as_dict(item) for key in ("contents", "input", "output") for item in as_list(record.get(key)))
    return "messages" in record or any("role" in item or "call_id" in item or "parts" in item for item in items)


def check_transcript(record: dict[str, Any]) -> Run:
    """The run without its steps."""
    if "messages" in record:
        _check_messages(record["messages"])
    sent = (raw for key in ("messages", "contents", "input", "output") for raw in as_list(record.get(key)))
    if not any(message.text is not None for raw in sent for message in read_messages([raw])):
        raise unknown_format()
    return _header(record)


def read_transcript(record: dict[str, Any]) -> Run:
    run = _header(record)
    messages = _messages_in(record)
    run.steps = conversation.steps_in(messages)
    if run.steps and isinstance(last := run.steps[-1], ModelTurn):
        last.cut_off = last.cut_off or cut_off(finish_reason_in(record))
    run.instructions = conversation.instructions_in([ChatMessage("system", run.instructions), *messages])
    if run.ending is Ending.PAUSED:  # Calls that wait for approval have not run.
        run.steps = [step for step in run.steps if not (isinstance(step, ToolCall) and step.result is None)]
    run.gaps = list(dict.fromkeys(conversation.message_gaps(messages))) + conversation.conversation_gaps(run)
    if record.get("previous_response_id"):
        run.gaps.append(conversation.HISTORY_IS_ELSEWHERE)
    if any(isinstance(step, ToolCall) and step.turn is None for step in run.steps):
        run.gaps.append(conversation.RESULT_WITHOUT_CALL)
    return run


def _header(record: dict[str, Any]) -> Run:
    sources = (as_dict(message).get("source") for message in as_list(record.get("messages")) if "role" not in message)
    speaker = next((as_name(source) for source in sources if source not in (None, "user")), None)  # AutoGen's agent
    return run_from(validated({"agent": speaker} | canonical(record), Header))


def _messages_in(record: dict[str, Any]) -> list[ChatMessage]:
    """The messages, and the reply where a request and its response were saved together."""
    given = first(record, "messages", "contents")
    reply = record.get("output") if given is None else first(record, "response", "choices", "candidates")
    messages = read_messages(record.get("input") if given is None else given)
    answer = read_messages(reply, "assistant")
    is_repeated = messages and len(answer) == 1 and answer[0].text and answer[0].text == messages[-1].text
    return messages if is_repeated else messages + answer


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
