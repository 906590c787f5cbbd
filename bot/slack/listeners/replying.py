"""What every listener does: acknowledge at once, and answer privately."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncRespond

from bot.slack.blocks import Message
from bot.slack.messages.lookup import plain_message
from bot.store import Unavailable

log = logging.getLogger(__name__)

Payload = dict[str, Any]

BUSY = "That was not saved: agentrun's database is locked or full. Please try again."
BROKEN = "Something went wrong inside agentrun, and its log says what. Please try again."
_PRIVATELY: Payload = {
    "response_type": "ephemeral",
    "replace_original": False,
    "unfurl_links": False,
    "unfurl_media": False,
}


def listen(matcher: Callable[..., object], *work: Callable[..., Awaitable[None]]) -> None:
    """The work runs apart from the acknowledgement, which Bolt takes back if its listener raises just after."""

    async def acknowledge(ack: AsyncAck) -> None:
        await ack()

    matcher(ack=acknowledge, lazy=list(work))


async def reply(respond: AsyncRespond, work: Awaitable[Message | None]) -> None:
    """The person gets the work's message, if it has one, or hears that it failed."""
    try:
        said = await work
    except Unavailable as error:
        log.warning("A command or a click was not saved: %s", error)
        said = plain_message(BUSY)
    except Exception:
        log.exception("Could not answer a command or a click")
        said = plain_message(BROKEN)
    if not said or not respond.response_url:
        return
    if await _problem(respond, said.text, said.blocks) and (problem := await _problem(respond, said.fallback, None)):
        log.warning("Slack did not take a reply, even as plain text: %s", problem)


async def _problem(respond: AsyncRespond, text: str, blocks: list[Payload] | None) -> str | None:
    """Send a reply, and say what went wrong if anything did."""
    try:
        response = await respond(text, blocks, **_PRIVATELY)
    except (aiohttp.ClientError, OSError) as error:
        return type(error).__name__  # Its message may hold the response URL, which lets anyone post.
    return (
        f"{response.status_code} {response.body[:80]}"
        if response.status_code != 200 or '"error"' in response.body
        else None
    )
