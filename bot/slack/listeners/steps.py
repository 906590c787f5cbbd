"""The Show steps button, and the paging of its dialog. Membership is checked anew for every page."""

import re

from slack_bolt.async_app import AsyncApp

from bot.config import Config
from bot.slack.blocks import Block, notice_view
from bot.slack.listeners.replying import Payload, Services, listen
from bot.slack.messages.steps import TURN_PAGE, read_page, steps_view
from bot.store import Db, runs, sessions
from bot.store.runs import RunRecord


def register(app: AsyncApp, services: Services) -> None:
    async def page(body: Payload, trace_id: str, start: int | None = None) -> Block:
        record = await services.store.read(runs.find, trace_id)
        if record is None:
            return notice_view("This run has been deleted.")
        refusal = await services.reader(body).refusal_of(record)
        return await services.store.read(_view, services.config, record, refusal, start)

    async def show_steps(body: Payload, action: Payload) -> None:
        await services.open_dialog(body, page(body, action["value"]))

    async def turn_page(body: Payload, action: Payload) -> None:
        await services.update_dialog(body, page(body, *read_page(action["value"])))

    listen(app.action("show_steps"), show_steps)
    listen(app.action(re.compile(f"^{TURN_PAGE}_")), turn_page)


def _view(db: Db, config: Config, record: RunRecord, refusal: str, start: int | None) -> Block:
    run = sessions.read(db, record)
    if run is None:
        days = config.retention.content_days
        return notice_view(f"This run's steps expired after {days:g} days. /agentrun still has its diagnosis.")
    return steps_view(run, record.diagnosis, record.shown_id, refusal=refusal, start=start)
