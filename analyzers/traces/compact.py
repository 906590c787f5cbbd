"""Holds what a run's spans repeat once."""

from collections.abc import Iterable

from analyzers.traces.span import Span


def compacted(spans: Iterable[Span]) -> list[Span]:
    """The same spans, for reading a run from and not for storing."""
    return list(spans)
