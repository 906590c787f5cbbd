"""Runs from spans of any number of traces, all at hand."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from analyzers.run import Run
from analyzers.traces.assembly import build_run
from analyzers.traces.decoders import decode
from analyzers.traces.joining import Chain, Fragment, Link, fragment, join, link_of, model_calls
from analyzers.traces.limits import BadInput
from analyzers.traces.sessions import Sessions
from analyzers.traces.span import Span, by_trace


def load_runs(data: bytes) -> list[Run]:
    """The runs in a file of any accepted format. Raises BadInput if any part of it cannot be read."""
    decoded = decode(data)
    if decoded.problems:
        raise BadInput(decoded.problems[0])
    return list(read_runs(decoded.spans))


def read_runs(spans: Iterable[Span], problems: list[str] | None = None) -> Iterator[Run]:
    """In order of first appearance. Traces that are no agent's are left out."""
    return filter(None, Runs(spans, problems))


class _Group(NamedTuple):
    """The ids of the traces that make one run, and of those that lead up to it."""

    members: list[str]
    history: list[str]


class Runs:
    """Builds each run only when it is asked for. A trace that is no agent's gives None.

    Given a list of `problems`, a trace that makes a reader raise is noted there, and the rest go through.
    `prepare` rewrites the spans of a run, span for span, before they are read.
    """

    def __init__(
        self,
        spans: Iterable[Span],
        problems: list[str] | None = None,
        prepare: Callable[[list[Span]], list[Span]] = list,
    ) -> None:
        self._traces = by_trace(spans)
        self._problems = problems
        self._prepare = prepare
        self._groups = list(self._grouped())

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Run | None]:
        built = cache(lambda index: self._build(self._groups[index]))
        oldest_first = iter(sorted(range(len(self)), key=lambda index: self._start(self._groups[index])))
        sessions = Sessions()
        linked: dict[int, Run | None] = {}
        for index in range(len(self)):
            run = built(index)
            # Any run that began before it may turn out to be of its session.
            while run and run.session_id and index not in linked:
                other = built(older := next(oldest_first))
                linked[older] = other and sessions.link(other)
            yield linked.pop(index, run)

    def _build(self, group: _Group) -> Run | None:
        with self._noting_faults(group.members[0]):
            history = self._spans(group.history)
            spans = self._prepare(history + self._spans(group.members))
            return build_run(spans[len(history) :], quiet=True, history=spans[: len(history)])
        return None

    def _grouped(self) -> Iterator[_Group]:
        links, fragments = self._ties() if len(self._traces) > 1 else ({}, {})
        joined = {trace_id: group for pieces in fragments.values() for group in join(pieces) for trace_id in group}
        chain = _chain(links.values())
        taken: set[str] = set()
        for trace_id in self._traces:
            if trace_id not in taken:
                members, history = joined.get(trace_id, [trace_id]), []
                if link := links.get(trace_id):
                    members, history = max(members, chain.run_of(link), key=len), chain.history_of(link)
                taken.update(members)
                yield _Group(members, history)

    def _ties(self) -> tuple[dict[str, Link], dict[str, list[Fragment]]]:
        """The links by trace and the fragments by key."""
        links: dict[str, Link] = {}
        first_calls: dict[str, Span] = {}
        for trace_id, trace in self._traces.items():
            with self._noting_faults(trace_id):
                if call := next(model_calls(trace.values()), None):
                    if link := link_of(trace.values()):
                        links[trace_id] = link
                    first_calls[trace_id] = call[0]
        fragments: dict[str, list[Fragment]] = defaultdict(list)
        # A fragment takes a whole reading of its trace, and only a call with no parent ever joins another.
        if not all(call.parent_id for call in first_calls.values()):
            for trace_id in first_calls:
                with self._noting_faults(trace_id):
                    spans = self._spans([trace_id])
                    if (run := build_run(spans, quiet=True)) and (piece := fragment(spans, run)):
                        fragments[piece.key].append(piece)
        return links, fragments

    def _spans(self, trace_ids: list[str]) -> list[Span]:
        return [span for trace_id in trace_ids for span in self._traces[trace_id].values()]

    def _start(self, group: _Group) -> float:
        return min((span.start for span in self._spans(group.members) if span.start is not None), default=0)

    @contextmanager
    def _noting_faults(self, trace_id: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._problems is None:
                raise
            self._traces[trace_id] = {}  # Or it would be noted again.
            self._problems.append(
                f"trace {trace_id}: reading it raised {type(error).__name__}, which is a bug in agentrun"
            )


def _chain(links: Iterable[Link]) -> Chain:
    by_name: dict[str, Link] = {}
    followers: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        by_name.update(dict.fromkeys(link.names, link))
        followers[link.follows].append(link)
    return Chain(by_name.get, followers.__getitem__)
