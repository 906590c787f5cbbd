"""Requests to one source: paced, bounded, and never sent anywhere else."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx

from analyzers.traces.limits import MAX_BODY_BYTES
from bot.sources.pollers.platform import NotFound, Oversized, SourceError, Unreadable

# This many requests may go at once; after that they are spaced out.
BURST = 8
ATTEMPTS_WHEN_LIMITED = 3
# For a 429 that does not say how long: the platforms count by the minute.
DEFAULT_PAUSE_SECONDS = 60
# A wrong header must not stop a source for good.
MAX_PAUSE_SECONDS = 3600
SILENCE_SECONDS = 30
REPLY_SECONDS = 120

# It logs each address, and an address can hold a key.
logging.getLogger("httpx").setLevel(logging.WARNING)

_tls = cache(httpx.create_ssl_context)  # Loading the certificates is slow, and blocks the event loop.


class Answer(NamedTuple):
    body: bytes
    next_url: str | None  # From the Link header, and perhaps relative.


class Api:
    def __init__(self, url: str, headers: Mapping[str, str], per_minute: float, settings: str) -> None:
        self.per_minute = per_minute
        self._origin = _origin(url)
        self._settings = settings
        self._client = httpx.AsyncClient(
            headers={"User-Agent": "agentrun", "Accept-Encoding": "gzip", **headers},
            timeout=SILENCE_SECONDS,
            follow_redirects=False,
            verify=_tls(),
        )
        self._booked_until = 0.0
        self._paused_until = 0.0

    async def request(self, method: str, url: str, **options: Any) -> Answer:
        try:
            request = self._client.build_request(method, url, **options)
        except (httpx.InvalidURL, UnicodeError):
            raise Unreadable("its next page has no valid address") from None
        if _origin(url) != self._origin:
            raise SourceError("its next page is on another host, where the key is not sent")
        for _ in range(ATTEMPTS_WHEN_LIMITED):
            await self._wait_for_turn()
            response, body = await self._send(request)
            if response.is_success:
                return Answer(body, response.links.get("next", {}).get("url"))
            self._pause_as_asked(response)
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                break
        raise self._refusal(response.status_code)

    async def close(self) -> None:
        await self._client.aclose()

    async def _wait_for_turn(self) -> None:
        spacing, now = 60 / self.per_minute, time.monotonic()
        self._booked_until = max(self._booked_until, now) + spacing
        await asyncio.sleep(max(self._booked_until - BURST * spacing, self._paused_until) - now)
        await asyncio.sleep(self._paused_until - time.monotonic())  # Another request may have met a limit meanwhile.

    async def _send(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                response = await self._client.send(request, stream=True)
                try:
                    return response, await _read(response) if response.is_success else b""
                finally:
                    await response.aclose()
        except (TimeoutError, httpx.TimeoutException):
            raise SourceError("it did not answer in time") from None
        except httpx.ConnectError as error:
            raise SourceError(f"cannot connect ({error}): check {self._settings}") from None
        except httpx.HTTPError as error:
            raise SourceError(f"the connection failed ({type(error).__name__})") from None

    def _pause_as_asked(self, response: httpx.Response) -> None:
        asked = response.headers.get("Retry-After", "")
        seconds: float = DEFAULT_PAUSE_SECONDS if response.status_code == HTTPStatus.TOO_MANY_REQUESTS else 0
        with suppress(ValueError):
            seconds = float(asked) if asked[:1].isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
        self._paused_until = max(self._paused_until, time.monotonic() + min(seconds, MAX_PAUSE_SECONDS))

    def _refusal(self, status: int) -> SourceError:
        if status == HTTPStatus.NOT_FOUND:
            return NotFound(f"HTTP 404, not found: check {self._settings}")
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return SourceError("HTTP 429, over its rate limit: lower AGENTRUN_POLL_REQUESTS_PER_MINUTE")
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return SourceError(f"HTTP {status}, a fault at its end")
        if status < HTTPStatus.BAD_REQUEST:
            return SourceError(f"HTTP {status}, a redirect, which is never followed: check {self._settings}")
        return SourceError(f"HTTP {status}, refused: check {self._settings}")


def _origin(address: str) -> tuple[str, str, int | None]:
    url = httpx.URL(address)
    return url.scheme, url.host, url.port


async def _read(response: httpx.Response) -> bytes:
    # Encodings that are stacked could inflate without bound before the size is checked.
    if response.headers.get("Content-Encoding", "identity").lower() not in ("identity", "gzip"):
        raise Unreadable("its reply has an encoding that was not asked for")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise Oversized(f"its reply is over {MAX_BODY_BYTES >> 20} MiB")
    return bytes(body)
