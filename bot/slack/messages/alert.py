"""The alert: what broke, how badly, since what change, why, and what to do. A line is there only if it has news."""

from collections import defaultdict

from analyzers import Ending, Finding
from analyzers.model import MODEL_CHECKS
from analyzers.wording import count, listing
from bot.alerts.announce import Alert
from bot.alerts.changes import Change
from bot.alerts.faults import SLOW, finding_for, model_check_of
from bot.config import RATE_CHECKS, SILENT_AGENT
from bot.slack.blocks import Block, Part, SlackMessage, context, header, message, paragraph, section, small_print
from bot.slack.messages.checklist import checklist
from bot.slack.messages.controls import alert_buttons
from bot.slack.messages.evidence import AGENT_LIMIT, cause, command_for, icon_of, outline, title
from bot.slack.messages.figures import amounts, percent
from bot.slack.messages.verdict import one_line
from bot.slack.text import escape, literal, mention, when
from bot.store.incidents import Incident, Severity, State

MAX_AGENTS = 50  # About as many names as a section holds.
MAX_OWNERS = 10

MOVED = "🔌 Moved into an alert above: the same tool is failing for several agents."
_STATES = {
    State.SNOOZED: "💤 Snoozed",
    State.EXPECTED: "🔕 Expected",
    State.RESOLVED: "✅ Resolved",
    State.WRONG: "⚪ Withdrawn",
    State.WITHDRAWN: "⚪ Withdrawn",
}
_SYMPTOMS = {
    "loop": "looped",
    "step-cap": "hit the step limit",
    "ignored-error": "hid the error",
    "failed-run": "failed",
    "broken-reply": "gave no usable reply",
    "slow-run": "ran slowly",
}
_SILENCE_FIXES = [
    "Check that the agent, or whatever starts it, is running",
    "Check that its traces are still exported to agentrun",
]


def alert_message(alert: Alert) -> SlackMessage:
    if not alert.incidents:
        return message(MOVED, small_print(MOVED))
    incident, run = alert.incidents[0], alert.example
    finding = finding_for(incident, run.diagnosis) if run and incident.state is not State.WRONG else None
    heading = _heading(alert, finding)
    if incident.state is State.WITHDRAWN:
        why = "Its run was deleted, is counted in another alert, or turned out fine once the rest of it arrived."
        return message(heading, paragraph(heading), small_print(why))
    if incident.state is State.WRONG:
        muted = f" · its values are muted until {when(incident.until)}" if incident.until else ""
        return message(heading, paragraph(heading), context(f"Marked *wrong* by {mention(incident.state_by)}{muted}"))
    owners = " ".join(map(mention, list(dict.fromkeys(one.owner for one in alert.incidents if one.owner))[:MAX_OWNERS]))
    status = [_state(alert), *_figures(alert), owners and f"Owner {owners}"]
    if run and run.diagnosis.ending is Ending.RUNNING and finding and finding.family == "loop":
        status.insert(1, "*Still running*")
    body: list[Part] = [_agents(alert.incidents), _changes(alert.changes)]
    if run and finding:
        body += [
            cause(finding, incident.agent if len(alert.incidents) > 1 else ""),
            outline(run.diagnosis, finding),
            _also([other for other in run.diagnosis.alerts if other.headline != finding.headline], alert.symptoms),
            checklist(incident.message, finding.fixes, incident.ticks.split()),
        ]
    elif incident.check == SILENT_AGENT:
        body.append(checklist(incident.message, _SILENCE_FIXES, incident.ticks.split()))
    built = message(
        f"{heading}. {finding.summary}" if finding else heading,
        header(heading),
        context(" · ".join(filter(None, status))),
        *body,
        alert_buttons(alert),
        context(command_for(run)) if run else None,
    )
    return SlackMessage(f"{built.text} {owners}".strip(), built.blocks)


def _heading(alert: Alert, finding: Finding | None) -> str:
    incident = alert.incidents[0]
    agents = len({one.agent for one in alert.incidents})
    if agents > 1:
        what = f"{literal(incident.tool, 80)} is {'slow' if incident.outage == SLOW else 'failing'} for {agents} agents"
    else:
        what = title(
            incident.agent, finding.headline if finding and incident.check not in RATE_CHECKS else incident.headline
        )
    if incident.state is not State.OPEN:
        return f"{_STATES[incident.state]}: {what}"
    icon = "🔌" if agents > 1 else icon_of(incident)
    return f"{icon} Regression: {what}" if incident.regressed_from else f"{icon} {what}"


def _state(alert: Alert) -> str:
    incident = alert.incidents[0]
    by = f" by {mention(incident.state_by)}" if incident.state_by else ""
    match incident.state:
        case State.SNOOZED | State.EXPECTED:
            verb = "*Snoozed*" if incident.state is State.SNOOZED else "Marked *expected*"
            return f"{verb}{by} until {when(incident.until or 0)}"
        case State.RESOLVED:
            held = f"the fix has held for {count(incident.held_runs, 'run')}"
            why = by or f" itself: {'it is running again' if incident.check == SILENT_AGENT else held}"
            return f"*Resolved*{why}{', but it came back later' if alert.came_back else ''}"
    is_critical = any(one.severity is Severity.CRITICAL and one.state is State.OPEN for one in alert.incidents)
    state = "🔴 *Critical* · *Open*" if is_critical else "*Open*"
    if incident.taken_by:
        return f"{state}, {mention(incident.taken_by)} is on it"
    if by:
        return f"{state}, reopened{by}"
    return f"{state} again, last resolved {when(incident.regressed_from)}" if incident.regressed_from else state


def _figures(alert: Alert) -> list[str]:
    incidents, lead = alert.incidents, alert.incidents[0]
    environment = escape(lead.environment, 40)
    if lead.check == SILENT_AGENT:
        return [f"last run {when(lead.first_at)}", environment]
    runs = sum(incident.runs for incident in incidents)
    first, last = min(incident.first_at for incident in incidents), max(incident.last_at for incident in incidents)
    share = f"{runs:,} of {alert.total:,} runs" if alert.total > 1 else count(runs, "run")
    share += " that the model read," * bool(model_check_of(lead.pattern) and alert.total > 1)
    is_own_past = len(incidents) == 1 and lead.check not in MODEL_CHECKS
    waste = amounts(
        sum(incident.wasted_tokens for incident in incidents),
        sum(incident.wasted_seconds for incident in incidents),
        sum(incident.wasted_cost for incident in incidents),
    )
    return [
        f"{share} since {when(first)}" if max(runs, alert.total) > 1 else f"{share}, {when(first)}",
        count(alert.users, "user") if alert.users and runs > 1 else "",
        f"usually {percent(lead.usual, 1)}" if lead.usual and is_own_past else "",
        f"latest {when(last)}" if last - first >= 60 else "",
        waste and f"{waste} wasted",
        environment,
    ]


def _changes(changes: list[Change]) -> Block | None:
    """The first with its counts, and the others that came with it."""
    if not changes:
        return None
    first, *others = changes
    new, old = one_line(first.new, 60), one_line(first.old, 60)
    since, before = {
        "release": (f"in release {new}", "of earlier ones" if first.among_others else f"of {old}"),
        "model": (f"with the model {new}", "with earlier ones" if first.among_others else f"with {old}"),
        "prompt": ("since the prompt changed", "before"),
        "toolset": ("since its tools changed", "before"),
    }[first.what]
    were = f"{first.old_bad:,} of" if first.old_bad else "none in"
    counts = f"{first.bad:,} of {first.runs:,} runs, against {were} {count(first.old_runs, 'run')} {before}"
    lines = [f"*{'Worse' if first.old_bad else 'New'} {since}:* {counts}."]
    for change in others:
        names = f", from {one_line(change.old, 60)} to {one_line(change.new, 60)}" if change.what == "model" else ""
        lines.append(f"The {'tools' if change.what == 'toolset' else change.what} changed too{names}.")
    return section(" ".join(lines))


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
        lines.append(f"• {rest:,} more: see `/agentrun incidents`")
    return section("\n".join(lines))


def _also(others: list[Finding], symptoms: dict[str, int]) -> Block | None:
    """What else the example shows, but for the step limit, where trouble only ends; and what an outage has led to."""
    headlines = list(dict.fromkeys(finding.headline for finding in others if finding.check != "step-cap"))[:3]
    effects = [f"{runs:,} {_SYMPTOMS[check]}" for check, runs in symptoms.items() if check in _SYMPTOMS]
    lines = [f"It also {'; '.join(headlines)}."] if headlines else []
    if effects and len(symptoms) > 1:
        lines.append(f"Of these runs, {listing(effects)}.")
    return small_print(" ".join(lines), 500) if lines else None
