"""What every listener does: acknowledge at once, and answer privately."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck
from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts.destination import DeliveryError, proxy_for
from bot.config import Config
from bot.slack.blocks import Block, SlackMessage, notice_view
from bot.slack.client import TIMEOUT_SECONDS, call
from bot.slack.membership import Reader, slack_membership
from bot.slack.messages.lookup import plain_message
from bot.store import Store, Unavailable
from bot.workers import Workers

log = logging.getLogger(__name__)

Payload = dict[str, Any]

BUSY = "That was not saved: agentrun's database is locked or full. Please try again."
BROKEN = "Something went wrong inside agentrun, and its log says what. Please try again."
# A click can open a dialog for 3 s, journeys included. One that takes longer than this is filled in afterwards.
OPEN_SECONDS = 1
_PRIVATELY: Payload = {
    "response_type": "ephemeral",
    "replace_original": False,
    "unfurl_links": False,
    "unfurl_media": False,
}


@dataclass
class Services:
    """What listeners work with. Bolt's own client and `respond` are not used, since they ignore `NO_PROXY`."""

    config: Config
    store: Store
    workers: Workers
    client: AsyncWebClient

    def reader(self, body: Payload) -> Reader:
        return Reader(self.config, slack_membership(self.client, self.store, body))

    async def open_dialog(self, body: Payload, work: Awaitable[Block]) -> None:
        """On top of the dialog in which the click was made, if it was made in one."""
        view = asyncio.create_task(_drawn(work))
        ready, _ = await asyncio.wait([view], timeout=OPEN_SECONDS)
        first = view.result() if ready else notice_view("⏳ Reading…")
        method = "views.push" if "view" in body else "views.open"
        opened = await self._show(method, trigger_id=body["trigger_id"], view=first)
        if opened and not ready:
            await self._show("views.update", view_id=opened, view=await view)

    async def update_dialog(self, body: Payload, work: Awaitable[Block]) -> None:
        await self._show("views.update", view_id=body["view"]["id"], view=await _drawn(work))

    async def _show(self, method: str, **request: object) -> str | None:
        try:
            return str((await call(self.client, method, json=request))["view"]["id"])
        except DeliveryError as error:
            log.warning("Slack did not show a dialog: %s", error)
            return None


def listen(matcher: Callable[..., object], *work: Callable[..., Awaitable[None]]) -> None:
    """The work runs apart from the acknowledgement, which Bolt takes back if its listener raises just after."""

    async def acknowledge(ack: AsyncAck) -> None:
        await ack()

    matcher(ack=acknowledge, lazy=list(work))


async def reply(url: str | None, work: Awaitable[SlackMessage | None]) -> None:
    """The person gets the work's message at their response URL, if it has one, or hears that it failed."""
    try:
        said = await work
    except Unavailable as error:
        log.warning("A command or a click was not saved: %s", error)
        said = plain_message(BUSY)
    except Exception:
        log.exception("Could not answer a command or a click")
        said = plain_message(BROKEN)
    await say(url, said)


async def say(url: str | None, said: SlackMessage | None) -> None:
    if not said or not url:
        return
    if await _problem(url, vars(said)) and (problem := await _problem(url, {"text": said.fallback})):
        log.warning("Slack did not take a reply, even as plain text: %s", problem)


async def _problem(url: str, content: Payload) -> str | None:
    """Send a reply, and say what went wrong if anything did."""
    timeout = aiohttp.ClientTimeout(TIMEOUT_SECONDS)
    try:
        async with aiohttp.request("POST", url, json=content | _PRIVATELY, proxy=proxy_for(url), timeout=timeout) as to:
            answer = await to.text()
    except (aiohttp.ClientError, OSError) as error:
        return type(error).__name__  # Its message may hold the response URL, which lets anyone post.
    return f"{to.status} {answer[:80]}" if to.status != 200 or '"error"' in answer else None


async def _drawn(work: Awaitable[Block]) -> Block:
    try:
        return await work
    except Exception:
        log.exception("Could not draw a dialog")
        return notice_view(BROKEN)
