"""`/agentrun`, and the buttons on its replies. Each is acknowledged at once and answered privately."""

import logging
import time
from collections.abc import Awaitable
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.config import Config
from bot.slack.answers import Answers, Fetch, answer
from bot.slack.blocks import Message
from bot.slack.listeners import steps
from bot.slack.membership import Reader, slack_membership
from bot.slack.messages.lookup import plain_message
from bot.slack.messages.report import SHARE
from bot.slack.messages.verdict import REPORT
from bot.store import Db, Store, Unavailable, digests, outbox, runs

log = logging.getLogger(__name__)

Payload = dict[str, Any]

BUSY = "That did not work: agentrun's database is locked or full. Please try again."
BROKEN = "Something went wrong inside agentrun, and its log says what. Please try again."
_PRIVATELY: Payload = {
    "response_type": "ephemeral",
    "replace_original": False,
    "unfurl_links": False,
    "unfurl_media": False,
}


def register(app: AsyncApp, config: Config, store: Store, fetch: Fetch) -> None:
    async def command(ack: AsyncAck, body: Payload, client: AsyncWebClient, respond: AsyncRespond) -> None:
        await ack()
        is_member = slack_membership(client, store, body)
        await _reply(respond, answer(body.get("text") or "", config, store, fetch, is_member, time.time()))

    async def report(
        ack: AsyncAck, body: Payload, action: Payload, client: AsyncWebClient, respond: AsyncRespond
    ) -> None:
        await ack()
        reader = Reader(config, slack_membership(client, store, body))
        await _reply(respond, Answers(config, store, fetch, reader, time.time()).run(action["value"]))

    async def share(ack: AsyncAck, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        await _reply(respond, store.write(_share, config, action["value"], time.time()))

    app.command("/agentrun")(command)
    app.action(REPORT)(report)
    app.action(SHARE)(share)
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


async def _reply(respond: AsyncRespond, work: Awaitable[Message]) -> None:
    """Whatever becomes of the work, the person hears back."""
    try:
        reply = await work
    except Unavailable:
        reply = plain_message(BUSY)
    except Exception:
        log.exception("Could not answer a command or a click")
        reply = plain_message(BROKEN)
    if await _problem(respond, reply.text, reply.blocks) and (problem := await _problem(respond, reply.fallback, None)):
        log.warning("Slack did not take a reply, even as plain text: %s", problem)


async def _problem(respond: AsyncRespond, text: str, blocks: list[Payload] | None) -> str | None:
    """Send a reply, and say what went wrong if anything did."""
    try:
        response = await respond(text, blocks, **_PRIVATELY)
    except (aiohttp.ClientError, OSError) as error:
        return type(error).__name__  # Its message may hold the response URL, which lets anyone post.
    return (
        f"{response.status_code} {response.body[:80]}"
        if response.status_code != 200 or '"error"' in response.body
        else None
    )
