"""Arize Phoenix's spans API."""

import re
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self
from urllib.parse import quote, unquote

from analyzers.traces import Span, decode_document
from analyzers.traces.values import dig
from bot.config import ConfigError
from bot.sources.pollers.platform import Environment, ListedSpan, Platform, iso
from bot.sources.pollers.replies import FULL_PAGE, ResultPage, all_items, given, pages, read_page, read_spans


class Phoenix(Platform):
    name = "Phoenix"
    settings = "PHOENIX_ENDPOINT, PHOENIX_API_KEY and PHOENIX_PROJECT"
    requests_per_minute = 300  # It states no limit; this leaves a small server time for its other work.
    traces_per_fetch = 20

    @classmethod
    def configured(cls, env: Environment) -> Self | None:
        url = env.url("PHOENIX_ENDPOINT", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_BASE_URL")
        key = env.key("PHOENIX_API_KEY")
        if key and not url:
            raise ConfigError("PHOENIX_API_KEY is set but PHOENIX_ENDPOINT is not: give the address of the server")
        if not url:
            return None
        headers = ({"authorization": f"Bearer {key}"} if key else {}) | _headers(env.key("PHOENIX_CLIENT_HEADERS"))
        project = env.text("PHOENIX_PROJECT", "PHOENIX_PROJECT_NAME") or "default"
        return cls(env, url.rstrip("/").removesuffix("/v1/traces"), headers, project)

    async def list_spans(self, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[ListedSpan]]:
        query = given(start_time=iso(since), end_time=iso(until), parent_id="null" if roots_only else None)
        async for page in pages(partial(self._spans, query), FULL_PAGE):  # It cannot leave content out.
            yield [
                ListedSpan.of(dig(span, "context", "trace_id"), dig(span, "context", "span_id"), span.get("end_time"))
                for span in page.items
            ]

    async def traces(self, trace_ids: list[str]) -> list[Span]:
        spans = await all_items(partial(self._spans, {"trace_id": trace_ids}), FULL_PAGE)
        return await read_spans(decode_document, {"data": spans})

    def link(self, span: Span) -> str:
        return f"{self.url}/redirects/traces/{quote(span.trace_id, safe='')}"

    async def _spans(self, query: dict[str, Any], cursor: str | None, limit: int) -> ResultPage:
        url = f"{self.url}/v1/projects/{quote(self.project, safe='')}/spans"
        reply = await self.api.request("GET", url, params=query | given(limit=limit, cursor=cursor))
        return await read_page(reply.body, "data", "next_cursor")


def _headers(setting: str) -> dict[str, str]:
    pairs = [
        re.fullmatch(r" *([\w-]+) *= *([ -~]*[!-~]) *", unquote(pair), re.ASCII) for pair in setting.split(",") if pair
    ]
    if not all(pairs):
        raise ConfigError("PHOENIX_CLIENT_HEADERS is not a list such as name=value,name=value")
    return {pair[1].lower(): pair[2] for pair in pairs if pair}
