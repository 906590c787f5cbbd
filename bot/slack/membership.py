"""Who may read a run's content: the members of the channel that its agent alerts to."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts.destination import DeliveryError
from bot.config import Config
from bot.slack.client import channel_id, listed
from bot.store import Store
from bot.store.runs import RunRecord

log = logging.getLogger(__name__)

# Whether the reader is in a configured channel, or None if that cannot be established.
IsMember = Callable[[str], Awaitable[bool | None]]

LOOK_UP_SECONDS = 5
MEMBER_PAGES = 500  # A hundred thousand members.

TURNED_OFF = "Content is hidden: show_content is off for this agent."
NOT_A_MEMBER = "Content is hidden: it is shown only to members of the channel that this agent alerts to."
UNCONFIRMED = (
    "Content is hidden: Slack did not confirm that you are a member of the channel that this agent alerts to. "
    "Try again, or have an admin run agentrun doctor."
)


class Reader:
    """One person, for one request. Nothing is remembered longer, so leaving a channel takes effect at once."""

    def __init__(self, config: Config, is_member: IsMember) -> None:
        self._config = config
        self._is_member = is_member
        self._known: dict[str, bool | None] = {}

    async def member_of(self, channels: Iterable[str]) -> set[str]:
        """Those of the channels that they are known to be in."""
        channels = set(channels)
        unasked = list(channels - self._known.keys())
        self._known.update(zip(unasked, await asyncio.gather(*map(self._is_member, unasked)), strict=True))
        return {channel for channel in channels if self._known[channel]}

    async def refusal(self, agent: str, environment: str) -> str:
        """Why they may not read this agent's content; empty if they may."""
        settings = self._config.for_agent(agent, environment)
        if not settings.show_content:
            return TURNED_OFF
        if await self.member_of([settings.channel]):
            return ""
        return UNCONFIRMED if self._known[settings.channel] is None else NOT_A_MEMBER

    async def refusal_of(self, record: RunRecord) -> str:
        return await self.refusal(record.diagnosis.agent, record.environment)


def slack_membership(client: AsyncWebClient, store: Store, request: dict[str, Any]) -> IsMember:
    """For whoever sent a command or a click. Sending it from a channel is no proof of being a member."""
    user = request.get("user_id") or request["user"]["id"]
    here = request.get("channel") or {"id": request.get("channel_id"), "name": request.get("channel_name")}

    async def is_member(channel: str) -> bool | None:
        try:
            async with asyncio.timeout(LOOK_UP_SECONDS):
                found = await channel_id(client, store, channel) or (here.get("name") == channel and here["id"])
                if not found:
                    return None
                async for member in listed(client, "conversations.members", "members", MEMBER_PAGES, channel=found):
                    if member == user:
                        return True
        except (DeliveryError, TimeoutError) as error:
            log.warning("Could not list the members of %s, so content stays hidden: %r", channel, error)
            return None
        return False

    return is_member
