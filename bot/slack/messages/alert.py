"""The alert: what broke, why, and what to do, in that order."""

from collections import defaultdict

from analyzers import Ending, Finding
from analyzers.wording import count
from bot.alerts.announce import Alert
from bot.alerts.outage import SLOW
from bot.slack.blocks import Block, Message, Part, context, header, message, paragraph, section, small_print
from bot.slack.messages.checklist import checklist
from bot.slack.messages.controls import alert_buttons
from bot.slack.messages.evidence import AGENT_LIMIT, ICONS, cause, command_for, outline, title
from bot.slack.messages.figures import amounts
from bot.slack.text import escape, literal, mention, when
from bot.store.incidents import Incident, State

MAX_AGENTS = 50  # About as many names as a section holds.
MAX_OWNERS = 10

MOVED = "🔌 Moved into an alert above: the same tool is failing for several agents."
STATE_ICONS = {State.SNOOZED: "💤", State.EXPECTED: "🔕", State.RESOLVED: "✅", State.WITHDRAWN: "⚪"}


def alert_message(alert: Alert) -> Message:
    if not alert.incidents:
        return message(MOVED, small_print(MOVED))
    incident, run = alert.incidents[0], alert.example
    finding = run.diagnosis.lead if run else None
    heading = _heading(alert, finding)
    if incident.state is State.WITHDRAWN:
        why = "Its run was deleted, is counted in another alert, or turned out fine once the rest of it arrived."
        return message(heading, paragraph(heading), small_print(why))
    owners = " ".join(map(mention, list(dict.fromkeys(one.owner for one in alert.incidents if one.owner))[:MAX_OWNERS]))
    status = [_state(alert), _figures(alert.incidents), owners and f"Owner {owners}"]
    if run and run.diagnosis.ending is Ending.RUNNING and finding and finding.family == "loop":
        status.insert(1, "*Still running*")
    body: list[Part] = [_agents(alert.incidents)]
    if run and finding:
        body += [
            cause(finding, incident.agent if len(alert.incidents) > 1 else ""),
            outline(run.diagnosis, finding),
            _also(run.diagnosis.alerts[1:]),
            checklist(incident.message, finding.fixes, incident.ticks.split()),
        ]
    built = message(
        f"{heading}. {finding.summary}" if finding else heading,
        header(heading),
        context(" · ".join(filter(None, status))),
        *body,
        alert_buttons(alert),
        context(command_for(run)) if run else None,
    )
    return Message(f"{built.text} {owners}".strip(), built.blocks)


def _heading(alert: Alert, finding: Finding | None) -> str:
    incident = alert.incidents[0]
    agents = len({one.agent for one in alert.incidents})
    if agents > 1:
        what = f"{literal(incident.tool, 80)} is {'slow' if incident.outage == SLOW else 'failing'} for {agents} agents"
    else:
        what = title(incident.agent, finding.headline if finding else incident.headline)
    if incident.state is not State.OPEN:
        return f"{STATE_ICONS[incident.state]} {incident.state.capitalize()}: {what}"
    icon = "🔌" if agents > 1 else ICONS[incident.family]
    return f"{icon} Regression: {what}" if incident.regressed_from else f"{icon} {what}"


def _state(alert: Alert) -> str:
    incident = alert.incidents[0]
    by = f" by {mention(incident.state_by)}" if incident.state_by else ""
    match incident.state:
        case State.SNOOZED | State.EXPECTED:
            verb = "*Snoozed*" if incident.state is State.SNOOZED else "Marked *expected*"
            return f"{verb}{by} until {when(incident.until or 0)}"
        case State.RESOLVED:
            held = f" itself: the fix has held for {count(incident.held_runs, 'run')}"
            return f"*Resolved*{by or held}{', but it came back later' if alert.came_back else ''}"
    if by:
        return f"*Open*, reopened{by}"
    return f"*Open* again, last resolved {when(incident.regressed_from)}" if incident.regressed_from else "*Open*"


def _figures(incidents: list[Incident]) -> str:
    runs = sum(incident.runs for incident in incidents)
    first, last = min(incident.first_at for incident in incidents), max(incident.last_at for incident in incidents)
    parts = [f"{count(runs, 'run')} since {when(first)}" if runs > 1 else f"{count(runs, 'run')}, {when(first)}"]
    if last - first >= 60:
        parts.append(f"latest {when(last)}")
    waste = amounts(
        sum(incident.wasted_tokens for incident in incidents),
        sum(incident.wasted_seconds for incident in incidents),
        sum(incident.wasted_cost for incident in incidents),
    )
    if waste:
        parts.append(f"{waste} wasted")
    environments = {incident.environment for incident in incidents}
    if len(environments) == 1 and (environment := environments.pop()):
        parts.append(escape(environment, 40))
    return " · ".join(parts)


def _agents(incidents: list[Incident]) -> Block | None:
    """Who a broken tool has hit, with a line for each thing that it has made them do."""
    if len(incidents) == 1:
        return None
    by_headline = defaultdict(list)
    for incident in incidents[:MAX_AGENTS]:
        notes = [
            count(incident.runs, "run") if incident.runs > 1 else "",
            incident.state if incident.state is not incidents[0].state else "",
            "regression" if incident.regressed_from else "",
        ]
        aside = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
        by_headline[incident.headline].append(f"*{escape(incident.agent, AGENT_LIMIT)}*{aside}")
    lines = [
        f"• {', '.join(agents)}{': each' if agents[1:] else ''} {escape(headline, 100)}"
        for headline, agents in by_headline.items()
    ]
    if rest := len(incidents[MAX_AGENTS:]):
        lines.append(f"• {rest:,} more: see `/agentrun status`")
    return section("\n".join(lines))


def _also(others: list[Finding]) -> Block | None:
    """The step limit is left out: it is only where the trouble ended."""
    headlines = list(dict.fromkeys(finding.headline for finding in others if finding.check != "step-cap"))[:3]
    return small_print(f"It also {'; '.join(headlines)}.", 400) if headlines else None
