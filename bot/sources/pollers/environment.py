"""Reading a source's variables. A complaint names the variable and never repeats its value."""

import math
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from bot.config import ConfigError


class Environment:
    """Each method takes the names of one setting, the one that wins first."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables

    def text(self, *names: str) -> str:
        return self._first(names)[1]

    def key(self, *names: str) -> str:
        name, key = self._first(names)
        if not (key.isascii() and key.isprintable()):
            raise ConfigError(f"{name} has a character that cannot be sent in a header; copy it again")
        return key

    def url(self, *names: str) -> str:
        name, url = self._first(names)
        if url and not _is_web_address(url):
            raise ConfigError(f"{name} is not an http:// or https:// address")
        return url

    def number(self, name: str) -> float | None:
        text = self.text(name)
        if text and not (re.fullmatch(r"\d*\.?\d+", text) and 0 < float(text) < math.inf):
            raise ConfigError(f"{name} is not a number above zero")
        return float(text) if text else None

    def _first(self, names: tuple[str, ...]) -> tuple[str, str]:
        # Docker's --env-file keeps the quotes that a shell would drop.
        values = ((name, self._variables.get(name, "").strip().strip("\"'")) for name in names)
        return next(((name, value) for name, value in values if value), (names[0], ""))


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
