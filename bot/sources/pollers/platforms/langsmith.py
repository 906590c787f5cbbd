"""LangSmith's v2 API."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from analyzers.traces import Span, decode_document
from analyzers.traces.values import as_dict, as_list, as_name
from bot.config import ConfigError
from bot.sources.pollers.platform import Environment, ListedSpan, NotFound, Platform, SourceError, as_uuid, iso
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

LISTED = ["ID", "TRACE_ID", "END_TIME"]
FETCHED = [
    *LISTED,
    *("NAME", "RUN_TYPE", "STATUS", "START_TIME", "FIRST_TOKEN_TIME", "ERROR", "PARENT_RUN_IDS", "DOTTED_ORDER"),
    *("INPUTS", "OUTPUTS", "EXTRA", "METADATA", "TAGS", "THREAD_ID"),
    *("PROMPT_TOKENS", "COMPLETION_TOKENS", "TOTAL_TOKENS", "TOTAL_COST"),
]


def _spellings(*settings: str) -> list[str]:
    return [f"{prefix}_{setting}" for setting in settings for prefix in ("LANGSMITH", "LANGCHAIN")]


def _agent_address(env: Environment) -> dict[str, str]:
    """An agent and its environment, which name a project in place of its own name."""
    agent, environment = env.text("LANGSMITH_AGENT_ID"), env.text("LANGSMITH_AGENT_ENVIRONMENT")
    if bool(agent) != bool(environment):
        raise ConfigError(
            f"LANGSMITH_AGENT_{'ENVIRONMENT' if agent else 'ID'} is not set; an agent's address needs both"
        )
    return {"kind": "AGENT", "id": agent, "environment": environment.upper()} if agent else {}


class LangSmith(Platform):
    name = "LangSmith"
    settings = "LANGSMITH_ENDPOINT, LANGSMITH_API_KEY and LANGSMITH_WORKSPACE_ID"
    requests_per_minute = 40  # With the burst, under its 15 in any ten seconds.
    traces_per_fetch = 1
    _project_id = _workspace_id = ""
    _address: dict[str, str]

    @classmethod
    def configured(cls, env: Environment) -> Self | None:
        key = env.key(*_spellings("API_KEY"))
        if not key:
            return None
        url = env.url(*_spellings("ENDPOINT")) or "https://api.smith.langchain.com"
        headers = {"X-API-Key": key}
        if workspace := env.key(*_spellings("WORKSPACE_ID")):
            headers["X-Tenant-Id"] = workspace
        project, address = env.text(*_spellings("PROJECT", "SESSION")), _agent_address(env)
        if project and address:
            raise ConfigError(
                "LANGSMITH_PROJECT and LANGSMITH_AGENT_ID are both set; like LangSmith's SDK, we need one"
            )
        url = re.sub("(/api(/v1)?)?/*$", "", url, count=1)
        platform = cls(env, url, headers, " ".join(address.values()) or project or "default")
        platform._address = address
        return platform

    async def list_spans(self, since: float, until: float, *, roots_only: bool) -> AsyncIterator[list[ListedSpan]]:
        query = {"project_ids": [await self._project()], "min_start_time": iso(since), "max_start_time": iso(until)}
        query |= given(selects=LISTED, is_root=roots_only or None)
        async for page in pages(partial(self._query, query), LIGHT_PAGE):
            yield [ListedSpan.of(run.get("trace_id"), run.get("id"), run.get("end_time")) for run in page.items]

    async def traces(self, trace_ids: list[str]) -> list[Span]:
        runs = []
        for trace_id in trace_ids:
            get_page = partial(self._trace, trace_id, await self._project())
            with suppress(NotFound):
                runs += await all_items(get_page, FULL_PAGE)
        return await read_spans(decode_document, {"items": runs})

    async def find(self, typed_id: str) -> list[Span]:
        trace_id = as_uuid(typed_id)
        return await self.traces([trace_id]) if trace_id else []

    def link(self, span: Span) -> str:
        # In the cloud the application's host is the API's without "api."; a self-hosted server has one host.
        application = re.sub(r"\bapi\.(?=smith\.langchain\.com$)", "", self.url)
        return f"{application}/o/{self._workspace_id}/projects/p/{self._project_id}/r/{quote(span.trace_id, safe='')}"

    async def _project(self) -> str:
        if not self._project_id:
            query = {"id": await self._resolve()} if self._address else {"name": self.project}
            reply = await self.api.request("GET", f"{self.url}/api/v1/sessions", params={**query, "limit": 1})
            project = as_dict(next(iter(as_list(await read_json(reply.body))), None))
            self._project_id, self._workspace_id = (as_uuid(as_name(project.get(key))) for key in ("id", "tenant_id"))
        if not self._project_id:
            raise SourceError("it has no project of that name: check LANGSMITH_PROJECT")
        return self._project_id

    async def _resolve(self) -> str:
        try:
            reply = await self.api.request("GET", f"{self.url}/api/v1/sessions/resolutions", params=self._address)
        except NotFound:
            raise SourceError(
                "it has no such agent: check LANGSMITH_AGENT_ID and LANGSMITH_AGENT_ENVIRONMENT; "
                "a self-hosted server must be 0.18 or later"
            ) from None
        if project_id := as_uuid(as_name(as_dict(await read_json(reply.body)).get("session_id"))):
            return project_id
        raise SourceError("it named no project for LANGSMITH_AGENT_ID")

    async def _query(self, query: dict[str, Any], cursor: str | None, limit: int) -> ResultPage:
        try:
            reply = await self.api.request(
                "POST", f"{self.url}/api/v2/runs/query", json=query | given(cursor=cursor, page_size=limit)
            )
        except NotFound:
            self._project_id = ""  # It may have been deleted and made again.
            raise SourceError("HTTP 404: check LANGSMITH_PROJECT; a self-hosted server must be 0.16 or later") from None
        return await read_page(reply.body, "items", "next_cursor")

    async def _trace(self, trace_id: str, project_id: str, cursor: str | None, limit: int) -> ResultPage:
        query = given(project_id=project_id, selects=FETCHED, page_size=limit, cursor=cursor)
        reply = await self.api.request("GET", f"{self.url}/api/v2/traces/{quote(trace_id, safe='')}/runs", params=query)
        return await read_page(reply.body, "items", "next_cursor")
