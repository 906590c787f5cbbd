"""Langfuse: the v2 observations API, or the traces API on a self-hosted v3 server, which lacks it."""

import json
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from analyzers.traces import Span, decode_document
from analyzers.traces.dialects.langfuse import is_stand_in
from analyzers.traces.values import as_count, as_list, as_name, as_number, as_time
from bot.config import ConfigError
from bot.sources.pollers.platform import Environment, ListedSpan, NotFound, Platform, iso
from bot.sources.pollers.replies import (
    FULL_PAGE,
    LIGHT_PAGE,
    ResultPage,
    all_items,
    given,
    pages,
    read_json,
    read_page,
    read_spans,
)

FIELDS = "core,basic,time,io,metadata,model,usage,trace_context"
# Other metadata comes cut to 200 characters. A span's attributes may be under one key, or each under its own.
_LONG_ATTRIBUTES = (
    *("metadata", "llm.invocation_parameters", "smolagents.tools_names", "ai.prompt.tools", "mlflow.chat.tools"),
    *("gen_ai.system_instructions", "gen_ai.tool.definitions", "gen_ai.agent.tools"),
)
WHOLE_METADATA = ",".join(["attributes,resourceAttributes,tools", *(f"attributes.{key}" for key in _LONG_ATTRIBUTES)])
# v3 takes a request for each trace, but it is only ever self-hosted, where there is no limit.
V3_REQUESTS_PER_MINUTE = 300


class Langfuse(Platform):
    name = "Langfuse"
    settings = "LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY"
    requests_per_minute = 20  # With the burst, under the free plan's 30.
    traces_per_fetch = 20
    _is_v3 = False

    @classmethod
    def configured(cls, env: Environment) -> Self | None:
        public, secret = env.key("LANGFUSE_PUBLIC_KEY"), env.key("LANGFUSE_SECRET_KEY")
        if not public and not secret:
            return None
        if not public or not secret:
            raise ConfigError(f"LANGFUSE_{'SECRET' if public else 'PUBLIC'}_KEY is not set; Langfuse needs both keys")
        url = env.url("LANGFUSE_BASE_URL", "LANGFUSE_HOST") or "https://cloud.langfuse.com"
        credentials = b64encode(f"{public}:{secret}".encode()).decode()
        return cls(env, url.rstrip("/"), {"Authorization": f"Basic {credentials}"})

    async def list_spans(self, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[ListedSpan]]:
        query = given(
            fields="core", fromStartTime=iso(since), toStartTime=iso(until), isRootObservation=roots_only or None
        )
        if not self._is_v3:
            with suppress(NotFound):
                async for page in pages(partial(self._observations, query), LIGHT_PAGE):
                    yield list(map(_listed, page.items))
                return
        self._is_v3 = False  # Until it is shown again, so that a server's upgrade is noticed.
        async for page in pages(partial(self._v3_traces, since, until), FULL_PAGE):
            self._is_v3 = True
            self.set_default_budget(V3_REQUESTS_PER_MINUTE)
            yield list(map(_v3_listed, page.items))

    async def traces(self, trace_ids: list[str]) -> list[Span]:
        if not self._is_v3:
            wanted = [{"type": "stringOptions", "column": "traceId", "operator": "any of", "value": trace_ids}]
            query: dict[str, Any] = {"fields": FIELDS, "expandMetadata": WHOLE_METADATA}
            query |= {"filter": json.dumps(wanted)} if len(trace_ids) > 1 else {"traceId": trace_ids[0]}
            with suppress(NotFound):
                observations = await all_items(partial(self._observations, query), FULL_PAGE)
                return await read_spans(decode_document, {"data": observations})
        spans = []
        for trace_id in trace_ids:
            with suppress(NotFound):
                reply = await self.api.request("GET", f"{self.url}/api/public/traces/{quote(trace_id, safe='')}")
                spans += await read_spans(decode_document, await read_json(reply.body))
        return spans

    def link(self, span: Span) -> str:
        project = quote(as_name(span.attributes.get("langfuse.project.id")), safe="")
        return project and f"{self.url}/project/{project}/traces/{quote(span.trace_id, safe='')}"

    async def _observations(self, query: dict[str, Any], cursor: str | None, limit: int) -> ResultPage:
        url = f"{self.url}/api/public/v2/observations"
        reply = await self.api.request("GET", url, params=query | given(cursor=cursor, limit=limit))
        return await read_page(reply.body, "data", "meta", "cursor")

    async def _v3_traces(self, since: float, until: float, cursor: str | None, limit: int) -> ResultPage:
        number = int(cursor or 1)
        query = {"fromTimestamp": iso(since), "toTimestamp": iso(until), "fields": "core,observations,metrics"}
        reply = await self.api.request(
            "GET", f"{self.url}/api/public/traces", params=query | {"page": number, "limit": limit}
        )
        page = await read_page(reply.body, "data", "meta", "totalPages")
        return page._replace(next=str(number + 1) if number < (as_count(page.next) or 0) else None)


def _listed(row: dict[str, Any]) -> ListedSpan:
    never_ends = is_stand_in(as_name(row.get("id")), as_name(row.get("traceId")))
    return ListedSpan.of(row.get("traceId"), row.get("id"), row.get("startTime" if never_ends else "endTime"))


def _v3_listed(trace: dict[str, Any]) -> ListedSpan:
    start, seconds = as_time(trace.get("timestamp")), as_number(trace.get("latency")) or 0
    version = f"{len(as_list(trace.get('observations')))} {seconds}"
    return ListedSpan(as_name(trace.get("id")), version, start and start + seconds)
