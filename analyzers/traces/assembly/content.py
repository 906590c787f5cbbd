"""What one span recorded, converted: a model's input and output, an error's text, and the step that it is."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from analyzers.run import Message, ModelTurn, Retrieval, ToolCall
from analyzers.traces import payloads
from analyzers.traces.assembly.tree import Node
from analyzers.traces.dialects.reading import Reading, as_sent, resolve
from analyzers.traces.messages import ChatMessage, Role, as_input, read_messages, text_of
from analyzers.traces.statuses import asks_for_tools, cut_off, is_control_flow
from analyzers.traces.values import (
    as_count,
    as_dict,
    as_name,
    as_number,
    as_text,
    dig,
    first,
    parsed,
    parsed_repr,
    shown,
)

_TRACEBACK = "Traceback (most recent call last)"
_REPR = re.compile(r"""(\w+)\((['"])(.*)\2,?\)""", re.DOTALL)
_TELLS_NOTHING = re.compile(r"Exception|Error|Tool\w*Error|ModelRetry")  # As an exception's type.
_RAW_RESPONSE = ("choices", "generations", "candidates", "role", "output", "usage", "llm_output", "finish_reason")


def input_of(reading: Reading) -> list[ChatMessage]:
    messages = _messages_in(parsed(resolve(reading.input)), "user")
    if not any(message.role == "system" for message in messages):
        # OpenAI's response repeats them.
        instructions = text_of(resolve(reading.instructions) or _response_field(reading, "instructions"))
        return [ChatMessage("system", instructions), *messages] if instructions else messages
    return messages


def output_of(reading: Reading) -> list[ChatMessage]:
    """Empty where the output was not recorded."""
    raw = parsed_repr(resolve(reading.output))
    messages = _messages_in(raw, "assistant")
    if messages or not raw:
        return messages
    if isinstance(raw, str) or any(key in as_dict(raw) for key in _RAW_RESPONSE):
        return []
    return [ChatMessage("assistant", as_text(raw))]  # A structured answer.


def previous_response_of(reading: Reading) -> str:
    """The response that a model call continues from, where the provider keeps the history."""
    exchange = map(as_sent, (reading.request, reading.response, reading.output, reading.input))
    named = (payloads.previous_response_in(part) for part in exchange if isinstance(part, (str, dict)))
    return as_name(reading.previous_response_id or next(filter(None, named), None))


def response_of(reading: Reading) -> str:
    return as_name(reading.response_id or _response_field(reading, "id"))


def _finish_reason(reading: Reading) -> Any:
    """OpenInference writes `stop` for a response that is incomplete."""
    details = _response_field(reading, "incomplete_details")
    reason = (details and dig(details, "reason")) or reading.finish_reason
    return reason or payloads.finish_reason_in(resolve(reading.response or reading.output))


def _response_field(reading: Reading, name: str) -> Any:
    """A response can be long, so it is parsed only if it has the field."""
    response = as_sent(reading.response or reading.output)
    return dig(response, name) if isinstance(response, (str, dict)) and name in response else None


def recovered_output(node: Node) -> list[ChatMessage]:
    """LangGraph repeats a model's message on the span around it, which the limit on attributes leaves alone."""
    around = node.parent
    if not (node.span.dropped_attributes and around and around.kind == "other" and around.models_below == 1):
        return []
    messages = output_of(around.reading)
    return messages if len(messages) == 1 and "usage_metadata" in messages[0].raw else []


def _messages_in(value: Any, role: Role) -> list[ChatMessage]:
    if isinstance(value, str) and value.startswith(('[{"', '{"')) and re.search('"(role|messages|choices)"', value):
        return []  # Messages that a limit on an attribute's length has cut short.
    return read_messages(value, role)


class LazyInput(Sequence[Message]):
    """Every turn repeats the history, so parsing or keeping them all would grow with the square of the turns."""

    def __init__(self, reading: Reading, latest: dict[int, list[Message]]) -> None:
        """`latest` is shared among an agent's turns, and holds the input that was last looked at."""
        self._reading, self._latest = reading, latest

    @property
    def _messages(self) -> list[Message]:
        if id(self) not in self._latest:
            self._latest.clear()
            self._latest[id(self)] = as_input(input_of(self._reading))
        return self._latest[id(self)]

    def __getitem__(self, index: Any) -> Any:
        return self._messages[index]

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def __len__(self) -> int:
        return len(self._messages)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._messages == list(other)


def error_of(node: Node) -> str | None:
    """The best text for a span's failure, without a traceback. None if it did not fail."""
    if node.span.error is None and node.reading.error is None:
        return None
    text = exception_of(node) or _tidy(node.span.error or node.reading.error or "")
    if is_control_flow(text):
        return None
    return "" if text == "TOOL_ERROR" else text  # ADK says no more; the text is in the result.


def exception_of(node: Node) -> str:
    for event in reversed(node.span.events):
        if event.name == "exception":
            kind = as_name(event.attributes.get("exception.type")).rpartition(".")[2]
            message = _tidy(as_name(event.attributes.get("exception.message")))
            if message and (_TELLS_NOTHING.fullmatch(kind) or message.startswith(kind)):
                return message
            return f"{kind}: {message}" if message else kind
    return ""


def _tidy(text: str) -> str:
    head, _, traceback = text.partition(_TRACEBACK)
    head = head.strip() or traceback.strip().rpartition("\n")[2]
    if match := _REPR.fullmatch(head):
        return f"{match[1]}: {match[3]}"
    if head.startswith(("Error ", "{'message': ")) and "{'" in head:  # OpenAI Agents writes a dictionary.
        details = parsed_repr(head[head.index("{'") :])
        return as_name(dig(details, "error") or dig(details, "data", "error") or dig(details, "message")) or head
    return head


def name_of(node: Node) -> str:
    return as_name(node.reading.name) or node.span.name.removeprefix("execute_tool ") or "tool"


def turn_of(node: Node, output: list[ChatMessage], text: str | None, error: str | None, asks: bool | None) -> ModelTurn:
    """`asks` says whether it asked for tools, if its output shows that."""
    reading = node.reading
    input_tokens, output_tokens = _tokens(node, output)
    reason = None if asks else _finish_reason(reading)
    calls_tools = asks_for_tools(reading.finish_reason if text else reason) if asks is None else asks
    return ModelTurn(
        text=None if error is not None and not text else text,
        calls_tools=calls_tools,
        error=error,
        model=as_name(reading.model),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=_amount(reading.cost),
        first_token_seconds=_amount(reading.first_token_seconds),
        cut_off=cut_off(reason) if reason and not calls_tools else None,
        start=node.start,
        end=node.end,
    )


def call_of(node: Node) -> ToolCall:
    reading = node.reading
    result, failed = payloads.result_of(resolve(reading.output))
    error = error_of(node)
    return ToolCall(
        name=name_of(node),
        arguments=payloads.arguments_of(shown(resolve(reading.input))),
        result=shown(result),
        error="" if failed and error is None else error,
        call_id=as_name(reading.call_id),
        start=node.start,
        end=node.end,
    )


def retrieval_of(node: Node) -> Retrieval:
    given = payloads.arguments_of(resolve(node.reading.input))
    query = first(as_dict(given), "query", "input", "question") or given
    passages = payloads.passages_of(resolve(node.reading.output))
    return Retrieval(name_of(node), as_text(query), passages, start=node.start, end=node.end)


def _tokens(node: Node, output: list[ChatMessage]) -> tuple[int | None, int | None]:
    """From the attributes or, where they lack the counts, from the response."""
    tokens = as_count(node.reading.input_tokens), as_count(node.reading.output_tokens)
    if None not in tokens:
        return tokens
    sent = [message.raw for message in (*output[-1:], *recovered_output(node))]
    counted = map(payloads.tokens_in, (resolve(node.reading.output), *sent))
    return next((pair for pair in counted if None not in pair), tokens)


def _amount(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and 0 <= number < 1e9 else None
