"""What `/agentrun` answers, apart from how the question came and how the answer goes back."""

import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches

from bot.alerts import digest
from bot.alerts.digest import WEEK_DAYS
from bot.config import DAY, Config
from bot.slack.blocks import Message
from bot.slack.membership import Reader
from bot.slack.messages.agent import BAD_RUNS, Health, agent_message, agents_message
from bot.slack.messages.digest import digest_message
from bot.slack.messages.lookup import (
    LISTED_RUNS,
    SUBCOMMANDS,
    ambiguous_message,
    help_message,
    plain_message,
    search_message,
    undiagnosed_message,
    unknown_message,
)
from bot.slack.messages.mutes import mutes_message
from bot.slack.messages.report import report_message
from bot.slack.messages.status import Status, status_message
from bot.slack.references import as_typed, ids_in, unwrapped
from bot.store import Db, Store, agents, incidents, lookup, mutes, outbox, reviews, runs, scopes, sources
from bot.store.agents import Agent
from bot.store.reviews import Trace
from bot.store.runs import RunRecord

# Asks the sources for a trace that is not stored, and diagnoses it.
Fetch = Callable[[str], Awaitable[RunRecord | None]]

LISTED_ENVIRONMENTS = 4
# A link can name both a trace and one of its steps. Asking for more would only spend the sources' budgets.
FETCHED_IDS = 2


@dataclass
class Answers:
    config: Config
    store: Store
    fetch: Fetch
    reader: Reader
    now: float

    async def to(self, text: str) -> Message:
        """The reply to `/agentrun text`."""
        typed = as_typed(text)
        word, rest = [*typed.split(maxsplit=1), "", ""][:2]
        match word.strip("`*_").lower():
            case "" | "help" | "--help" | "?":
                return help_message()
            case "search":
                return await self.search(rest)
            case "agent" | "agents":
                return await self.agent(rest)
            case "digest":
                return await self.digest()
            case "mutes":
                return mutes_message(await self.store.read(mutes.active, self.now))
            case "status":
                return status_message(await self.store.read(_status))
        return await self.run(typed)

    async def run(self, typed: str) -> Message:
        found = await self.store.read(_look_up, typed)
        if len(found) > 1:
            records = [await self.store.read(runs.find, trace.trace_id) for trace in found]
            return ambiguous_message(typed, [record or trace for record, trace in zip(records, found, strict=True)])
        if found:
            return await self._report(found[0])
        for trace_id in [one for one in ids_in(typed) if one.split() == [unwrapped(one)]][:FETCHED_IDS]:
            record = await self.fetch(trace_id)
            # With no record, it may still have been stored and set aside.
            if trace := await self.store.read(reviews.find, record.diagnosis.trace_id if record else trace_id):
                return await self._report(trace)
        return unknown_message(
            typed,
            meant=next(iter(get_close_matches(typed.lower().partition(" ")[0], SUBCOMMANDS, cutoff=0.7)), None),
            summary_days=self.config.retention.summary_days,
            failing=[source.name for source in await self.store.read(sources.states) if source.error],
        )

    async def search(self, words: str) -> Message:
        if not words:
            return plain_message("Give some words of the user's message, as in: /agentrun search refund invoice")
        # Other agents' runs are not searched at all: even a count of matches would tell what their users said.
        channels = await self.reader.member_of(self.config.channels)
        known = await self.store.read(agents.known)
        readable = [agent for agent in known if not await self.reader.refusal(agent.name, agent.environment)]
        limitation = f"Messages are kept for {self.config.retention.content_days:g} days."
        if len(readable) < len(known):
            limitation = (
                "🔒 Only agents that show content and alert to a channel that you are a member of were searched"
                + ("." if channels else ", and Slack confirmed no such channel.")
            )
        return search_message(words, await self.store.read(lookup.search, words, readable, LISTED_RUNS + 1), limitation)

    async def agent(self, name: str) -> Message:
        known = await self.store.read(agents.known)
        named = _named(known, name) if name else []
        if len({agent.name for agent in named}) != 1:
            opening = "Agents, those with the most alerts first:"
            if not known:
                opening = "No run has arrived yet, so no agent is known."
            elif name:
                opening = (
                    f"Several agents match “{name}”:" if named else f"No agent is named “{name}”. These are known:"
                )
            days = await self.store.read(
                lambda db: {a: agents.tally(db, a, self.now - DAY, self.now) for a in named or known}
            )
            return agents_message(opening, days)
        named = sorted(named, key=lambda agent: -agent.last_seen)[:LISTED_ENVIRONMENTS]
        healths = [await self.store.read(_health, agent, self.now) for agent in named]
        refusals = [await self.reader.refusal(agent.name, agent.environment) for agent in named]
        still_open = await self.store.read(incidents.open_incidents)
        return agent_message(healths, refusals, [one for one in still_open if one.agent == named[0].name])

    async def digest(self) -> Message:
        channels = self.config.channels
        readable = await self.reader.member_of(channels)
        built = await self.store.read(digest.build, self.config, self.now - DAY, self.now, channels, readable)
        return digest_message(built)

    async def _report(self, trace: Trace) -> Message:
        record = await self.store.read(runs.find, trace.trace_id)
        if record is None:
            return undiagnosed_message(trace)
        has_steps, question = await self.store.read(lookup.kept_of, record.id)
        caveat = ""
        if trace.set_aside:
            caveat = "Later spans could not be read and were set aside, so this tells of the run's first part only."
        elif trace.changed:
            caveat = "More spans have arrived since this diagnosis. Ask again in a few seconds."
        elif not has_steps:
            caveat = f"Its content and steps expired after {self.config.retention.content_days:g} days."
        refusal = await self.reader.refusal_of(record)
        return report_message(record, refusal=refusal, question=question, has_steps=has_steps, caveat=caveat)


def _look_up(db: Db, typed: str) -> list[Trace]:
    for spelling in ids_in(typed):
        if found := lookup.by_id(db, spelling, LISTED_RUNS + 1):
            return found
    return lookup.by_prefix(db, unwrapped(typed), LISTED_RUNS + 1)


def _named(known: list[Agent], name: str) -> list[Agent]:
    """By the exact name; or else by the name or label in any case; or else by a part of it."""
    loose = unwrapped(name).casefold()
    return (
        [agent for agent in known if agent.name == name]
        or [agent for agent in known if loose in (agent.name.casefold(), agent.label.casefold())]
        or [agent for agent in known if loose in agent.name.casefold()]
    )


def _health(db: Db, agent: Agent, now: float) -> Health:
    recent = runs.recent(db, agent.name, agent.environment).values()
    durations = [past.seconds for past in recent if past.seconds is not None]
    return Health(
        agent,
        day=agents.tally(db, agent, now - DAY, now),
        day_before=agents.tally(db, agent, now - 2 * DAY, now - DAY),
        week=agents.tally(db, agent, now - WEEK_DAYS * DAY, now),
        usual_seconds=statistics.median(durations) if durations else None,
        bad_runs=agents.bad_runs(db, agent, BAD_RUNS),
    )


def _status(db: Db) -> Status:
    last = max(agents.known(db), key=lambda agent: agent.last_seen, default=None)
    unread = scopes.unread(db, time.time())
    return Status(incidents.open_incidents(db), sources.states(db), reviews.backlog(db), outbox.state(db), last, unread)
