"""The replies to `/agentrun status` and `checks`: what is open, and how the bot itself is doing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from analyzers.wording import count, duration
from bot.alerts.digest import ModelUse
from bot.slack.blocks import Block, SlackMessage, context, header, message, section
from bot.slack.client import remedy
from bot.slack.messages.digest import sample_rates
from bot.slack.messages.evidence import AGENT_LIMIT
from bot.slack.messages.figures import percent
from bot.slack.messages.incidents import incident_list
from bot.slack.messages.lookup import plain_message
from bot.slack.messages.verdict import one_line
from bot.slack.text import when
from bot.store import outbox
from bot.store.agents import Agent
from bot.store.cases import Score
from bot.store.incidents import Incident
from bot.store.reviews import Backlog
from bot.store.sources import SourceState

LISTED_SCOPES = 5


class ModelStatus(NamedTuple):
    name: str
    budget: int
    today: ModelUse
    trouble: str  # With its last request.


class Status(NamedTuple):
    open_incidents: list[Incident]
    sources: list[SourceState]
    backlog: Backlog
    outgoing: outbox.Unsent
    last_run_by: Agent | None
    unread_scopes: Mapping[str, int]
    scores: list[Score]
    model: ModelStatus | None = None


def status_message(status: Status) -> SlackMessage:
    last = status.last_run_by
    seen = f"{when(last.last_seen)}, by {one_line(last.label, AGENT_LIMIT)}" if last else "⚠️ none yet"
    heading = f"Status: {count(len(status.open_incidents), 'open incident')}"
    return message(
        heading,
        header(heading),
        incident_list(status.open_incidents),
        section(f"*Last run seen:* {seen}"),
        section("\n".join(["*Sources*", *map(_source, status.sources)]))
        if status.sources
        else section("*Sources:* none is polled, so runs have to be sent to the bot"),
        section("\n".join(_backlog(status))),
        _model(status.model) if status.model else None,
        _false_alerts([score for score in status.scores if score.wrong]),
    )


def checks_message(scores: Sequence[Score]) -> SlackMessage:
    if not scores:
        return plain_message("No check has raised an alert yet.")
    return message(
        "False alerts of each check",
        _false_alerts(scores),
        context("Of the alerts that are still kept. `agentrun export --wrong` prints the runs that were marked."),
    )


def _false_alerts(scores: Sequence[Score]) -> Block | None:
    lines = [
        f"• {one_line(one.check, 40)}: {one.wrong:,} of {count(one.alerts, 'alert')} marked wrong "
        f"({percent(one.wrong, one.alerts)})"
        for one in scores
    ]
    return section("\n".join(["*False alerts*", *lines])) if lines else None


def _model(model: ModelStatus) -> Block:
    today = model.today
    lines = [
        f"*Model:* {one_line(model.name, 60)} has used {today.tokens:,} of today's {count(model.budget, 'token')}, "
        f"on {count(today.requests, 'run')}",
        *([f"❌ Its last run was not checked: {one_line(model.trouble, 200)}"] if model.trouble else []),
    ]
    return section("\n".join([*lines, *sample_rates(today)]))


def _source(source: SourceState) -> str:
    read = f"last read {when(source.succeeded_at)}" if source.succeeded_at else "not read yet"
    if source.error:
        return f"❌ {one_line(source.name, 60)} is failing ({read}): {one_line(source.error, 300)}"
    return f"{'✅' if source.succeeded_at else '⏳'} {one_line(source.name, 60)}: {read}"


def _backlog(status: Status) -> Iterator[str]:
    outgoing = status.outgoing
    oldest = f", the oldest for {duration(outgoing.oldest_seconds)}" if outgoing.pending else ""
    waiting = f"{count(outgoing.pending, 'message')} waiting to be sent{oldest}"
    yield f"*Backlog:* {count(status.backlog.traces, 'trace')} to diagnose, {waiting}"
    if status.backlog.is_late:
        yield f"⚠️ Reviews are {duration(status.backlog.late_seconds)} behind."
    if status.backlog.set_aside:
        yield f"⚠️ Set aside without a review: {count(status.backlog.set_aside, 'trace')}. The log says why."
    for scope, dropped in list(status.unread_scopes.items())[:LISTED_SCOPES]:
        yield f"⚠️ Dropped as no agent's: {count(dropped, 'span')} from {one_line(scope, 100)}. Run `agentrun doctor`."
    for channel, error in outgoing.blocked.items():
        yield f"❌ Cannot post to {one_line(channel, 80)}: {one_line(error, 80)}. {remedy(error, channel) or ''}"
