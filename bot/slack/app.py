"""The Bolt app: what Slack sends us, by Socket Mode or signed HTTP, goes to its listeners."""

import asyncio
import hashlib
import json
import logging
import os
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier

from bot.config import Config
from bot.slack.answers import Fetch
from bot.slack.client import web_client
from bot.slack.listeners import command, incident, steps
from bot.slack.listeners.replying import Services
from bot.slack.socket_mode import SocketMode
from bot.store import Store
from bot.workers import Workers

log = logging.getLogger(__name__)

# Far more than people can send in the five minutes for which Slack repeats a request, or a signature is good.
REMEMBERED_REQUESTS = 10_000


class SlackApp:
    def __init__(self, config: Config, store: Store, workers: Workers, fetch: Fetch) -> None:
        self._config = config
        self._seen: OrderedDict[bytes, None] = OrderedDict()
        self._bolt = self._build()
        services = Services(config, store, workers, web_client(config, config.slack_bot_token))
        command.register(self._bolt, services, fetch)
        incident.register(self._bolt, services)
        steps.register(self._bolt, services)
        self._socket = SocketMode(self._bolt, config)
        self._connection: asyncio.Task[None] | None = None

    @property
    def connected(self) -> bool:
        """Whether commands and clicks can reach the bot."""
        return self._socket.connected or self._config.slack_over_http

    async def start(self) -> None:
        """Returns at once, whether or not Slack is up."""
        if self._config.slack_bot_token and self._config.slack_app_token:
            self._connection = asyncio.create_task(self._socket.run())
        elif self._config.slack_bot_token and not self._config.slack_over_http:
            log.warning("Alerts will be posted, but buttons and /agentrun need SLACK_APP_TOKEN or SLACK_SIGNING_SECRET")

    async def close(self) -> None:
        if self._connection:
            self._connection.cancel()
            with suppress(asyncio.CancelledError):
                await self._connection

    async def handle(self, request: web.Request) -> web.Response:
        # Verified here, since Bolt parses a request, and answers some, before it looks at the signature.
        if not self._is_signed(await request.read(), request):
            return web.json_response({"error": "the Slack signature is missing, wrong or stale"}, status=401)
        try:
            bolt_request = await to_bolt_request(request)
        except (ValueError, LookupError, AttributeError, TypeError):
            return web.json_response({"error": "the body is not a request from Slack"}, status=400)
        return await to_aiohttp_response(await self._bolt.async_dispatch(bolt_request))

    def _is_signed(self, body: bytes, request: web.Request) -> bool:
        try:
            return SignatureVerifier(self._config.slack_signing_secret).is_valid_request(body, request.headers)
        except (ValueError, TypeError, OverflowError):  # No secret, or a body or header that Slack would not send.
            return False

    def _build(self) -> AsyncApp:
        async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
            """Bolt would ask Slack about the token first, and so miss the acknowledgement when Slack is slow."""
            return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id, bot_token=self._config.slack_bot_token)

        os.environ.pop("SLACK_CLIENT_ID", None)  # Bolt takes it as an order to turn OAuth on.
        bolt_log = logging.getLogger("slack_bolt")
        bolt_log.setLevel(logging.ERROR)  # Its warnings are about tokens that it finds in the environment.
        app = AsyncApp(
            name="agentrun",
            logger=bolt_log,
            client=web_client(self._config),
            authorize=authorize,
            request_verification_enabled=False,
            ignoring_self_events_enabled=False,
        )
        app.use(self._once)
        return app

    async def _once(self, body: dict[str, Any], next_: Callable[[], Awaitable[None]]) -> BoltResponse | None:
        """Acknowledge a repeated request without acting on it. Each real one has a trigger id of its own."""
        digest = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).digest()
        if digest in self._seen:
            return BoltResponse(status=200)
        self._seen[digest] = None
        if len(self._seen) > REMEMBERED_REQUESTS:
            self._seen.popitem(last=False)
        await next_()
        return None
