"""Socket Mode: Slack's requests come over a WebSocket that we open, so the bot needs no public address.

The SDK's client is not used: when a connection fails it retries the same one-time address for ever.
"""

import asyncio
import json
import logging
from collections.abc import Coroutine
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from bot.alerts.destination import DeliveryError, proxy_for
from bot.config import Config
from bot.slack.client import TIMEOUT_SECONDS, call, web_client

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 10
FIRST_RETRY_SECONDS = 0.5
# Commands fail for as long as the socket is down, so this is shorter than the wait between posts.
MAX_RETRY_SECONDS = 15
# Slack closes a socket about this long after its warning. One that it leaves open is closed then.
OVERLAP_SECONDS = 10


class SocketMode:
    def __init__(self, app: AsyncApp, config: Config) -> None:
        self._app = app
        self._client = web_client(config, config.slack_app_token)
        self._sockets: set[aiohttp.ClientWebSocketResponse] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> bool:
        return any(not socket.closed for socket in self._sockets)

    async def run(self) -> None:
        """Stay connected until cancelled."""
        wait, reported = FIRST_RETRY_SECONDS, ""
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS)) as session:
            while True:
                retry_after = 0.0
                try:
                    await self._listen(session)
                    wait, reported = FIRST_RETRY_SECONDS, ""
                except Exception as error:
                    # Only the type of other errors: their text may hold the socket's secret address.
                    reason = error.code if isinstance(error, DeliveryError) else type(error).__name__
                    retry_after = error.retry_after if isinstance(error, DeliveryError) else 0
                    if reason != reported:
                        log.error("Socket Mode is down, and will be tried again: %s", reason)
                    reported = reason
                await asyncio.sleep(max(wait, retry_after))
                wait = min(wait * 2, MAX_RETRY_SECONDS)

    async def _listen(self, session: aiohttp.ClientSession) -> None:
        """Open a socket, and return when another is needed. Slack goes on using one that it has warned of closing."""
        address = (await call(self._client, "apps.connections.open"))["url"]
        socket = await session.ws_connect(address, heartbeat=HEARTBEAT_SECONDS, proxy=proxy_for(address))
        log.info("Connected to Slack over Socket Mode")
        for old in self._sockets:
            self._start(self._retire(old))
        self._sockets.add(socket)
        ending = asyncio.Event()
        self._start(self._read(socket, ending))
        await ending.wait()

    async def _read(self, socket: aiohttp.ClientWebSocketResponse, ending: asyncio.Event) -> None:
        try:
            async for frame in socket:
                envelope = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                if envelope.get("type") == "disconnect":
                    ending.set()
                if "envelope_id" in envelope:
                    self._start(self._answer(socket, envelope))
        finally:
            ending.set()
            self._sockets.discard(socket)
            await socket.close()

    async def _retire(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        await asyncio.sleep(OVERLAP_SECONDS)
        await socket.close()

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, socket: aiohttp.ClientWebSocketResponse, envelope: dict[str, Any]) -> None:
        response = await self._app.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=envelope["payload"]))
        ack = {"envelope_id": envelope["envelope_id"]}
        if response.status == 200 and response.body:
            ack["payload"] = json.loads(response.body) if response.body.startswith("{") else {"text": response.body}
        if not socket.closed:
            await socket.send_json(ack)
