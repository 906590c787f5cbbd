"""A run in one line, and lists of such lines."""

from analyzers import Diagnosis, Ending
from analyzers.wording import count
from bot.slack.blocks import Block, button, section, show_steps_button
from bot.slack.messages.evidence import ICONS, title
from bot.slack.text import code, escape, when
from bot.store.runs import RunRecord

REPORT = "report"

ENDINGS = {
    Ending.FINISHED: "Finished",
    Ending.RUNNING: "Still running",
    Ending.PAUSED: "Waiting for approval",
    Ending.CAPPED: "Stopped at its step limit",
    Ending.TIMED_OUT: "Timed out",
    Ending.FAILED: "Failed",
}


def verdict(diagnosis: Diagnosis) -> str:
    """Only a run that was checked in full gets the green tick."""
    if lead := diagnosis.lead:
        icon, what = ICONS[lead.family], lead.headline
    elif diagnosis.ending is Ending.RUNNING:
        icon, what = "⏳", "is still running, with no alert so far"
    elif not diagnosis.has_content:
        icon, what = "⚪", "could not be fully checked: its trace holds no content"
    elif diagnosis.findings:
        icon, what = "📝", f"raised no alert, but has {count(len(diagnosis.findings), 'note')}"
    elif diagnosis.not_checked:
        icon, what = "⚪", "raised no alert, but not everything could be checked"
    elif diagnosis.unsure:
        icon, what = "❔", f"raised no alert, but {count(len(diagnosis.unsure), 'point')} could not be settled"
    else:
        icon, what = "✅", "passed every check"
    return f"{icon} {title(diagnosis.agent, what)}"


def whereabouts(record: RunRecord, *, show_content: bool) -> str:
    """Which run it is and, to those who may see its content, whose. As mrkdwn."""
    parts = [when(record.seen_at), escape(record.environment, 40), code(record.shown_id, 70)]
    whose = {"user": record.user_id, "session": record.session_id} if show_content else {}
    return " · ".join(filter(None, [*parts, *(f"{name} {code(value, 70)}" for name, value in whose.items() if value)]))


def run_row(record: RunRecord, *, show_content: bool, in_dialog: bool = False) -> Block:
    """A dialog cannot be answered with a message, so there its button shows the steps."""
    diagnosis = record.diagnosis if show_content else record.diagnosis.without_content()
    markup = f"*{one_line(verdict(diagnosis), 200)}*\n{whereabouts(record, show_content=show_content)}"
    return section(markup, (show_steps_button if in_dialog else report_button)(record.shown_id))


def report_button(trace_id: str, label: str = "Report") -> Block:
    return button(label, REPORT, trace_id)


def one_line(text: str, limit: int) -> str:
    """As mrkdwn, in which bold type cannot span lines."""
    return " ".join(escape(text, limit).split())
