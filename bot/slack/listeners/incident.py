"""The controls of an alert, and of lists of incidents. Each changes the store; the outbox does the rest."""

import re
import time
from collections.abc import Callable

from slack_bolt.async_app import AsyncApp

from bot.alerts import announce, dismissal, paging, states
from bot.slack.blocks import Block, SlackMessage, notice_view
from bot.slack.listeners.replying import Payload, Services, listen, reply
from bot.slack.messages import controls
from bot.slack.messages.checklist import TICK, read_ticks
from bot.slack.messages.controls import EXPECTED, MORE, POST, REOPEN, RESOLVE, RUNS, SNOOZE, TAKE, WRONG
from bot.slack.messages.incidents import PAGE_RUNS, runs_view
from bot.slack.messages.lookup import plain_message
from bot.slack.messages.mutes import UNMUTE, unmuted_message
from bot.store import Db, incidents, runs
from bot.store.incidents import State
from bot.store.runs import RunRecord


def register(app: AsyncApp, services: Services) -> None:
    config, store = services.config, services.store

    async def act(body: Payload, work: Callable[[Db, str, float], SlackMessage | None]) -> None:
        def and_page(db: Db, now: float) -> SlackMessage | None:
            said = work(db, body["user"]["id"], now)
            paging.sync(db, config, now)
            return said

        await reply(body.get("response_url"), store.write(and_page, time.time()))

    async def change_state(body: Payload, action: Payload) -> None:
        state = State.RESOLVED if action["action_id"] == RESOLVE else State.OPEN
        await act(body, lambda db, by, now: states.change(db, int(action["value"]), state, by, now))

    async def take(body: Payload, action: Payload) -> None:
        await act(body, lambda db, by, now: states.take(db, int(action["value"]), by, now))

    async def dialog(choice: str, message: int) -> Block:
        alert = await store.read(announce.load_alert, message, time.time())
        if alert.void or not alert.open:
            return notice_view("This alert is no longer open.")
        return controls.mute_dialog(choice, alert, config.retention.summary_days)

    async def choose(body: Payload, action: Payload) -> None:
        """From the menu, or from a button of its own in an alert that has not been edited since it had those."""
        chosen = action.get("selected_option", {}).get("value") or f"{action['action_id']} {action['value']}"
        choice, _, message = chosen.partition(" ")
        if message:
            await services.open_dialog(body, dialog(choice, int(message)))

    async def mute(body: Payload, view: Payload) -> None:
        message = int(view["private_metadata"])
        if view["callback_id"] == SNOOZE:
            seconds = controls.chosen_seconds(view)
            await act(body, lambda db, by, now: states.change(db, message, State.SNOOZED, by, now, seconds))
        else:
            dismiss = dismissal.expect if view["callback_id"] == EXPECTED else dismissal.mark_wrong
            await act(body, lambda db, by, now: dismiss(db, config, message, by, now))

    async def unmute(body: Payload, action: Payload) -> None:
        await act(body, lambda db, by, now: unmuted_message(states.unmute(db, int(action["value"]), by, now)))

    async def post(body: Payload, action: Payload) -> None:
        await act(body, lambda db, _, now: _post(db, int(action["value"]), now))

    async def tick(body: Payload, action: Payload) -> None:
        await act(body, lambda db, _, now: states.tick_fixes(db, *read_ticks(action), now))

    async def page_of_runs(body: Payload, message: int, offset: int) -> Block:
        total, records = await store.read(_runs, message, offset)
        reader = services.reader(body)
        return runs_view(message, offset, total, [(record, await reader.refusal_of(record)) for record in records])

    async def show_runs(body: Payload, action: Payload) -> None:
        show = services.open_dialog if action["action_id"] == RUNS else services.update_dialog
        await show(body, page_of_runs(body, *map(int, action["value"].split())))

    listeners = {RESOLVE: change_state, REOPEN: change_state, TAKE: take, UNMUTE: unmute, POST: post, TICK: tick}
    for action_id, listener in (listeners | dict.fromkeys((MORE, SNOOZE, EXPECTED), choose)).items():
        listen(app.action(action_id), listener)
    for callback_id in (SNOOZE, EXPECTED, WRONG):
        listen(app.view(callback_id), mute)
    listen(app.action(re.compile(f"^{RUNS}")), show_runs)
    listen(app.action("open_trace"))  # Slack opens the link itself, and still wants an answer.


def _runs(db: Db, message: int, offset: int) -> tuple[int, list[RunRecord]]:
    page = [
        record for run in incidents.runs_of_message(db, message, PAGE_RUNS, offset) if (record := runs.get(db, run))
    ]
    return sum(incident.runs for incident in incidents.of_message(db, message)), page


def _post(db: Db, incident_id: int, now: float) -> SlackMessage:
    incident = incidents.get(db, incident_id)
    if not incident or not incident.summarised:
        return plain_message("That incident has an alert of its own already.")
    announce.post(db, incident, now)
    return plain_message("Its alert is on its way to the agent's channel.")
