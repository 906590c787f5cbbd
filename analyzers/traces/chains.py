"""Conversations that the model's provider keeps. Each request names the response before it, and holds only what is new.

A run reaches from a user's message to the next one, over however many traces. The traces before it are its history.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from analyzers.traces.assembly.content import input_of, output_of, previous_response_of, response_of
from analyzers.traces.joining import hashed, model_calls
from analyzers.traces.span import Span, normal_id

_UNIQUE_ID_LENGTH = 16
_LONGEST_HISTORY = 200  # Traces. Past it the history counts as missing, which bounds the work for each run.


class Link(Struct, frozen=True, gc=False):
    """A trace's place in a chain. It holds hashes, and no content."""

    trace_id: str
    response: str  # Its last.
    call: str  # One that this response asks for. Where no previous response is recorded, its result names the trace.
    follows: str  # The response or call that its first request names.
    opens: bool  # It begins with a user's message, and not with a tool's result.

    @property
    def names(self) -> list[str]:
        return [name for name in (self.response, self.call) if name]


def link_of(spans: Iterable[Span]) -> Link | None:
    """None for a trace that neither continues a chain nor can be continued."""
    spans = list(spans)
    if (latest := next(model_calls(spans, latest_first=True), None)) is None:
        return None
    span, last = latest
    response = response_of(last)
    if span.parent_id and not (response.startswith("resp") or previous_response_of(last)):
        return None
    _, first = next(model_calls(spans))
    given = input_of(first)
    results = [message.call_id for message in given if message.role == "tool"]
    is_only_news = not any(message.requests for message in given)
    follows = previous_response_of(first) or (_one_of(results) if is_only_news else "")
    call = _one_of(request.call_id for message in output_of(last) for request in message.requests)
    return Link(normal_id(span.trace_id), hashed(response), hashed(call), hashed(follows), not (follows and results))


def _one_of(call_ids: Iterable[str]) -> str:
    """The same for a turn's calls as for their results. A short id, such as `call_1`, recurs in other runs."""
    return min((call_id for call_id in call_ids if len(call_id) >= _UNIQUE_ID_LENGTH), default="")


class Chain(Struct):
    """Walks links, wherever they are kept."""

    named: Callable[[str], Link | None]
    following: Callable[[str], Iterable[Link]]

    def run_of(self, link: Link) -> list[str]:
        """The traces of the run that a link is part of, the first one first."""
        seen = {link}
        while not link.opens and (earlier := self._before(link)) and earlier not in seen:
            seen.add(link := earlier)
        return [member.trace_id for member in self._onward(link, lambda later: not later.opens)]

    def history_of(self, link: Link) -> list[str]:
        """The traces that lead up to the run that a link is part of."""
        run, history = set(self.run_of(link)), {}
        for _ in range(len(run) + _LONGEST_HISTORY):
            if (earlier := self._before(link)) is None:
                break
            history[earlier.trace_id] = link = earlier
        return [trace_id for trace_id in reversed(history) if trace_id not in run]

    def after(self, link: Link) -> list[str]:
        """The traces whose run or history a link is part of."""
        return [later.trace_id for later in self._onward(link, lambda _: True)[1:]]

    def _before(self, link: Link) -> Link | None:
        return self.named(link.follows) if link.follows else None

    def _onward(self, start: Link, belongs: Callable[[Link], bool]) -> list[Link]:
        links, seen = [start], {start}
        for link in links:
            for later in (later for name in link.names for later in self.following(name)):
                if later not in seen and belongs(later):
                    seen.add(later)
                    links.append(later)
        return links
