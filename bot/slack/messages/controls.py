"""An alert's buttons, and the modal that asks how long to snooze it."""

from typing import Any

from bot.alerts.announce import Alert
from bot.slack.blocks import (
    Block,
    actions,
    button,
    modal,
    open_trace_button,
    option,
    plain_text,
    show_steps_button,
    small_print,
)
from bot.store.incidents import State
from bot.store.runs import RunRecord

RESOLVE, SNOOZE, EXPECTED, REOPEN = "resolve", "snooze", "expected", "reopen"
SNOOZE_HOURS = {"1 hour": 1, "4 hours": 4, "1 day": 24, "3 days": 72, "1 week": 168}

_BUTTONS = {
    State.OPEN: {RESOLVE: "Resolve", SNOOZE: "Snooze", EXPECTED: "This is expected"},
    State.SNOOZED: {RESOLVE: "Resolve", REOPEN: "Undo snooze"},
    State.EXPECTED: {REOPEN: "Undo"},
    State.RESOLVED: {REOPEN: "Reopen"},
    State.WITHDRAWN: {},
}


def run_buttons(run: RunRecord | None) -> list[Block | None]:
    return [show_steps_button(run.shown_id), open_trace_button(run.url)] if run else []


def alert_buttons(alert: Alert) -> Block | None:
    incident = alert.incidents[0]
    offered = {} if alert.came_back else _BUTTONS[incident.state]
    return actions(
        *run_buttons(alert.example),
        *(button(label, action_id, str(incident.message)) for action_id, label in offered.items()),
    )


def snooze_modal(message: int) -> Block:
    options = [option(label, str(hours * 3600)) for label, hours in SNOOZE_HOURS.items()]
    choice = {"type": "radio_buttons", "action_id": SNOOZE, "options": options, "initial_option": options[0]}
    return modal(
        "Snooze this alert",
        {"type": "input", "block_id": SNOOZE, "label": plain_text("For how long?"), "element": choice},
        small_print("Runs are still counted. If another comes once the time is up, the channel is told."),
        submit=plain_text("Snooze"),
        callback_id=SNOOZE,
        private_metadata=str(message),
    )


def chosen_snooze(view: dict[str, Any]) -> tuple[int, int]:
    """The message that a submitted modal was for, and the seconds chosen."""
    return int(view["private_metadata"]), int(view["state"]["values"][SNOOZE][SNOOZE]["selected_option"]["value"])
