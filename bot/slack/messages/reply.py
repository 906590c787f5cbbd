"""Further evidence, in an alert's thread."""

from analyzers.wording import count
from bot.alerts.announce import Reply
from bot.alerts.faults import finding_for
from bot.slack.blocks import SlackMessage, actions, context, message, paragraph
from bot.slack.messages.controls import run_buttons
from bot.slack.messages.evidence import cause, command_for, outline, title
from bot.slack.text import mention

_OPENINGS = {
    "more": "{runs} so far. In the latest, {what}.",
    "joined": "Another agent is hit: {what}.",
    "again": "Again, after more than a day: {what}. {runs} so far.",
    "critical": "🔴 It is now critical: {what}. {runs} so far.",
    "unmuted": "The mute has ended and it is still happening: {what}. {runs} so far.",
}


def reply_message(reply: Reply) -> SlackMessage:
    incident, diagnosis = reply.incident, reply.run.diagnosis
    finding = finding_for(incident, diagnosis)
    what = title(incident.agent, finding.headline if finding else incident.headline)
    opening = _OPENINGS[reply.reason].format(runs=count(incident.runs, "run"), what=what)
    owner = mention(incident.owner) if incident.owner and reply.reason != "more" else ""
    built = message(
        opening,
        paragraph(opening, 400),
        *([cause(finding), outline(diagnosis, finding)] if finding else []),
        actions(*run_buttons(reply.run)),
        context(command_for(reply.run) + (owner and f" · Owner {owner}")),
    )
    return SlackMessage(f"{built.text} {owner}".strip(), built.blocks)
