"""From a request's body to committed spans, within bounds."""

import asyncio
import time
from collections import Counter
from typing import NamedTuple

from aiohttp import web

from analyzers.traces import BadInput, TooLarge
from analyzers.traces.limits import MAX_BODY_BYTES, MAX_SPANS_PER_RUN
from bot.config import Config
from bot.privacy import scrub
from bot.sources.access import RETRY_AFTER, Refusal
from bot.sources.bodies import TOO_LARGE, Decoder, Parcel, read_body
from bot.store import Db, Store, Unavailable, counters, reviews, spans
from bot.store.packing import Batch, PackedTrace
from bot.workers import TOO_BIG, TOO_SLOW, OutOfTime, WorkerDied, Workers

# Bodies wait in memory for their turn to be read.
MAX_WAITING_BYTES = 2 * MAX_BODY_BYTES
# Those over this size leave a part of that to the others.
LARGE_BODY_BYTES = 4 << 20
ROOM_FOR_SMALL_BYTES = 32 << 20
# An upload that has stalled gives its room back after this long, when its exporter has given up anyway.
STALLED_SECONDS = 10
# For this long after a sender was asked to come back, the bot counts as behind.
BUSY_SECONDS = 10
USUAL_COMPRESSION = 6


class Accepted(NamedTuple):
    trace_ids: list[str]
    problems: list[str]
    rejected: int


class Intake:
    def __init__(self, store: Store, config: Config, workers: Workers) -> None:
        self._store = store
        self._workers = workers
        self._max_backlog = config.intake.max_backlog
        self._waiting_bytes = 0
        self._last_busy = "", 0.0
        self.responses: Counter[int] = Counter()

    def refuse(self, error: Exception, what: str) -> Refusal:
        """Log why a request failed, count it, and give the answer for it."""
        refusal = Refusal.of(error, what)
        self.responses[refusal.status] += 1
        if refusal.status == 503:
            self._last_busy = str(refusal), time.monotonic()
        return refusal

    def turned_away(self) -> str | None:
        why, at = self._last_busy
        return why if why and time.monotonic() - at < BUSY_SECONDS else None

    async def receive(self, request: web.Request, decode: Decoder) -> Accepted:
        """Return once the spans are on disk, or raise a `Refusal`."""
        body = bytearray()
        try:
            await self._read(request, body)
        finally:
            self._waiting_bytes -= len(body)
        return await self.accept(body, request.headers.get("Content-Encoding", "").lower(), decode)

    async def accept(self, body: bytearray, encoding: str, decode: Decoder) -> Accepted:
        """The same for a body that has been read."""
        if encoding not in ("", "identity", "none", "gzip", "deflate"):
            raise Refusal(415, "Content-Encoding must be gzip or deflate, if there is one")
        size = len(body)
        try:
            self._hold(size, size)
            return await self._commit(await self._unpack(body, encoding in ("gzip", "deflate"), decode))
        except BadInput as error:
            raise Refusal(413 if isinstance(error, TooLarge) else 400, scrub(str(error))) from error
        except (Unavailable, OSError) as error:
            raise Refusal(503, f"the database is unavailable ({error}); send this again", RETRY_AFTER) from error
        finally:
            self._waiting_bytes -= size

    async def _read(self, request: web.Request, body: bytearray) -> None:
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise Refusal(413, TOO_LARGE)
        while chunk := await _next_chunk(request):
            body += chunk
            self._hold(len(chunk), len(body))
            if len(body) > MAX_BODY_BYTES:
                raise Refusal(413, TOO_LARGE)

    def _hold(self, more: int, of_body: int) -> None:
        self._waiting_bytes += more
        if self._waiting_bytes > MAX_WAITING_BYTES - (ROOM_FOR_SMALL_BYTES if of_body > LARGE_BODY_BYTES else 0):
            raise Refusal(503, "too much is arriving at once; send this again", RETRY_AFTER)

    async def _unpack(self, body: bytearray, is_compressed: bool, decode: Decoder) -> Parcel:
        size = len(body) * (USUAL_COMPRESSION if is_compressed else 1)
        try:
            return await self._workers.run(size, read_body, is_compressed, decode, self._store.salt, body=body)
        except (OutOfTime, MemoryError) as error:
            why = TOO_BIG if isinstance(error, MemoryError) else TOO_SLOW
            raise TooLarge(f"this cannot be read, as {why}; send smaller batches") from None
        except WorkerDied as error:
            raise Refusal(503, "the process that was reading this died; send it again", RETRY_AFTER) from error

    async def _commit(self, parcel: Parcel) -> Accepted:
        """A batch at a time, so that other senders get their turn. What is sent again changes nothing."""
        refused: list[PackedTrace] = []
        if not (
            self._store.is_rebuilding and await asyncio.to_thread(self._store.hold_while_rebuilding, parcel.batches)
        ):
            for number, batch in enumerate(parcel.batches):
                refused += await self._store.write(self._add, batch, is_first=not number)
            if parcel.other_logs or parcel.cut_traces:
                await self._store.write(_note_left_out, parcel)
        stored = [trace.trace_id for batch in parcel.batches for trace in batch.traces if trace not in refused]
        limit = f"the limit of {MAX_SPANS_PER_RUN:,} spans or {spans.MAX_RUN_BYTES >> 30} GiB"
        problems = parcel.problems + [f"trace {trace.trace_id} is over {limit}" for trace in refused]
        if problems and not stored:
            raise TooLarge(problems[-1]) if refused else BadInput(problems[0])
        return Accepted(stored, problems, len(parcel.problems) + sum(len(trace.spans) for trace in refused))

    def _add(self, db: Db, batch: Batch, *, is_first: bool) -> list[PackedTrace]:
        if is_first and reviews.count_changed(db) >= self._max_backlog:
            raise Refusal(503, "too many runs are waiting to be diagnosed; send this again", RETRY_AFTER)
        self._store.require_room(db, batch.size)
        return spans.add(db, batch, time.time())


def _note_left_out(db: Db, parcel: Parcel) -> None:
    counters.add(db, "logs_dropped", parcel.other_logs)
    for trace_id in parcel.cut_traces:
        reviews.cut_short(db, trace_id, time.time())


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALLED_SECONDS):
            return await request.content.readany()
    except TimeoutError as error:
        raise Refusal(503, "the body stopped arriving; send it again", RETRY_AFTER) from error
    except (web.RequestPayloadError, ConnectionError) as error:
        raise Refusal(400, "the body is cut short") from error
