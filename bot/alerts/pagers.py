"""Delivering pages: to PagerDuty's Events API, and to a webhook that is signed as Standard Webhooks says."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import aiohttp
import msgspec
from standardwebhooks import Webhook

from bot.alerts.destination import DeliveryError, Destination, Trouble, proxy_for, retry_after
from bot.alerts.paging import Page
from bot.config import PAGERDUTY, WEBHOOK, Config
from bot.store.outbox import Item, Receipt

TIMEOUT_SECONDS = 10
SUMMARY_LIMIT = 1024  # PagerDuty's.

Request = tuple[bytes, dict[str, str]]  # A body and its headers.


def pagers_for(config: Config) -> dict[str, Destination]:
    """By their channels in the outbox."""
    pagers = {
        PAGERDUTY: Pager(config.pagerduty_url, partial(_event, config.pagerduty_key)),
        WEBHOOK: Pager(config.webhook_url, partial(_signed, config.webhook_secret)),
    }
    return {channel: pagers[channel] for channel in config.pagers}


class Pager:
    """A page may be sent twice: PagerDuty knows it again by its key, and a webhook by its id."""

    post_seconds = edit_seconds = 0.5  # PagerDuty takes about 120 events a minute.

    def __init__(self, url: str, build: Callable[[Page, str], Request]) -> None:
        self._url = url
        self._build = build

    async def send(self, item: Item) -> Receipt:
        body, headers = self._build(msgspec.msgpack.decode(item.payload, type=Page), item.key)
        try:
            async with aiohttp.request(
                "POST",
                self._url,
                data=body,
                headers={"Content-Type": "application/json", **headers},
                allow_redirects=False,
                proxy=proxy_for(self._url),
                timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS),
            ) as response:
                status, wait = response.status, retry_after(response.headers)
        except (aiohttp.ClientError, OSError) as error:
            raise DeliveryError(Trouble.BUSY, type(error).__name__) from error  # Its text may hold a secret address.
        if status >= 300:
            passes = status in (408, 429) or status >= 500
            raise DeliveryError(Trouble.BUSY if passes else Trouble.ADMIN, f"the pager answered {status}", wait)
        return Receipt("", "")

    async def find(self, item: Item) -> None:
        return None


def _event(routing_key: str, page: Page, _: str) -> Request:
    incident = page.incident
    where = incident["environment"] and f" in {incident['environment']}"
    counts = f": {incident['runs']:,} of {incident['total_runs']:,} runs" if incident["runs"] else ""
    payload = {
        "summary": f"{incident['title']}{where}{counts}"[:SUMMARY_LIMIT],
        "source": incident["agent"],
        "severity": "critical",
        "timestamp": incident["first_at"],
        "class": incident["check"],
        "custom_details": incident,
    }
    event = {"routing_key": routing_key, "event_action": page.action, "dedup_key": page.key, "payload": payload}
    return msgspec.json.encode(event), {}


def _signed(secret: str, page: Page, message_id: str) -> Request:
    body = msgspec.json.encode({"type": f"incident.{page.action}", "timestamp": page.at, "data": page.incident})
    now = datetime.now(UTC)
    signature = Webhook(secret).sign(message_id, now, body.decode())
    return body, {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
