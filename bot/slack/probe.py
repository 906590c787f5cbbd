"""Tests of the Slack set-up. Nothing is posted."""

from collections.abc import AsyncIterator
from typing import Literal, NamedTuple

from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts.destination import DeliveryError, Trouble
from bot.config import Config
from bot.slack.client import call, look_up_channel, remedy, web_client

Verdict = Literal["ok", "warning", "failed"]

SCOPES: dict[str, tuple[Verdict, str]] = {
    "chat:write": ("failed", "no alert can be posted"),
    "commands": ("failed", "/agentrun does not work"),
    "channels:read": ("failed", "nobody can be shown a run's content"),
    "groups:read": ("warning", "private channels cannot be found, nor their members shown a run's content"),
    "channels:history": ("warning", "an alert may be posted twice after a timeout"),
    "groups:history": ("warning", "an alert to a private channel may be posted twice after a timeout"),
}
_NEW_APP_TOKEN = "Under Basic Information, generate an app-level token (xapp-…) with the scope connections:write"
_UNREACHABLE = "Check the network, any proxy, and SLACK_API_URL"


class Result(NamedTuple):
    subject: str
    verdict: Verdict
    detail: str


async def probe_slack(config: Config) -> AsyncIterator[Result]:
    if not config.slack_bot_token:
        yield Result("SLACK_BOT_TOKEN", "warning", "not set, so alerts print in the terminal. Run `agentrun manifest`")
        return
    client = web_client(config, config.slack_bot_token)
    try:
        identity = await call(client, "auth.test")
    except DeliveryError as error:
        yield Result("SLACK_BOT_TOKEN", "failed", explain(error.code))
    else:
        yield Result("SLACK_BOT_TOKEN", "ok", f"@{identity.get('user')} in {identity.get('team')}")
        for result in _scopes(identity.headers.get("X-OAuth-Scopes")):
            yield result
        for channel in config.channels:
            yield await _channel(client, channel)
    yield await _transport(config)


def explain(code: str, channel: str = "") -> str:
    return f"{code}. {remedy(code, channel) or _UNREACHABLE}"


def _scopes(header: str | None) -> list[Result]:
    if header is None:
        return [Result("Scopes", "warning", "Slack did not list them")]
    granted = header.replace(",", " ").split()
    missing = [
        Result(
            f"Scope {scope}", verdict, f"missing, so {loss}. Add it under OAuth & Permissions, and reinstall the app"
        )
        for scope, (verdict, loss) in SCOPES.items()
        if scope not in granted
    ]
    return missing or [Result("Scopes", "ok", ", ".join(SCOPES))]


async def _channel(client: AsyncWebClient, channel: str) -> Result:
    subject = f"Channel {channel}"
    try:
        channel_id = await look_up_channel(client, channel)
        problem = await _obstacle(client, channel_id) if channel_id else "channel_not_found"
    except DeliveryError as error:
        if error.trouble is not Trouble.ADMIN:
            return Result(subject, "warning", f"could not be checked: {error.code}")
        problem = error.code
    return Result(subject, "failed", explain(problem)) if problem else Result(subject, "ok", "the bot is a member")


async def _obstacle(client: AsyncWebClient, channel_id: str) -> str | None:
    """The error that a post would get."""
    try:
        info = (await call(client, "conversations.info", data={"channel": channel_id})).get("channel")
    except DeliveryError:
        info = None
    if not info:  # Reading the channel takes other scopes, and fails for the same reasons.
        await call(client, "conversations.history", data={"channel": channel_id, "limit": "1"})
        return None
    return "is_archived" if info.get("is_archived") else "not_in_channel" if info.get("is_member") is False else None


async def _transport(config: Config) -> Result:
    if config.slack_over_http:
        if not config.token:
            return Result("AGENTRUN_TOKEN", "failed", "not set. The server needs it when Slack reaches it over HTTP")
        return Result("SLACK_SIGNING_SECRET", "ok", "set. Only a request from Slack can show that it is right")
    if not config.slack_app_token:
        return Result("SLACK_APP_TOKEN", "warning", f"not set, so buttons and /agentrun do not work. {_NEW_APP_TOKEN}")
    try:
        await call(web_client(config, config.slack_app_token), "apps.connections.open")
    except DeliveryError as error:
        advice = _NEW_APP_TOKEN if error.trouble is Trouble.ADMIN else _UNREACHABLE
        return Result("SLACK_APP_TOKEN", "failed", f"{error.code}. {advice}")
    return Result("SLACK_APP_TOKEN", "ok", "Socket Mode can connect")
