"""The buttons and checkboxes of an alert, and the undo of a mute. Each changes the store; the outbox does the rest."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts import states
from bot.alerts.courier import DeliveryError
from bot.slack.client import call
from bot.slack.messages.checklist import TICK, read_ticks
from bot.slack.messages.controls import EXPECTED, REOPEN, RESOLVE, SNOOZE, chosen_snooze, snooze_modal
from bot.slack.messages.mutes import UNMUTE, unmuted_message
from bot.store import Store, Unavailable
from bot.store.incidents import State

log = logging.getLogger(__name__)

Payload = dict[str, Any]

NOT_SAVED = "That was not saved: agentrun's database is locked or full. Please try again."


def register(app: AsyncApp, store: Store) -> None:
    async def change_state(ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        state = {RESOLVE: State.RESOLVED, EXPECTED: State.EXPECTED, REOPEN: State.OPEN}[action["action_id"]]
        seconds = states.EXPECTED_SECONDS if state is State.EXPECTED else None
        async with _or_say_so(respond):
            await store.write(states.change, int(action["value"]), state, body["user"]["id"], time.time(), seconds)

    async def ask_how_long(ack: AsyncAck, body: Payload, action: Payload, client: AsyncWebClient) -> None:
        await ack()
        view = snooze_modal(int(action["value"]))
        try:
            await call(client, "views.open", json={"trigger_id": body["trigger_id"], "view": view})
        except DeliveryError as error:
            log.warning("Could not open the snooze dialog: %s", error)

    async def snooze(ack: AsyncAck, body: Payload, view: Payload, respond: AsyncRespond) -> None:
        await ack()
        message, seconds = chosen_snooze(view)
        async with _or_say_so(respond):
            await store.write(states.change, message, State.SNOOZED, body["user"]["id"], time.time(), seconds)

    async def tick(ack: AsyncAck, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        async with _or_say_so(respond):
            await store.write(states.tick_fixes, *read_ticks(action), time.time())

    async def unmute(ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        async with _or_say_so(respond):
            incident = await store.write(states.unmute, int(action["value"]), body["user"]["id"], time.time())
            reply = unmuted_message(incident)
            await respond(reply.text, reply.blocks, response_type="ephemeral", replace_original=False)

    async def open_trace(ack: AsyncAck) -> None:
        await ack()  # Slack opens the link itself, and still wants an answer.

    for action_id in (RESOLVE, EXPECTED, REOPEN):
        app.action(action_id)(change_state)
    app.action(SNOOZE)(ask_how_long)
    app.view(SNOOZE)(snooze)
    app.action(TICK)(tick)
    app.action(UNMUTE)(unmute)
    app.action("open_trace")(open_trace)


@asynccontextmanager
async def _or_say_so(respond: AsyncRespond) -> AsyncIterator[None]:
    try:
        yield
    except Unavailable as error:
        log.warning("A click was not saved: %s", error)
        if respond.response_url:  # A dialog has none.
            await respond(NOT_SAVED, response_type="ephemeral", replace_original=False)
