"""Calling Slack's Web API, and what its errors mean."""

import re
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.alerts.destination import DeliveryError, Trouble, proxy_for, retry_after
from bot.config import PAGERDUTY, WEBHOOK, Config
from bot.store import Store, outbox

TIMEOUT_SECONDS = 10
PAGE_SIZE = 200  # The most that Slack recommends.

_NEW_TOKEN = "Reinstall the app, and set SLACK_BOT_TOKEN to the token under OAuth & Permissions"
ADMIN_ERRORS = {
    "not_in_channel": "Type `/invite @agentrun` in the channel",
    "channel_not_found": "Check its spelling, and type `/invite @agentrun` in it. A private one needs `groups:read`",
    **dict.fromkeys(("is_archived", "is_inactive"), "Unarchive the channel, or name another"),
    "restricted_action": "Ask an admin to let the app post in the channel",
    **dict.fromkeys(
        ("access_denied", "ekm_access_denied", "no_permission", "team_access_not_granted"),
        "Ask an admin to give the app access to the workspace and the channel",
    ),
    "missing_scope": "Give the app the scopes in manifest.yml, and reinstall it",
    "invalid_auth": _NEW_TOKEN,
    "not_authed": _NEW_TOKEN,
    "not_allowed_token_type": _NEW_TOKEN,
    "token_revoked": _NEW_TOKEN,
    "token_expired": _NEW_TOKEN,
    "account_inactive": _NEW_TOKEN,
}
_TROUBLES = {
    **dict.fromkeys(("ratelimited", "rate_limited", "service_unavailable", "request_timeout"), Trouble.BUSY),
    **dict.fromkeys(("internal_error", "fatal_error"), Trouble.UNSURE),
    **dict.fromkeys(("message_not_found", "cant_update_message", "edit_window_closed"), Trouble.GONE),
}


def web_client(config: Config, token: str | None = None) -> AsyncWebClient:
    # No retry handlers: the SDK's own resends after a connection error, which can post twice.
    client = AsyncWebClient(token, base_url=config.slack_api_url, timeout=TIMEOUT_SECONDS, retry_handlers=[])
    client.proxy = proxy_for(config.slack_api_url)  # Given none as an argument, the SDK would pick one itself.
    return client


def remedy(code: str, channel: str = "") -> str | None:
    """What an admin can do about an error, if it is one for an admin."""
    if channel in (PAGERDUTY, WEBHOOK):
        return "Check its address and its key"
    return ADMIN_ERRORS.get("restricted_action" if code.startswith("restricted_action") else code)


async def call(client: AsyncWebClient, method: str, **request: Any) -> AsyncSlackResponse:
    """Every way in which a call can fail is raised as a `DeliveryError`."""
    try:
        return await client.api_call(method, **request)
    except SlackApiError as error:
        raise _refusal(error.response) from error
    except aiohttp.ClientConnectorError as error:
        raise DeliveryError(Trouble.BUSY, f"no connection ({error.strerror})") from error
    except (aiohttp.ClientError, OSError) as error:
        raise DeliveryError(Trouble.UNSURE, f"no answer ({type(error).__name__})") from error


async def listed(client: AsyncWebClient, method: str, key: str, pages: int, **args: str) -> AsyncIterator[Any]:
    """The entries under `key`, from the first few pages."""
    args["limit"] = str(PAGE_SIZE)
    for _ in range(pages):
        response = await call(client, method, data=dict(args))
        for entry in response.get(key) or ():
            yield entry
        if not (cursor := (response.get("response_metadata") or {}).get("next_cursor")):
            return
        args["cursor"] = cursor


async def channel_id(client: AsyncWebClient, store: Store, channel: str) -> str | None:
    """The id of a configured channel, or None if it cannot be had."""
    try:
        return await store.read(outbox.channel_id, channel) or await look_up_channel(client, channel)
    except DeliveryError:
        return None


async def look_up_channel(client: AsyncWebClient, channel: str) -> str | None:
    """Among the bot's own channels: a whole workspace can take a hundred pages to list."""
    if re.fullmatch("[CGD][A-Z0-9_]+", channel):  # Names are in lower case.
        return channel
    try:
        return await _own_channel(client, channel, "public_channel,private_channel")
    except DeliveryError as error:
        if error.code != "missing_scope":
            raise
    return await _own_channel(client, channel, "public_channel")  # Without groups:read, the whole call fails.


async def _own_channel(client: AsyncWebClient, name: str, types: str) -> str | None:
    async for found in listed(client, "users.conversations", "channels", 20, types=types, exclude_archived="true"):
        if found.get("name") == name.lower():
            return str(found["id"])
    return None


def _refusal(response: Any) -> DeliveryError:
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    wait = retry_after(response.headers)
    status = response.status_code if isinstance(response, AsyncSlackResponse) else response.status
    if status == 429:
        return DeliveryError(Trouble.BUSY, "ratelimited", wait)
    if status >= 500 or not isinstance(code, str):
        return DeliveryError(Trouble.UNSURE, f"HTTP {status}", wait)
    return DeliveryError(Trouble.ADMIN if remedy(code) else _TROUBLES.get(code, Trouble.REJECTED), code, wait)
