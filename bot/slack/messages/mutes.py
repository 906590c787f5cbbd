"""The reply to `/agentrun mutes`."""

from collections.abc import Sequence

from analyzers.wording import count
from bot.slack.blocks import Block, SlackMessage, button, message, paragraph, section, small_print
from bot.slack.messages.evidence import AGENT_LIMIT, title
from bot.slack.text import escape, mention, when
from bot.store.incidents import Incident, State

UNMUTE = "unmute"
MAX_MUTES = 25


def mutes_message(mutes: Sequence[Incident]) -> SlackMessage:
    """Of `bot.store.incidents.muted`, or those of them that the reader may see."""
    if not mutes:
        return message("Nothing is muted.", paragraph("Nothing is muted: no alert is snoozed or marked as expected."))
    heading = f"{count(len(mutes), 'alert')} muted"
    rest = len(mutes) - MAX_MUTES
    more = small_print(f"{rest:,} more end later. Each can be undone from its own alert.") if rest > 0 else None
    return message(heading, section(f"*{heading}*"), *map(_mute, mutes[:MAX_MUTES]), more)


def unmuted_message(incident: Incident | None) -> SlackMessage:
    text = (
        f"No longer muted: {title(incident.agent, incident.headline)}." if incident else "That mute had already ended."
    )
    return message(text, paragraph(text, 400))


def _mute(incident: Incident) -> Block:
    verb = "💤 Snoozed" if incident.state is State.SNOOZED else f"🔕 Marked {incident.state}"
    where = incident.environment and f" · {escape(incident.environment, 40)}"
    return section(
        f"*{escape(incident.agent, AGENT_LIMIT)}* {escape(incident.headline, 150)}{where}\n"
        f"{verb} by {mention(incident.state_by)} until {when(incident.until or 0)} · {count(incident.runs, 'run')}",
        button("Undo", UNMUTE, str(incident.id)),
    )
