"""Socket Mode: Slack's requests come over a WebSocket that we open, so the bot needs no public address.

The SDK's client is not used: when a connection fails it retries the same one-time address for ever.
"""

import asyncio
import json
import logging
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from bot.alerts.courier import DeliveryError
from bot.config import Config
from bot.slack.client import TIMEOUT_SECONDS, call, web_client

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 10
FIRST_RETRY_SECONDS = 0.5
# Commands fail for as long as the socket is down, so this is shorter than the wait between posts.
MAX_RETRY_SECONDS = 15


class SocketMode:
    def __init__(self, app: AsyncApp, config: Config) -> None:
        self.connected = False
        self._app = app
        self._client = web_client(config, config.slack_app_token)
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Stay connected until cancelled."""
        wait, reported = FIRST_RETRY_SECONDS, ""
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS)) as session:
            while True:
                retry_after = 0.0
                try:
                    await self._listen(session)
                except Exception as error:
                    # Only the type of other errors: their text may hold the socket's secret address.
                    reason = error.code if isinstance(error, DeliveryError) else type(error).__name__
                    retry_after = error.retry_after if isinstance(error, DeliveryError) else 0
                    if reason != reported:
                        log.error("Socket Mode is down, and will be tried again: %s", reason)
                    reported = reason
                if self.connected:
                    self.connected, wait, reported = False, FIRST_RETRY_SECONDS, ""
                await asyncio.sleep(max(wait, retry_after))
                wait = min(wait * 2, MAX_RETRY_SECONDS)

    async def _listen(self, session: aiohttp.ClientSession) -> None:
        address = (await call(self._client, "apps.connections.open"))["url"]
        async with session.ws_connect(address, heartbeat=HEARTBEAT_SECONDS, proxy=self._client.proxy) as socket:
            self.connected = True
            log.info("Connected to Slack over Socket Mode")
            async for frame in socket:
                envelope = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                if envelope.get("type") == "disconnect":
                    return
                if "envelope_id" in envelope:
                    task = asyncio.create_task(self._answer(socket, envelope))
                    self._answering.add(task)
                    task.add_done_callback(self._answering.discard)

    async def _answer(self, socket: aiohttp.ClientWebSocketResponse, envelope: dict[str, Any]) -> None:
        response = await self._app.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=envelope["payload"]))
        ack = {"envelope_id": envelope["envelope_id"]}
        if response.status == 200 and response.body:
            ack["payload"] = json.loads(response.body) if response.body.startswith("{") else {"text": response.body}
        if not socket.closed:
            await socket.send_json(ack)
