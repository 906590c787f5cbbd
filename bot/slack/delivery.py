"""Posting and editing messages in Slack."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any

from bot.alerts.destination import DeliveryError, Destination, Trouble
from bot.config import Config
from bot.slack.client import call, listed, look_up_channel, web_client
from bot.slack.render import render
from bot.slack.terminal import Terminal
from bot.store.outbox import Item, Receipt

log = logging.getLogger(__name__)

SEARCH_SECONDS = 5
SEARCH_PAGES = 3  # The latest 600 messages.
_NOTHING_AUTOMATIC = {"parse": "none", "unfurl_links": False, "unfurl_media": False}


def chat_for(config: Config) -> Destination:
    return SlackChannels(config) if config.slack_bot_token else Terminal()


class SlackChannels:
    post_seconds = 1.0
    edit_seconds = 1.2  # 50 a minute.

    def __init__(self, config: Config) -> None:
        self._client = web_client(config, config.slack_bot_token)

    async def send(self, item: Item) -> Receipt:
        if item.ts and not item.channel_id:
            raise DeliveryError(Trouble.GONE, "it was printed in the terminal")
        message = render(item)
        # The key goes in a block too, since Slack may drop metadata of a type that it does not know.
        blocks = [message.blocks[0] | {"block_id": item.key}, *message.blocks[1:]]
        metadata = {"metadata": {"event_type": "agentrun_message", "event_payload": {"key": item.key}}}
        try:
            return await self._send(item, {"text": message.text, "blocks": blocks} | metadata)
        except DeliveryError as error:
            if error.trouble is not Trouble.REJECTED:
                raise
            log.warning("Slack rejected a message (%s) with %s; sending it as plain text", item.kind, error)
            plain = {"text": message.fallback} | ({} if "metadata" in error.code else metadata)
        await asyncio.sleep(self.post_seconds)
        # An edit keeps the old blocks unless it is given none.
        return await self._send(item, plain | ({"blocks": []} if item.ts else {}))

    async def find(self, item: Item) -> Receipt | None:
        try:
            async with asyncio.timeout(SEARCH_SECONDS):
                return await self._search(item)
        except (DeliveryError, TimeoutError, LookupError, ValueError) as error:
            log.warning("Could not look for a message in %s before sending it again: %r", item.channel, error)
            return None

    async def _send(self, item: Item, content: dict[str, Any]) -> Receipt:
        content = content | _NOTHING_AUTOMATIC
        if item.ts and item.channel_id:
            await call(self._client, "chat.update", json=content | {"channel": item.channel_id, "ts": item.ts})
            return Receipt(item.channel_id, item.ts)
        if item.thread_ts:
            content |= {"thread_ts": item.thread_ts, "reply_broadcast": bool(item.broadcast)}
        channel = await self._address(item)
        response = await call(self._client, "chat.postMessage", json=content | {"channel": channel})
        return Receipt(response.get("channel") or channel, response.get("ts") or "")

    async def _address(self, item: Item) -> str:
        """The channel's id. Failing that its name, which Slack accepts for a public one."""
        # After a refusal it is looked up again, since a new channel may have taken the name.
        if item.channel_id and not item.admin_error:
            return item.channel_id
        with suppress(DeliveryError, TimeoutError):
            async with asyncio.timeout(SEARCH_SECONDS):
                if found := await look_up_channel(self._client, item.channel):
                    return found
        return item.channel_id or item.channel

    async def _search(self, item: Item) -> Receipt | None:
        channel = await self._address(item)
        where = {"channel": channel, "include_all_metadata": "true"} | (
            {"ts": item.thread_ts} if item.thread_ts else {}
        )
        method = "conversations.replies" if item.thread_ts else "conversations.history"
        async for message in listed(self._client, method, "messages", SEARCH_PAGES, **where):
            if item.key in json.dumps([message.get("metadata"), message.get("blocks")]):
                return Receipt(channel, message["ts"])
        return None
