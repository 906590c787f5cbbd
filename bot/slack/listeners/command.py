"""`/agentrun`, and the buttons on its replies. Each is acknowledged at once and answered privately."""

import time

from slack_bolt.async_app import AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.config import Config
from bot.slack.answers import Answers, Fetch, answer
from bot.slack.blocks import Message
from bot.slack.listeners import steps
from bot.slack.listeners.replying import Payload, listen, reply
from bot.slack.membership import Reader, slack_membership
from bot.slack.messages.lookup import plain_message
from bot.slack.messages.report import SHARE
from bot.slack.messages.verdict import REPORT
from bot.store import Db, Store, digests, outbox, runs


def register(app: AsyncApp, config: Config, store: Store, fetch: Fetch) -> None:
    async def command(body: Payload, client: AsyncWebClient, respond: AsyncRespond) -> None:
        is_member = slack_membership(client, store, body)
        await reply(respond, answer(body.get("text") or "", config, store, fetch, is_member, time.time()))

    async def report(body: Payload, action: Payload, client: AsyncWebClient, respond: AsyncRespond) -> None:
        reader = Reader(config, slack_membership(client, store, body))
        await reply(respond, Answers(config, store, fetch, reader, time.time()).run(action["value"]))

    async def share(action: Payload, respond: AsyncRespond) -> None:
        await reply(respond, store.write(_share, config, action["value"], time.time()))

    listen(app.command("/agentrun"), command)
    listen(app.action(REPORT), report)
    listen(app.action(SHARE), share)
    steps.register(app, config, store)


def _share(db: Db, config: Config, trace_id: str, now: float) -> Message:
    record = runs.find(db, trace_id)
    if record is None:
        return plain_message("That run has been deleted, so there is nothing to share.")
    if not digests.claim_share(db, record.id):
        return plain_message("This run has already been shared to its agent's channel.")
    record.diagnosis = record.diagnosis.without_content()
    outbox.enqueue(db, config.for_agent(record.diagnosis.agent, record.environment).channel, SHARE, record, now)
    return plain_message("A summary without content is on its way to the agent's channel.")
