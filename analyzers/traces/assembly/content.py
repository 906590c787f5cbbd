"""What one span recorded, converted: a model's input and output, and an error's text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, overload

from analyzers.run import Message
from analyzers.traces.assembly.tree import Node
from analyzers.traces.dialects.reading import Reading, resolve
from analyzers.traces.endings import is_control_flow
from analyzers.traces.messages import Entry, Role, read_messages, text_of
from analyzers.traces.payloads import finish_reason_in, previous_response_in
from analyzers.traces.values import as_dict, as_name, as_text, dig, parsed, parsed_repr

_TRACEBACK = "Traceback (most recent call last)"
_REPR = re.compile(r"""(\w+)\((['"])(.*)\2,?\)""", re.DOTALL)
_TELLS_NOTHING = re.compile(r"Exception|Error|Tool\w*Error|ModelRetry")  # As an exception's type.
_RAW_RESPONSE = ("choices", "generations", "candidates", "role", "output", "usage", "llm_output", "finish_reason")


def input_of(reading: Reading) -> list[Entry]:
    entries = _entries(parsed(resolve(reading.input)), "user")
    if not any(entry.role == "system" for entry in entries):
        # OpenAI's response repeats them.
        instructions = text_of(resolve(reading.instructions) or _response_field(reading, "instructions"))
        return [Entry("system", instructions), *entries] if instructions else entries
    return entries


def output_of(reading: Reading) -> list[Entry]:
    """Empty where the output was not recorded."""
    raw = parsed_repr(resolve(reading.output))
    entries = _entries(raw, "assistant")
    if entries or not raw:
        return entries
    if isinstance(raw, str) or any(key in as_dict(raw) for key in _RAW_RESPONSE):
        return []
    return [Entry("assistant", as_text(raw))]  # A structured answer.


def previous_response_of(reading: Reading) -> str:
    """The response that a model call continues from, where the provider keeps the history."""
    exchange = map(resolve, (reading.request, reading.response, reading.output, reading.input))
    named = (previous_response_in(part) for part in exchange if isinstance(part, (str, dict)))
    return as_name(reading.previous_response_id or next(filter(None, named), None))


def response_of(reading: Reading) -> str:
    return as_name(reading.response_id or _response_field(reading, "id"))


def finish_reason_of(reading: Reading) -> Any:
    """OpenInference writes `stop` for a response that is incomplete."""
    incomplete = dig(_response_field(reading, "incomplete_details"), "reason")
    return incomplete or reading.finish_reason or finish_reason_in(resolve(reading.response or reading.output))


def _response_field(reading: Reading, name: str) -> Any:
    """A response can be long, so it is parsed only if it has the field."""
    response = resolve(reading.response or reading.output)
    return dig(response, name) if isinstance(response, (str, dict)) and name in response else None


def recovered_output(node: Node) -> list[Entry]:
    """LangGraph repeats a model's message on the span around it, which the limit on attributes leaves alone."""
    if not (
        node.span.dropped_attributes and node.parent and node.parent.kind == "other" and node.parent.models_below == 1
    ):
        return []
    entries = output_of(node.parent.reading)
    return entries if len(entries) == 1 and "usage_metadata" in entries[0].message else []


def _entries(value: Any, role: Role) -> list[Entry]:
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
            entries = input_of(self._reading)
            self._latest[id(self)] = [Message(entry.role, entry.text or "", entry.call_id) for entry in entries]
        return self._latest[id(self)]

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Message]: ...
    def __getitem__(self, index: int | slice) -> Message | Sequence[Message]:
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
