"""The replies to `/agentrun agent`: one agent's health, or a line for each."""

from collections.abc import Sequence
from typing import NamedTuple

from analyzers.wording import count, duration
from bot.slack.blocks import Block, SlackMessage, context, header, message, section, small_print
from bot.slack.messages.digest import FAMILIES, rate_against
from bot.slack.messages.evidence import AGENT_LIMIT, ICONS
from bot.slack.messages.figures import amounts, by_count, dollars, percent
from bot.slack.messages.incidents import incident_list
from bot.slack.messages.verdict import one_line, run_row
from bot.slack.text import clip, literal, when
from bot.store.agents import Agent, Tally
from bot.store.incidents import Incident
from bot.store.runs import RunRecord
from bot.store.versions import Release

BAD_RUNS = 5
RELEASES = 3
LISTED_AGENTS = 20


class AgentHealth(NamedTuple):
    agent: Agent
    day: Tally
    day_before: Tally
    week: Tally
    usual_seconds: float | None
    bad_runs: list[RunRecord]
    releases: list[Release]


def agent_message(
    healths: Sequence[AgentHealth], refusals: Sequence[str], open_incidents: Sequence[Incident]
) -> SlackMessage:
    """One health for each of the agent's environments, and for each, why its content is hidden if it is."""
    bad = [(run, refusal) for health, refusal in zip(healths, refusals, strict=True) for run in health.bad_runs]
    bad = sorted(bad, key=lambda pair: -pair[0].seen_at)[:BAD_RUNS]
    heading = f"Health of {literal(healths[0].agent.name, AGENT_LIMIT)}"
    return message(
        heading,
        header(heading),
        *(block for health in healths for block in _health(health)),
        incident_list(open_incidents),
        section("*Recent bad runs*" if bad else "None of its stored runs has an alert."),
        *(run_row(run, show_content=not refusal) for run, refusal in bad),
        *(small_print(f"🔒 {refusal}") for refusal in dict.fromkeys(refusal for _, refusal in bad if refusal)),
    )


def agents_message(opening: str, days: dict[Agent, Tally]) -> SlackMessage:
    """Those with the most alerts come first."""
    ranked = sorted(days, key=lambda agent: (days[agent].alerted, days[agent].runs), reverse=True)
    lines = [f"• *{one_line(agent.label, AGENT_LIMIT)}*: {_volume(days[agent])}" for agent in ranked[:LISTED_AGENTS]]
    more = f"And {len(days) - len(lines):,} more. " if len(days) > len(lines) else ""
    return message(
        opening,
        section(one_line(opening, 300)),
        section("\n".join(lines)) if lines else None,
        context(f"{more}Over the last 24 hours. `/agentrun agent NAME` says more of one.") if lines else None,
    )


def _health(health: AgentHealth) -> list[Block]:
    agent, day, before = health.agent, health.day, health.day_before
    where = agent.environment and f" in {one_line(agent.environment, 40)}"
    lines = [f"*Last 24 hours{where}:* {_volume(day)}"]
    if day.alerts or (day.runs and before.alerts):
        lines.append(f"Alert rate: {rate_against(day.alerted, day.runs, before.alerted, before.runs)}")
    wasted = amounts(day.tokens, day.seconds, day.cost)
    for family, runs in day.alerts.items():
        waste = f", wasting {wasted}" if wasted and family == "loop" else ""
        lines.append(f"{ICONS[family]} {FAMILIES[family]}: {count(runs, 'run')}{waste}")
    if day.notes:
        lines.append(f"📝 Notes: {by_count(day.notes)}")
    if health.releases:
        lines += ["*Latest releases*", *map(_release, health.releases)]
    facts = [
        f"Last 7 days: {_volume(health.week)}",
        health.usual_seconds is not None and f"a run usually takes {clip(duration(health.usual_seconds), 12)}",
        f"last seen {when(agent.last_seen)}",
    ]
    return [section("\n".join(lines)), context(" · ".join(fact for fact in facts if fact))]


def _release(release: Release) -> str:
    facts = [
        f"{release.bad:,} of {count(release.runs, 'run')} had trouble ({percent(release.bad, release.runs)})",
        one_line(release.model, 60),
        release.cost and f"{dollars(release.cost)} a run",
    ]
    return f"• {one_line(release.name, 60)}: {' · '.join(str(fact) for fact in facts if fact)}"


def _volume(tally: Tally) -> str:
    if not tally.runs:
        return "no runs"
    unchecked = f", {tally.without_content:,} not fully checked (no content)" if tally.without_content else ""
    spent = f", {dollars(tally.spent)} spent" if tally.spent >= 0.005 else ""
    return f"{count(tally.runs, 'run')}, {tally.alerted:,} with an alert{unchecked}{spent}"
