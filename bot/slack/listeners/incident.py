"""The buttons and checkboxes of an alert, and the undo of a mute. Each changes the store; the outbox does the rest."""

import time

from slack_bolt.async_app import AsyncApp

from bot.alerts import states
from bot.slack.blocks import Block, Message
from bot.slack.listeners.replying import Payload, Services, listen, reply
from bot.slack.messages.checklist import TICK, read_ticks
from bot.slack.messages.controls import EXPECTED, REOPEN, RESOLVE, SNOOZE, chosen_snooze, snooze_modal
from bot.slack.messages.mutes import UNMUTE, unmuted_message
from bot.store import Db
from bot.store.incidents import State


def register(app: AsyncApp, services: Services) -> None:
    store = services.store

    async def change_state(body: Payload, action: Payload) -> None:
        state = {RESOLVE: State.RESOLVED, EXPECTED: State.EXPECTED, REOPEN: State.OPEN}[action["action_id"]]
        seconds = states.EXPECTED_SECONDS if state is State.EXPECTED else None
        change = store.write(states.change, int(action["value"]), state, body["user"]["id"], time.time(), seconds)
        await reply(body.get("response_url"), change)

    async def ask_how_long(body: Payload, action: Payload) -> None:
        async def dialog() -> Block:
            return snooze_modal(int(action["value"]))

        await services.open_dialog(body, dialog())

    async def snooze(body: Payload, view: Payload) -> None:
        message, seconds = chosen_snooze(view)
        change = store.write(states.change, message, State.SNOOZED, body["user"]["id"], time.time(), seconds)
        await reply(body.get("response_url"), change)

    async def tick(body: Payload, action: Payload) -> None:
        await reply(body.get("response_url"), store.write(states.tick_fixes, *read_ticks(action), time.time()))

    async def unmute(body: Payload, action: Payload) -> None:
        await reply(
            body.get("response_url"), store.write(_unmute, int(action["value"]), body["user"]["id"], time.time())
        )

    for action_id in (RESOLVE, EXPECTED, REOPEN):
        listen(app.action(action_id), change_state)
    listen(app.action(SNOOZE), ask_how_long)
    listen(app.view(SNOOZE), snooze)
    listen(app.action(TICK), tick)
    listen(app.action(UNMUTE), unmute)
    listen(app.action("open_trace"))  # Slack opens the link itself, and still wants an answer.


def _unmute(db: Db, incident: int, by: str, now: float) -> Message:
    return unmuted_message(states.unmute(db, incident, by, now))
