"""Which calls an agent asked for, which were seen to run, and which only a later turn's history shows."""

from collections import deque
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import Any

from analyzers.run import ToolCall
from analyzers.traces.assembly.content import previous_response_of, response_of
from analyzers.traces.conversation import is_answer_tool, latest_question
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.messages import ChatMessage, ToolRequest

_LOOK_AHEAD = 50  # Requests for one tool whose arguments are compared with a span's.


class KnownCalls:
    """The calls that an agent's spans have told of, to compare with those in a later turn's history."""

    def __init__(self) -> None:
        self.requests = self.spans = 0  # A stack may record either or both.
        self.ids: set[str] = set()
        self._responses: set[str] = set()

    def unseen_requests(self, history: list[ChatMessage]) -> list[ToolRequest]:
        """Of the last turn in a history. LangGraph's supervisor even writes one there that no model made."""
        asked = next((message.requests for message in reversed(history) if message.role == "assistant"), [])
        return [one for one in asked if one.name and one.call_id not in self.ids and not is_answer_tool(one.name)]

    def shows_a_lost_turn(
        self, previous: Reading | None, turn: Reading, history: list[ChatMessage], questions: set[str]
    ) -> bool:
        """Whether a turn's input has more calls than we know of, or follows a response that we lack."""
        # DSPy ends each input with a user's message of its own, so count from a question that we know.
        known = (at for at, message in enumerate(history) if message.role == "user" and message.text in questions)
        made = sum(len(message.requests) for message in history[max(known, default=latest_question(history).stop) :])
        if previous is None:
            self.requests = self.spans = made  # These count as earlier turns.
            return False
        if not (follows := previous_response_of(turn)).startswith("resp"):
            return made > max(self.requests, self.spans)
        self._responses.add(response_of(previous))
        return self._responses.isdisjoint((follows, ""))


class Waiting:
    """The calls that one model turn asked for, and that have not been seen to run."""

    def __init__(self, requests: Sequence[ToolRequest]) -> None:
        self._waiting = dict(enumerate(requests))
        self._by_id = {request.call_id: index for index, request in self._waiting.items() if request.call_id}
        self._by_name: dict[str, deque[int]] = {}
        for index, request in self._waiting.items():
            self._by_name.setdefault(request.name, deque()).append(index)

    def __len__(self) -> int:
        return len(self._waiting)

    def wants(self, name: str) -> bool:
        return bool(self._waiting_for(name))

    def take(self, name: str, call_id: str, arguments: Any) -> tuple[ToolRequest | None, bool]:
        """The request that a span answers, and whether it is certain that it is this one and no sibling."""
        if not self._waiting:
            return None, False
        if self._by_id.get(call_id) in self._waiting:
            return self._waiting.pop(self._by_id[call_id]), True
        candidates = [index for index in islice(self._waiting_for(name), _LOOK_AHEAD) if index in self._waiting]
        for index in candidates:
            if _same_arguments(self._waiting[index].arguments, arguments):
                return self._waiting.pop(index), True
        if candidates:
            return self._waiting.pop(candidates[0]), len(candidates) == 1
        for index, request in islice(self._waiting.items(), _LOOK_AHEAD):
            if arguments and request.arguments == arguments:  # The span has the function's name, not the tool's.
                return self._waiting.pop(index), False
        return None, False

    def take_all(self) -> list[ToolRequest]:
        waiting, self._waiting = list(self._waiting.values()), {}
        return waiting

    def _waiting_for(self, name: str) -> deque[int]:
        indices = self._by_name.get(name) or deque()
        while indices and indices[0] not in self._waiting:
            indices.popleft()
        return indices


def fill_results(calls: list[ToolCall], messages: list[ChatMessage], *, all_of_a_turn: bool) -> list[ToolCall]:
    """Gives the calls their results from the next turn's input. Returns those that it does not hold."""
    by_id = {message.call_id: message for message in messages if message.role == "tool" and message.call_id}
    results = [by_id.get(call.call_id) for call in calls]
    if all_of_a_turn and not any(results):  # Some senders leave the ids out, or mix up two kinds.
        since_the_turn = takewhile(lambda message: message.role != "assistant", reversed(messages))
        latest: list[ChatMessage | None] = [message for message in since_the_turn if message.role == "tool"]
        results = latest[::-1] if len(latest) == len(calls) else results
    for call, result in zip(calls, results, strict=True):
        if result:
            call.result, call.error = result.text, "" if result.failed else None
    return [call for call, result in zip(calls, results, strict=True) if result is None]


def _same_arguments(asked: Any, given: Any) -> bool:
    if isinstance(asked, dict) and len(asked) == 1 and not isinstance(given, dict):
        (asked,) = asked.values()  # LangChain records a lone argument without its name.
    return bool(asked == given) or (type(asked) is int and str(asked) == given)
