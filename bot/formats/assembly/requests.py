"""The calls that one model turn asked for, and which of them have been seen to run."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

from bot.formats.messages import Entry, Request
from bot.formats.values import as_dict, as_text

_LOOK_AHEAD = 50  # Requests for one tool whose arguments are compared with a span's.


class Requests:
    def __init__(self, requests: Sequence[Request]) -> None:
        self._waiting = dict(enumerate(requests))
        self._by_id = {request.call_id: index for index, request in self._waiting.items() if request.call_id}
        self._by_name: dict[str, deque[int]] = {}
        for index, request in self._waiting.items():
            self._by_name.setdefault(request.name, deque()).append(index)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def wants(self, name: str) -> bool:
        return bool(self._waiting_for(name))

    def take(self, name: str, call_id: str, arguments: Any) -> tuple[Request | None, bool]:
        """The request that a span answers, and whether it is certain that it is this one and no sibling."""
        if self._by_id.get(call_id) in self._waiting:
            return self._waiting.pop(self._by_id[call_id]), True
        candidates = [index for index in islice(self._waiting_for(name), _LOOK_AHEAD) if index in self._waiting]
        for index in candidates:
            if _same_arguments(self._waiting[index].arguments, arguments):
                return self._waiting.pop(index), True
        return (self._waiting.pop(candidates[0]), len(candidates) == 1) if candidates else (None, False)

    def take_all(self) -> list[Request]:
        waiting, self._waiting = list(self._waiting.values()), {}
        return waiting

    def _waiting_for(self, name: str) -> deque[int]:
        indices = self._by_name.get(name) or deque()
        while indices and indices[0] not in self._waiting:
            indices.popleft()
        return indices


class Results:
    """The tool results that a model was given since its last turn."""

    def __init__(self, entries: list[Entry]) -> None:
        self._by_id = {entry.call_id: entry for entry in entries if entry.role == "tool" and entry.call_id}
        self._without_id: list[Entry] = []
        for entry in reversed(entries):
            if entry.role == "assistant":
                break
            if entry.role == "tool":
                self._without_id.append(entry)

    def take(self, call_id: str, by_position: bool) -> Entry | None:
        if call_id in self._by_id:
            return self._by_id[call_id]
        if by_position and self._without_id and not (call_id and self._without_id[-1].call_id):
            return self._without_id.pop()
        return None


def _same_arguments(asked: Any, given: Any) -> bool:
    """LangChain records a lone argument without its name."""
    values = list(as_dict(asked).values())
    return bool(asked == given) or (len(values) == 1 and as_text(values[0]) == as_text(given))
