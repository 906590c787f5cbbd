"""Holds once what a run's spans repeat. Every model call carries the history, so spans grow with the square of turns.

A set of attributes is kept as MessagePack, cut into pieces that the run's spans share, and decoded when it is read.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, cast

from msgspec import msgpack
from msgspec.structs import replace

from analyzers.traces.span import Event, Span

PLAIN_BYTES = 2**20  # So much of a run is left as it is, which is all of most runs.
SHORT_BYTES = 1024  # Attributes that take less are shared only where they are equal.

# Repeated text seldom recurs at the same offset, so pieces are counted from where a message or a long value begins.
# The last of these is MessagePack's mark for a string of 64 KiB or more.
_BEGINNINGS = [re.compile(mark) for mark in (b"role", b"content", b"\xdb\x00")]
_PIECE_BYTES = 8192


def compacted(spans: Iterable[Span]) -> list[Span]:
    """The same spans, to read a run from. They cannot be encoded or changed."""
    pool, held, size = _Pool(), [], 0
    for span in spans:
        if size < PLAIN_BYTES:
            size += len(msgpack.encode(span))
        held.append(span if size < PLAIN_BYTES else pool.span(span))
    return held


def is_compact(span: Span) -> bool:
    if type(span.attributes) is not dict:
        return True
    return bool(span.events) and any(type(event.attributes) is not dict for event in span.events)


def expanded(span: Span) -> Span:
    """The span as it was, for as long as it is being read."""
    events = [replace(event, attributes=_plain(event.attributes)) for event in span.events]
    return replace(span, attributes=_plain(span.attributes), events=events)


def _plain(attributes: "dict[str, Any] | _Attributes") -> dict[str, Any]:
    return attributes if isinstance(attributes, dict) else attributes.whole()


class _Pool:
    def __init__(self) -> None:
        self._known: dict[Any, Any] = {}  # Names, pieces and tuples of pieces, each under itself.
        self._short: dict[bytes, dict[str, Any]] = {}
        self._latest: tuple[tuple[bytes, ...], dict[str, Any]] = (), {}

    def span(self, span: Span) -> Span:
        return replace(
            span,
            trace_id=self._once(span.trace_id),
            parent_id=self._once(span.parent_id),
            name=self._once(span.name),
            scope=self._once(span.scope),
            attributes=self.attributes(span.attributes),
            events=[Event(self._once(one.name), one.time, self.attributes(one.attributes)) for one in span.events],
            resource=self._short.setdefault(msgpack.encode(span.resource), span.resource),
        )

    def attributes(self, attributes: dict[str, Any]) -> dict[str, Any]:
        data = msgpack.encode(attributes)
        if len(data) < SHORT_BYTES:
            return self._short.setdefault(data, attributes)
        return cast(dict[str, Any], _Attributes(self, self._once(tuple(map(self._once, _pieces(data))))))

    def decode(self, pieces: tuple[bytes, ...]) -> dict[str, Any]:
        """Readers take one span at a time, and many values from it."""
        if pieces is not self._latest[0]:
            self._latest = pieces, msgpack.decode(b"".join(pieces))
        return self._latest[1]

    def _once(self, value: Any) -> Any:
        return self._known.setdefault(value, value)


def _pieces(data: bytes) -> Iterator[bytes]:
    cuts = sorted(match.start() for mark in _BEGINNINGS for match in mark.finditer(data))
    for start, end in pairwise([0, *cuts, len(data)]):
        for offset in range(start, end, _PIECE_BYTES):
            yield data[offset : min(offset + _PIECE_BYTES, end)]


class _Attributes(Mapping[str, Any]):
    """Stands in for the dictionary."""

    __slots__ = ("_pieces", "_pool")

    def __init__(self, pool: _Pool, pieces: tuple[bytes, ...]) -> None:
        self._pool, self._pieces = pool, pieces

    def whole(self) -> dict[str, Any]:
        return self._pool.decode(self._pieces)

    def __getitem__(self, key: str) -> Any:
        return self.whole()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole())

    def __len__(self) -> int:
        return len(self.whole())

    def __or__(self, other: dict[str, Any]) -> dict[str, Any]:
        return self._pool.attributes(self.whole() | _plain(other))

    def __ror__(self, other: dict[str, Any]) -> dict[str, Any]:
        return self._pool.attributes(other | self.whole())
