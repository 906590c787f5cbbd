"""What the sender needs of a place that messages go to, and what all such places share."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from bot.store.outbox import Item, Receipt

MAX_RETRY_AFTER_SECONDS = 3600


class Trouble(Enum):
    BUSY = auto()  # Nothing arrived. Try later.
    UNSURE = auto()  # It may have arrived.
    ADMIN = auto()  # Nothing will arrive in this channel until a person acts.
    REJECTED = auto()  # The fault lies in this one message.
    GONE = auto()  # The message can no longer be edited.


class DeliveryError(Exception):
    def __init__(self, trouble: Trouble, code: str, retry_after: float = 0) -> None:
        super().__init__(code)
        self.trouble = trouble
        self.code = code
        self.retry_after = retry_after


def retry_after(headers: Mapping[str, str]) -> int:
    wait = str(headers.get("Retry-After", ""))
    return min(int(wait), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0


class Destination(Protocol):
    post_seconds: float  # Between two posts to a channel.
    edit_seconds: float  # Between any two edits.

    async def send(self, item: Item) -> Receipt:
        """Post the item, or edit its message if it has one. Raises `DeliveryError`."""

    async def find(self, item: Item) -> Receipt | None:
        """The message of an earlier attempt, if it can be found."""


def proxy_for(url: str) -> str | None:
    """The one in `HTTPS_PROXY` or `HTTP_PROXY`, but never for loopback or a host in `NO_PROXY`."""
    address = urlsplit(url)
    if re.fullmatch(r"localhost|::1|127(\.\d+){3}", address.hostname or "") or proxy_bypass(address.netloc):
        return None
    proxies = getproxies_environment()
    return proxies.get("https") or proxies.get("http")
