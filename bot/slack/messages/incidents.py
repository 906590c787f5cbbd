"""Lists of incidents, and of an incident's runs. An incident's own headline holds no content, so anyone may see it."""

from collections.abc import Sequence

from analyzers.wording import count
from bot.alerts.announce import Summary
from bot.slack.blocks import Block, SlackMessage, actions, button, context, message, modal, section, small_print
from bot.slack.messages.controls import POST, RESOLVE, RUNS, runs_button
from bot.slack.messages.evidence import icon_of, title
from bot.slack.messages.figures import by_count
from bot.slack.messages.verdict import one_line, run_row
from bot.slack.text import mention, when
from bot.store.incidents import Incident, Severity
from bot.store.runs import RunRecord

LISTED_INCIDENTS = 10
INCIDENT_ROWS = 25
PAGE_RUNS = 10


def incident_list(incidents: Sequence[Incident], total: int | None = None) -> Block | None:
    lines = [_line(incident) for incident in incidents[:LISTED_INCIDENTS]]
    if rest := (total or len(incidents)) - len(lines):
        lines.append(f"and {rest:,} more: see `/agentrun incidents`")
    return section("\n".join(["*Open incidents*", *lines])) if lines else None


def incidents_message(incidents: Sequence[Incident], muted: int) -> SlackMessage:
    heading = count(len(incidents), "open incident") if incidents else "No incident is open"
    rest = len(incidents) - INCIDENT_ROWS
    return message(
        heading,
        section(f"*{heading}*"),
        *map(_row, incidents[:INCIDENT_ROWS]),
        context(f"And {rest:,} more. `/agentrun incidents NAME` lists one agent's.") if rest > 0 else None,
        context(f"{muted:,} more muted: see `/agentrun mutes`.") if muted else None,
    )


def summary_message(summary: Summary) -> SlackMessage:
    total = sum(summary.by_check.values())
    if not total:
        text = "✅ None of the incidents that were summed up here is open."
        return message(text, small_print(text))
    heading = f"🌊 {count(total, 'more incident')}, too many to post one by one"
    return message(
        heading,
        section(f"*{heading}*\n{by_count(summary.by_check)}"),
        *map(_row, summary.first),
        actions(button("Resolve all", RESOLVE, str(summary.message))),
        context(
            "`/agentrun incidents` lists the most urgent. One that keeps growing gets its own alert when there is room."
        ),
    )


def runs_view(message_id: int, offset: int, total: int, runs: Sequence[tuple[RunRecord, str]]) -> Block:
    """A page of runs, each with why its content is hidden if it is."""
    place = f"Runs {offset + 1:,}–{offset + len(runs):,} of {total:,}, the latest first" if runs else "No run is stored"
    newer = runs_button(message_id, max(offset - PAGE_RUNS, 0), "◀ Newer", f"{RUNS}_newer") if offset else None
    has_more = len(runs) == PAGE_RUNS and offset + PAGE_RUNS < total
    return modal(
        "Runs of this alert",
        small_print(place),
        *(small_print(f"🔒 {refusal}") for refusal in dict.fromkeys(refusal for _, refusal in runs if refusal)),
        *(run_row(run, show_content=not refusal, in_dialog=True) for run, refusal in runs),
        actions(newer, runs_button(message_id, offset + PAGE_RUNS, "Older ▶", f"{RUNS}_older") if has_more else None),
    )


def _row(incident: Incident) -> Block:
    if incident.summarised:
        return section(_line(incident), button("Post alert", POST, str(incident.id)))
    return section(_line(incident), runs_button(incident.message) if incident.runs else None)


def _line(incident: Incident) -> str:
    latest = f"latest {when(incident.last_at)}"
    facts = [
        f"{icon_of(incident)} {one_line(title(incident.agent, incident.headline), 130)}",
        "*critical*" if incident.severity is Severity.CRITICAL else "",
        one_line(incident.environment, 30),
        f"{count(incident.runs, 'run')}, {latest}" if incident.runs else f"last run {when(incident.first_at)}",
        incident.taken_by and f"{mention(incident.taken_by)} is on it",
    ]
    return " · ".join(filter(None, facts))
