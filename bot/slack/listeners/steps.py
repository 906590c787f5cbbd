"""The Show steps button, and the paging of its modal. Membership is checked anew for every page."""

import asyncio
import logging
import re

from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from analyzers.traces import build_run
from bot.config import Config
from bot.slack.blocks import Block
from bot.slack.listeners.replying import Payload, listen
from bot.slack.membership import Reader, slack_membership
from bot.slack.messages.steps import TURN_PAGE, notice_view, read_page, steps_view
from bot.store import Db, Store, runs
from bot.store.runs import RunRecord

log = logging.getLogger(__name__)

# A click can open a modal for 3 s, journeys included. A page that takes longer than this is filled in afterwards.
OPEN_SECONDS = 1


def register(app: AsyncApp, config: Config, store: Store) -> None:
    async def page(client: AsyncWebClient, body: Payload, trace_id: str, start: int | None) -> Block:
        try:
            record = await store.read(runs.find, trace_id)
            if record is None:
                return notice_view("This run has been deleted.")
            refusal = await Reader(config, slack_membership(client, store, body)).refusal_of(record)
            return await store.read(_view, config, record, refusal, start)
        except Exception:
            log.exception("Could not show the steps of a run")
            return notice_view("The steps could not be read, and agentrun's log says why.")

    async def show_steps(body: Payload, action: Payload, client: AsyncWebClient) -> None:
        view = asyncio.create_task(page(client, body, action["value"], None))
        ready, _ = await asyncio.wait([view], timeout=OPEN_SECONDS)
        first = view.result() if ready else notice_view("⏳ Reading the run…")
        opened = await client.views_open(trigger_id=body["trigger_id"], view=first)
        if not ready:
            await client.views_update(view_id=opened["view"]["id"], view=await view)

    async def turn_page(body: Payload, action: Payload, client: AsyncWebClient) -> None:
        await client.views_update(
            view_id=body["view"]["id"], view=await page(client, body, *read_page(action["value"]))
        )

    listen(app.action("show_steps"), show_steps)
    listen(app.action(re.compile(f"^{TURN_PAGE}_")), turn_page)


def _view(db: Db, config: Config, record: RunRecord, refusal: str, start: int | None) -> Block:
    spans = runs.spans_of(db, record.id)
    run = build_run(spans, quiet=True) if spans else None
    if run is None:
        days = config.retention.content_days
        return notice_view(f"This run's steps expired after {days:g} days. /agentrun still has its diagnosis.")
    return steps_view(run, record.diagnosis, record.shown_id, refusal=refusal, start=start)
