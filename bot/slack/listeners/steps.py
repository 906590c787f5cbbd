"""The Show steps button, and the paging of its dialog. Membership is checked anew for every page."""

import re

from slack_bolt.async_app import AsyncApp

from bot.slack.blocks import Block, notice_view
from bot.slack.listeners.replying import Payload, Services, listen
from bot.slack.messages.steps import TURN_PAGE, read_page
from bot.slack.stored_steps import stored_steps_view
from bot.store import runs
from bot.workers import OutOfTime


def register(app: AsyncApp, services: Services) -> None:
    async def page(body: Payload, trace_id: str, start: int | None = None) -> Block:
        record = await services.store.read(runs.find, trace_id)
        if record is None:
            return notice_view("This run has been deleted.")
        refusal = await services.reader(body).refusal_of(record)
        days = services.config.retention.content_days
        try:
            return await services.workers.run(0, stored_steps_view, services.store.path, record, refusal, start, days)
        except (OutOfTime, MemoryError):
            return notice_view("This run is too large to show here. `agentrun export` prints it.")

    async def show_steps(body: Payload, action: Payload) -> None:
        await services.open_dialog(body, page(body, action["value"]))

    async def turn_page(body: Payload, action: Payload) -> None:
        await services.update_dialog(body, page(body, *read_page(action["value"])))

    listen(app.action("show_steps"), show_steps)
    listen(app.action(re.compile(f"^{TURN_PAGE}_")), turn_page)
