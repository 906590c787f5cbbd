"""Finds the traces that are one run, in two ways.

A bare client makes a trace of each model call, and some instrumentations make stray copies of a run's calls. Every
such call repeats the question and the run's first model output, so those are the key of a `Fragment`.

Where the provider keeps the conversation, each request names the response before it, which makes a `Link`. A run
then reaches from a user's message to the next one, and the traces before it are its history.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product

from msgspec import Struct

from analyzers.run import Ending, Run
from analyzers.traces.assembly.content import input_of, output_of, previous_response_of, response_of
from analyzers.traces.assembly.copies import CLOCK_SLACK
from analyzers.traces.conversation import latest_question
from analyzers.traces.dialects import gathered, read_span
from analyzers.traces.dialects.reading import Reading
from analyzers.traces.records import with_records
from analyzers.traces.span import Span, normal_id

_LONGEST_TOOL_SECONDS = 2 * 3600  # Between two calls of one run.
_CANDIDATES = 32  # The latest runs that a trace is tried against, among those that its ids do not rule out.

_UNIQUE_ID_LENGTH = 16
_LONGEST_HISTORY = 200  # Traces. Past it the history counts as missing, which bounds the work for each run.


class Fragment(Struct, frozen=True, gc=False):
    """What it takes to match one trace with others. It holds hashes, and no content."""

    trace_id: str
    key: str
    lone: bool  # The trace is one model call, and nothing around it.
    start: float
    end: float
    depth: int = 0  # The model turns of this run before the trace's first.
    call_id: str = ""  # Of the run's first tool call. Two runs that ask the same still differ in it.
    session: str = ""
    recorder: str = ""  # Two instrumentations of one call give it different names.
    failed: bool = False
    running: bool = False


def fragment(spans: Iterable[Span], run: Run) -> Fragment | None:
    """For one trace, and the run built from it alone. None if it has nothing to match by."""
    if run.start is None or run.end is None:
        return None
    if (call := next(model_calls(spans), None)) is None:
        return None
    span, reading = call
    messages = input_of(reading)
    question = latest_question(messages)
    before = [message for message in messages[question.stop :] if message.role == "assistant"]
    said = before or output_of(reading)
    request = next((message.requests[0] for message in said if message.requests), None)
    if not question.stop or not (request or (said and said[0].text)):
        return None
    opening = json.dumps([request.name, request.arguments], sort_keys=True) if request else said[0].text
    return Fragment(
        trace_id=normal_id(span.trace_id),
        key=_hashed(f"{messages[question.stop - 1].text}\0{opening}"),
        lone=not span.parent_id and span.start == run.start and span.end == run.end,
        start=run.start,
        end=run.end,
        depth=len(before),
        call_id=_hashed(request.call_id if request else ""),
        session=_hashed(run.session_id),
        recorder=_hashed(span.name),
        failed=span.error is not None,
        running=run.ending is Ending.RUNNING,
    )


def model_calls(spans: Iterable[Span], *, latest_first: bool = False) -> Iterator[tuple[Span, Reading]]:
    """Reads no more spans than are asked for."""
    whole = gathered(with_records(spans)[0])
    for span in sorted(whole, key=lambda span: (span.start or 0.0, bool(span.parent_id)), reverse=latest_first):
        if (reading := read_span(span)).kind == "model":
            yield span, reading


def join(fragments: Iterable[Fragment]) -> list[list[str]]:
    """Groups the fragments of one key into runs. Each run's main trace, or else its first, comes first."""
    runs: list[list[Fragment]] = []
    # The numbers of the runs by call id and session. Under None is every run, for a piece that lacks the label.
    filed: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
    # A run's first spans may not have arrived, so a copy may begin slightly before what there is of it.
    for piece in sorted(fragments, key=lambda piece: (piece.start - (0 if piece.lone else 1), piece.trace_id)):
        labels = product(_matching(piece.call_id), _matching(piece.session))
        near = {number for key in labels for number in filed[key][-_CANDIDATES:]} if piece.lone else ()
        fit, number = max(((_fit(runs[number], piece), number) for number in near), default=(0, 0))
        if not fit:
            number = len(runs)
            runs.append([])
        run = runs[number]
        if not run or (piece.call_id and not _call_id(run)):
            for key in product((piece.call_id, None), ((run[0] if run else piece).session, None)):
                filed[key].append(number)
        run.append(piece)
    return [[piece.trace_id for piece in run] for run in runs]


def _matching(label: str) -> tuple[str | None, ...]:
    return (label, "") if label else (None,)


def _call_id(run: list[Fragment]) -> str:
    return run[0].call_id or run[-1].call_id


def _fit(run: list[Fragment], piece: Fragment) -> int:
    """How well a lone call fits a run: 0 not at all, 1 with calls missing in between, 2 exactly."""
    head, last = run[0], run[-1]
    if any(a and b and a != b for a, b in ((_call_id(run), piece.call_id), (head.session, piece.session))):
        return 0
    if not head.lone:
        still_to_come = head.running and piece.depth > 0 and piece.start - head.end < _LONGEST_TOOL_SECONDS
        within = head.start - CLOCK_SLACK <= piece.start and piece.end <= head.end + CLOCK_SLACK
        return 2 if within else int(still_to_come)
    if piece.depth == last.depth and piece.recorder != last.recorder and piece.end <= last.end + CLOCK_SLACK:
        return 2
    if not -CLOCK_SLACK <= piece.start - last.end < _LONGEST_TOOL_SECONDS:
        return 0
    if piece.depth == last.depth + (not last.failed):
        return 2
    return int(piece.depth > last.depth)


def _hashed(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest() if text else ""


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
    return Link(normal_id(span.trace_id), _hashed(response), _hashed(call), _hashed(follows), not (follows and results))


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
