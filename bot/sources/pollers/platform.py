"""What the poller needs from a platform, and what a platform is written with."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self
from urllib.parse import urlsplit
from uuid import UUID

from analyzers.traces import Span, normal_id
from analyzers.traces.values import as_name, as_time
from bot.config import ConfigError

if TYPE_CHECKING:
    from bot.sources.pollers.api import Api


class SourceError(Exception):
    """Why a source could not be read. It says how to mend that, and holds no address, key or part of a reply."""


class NotFound(SourceError):
    pass


class Unreadable(SourceError):
    """The source answered, but with too much, or in a form that we do not read."""


class Oversized(Unreadable):
    """One reply is past a limit, which a smaller page may not be."""


class Environment:
    """Each method takes the names of one setting, the one that wins first. A complaint never repeats a value."""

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


class ListedSpan(NamedTuple):
    """A span as a listing shows it."""

    trace_id: str
    version: str  # Tells it from the trace's other spans, and from itself before it ended.
    end: float | None

    @classmethod
    def of(cls, trace_id: object, span_id: object, end: object) -> Self:
        return cls(as_name(trace_id), f"{span_id} {end}", as_time(end))


class Platform(ABC):
    name: ClassVar[str]
    settings: ClassVar[str]  # The variables to check when it cannot be reached.
    lists_by_time: ClassVar[bool] = True  # If not, each listing shows all that it has.
    requests_per_minute: float
    traces_per_fetch: int

    def __init__(self, env: Environment, url: str, headers: Mapping[str, str], project: str = "") -> None:
        self.url = url
        self.project = project
        self._headers = headers
        self._budget = env.number("AGENTRUN_POLL_REQUESTS_PER_MINUTE")

    @property
    def target(self) -> str:
        """What makes it the same source as at the last start. Not its keys, which are rotated."""
        url = urlsplit(self.url)
        return f"{url.hostname}:{url.port}{url.path}?{url.query} {self.project}"

    @classmethod
    @abstractmethod
    def configured(cls, env: Environment) -> Self | None:
        """None if its variables are not set. Raises ConfigError if only some are."""

    @abstractmethod
    def list_spans(self, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[ListedSpan]]:
        """The spans that started between two times, a page at a time."""

    @abstractmethod
    async def traces(self, trace_ids: list[str]) -> list[Span]:
        """Every span of those of these traces that exist."""

    async def find(self, typed_id: str) -> list[Span]:
        """The trace with an id as a person gave it."""
        return await self.traces(list(dict.fromkeys(filter(None, [typed_id, normal_id(typed_id), as_uuid(typed_id)]))))

    def link(self, span: Span) -> str:
        """The page of the trace of a span that was fetched."""
        return ""

    @cached_property
    def api(self) -> "Api":
        from bot.sources.pollers.api import Api  # httpx takes a tenth of a second to import.

        return Api(self.url, self._headers, self._budget or self.requests_per_minute, self.settings)

    def set_default_budget(self, requests_per_minute: float) -> None:
        self.api.per_minute = self._budget or requests_per_minute

    async def aclose(self) -> None:
        if "api" in vars(self):
            await self.api.close()


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_uuid(text: str) -> str:
    """With its dashes, or empty if it is no UUID."""
    return str(UUID(normal_id(text))) if re.fullmatch("[0-9a-f]{32}", normal_id(text)) else ""
