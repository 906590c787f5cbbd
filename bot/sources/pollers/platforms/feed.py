"""Any address that answers with recent runs, in a format that we read."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Self
from urllib.parse import urljoin

import msgspec

from analyzers.traces import Span, decode, normal_id
from bot.config import ConfigError
from bot.sources.pollers.platform import Environment, ListedSpan, Platform, Unreadable
from bot.sources.pollers.replies import ResultPage, all_items, read_spans
from bot.store.sources import mark_of


class Feed(Platform):
    name = "URL"
    settings = "AGENTRUN_POLL_URL and AGENTRUN_POLL_TOKEN"
    lists_by_time = False
    requests_per_minute = 60
    traces_per_fetch = 100  # They come from the latest reply, at no cost; this only keeps each write short.
    _latest: dict[str, list[Span]] | None = None

    @classmethod
    def configured(cls, env: Environment) -> Self | None:
        url, token = env.url("AGENTRUN_POLL_URL"), env.key("AGENTRUN_POLL_TOKEN")
        if token and not url:
            raise ConfigError("AGENTRUN_POLL_TOKEN is set but AGENTRUN_POLL_URL is not")
        return cls(env, url, {"Authorization": f"Bearer {token}"} if token else {}) if url else None

    async def list_spans(self, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[ListedSpan]]:
        self._latest = await self._download()
        spans = [span for trace in self._latest.values() for span in trace]
        yield await asyncio.to_thread(lambda: [_listed(span) for span in spans if since <= (span.start or since)])

    async def traces(self, trace_ids: list[str]) -> list[Span]:
        return [span for trace_id in trace_ids for span in (self._latest or {}).get(normal_id(trace_id), [])]

    async def find(self, typed_id: str) -> list[Span]:
        return (await self._download()).get(normal_id(typed_id), [])

    async def _download(self) -> dict[str, list[Span]]:
        traces = defaultdict(list)
        for span in await all_items(self._page, limit=1):
            traces[normal_id(span.trace_id)].append(span)
        return traces

    async def _page(self, url: str | None, limit: int) -> ResultPage:
        """The address alone decides how long a page is."""
        url = url or self.url
        reply = await self.api.request("GET", url)
        spans = await read_spans(decode, reply.body) if reply.body.strip() else []
        try:
            return ResultPage(spans, reply.next_url and urljoin(url, reply.next_url), len(reply.body))
        except ValueError:
            raise Unreadable("its next page has no valid address") from None


def _listed(span: Span) -> ListedSpan:
    return ListedSpan(span.trace_id, str(mark_of(msgspec.msgpack.encode(span, order="sorted"))), span.end)
