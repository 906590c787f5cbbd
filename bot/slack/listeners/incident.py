"""The buttons and checkboxes of an alert, and the undo of a mute. Each changes the store; the outbox does the rest."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts import states
from bot.slack.messages.checklist import TICK, read_ticks
from bot.slack.messages.controls import EXPECTED, REOPEN, RESOLVE, SNOOZE, chosen_snooze, snooze_modal
from bot.slack.messages.mutes import UNMUTE, unmuted_message
from bot.store import Store, Unavailable
from bot.store.incidents import State

Payload = dict[str, Any]

NOT_SAVED = "That was not saved: agentrun's database is locked or full. Please try again."


def register(app: AsyncApp, store: Store) -> None:
    async def save(respond: AsyncRespond, work: Callable[..., Any], *args: Any) -> Any:
        try:
            return await store.write(work, *args, time.time())
        except Unavailable:
            if respond.response_url:
                await respond(NOT_SAVED, response_type="ephemeral", replace_original=False)
            raise

    async def change_state(ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        state = {RESOLVE: State.RESOLVED, EXPECTED: State.EXPECTED, REOPEN: State.OPEN}[action["action_id"]]
        seconds = states.EXPECTED_SECONDS if state is State.EXPECTED else None
        await save(respond, partial(states.change, seconds=seconds), int(action["value"]), state, body["user"]["id"])

    async def ask_how_long(ack: AsyncAck, body: Payload, action: Payload, client: AsyncWebClient) -> None:
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=snooze_modal(int(action["value"])))

    async def snooze(ack: AsyncAck, body: Payload, view: Payload, respond: AsyncRespond) -> None:
        await ack()
        message, seconds = chosen_snooze(view)
        await save(respond, partial(states.change, seconds=seconds), message, State.SNOOZED, body["user"]["id"])

    async def tick(ack: AsyncAck, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        await save(respond, states.tick_fixes, *read_ticks(action))

    async def unmute(ack: AsyncAck, body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await ack()
        reply = unmuted_message(await save(respond, states.unmute, int(action["value"]), body["user"]["id"]))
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
