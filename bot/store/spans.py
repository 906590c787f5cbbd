"""Storing spans as they arrive, and reading them back."""

from collections.abc import Iterable

import msgspec
import zstandard
from sqlite_utils import Database

from analyzers.traces import Span, by_trace, is_record, merge
from analyzers.traces.limits import MAX_SPANS_PER_RUN
from bot.store import counters

# A review holds a run in memory. History repeats on every model span, so 300 turns can come to 500 MB.
MAX_RUN_BYTES = 1 << 30
# Spans that left together may arrive apart, so a review waits this long after the last of them.
SETTLE_SECONDS = 0.5
# A run that is still arriving is reviewed again once it has grown by a quarter, which keeps the total work linear,
REVIEW_GROWTH = 1.25
# or after this long, and a second more for every 5 MB that the review will have to read.
REVIEW_SECONDS = 10
REVIEW_BYTES_PER_SECOND = 5e6

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Span).decode


class Added(msgspec.Struct):
    traces: list[str] = []  # Every trace that is now stored, by its id as sent.
    refused: dict[str, int] = {}  # For each trace that is over a limit, how many spans were not stored.


def add(db: Database, spans: Iterable[Span], now: float, *, backfill: bool = False) -> Added:
    """Store spans whose secrets have been stripped, and queue their traces for review. A resend changes nothing."""
    traces = by_trace(spans)
    added = Added()
    compressor = zstandard.ZstdCompressor()
    for trace_id, batch in traces.items():
        as_sent = next(iter(batch.values())).trace_id
        if _add_to_trace(db, trace_id, list(batch.values()), now, backfill, compressor):
            added.traces.append(as_sent)
        else:
            added.refused[as_sent] = len(batch)
    counters.add(db, "spans_received", sum(map(len, traces.values())))
    return added


def load(db: Database, traces: Iterable[int]) -> list[Span]:
    decompress = zstandard.ZstdDecompressor().decompress
    query = "select body from spans where trace = ? order by rowid"
    return [_decode(decompress(body)) for trace in traces for (body,) in db.execute(query, [trace])]


def _add_to_trace(
    db: Database, trace_id: str, spans: list[Span], now: float, backfill: bool, compressor: zstandard.ZstdCompressor
) -> bool:
    query = "select id, spans, bytes, reviewed_spans, changed, due_at from traces where trace_id = ?"
    trace, count, size, reviewed, changed, due_at = db.execute(query, [trace_id]).fetchone() or (None, 0, 0, 0, 0, None)
    bodies = {}
    for span in spans:
        stored = _stored(db, trace, span.span_id) if trace else b""
        body = _encode(merge(_decode(stored), span) if stored else span)
        if body != stored:
            bodies[span.span_id] = body
            count += not stored
            size += len(body) - len(stored)
    if count > MAX_SPANS_PER_RUN or size > MAX_RUN_BYTES:
        return False
    if not bodies:
        return True
    # The logs of a run that is over are its last piece, as the root is of any other.
    if any(span.is_root or (due_at is None and is_record(span)) for span in spans):
        due_at = now + SETTLE_SECONDS
    else:
        wait = SETTLE_SECONDS if count >= reviewed * REVIEW_GROWTH else REVIEW_SECONDS + size / REVIEW_BYTES_PER_SECOND
        due_at = min(now + wait, due_at) if changed and due_at else now + wait
    (trace,) = db.execute(
        """insert into traces (trace_id, arrived_at, due_at, changed, spans, bytes, backfill)
        values (:trace_id, :now, :due_at, 1, :count, :size, :backfill)
        on conflict do update set arrived_at = :now, due_at = :due_at, changed = 1, spans = :count, bytes = :size,
            backfill = backfill and :backfill
        returning id""",
        {"trace_id": trace_id, "now": now, "due_at": due_at, "count": count, "size": size, "backfill": backfill},
    ).fetchone()
    db.conn.executemany(
        "insert into spans values (?, ?, ?) on conflict do update set body = excluded.body",
        [(trace, span_id, compressor.compress(body)) for span_id, body in bodies.items()],
    )
    return True


def _stored(db: Database, trace: int, span_id: str) -> bytes:
    row = db.execute("select body from spans where trace = ? and span_id = ?", [trace, span_id]).fetchone()
    return zstandard.decompress(row[0]) if row else b""
