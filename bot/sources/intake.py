"""From a request's body to committed spans, within bounds."""

import time
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from bot.config import Config
from bot.formats import BadInput, Decoded, TooLarge
from bot.formats.limits import MAX_BODY_BYTES, MAX_SPANS_PER_RUN
from bot.privacy import scrub, strip_secrets
from bot.sources.access import Refusal
from bot.store import Db, Store, Unavailable, reviews, spans

# Bodies wait in memory for their turn to be stored.
MAX_WAITING_BYTES = 2 * MAX_BODY_BYTES
# Short, because Python's exporter gives up 10 s after its first try.
RETRY_AFTER = {"Retry-After": "2"}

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
            return await self._store.write(self._commit, bytes(body), decode)
        except BadInput as error:
            raise Refusal(413 if isinstance(error, TooLarge) else 400, scrub(str(error))) from error
        except Unavailable as error:
            raise Refusal(503, f"the database is unavailable ({error}); send this again", RETRY_AFTER) from error
        finally:
            self._waiting_bytes -= len(body)

    async def _read(self, request: web.Request, body: bytearray) -> None:
        too_large = TooLarge(f"the body is over {MAX_BODY_BYTES >> 20} MiB, once inflated; send smaller batches")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise too_large
        try:
            async for chunk in request.content.iter_any():
                body += chunk
                self._waiting_bytes += len(chunk)
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
                if self._waiting_bytes > MAX_WAITING_BYTES:
                    raise Refusal(503, "too much is arriving at once; send this again", RETRY_AFTER)
        except (web.RequestPayloadError, ConnectionError) as error:
            raise BadInput("the body is cut short, or is not what its Content-Encoding says") from error

    def _commit(self, db: Db, body: bytes, decode: Decoder) -> Receipt:
        if reviews.backlog(db).traces >= self._max_backlog:
            raise Refusal(503, "too many runs are waiting to be diagnosed; send this again", RETRY_AFTER)
        decoded = decode(body)
        added = spans.add(db, strip_secrets(decoded.spans, self._store.salt), time.time())
        problems = [scrub(problem) for problem in decoded.problems] + [
            f"trace {trace_id} is over the limit of {MAX_SPANS_PER_RUN:,} spans or {spans.MAX_RUN_BYTES >> 30} GiB"
            for trace_id in added.refused
        ]
        if problems and not added.traces:
            raise TooLarge(problems[-1]) if added.refused else BadInput(problems[0])
        return Receipt(added.traces, problems, len(decoded.problems) + sum(added.refused.values()))
