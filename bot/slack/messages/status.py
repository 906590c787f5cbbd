"""The reply to `/agentrun status`: what is open, and whether the bot itself is keeping up."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from analyzers.wording import count, duration
from bot.slack.blocks import Block, Message, header, message, section
from bot.slack.client import remedy
from bot.slack.messages.evidence import AGENT_LIMIT, ICONS, title
from bot.slack.messages.verdict import one_line
from bot.slack.text import when
from bot.store import outbox
from bot.store.agents import Agent
from bot.store.incidents import Incident
from bot.store.reviews import Backlog
from bot.store.sources import SourceState

LISTED_INCIDENTS = 10
LISTED_SCOPES = 5


class Status(NamedTuple):
    open_incidents: list[Incident]
    sources: list[SourceState]
    backlog: Backlog
    outgoing: outbox.State
    last_run_by: Agent | None
    unread_scopes: Mapping[str, int]


def status_message(status: Status) -> Message:
    last = status.last_run_by
    seen = f"{when(last.last_seen)}, by {one_line(last.label, AGENT_LIMIT)}" if last else "⚠️ none yet"
    heading = f"Status: {count(len(status.open_incidents), 'open incident')}"
    return message(
        heading,
        header(heading),
        incident_list(status.open_incidents) if status.open_incidents else None,
        section(f"*Last run seen:* {seen}"),
        section("\n".join(["*Sources*", *map(_source, status.sources)]))
        if status.sources
        else section("*Sources:* none is polled, so runs have to be sent to the bot"),
        section("\n".join(_backlog(status))),
    )


def incident_list(open_incidents: Sequence[Incident]) -> Block:
    """An incident's own headline holds no content, so anyone may see it."""
    lines = [
        f"{ICONS[one.family]} {one_line(title(one.agent, one.headline), 150)} · "
        f"{count(one.runs, 'run')}, latest {when(one.last_at)}"
        for one in open_incidents[:LISTED_INCIDENTS]
    ]
    more = [f"and {len(open_incidents) - len(lines):,} more"] if len(open_incidents) > len(lines) else []
    return section("\n".join(["*Open incidents*", *lines, *more]))


def _source(source: SourceState) -> str:
    read = f"last read {when(source.succeeded_at)}" if source.succeeded_at else "not read yet"
    if source.error:
        return f"❌ {one_line(source.name, 60)} is failing ({read}): {one_line(source.error, 300)}"
    return f"{'✅' if source.succeeded_at else '⏳'} {one_line(source.name, 60)}: {read}"


def _backlog(status: Status) -> Iterator[str]:
    outgoing = status.outgoing
    oldest = f", the oldest for {duration(outgoing.oldest_seconds)}" if outgoing.pending else ""
    waiting = f"{count(outgoing.pending, 'message')} waiting for Slack{oldest}"
    yield f"*Backlog:* {count(status.backlog.traces, 'trace')} to diagnose, {waiting}"
    if status.backlog.set_aside:
        yield f"⚠️ Set aside as unreadable: {count(status.backlog.set_aside, 'trace')}. The log says why."
    for scope, dropped in list(status.unread_scopes.items())[:LISTED_SCOPES]:
        yield f"⚠️ Dropped as no agent's: {count(dropped, 'span')} from {one_line(scope, 100)}. Run `agentrun doctor`."
    for channel, error in outgoing.blocked.items():
        yield f"❌ Cannot post to {one_line(channel, 80)}: {one_line(error, 80)}. {remedy(error) or ''}"
