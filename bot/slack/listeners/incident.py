"""The buttons and checkboxes of an alert, and the undo of a mute. Each changes the store; the outbox does the rest."""

import logging
import time

from slack_bolt.async_app import AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.alerts import states
from bot.alerts.courier import DeliveryError
from bot.slack.blocks import Message
from bot.slack.client import call
from bot.slack.listeners.replying import Payload, listen, reply
from bot.slack.messages.checklist import TICK, read_ticks
from bot.slack.messages.controls import EXPECTED, REOPEN, RESOLVE, SNOOZE, chosen_snooze, snooze_modal
from bot.slack.messages.mutes import UNMUTE, unmuted_message
from bot.store import Db, Store
from bot.store.incidents import State

log = logging.getLogger(__name__)


def register(app: AsyncApp, store: Store) -> None:
    async def change_state(body: Payload, action: Payload, respond: AsyncRespond) -> None:
        state = {RESOLVE: State.RESOLVED, EXPECTED: State.EXPECTED, REOPEN: State.OPEN}[action["action_id"]]
        seconds = states.EXPECTED_SECONDS if state is State.EXPECTED else None
        change = store.write(states.change, int(action["value"]), state, body["user"]["id"], time.time(), seconds)
        await reply(respond, change)

    async def ask_how_long(body: Payload, action: Payload, client: AsyncWebClient) -> None:
        view = snooze_modal(int(action["value"]))
        try:
            await call(client, "views.open", json={"trigger_id": body["trigger_id"], "view": view})
        except DeliveryError as error:
            log.warning("Could not open the snooze dialog: %s", error)

    async def snooze(body: Payload, view: Payload, respond: AsyncRespond) -> None:
        message, seconds = chosen_snooze(view)
        change = store.write(states.change, message, State.SNOOZED, body["user"]["id"], time.time(), seconds)
        await reply(respond, change)

    async def tick(action: Payload, respond: AsyncRespond) -> None:
        await reply(respond, store.write(states.tick_fixes, *read_ticks(action), time.time()))

    async def unmute(body: Payload, action: Payload, respond: AsyncRespond) -> None:
        await reply(respond, store.write(_unmute, int(action["value"]), body["user"]["id"], time.time()))

    for action_id in (RESOLVE, EXPECTED, REOPEN):
        listen(app.action(action_id), change_state)
    listen(app.action(SNOOZE), ask_how_long)
    listen(app.view(SNOOZE), snooze)
    listen(app.action(TICK), tick)
    listen(app.action(UNMUTE), unmute)
    listen(app.action("open_trace"))  # Slack opens the link itself, and still wants an answer.


def _unmute(db: Db, incident: int, by: str, now: float) -> Message:
    return unmuted_message(states.unmute(db, incident, by, now))
