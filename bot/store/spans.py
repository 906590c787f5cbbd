"""Storing spans as they arrive, and reading them back."""

from collections.abc import Iterable, Iterator
from functools import cache

import msgspec
import zstandard
from sqlite_utils import Database

from analyzers.traces import Span, compacted, merge, normal_id
from analyzers.traces.limits import MAX_SPANS_PER_RUN
from bot.store import counters, reviews
from bot.store.packing import Batch, PackedSpan, PackedTrace, Packer

# As sent. A review holds what is repeated only once, but has to read all of it.
MAX_RUN_BYTES = 8 << 30

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Span).decode
_decode_ids = msgspec.msgpack.Decoder(list[int]).decode

Body = tuple[bytes, bool]  # With whether it is a list of chunks.


def add(db: Database, batch: Batch, now: float, *, backfill: bool = False) -> list[PackedTrace]:
    """Store spans and queue their traces for review. A resend changes nothing. Returns what was over a limit."""
    counters.add(db, "spans_received", sum(len(trace.spans) for trace in batch.traces))
    return [trace for trace in batch.traces if not _add_trace(db, trace, batch.chunks, now, backfill)]


def load(db: Database, traces: Iterable[int]) -> list[Span]:
    return compacted(stream(db, traces))


def delete_some(db: Database, trace: int, most_bytes: int) -> int:
    """Delete a trace's spans and then its chunks, and say how many bytes that was. Under `most_bytes` means all."""
    deleted = 0
    query = "select span_id, length(body) from spans where trace = ?"
    for span_id, size in db.execute(query, [trace]).fetchall():
        db.execute("delete from spans where trace = ? and span_id = ?", [trace, span_id])
        if (deleted := deleted + int(size)) >= most_bytes:
            return deleted
    for (chunk,) in db.execute("select chunk from chunk_uses where trace = ?", [trace]).fetchall():
        db.execute("delete from chunk_uses where trace = ? and chunk = ?", [trace, chunk])
        unused = "delete from chunks where id = ? and not exists (select 1 from chunk_uses where chunk = ?)"
        sizes = db.execute(f"{unused} returning length(body)", [chunk, chunk]).fetchall()
        # One that another trace still uses costs about as much time as a small one.
        if (deleted := deleted + (sizes[0][0] if sizes else 256)) >= most_bytes:
            break
    return deleted


def _add_trace(db: Database, packed: PackedTrace, chunks: dict[bytes, bytes], now: float, backfill: bool) -> bool:
    trace_id = normal_id(packed.trace_id)
    trace = reviews.with_id(db, trace_id) or reviews.create(db, packed, now, backfill=backfill)
    stored = {
        span.span_id: body for span in packed.spans if trace.spans and (body := _stored(db, trace.id, span.span_id))
    }
    new = [span for span in packed.spans if span.span_id not in stored]
    count, size = trace.spans + len(new), trace.bytes + sum(span.size for span in new)
    if count > MAX_SPANS_PER_RUN or size > MAX_RUN_BYTES:
        reviews.cut_short(db, trace_id, now)
        return False
    rows = []
    for span, body in zip(packed.spans, _bodies(db, trace.id, packed.spans, chunks), strict=True):
        old = stored.get(span.span_id)
        if old and old != body:
            body, growth = _merged(db, trace.id, old, body)
            size += growth
        if old != body:
            rows.append((trace.id, span.span_id, *body))
    if rows:
        db.conn.executemany(
            """insert into spans values (?, ?, ?, ?)
            on conflict (trace, span_id) do update set body = excluded.body, chunked = excluded.chunked""",
            rows,
        )
        reviews.note_arrival(db, trace, packed, count, size, now, backfill=backfill)
    return True


def _stored(db: Database, trace: int, span_id: str) -> Body | None:
    row = db.execute("select body, chunked from spans where trace = ? and span_id = ?", [trace, span_id]).fetchone()
    return (row[0], bool(row[1])) if row else None


def _bodies(db: Database, trace: int, spans: list[PackedSpan], chunks: dict[bytes, bytes]) -> list[Body]:
    """Stores the chunks that they need."""

    @cache
    def id_of(digest: bytes) -> int:
        (chunk,) = (
            db.conn.execute("select id from chunks where digest = ?", [digest]).fetchone()
            or db.conn.execute(
                "insert into chunks (digest, body) values (?, ?) returning id", [digest, chunks[digest]]
            ).fetchone()
        )
        db.conn.execute("insert into chunk_uses values (?, ?) on conflict do nothing", [trace, chunk])
        return int(chunk)

    return [
        (_encode(list(map(id_of, span.body))), True) if isinstance(span.body, list) else (span.body, False)
        for span in spans
    ]


def _merged(db: Database, trace: int, old: Body, new: Body) -> tuple[Body, int]:
    """One body for two sendings of a span, and how much larger than the old one it is."""
    unpack = _Unpacker(db)
    before = unpack(old)
    packer = Packer()
    merged = packer.packed(merge(_decode(before), _decode(unpack(new))))
    (body,) = _bodies(db, trace, [merged], packer.batch.chunks)
    return (old, 0) if unpack(body) == before else (body, merged.size - len(before))


def stream(db: Database, traces: Iterable[int]) -> Iterator[Span]:
    """One at a time, since together they may be far larger than what is stored."""
    unpack = _Unpacker(db)
    for trace in traces:
        for body in db.execute("select body, chunked from spans where trace = ? order by rowid", [trace]):
            yield _decode(unpack(body))


class _Unpacker:
    """Reads each chunk once, however many spans repeat it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._decompress = zstandard.ZstdDecompressor().decompress
        self._chunks: dict[int, bytes] = {}

    def __call__(self, stored: Body) -> bytes:
        body, chunked = stored
        if not chunked:
            return self._decompress(body)
        return b"".join([self._chunks.get(chunk) or self._read(chunk) for chunk in _decode_ids(body)])

    def _read(self, chunk: int) -> bytes:
        (body,) = self._db.conn.execute("select body from chunks where id = ?", [chunk]).fetchone()
        return self._chunks.setdefault(chunk, self._decompress(body))
