"""`/agentrun`, and the buttons on its replies. Each is acknowledged at once and answered privately."""

import asyncio
import time
from contextlib import suppress

from slack_bolt.async_app import AsyncApp

from bot.alerts.announce import for_channel
from bot.config import Config
from bot.review.model import queue
from bot.slack.answers import Answers, Fetch
from bot.slack.blocks import SlackMessage
from bot.slack.listeners.replying import Payload, Services, listen, reply, say
from bot.slack.messages.lookup import plain_message
from bot.slack.messages.report import ASK_MODEL, SHARE
from bot.slack.messages.verdict import REPORT
from bot.store import Db, outbox, readings, runs

LOOK_SECONDS = 0.25


def register(app: AsyncApp, services: Services, fetch: Fetch) -> None:
    config, store = services.config, services.store

    def answers(body: Payload) -> Answers:
        return Answers(config, store, fetch, services.reader(body), time.time())

    async def command(body: Payload) -> None:
        await reply(body.get("response_url"), answers(body).to(body.get("text") or ""))

    async def report(body: Payload, action: Payload) -> None:
        await reply(body.get("response_url"), answers(body).run(action["value"]))

    async def share(body: Payload, action: Payload) -> None:
        await reply(body.get("response_url"), store.write(_share, config, action["value"], time.time()))

    async def ask_model(body: Payload, action: Payload) -> None:
        await reply(body.get("response_url"), models_report(body, action["value"]))

    async def models_report(body: Payload, trace_id: str) -> SlackMessage:
        record = await store.read(runs.find, trace_id)
        if record and (refusal := await services.reader(body).refusal_of(record)):
            return plain_message(refusal)
        if record and queue.can_be_read(config, record):
            await store.write(queue.ask_for, config, record.id, time.time())
            await say(
                body.get("response_url"), plain_message("⏳ The model is reading this run. A report will follow.")
            )
            # One other run may be ahead of it. Whichever process leads does the asking, so the store is watched.
            with suppress(TimeoutError):
                async with asyncio.timeout(2 * config.model_limits.timeout_seconds):
                    while (reading := await store.read(readings.get, record.id)) and reading.is_pending:  # noqa: ASYNC110
                        await asyncio.sleep(LOOK_SECONDS)
        return await answers(body).run(trace_id)

    listen(app.action(ASK_MODEL), ask_model)
    listen(app.command("/agentrun"), command)
    listen(app.action(REPORT), report)
    listen(app.action(SHARE), share)


def _share(db: Db, config: Config, trace_id: str, now: float) -> SlackMessage:
    record = runs.find(db, trace_id)
    if record is None:
        return plain_message("That run has been deleted, so there is nothing to share.")
    if not outbox.claim_share(db, record.id):
        return plain_message("This run has already been shared to its agent's channel.")
    record = for_channel(record, show_content=False)
    outbox.enqueue(db, config.for_agent(record.diagnosis.agent, record.environment).channel, SHARE, record, now)
    return plain_message("A summary without content is on its way to the agent's channel.")
