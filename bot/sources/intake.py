"""From a request's body to committed spans, within bounds."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from analyzers.traces import BadInput, Decoded, TooLarge, inflate
from analyzers.traces.limits import MAX_BODY_BYTES, MAX_SPANS_PER_RUN
from bot.config import Config
from bot.privacy import scrub, strip_secrets
from bot.sources.access import RETRY_AFTER, Refusal
from bot.store import Db, Store, Unavailable, counters, reviews, spans

# Bodies wait in memory for their turn to be stored.
MAX_WAITING_BYTES = 2 * MAX_BODY_BYTES
# An upload that has stalled gives its room back after this long, when its exporter has given up anyway.
STALLED_SECONDS = 10
TOO_LARGE = f"the body is over {MAX_BODY_BYTES >> 20} MiB, once inflated; send smaller batches"

Decoder = Callable[[bytes], Decoded]


class Receipt(NamedTuple):
    trace_ids: list[str]
    problems: list[str]
    rejected: int


class Intake:
    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._max_backlog = config.intake.max_backlog
        self._waiting_bytes = 0

    async def receive(self, request: web.Request, decode: Decoder) -> Receipt:
        """Return once the spans are on disk, or raise a `Refusal` with none of them stored."""
        body = bytearray()
        try:
            await self._read(request, body)
        finally:
            self._waiting_bytes -= len(body)
        return await self.accept(body, request.headers.get("Content-Encoding", "").lower(), decode)

    async def accept(self, body: bytes | bytearray, encoding: str, decode: Decoder) -> Receipt:
        """The same for a body that has been read."""
        try:
            self._hold(len(body))
            return await self._store.write(self._commit, bytes(body), encoding, decode)
        except BadInput as error:
            raise Refusal(413 if isinstance(error, TooLarge) else 400, scrub(str(error))) from error
        except Unavailable as error:
            raise Refusal(503, f"the database is unavailable ({error}); send this again", RETRY_AFTER) from error
        finally:
            self._waiting_bytes -= len(body)

    async def _read(self, request: web.Request, body: bytearray) -> None:
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise Refusal(413, TOO_LARGE)
        while chunk := await _next_chunk(request):
            body += chunk
            self._hold(len(chunk))
            if len(body) > MAX_BODY_BYTES:
                raise Refusal(413, TOO_LARGE)

    def _hold(self, size: int) -> None:
        self._waiting_bytes += size
        if self._waiting_bytes > MAX_WAITING_BYTES:
            raise Refusal(503, "too much is arriving at once; send this again", RETRY_AFTER)

    def _commit(self, db: Db, body: bytes, encoding: str, decode: Decoder) -> Receipt:
        if reviews.backlog(db).traces >= self._max_backlog:
            raise Refusal(503, "too many runs are waiting to be diagnosed; send this again", RETRY_AFTER)
        decoded = decode(_inflated(body, encoding))
        added = spans.add(db, strip_secrets(decoded.spans, self._store.salt), time.time())
        if decoded.other_logs:
            counters.add(db, "logs_dropped", decoded.other_logs)
        problems = [scrub(problem) for problem in decoded.problems] + [
            f"trace {trace_id} is over the limit of {MAX_SPANS_PER_RUN:,} spans or {spans.MAX_RUN_BYTES >> 30} GiB"
            for trace_id in added.refused
        ]
        if problems and not added.traces:
            raise TooLarge(problems[-1]) if added.refused else BadInput(problems[0])
        return Receipt(added.traces, problems, len(decoded.problems) + sum(added.refused.values()))


async def _next_chunk(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(STALLED_SECONDS):
            return await request.content.readany()
    except TimeoutError as error:
        raise Refusal(503, "the body stopped arriving; send it again", RETRY_AFTER) from error
    except (web.RequestPayloadError, ConnectionError) as error:
        raise Refusal(400, "the body is cut short") from error


def _inflated(body: bytes, encoding: str) -> bytes:
    """Not left to aiohttp, which takes gzip that is cut short for the whole."""
    if encoding in ("gzip", "deflate"):
        body = inflate(body, MAX_BODY_BYTES + 1)
    elif encoding not in ("", "identity", "none"):
        raise Refusal(415, "Content-Encoding must be gzip or deflate, if there is one")
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(TOO_LARGE)
    return body
