"""An alert's buttons, and the dialogs that say what a mute will cover before it takes effect."""

from typing import Any

from analyzers.wording import listing, quote
from bot.alerts.announce import Alert
from bot.alerts.dismissal import MUTE_DAYS
from bot.alerts.faults import finding_for, is_about_values
from bot.slack.blocks import (
    Block,
    actions,
    button,
    modal,
    open_trace_button,
    option,
    paragraph,
    plain_text,
    show_steps_button,
    small_print,
)
from bot.slack.messages.evidence import title
from bot.slack.text import literal
from bot.store.incidents import State
from bot.store.runs import RunRecord

RESOLVE, REOPEN, TAKE, RUNS, POST = "resolve", "reopen", "take", "runs", "post_alert"
MORE, SNOOZE, EXPECTED, WRONG = "more", "snooze", "expected", "wrong"
SNOOZE_HOURS = {"1 hour": 1, "4 hours": 4, "1 day": 24, "3 days": 72, "1 week": 168}

_BUTTONS = {
    State.OPEN: {TAKE: "I'm on it", RESOLVE: "Resolve"},
    State.SNOOZED: {RESOLVE: "Resolve", REOPEN: "Undo snooze"},
    State.EXPECTED: {REOPEN: "Undo"},
    State.RESOLVED: {REOPEN: "Reopen"},
}
_MENU = {SNOOZE: "Snooze", EXPECTED: "This is expected", WRONG: "This is wrong"}


def run_buttons(run: RunRecord | None) -> list[Block | None]:
    return [show_steps_button(run.shown_id), open_trace_button(run.url)] if run else []


def runs_button(message: int, offset: int = 0, label: str = "Runs", action_id: str = RUNS) -> Block:
    return button(label, action_id, f"{message} {offset}")


def alert_buttons(alert: Alert) -> Block | None:
    """Four fit across a phone, and the rest go in a menu."""
    incident = alert.incidents[0]
    offered = {} if alert.came_back else _BUTTONS.get(incident.state, {})
    steps, trace = run_buttons(alert.example) or (None, None)
    options = [option(label, f"{choice} {incident.message}") for choice, label in _MENU.items()]
    options += [option("Open trace", "open_trace") | {"url": trace["url"]}] if trace else []
    return actions(
        steps,
        runs_button(incident.message) if sum(one.runs for one in alert.incidents) > 1 else None,
        *(button(label, action_id, str(incident.message)) for action_id, label in offered.items()),
        {"type": "overflow", "action_id": MORE, "options": options} if incident.state is State.OPEN else trace,
    )


def mute_dialog(choice: str, alert: Alert, summary_days: float) -> Block:
    incident = alert.incidents[0]
    finding = alert.example and finding_for(incident, alert.example.diagnosis)
    values = ""
    if finding and is_about_values(finding):
        values = listing([quote(value, 100) for value in finding.values], 10)
    where = incident.environment and f", in {literal(incident.environment, 40)}"
    others = (
        f" The same goes for the {len(alert.incidents) - 1:,} other agents in this alert."
        if alert.incidents[1:]
        else ""
    )
    what = f"{title(incident.agent, incident.headline)}{where}.{others}"
    only_values = f"Only {values} will be muted, for {MUTE_DAYS} days. Any other value still alerts."
    fields = {"callback_id": choice, "private_metadata": str(incident.message), "close": plain_text("Cancel")}
    if choice == SNOOZE:
        options = [option(label, str(hours * 3600)) for label, hours in SNOOZE_HOURS.items()]
        radios = {"type": "radio_buttons", "action_id": SNOOZE, "options": options, "initial_option": options[0]}
        return modal(
            "Snooze this alert",
            paragraph(
                f"This mutes every run that the alert would count{', whatever its values' if values else ''}: {what}"
            ),
            {"type": "input", "block_id": SNOOZE, "label": plain_text("For how long?"), "element": radios},
            small_print("Runs are still counted. If another comes once the time is up, the channel is told."),
            submit=plain_text("Snooze"),
            **fields,
        )
    if choice == EXPECTED:
        return modal(
            "This is expected",
            paragraph(what),
            paragraph(only_values if values else f"Only what this alert shows will be muted, for {MUTE_DAYS} days."),
            small_print(
                "Other faults, tools, errors and environments still alert, even in runs that were counted here."
            ),
            submit=plain_text("Mute"),
            **fields,
        )
    kept = f"Its run is kept for up to {summary_days:g} days, as a case for agentrun export --wrong."
    return modal(
        "This is wrong",
        paragraph(what),
        paragraph(
            f"The finding is withdrawn, and counts as a false alert of {incident.check}. {kept if finding else ''}"
        ),
        paragraph(only_values if values else "Nothing is muted: if it happens again, there will be a new alert."),
        submit=plain_text("Withdraw"),
        **fields,
    )


def chosen_seconds(view: dict[str, Any]) -> int:
    return int(view["state"]["values"][SNOOZE][SNOOZE]["selected_option"]["value"])
