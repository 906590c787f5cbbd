"""Runs from spans of any number of traces, all at hand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from analyzers.run import Run
from analyzers.traces.assembly import build_run
from analyzers.traces.chains import Chain, Link, link_of
from analyzers.traces.decoders import decode
from analyzers.traces.errors import BadInput
from analyzers.traces.joining import Fragment, fragment, join
from analyzers.traces.sessions import link_sessions
from analyzers.traces.span import Span, by_trace


def load_runs(data: bytes) -> list[Run]:
    """The runs in a file of any accepted format. Raises BadInput if any part of it cannot be read."""
    decoded = decode(data)
    if decoded.problems:
        raise BadInput(decoded.problems[0])
    return list(read_runs(decoded.spans))


def read_runs(spans: Iterable[Span], problems: list[str] | None = None) -> Iterator[Run]:
    """In order of first appearance. Traces that are no agent's are left out.

    Given a list of `problems`, a trace that makes a reader raise is noted there, and the rest go through.
    """
    return iter(link_sessions(_runs(spans, problems)))


def _runs(spans: Iterable[Span], problems: list[str] | None) -> Iterator[Run]:
    traces = by_trace(spans)
    runs: dict[str, Run] = {}
    fragments: dict[str, list[Fragment]] = defaultdict(list)
    links: dict[str, Link] = {}
    for trace_id, trace in traces.items():
        try:
            if run := build_run(trace.values(), quiet=True):
                runs[trace_id] = run
                if len(traces) > 1 and (piece := fragment(trace.values(), run)):
                    fragments[piece.key].append(piece)
                if len(traces) > 1 and (link := link_of(trace.values())):
                    links[trace_id] = link
        except Exception as error:
            if problems is None:
                raise
            problems.append(f"trace {trace_id}: reading it raised {type(error).__name__}, which is a bug in agentrun")
    groups = {trace_id: group for pieces in fragments.values() for group in join(pieces) for trace_id in group}
    chain = _chain(links.values())

    def spans_of(trace_ids: list[str]) -> list[Span]:
        return [span for member in trace_ids for span in traces[member].values()]

    for trace_id in list(runs):
        if trace_id not in runs:
            continue
        group, history = groups.get(trace_id, [trace_id]), []
        if link := links.get(trace_id):
            group, history = max(group, chain.run_of(link), key=len), chain.history_of(link)
        alone = [runs.pop(member) for member in group if member in runs]
        is_whole = len(group) == 1 and not history
        yield (None if is_whole else build_run(spans_of(group), quiet=True, history=spans_of(history))) or alone[0]


def _chain(links: Iterable[Link]) -> Chain:
    by_name: dict[str, Link] = {}
    followers: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        by_name.update(dict.fromkeys(link.names, link))
        followers[link.follows].append(link)
    return Chain(by_name.get, followers.__getitem__)
