"""What `/agentrun` answers, apart from how the question came and how the answer goes back."""

import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches

from bot.alerts import digest
from bot.alerts.digest import WEEK_DAYS
from bot.config import DAY, Config, seconds_in
from bot.review.model.queue import can_be_read
from bot.slack.blocks import SlackMessage
from bot.slack.membership import Reader
from bot.slack.messages.agent import BAD_RUNS, RELEASES, AgentHealth, agent_message, agents_message
from bot.slack.messages.digest import digest_message
from bot.slack.messages.incidents import incidents_message
from bot.slack.messages.lookup import (
    LISTED_RUNS,
    PERSONS_RUNS,
    SUBCOMMANDS,
    ambiguous_message,
    help_message,
    persons_message,
    plain_message,
    search_message,
    undiagnosed_message,
    unknown_message,
    usage_message,
)
from bot.slack.messages.mutes import mutes_message
from bot.slack.messages.report import report_message
from bot.slack.messages.status import ModelStatus, Status, checks_message, status_message
from bot.slack.references import as_typed, ids_in, unwrapped
from bot.store import (
    Db,
    Store,
    agents,
    cases,
    counters,
    incidents,
    lookup,
    outbox,
    readings,
    reviews,
    runs,
    sessions,
    sources,
    versions,
)
from bot.store.agents import Agent
from bot.store.reviews import Trace
from bot.store.runs import RunRecord

# Asks the sources for a trace that is not stored, and diagnoses it.
Fetch = Callable[[str], Awaitable[RunRecord | None]]

LISTED_ENVIRONMENTS = 4
# A link can name both a trace and one of its steps. Asking for more would only spend the sources' budgets.
FETCHED_IDS = 2

_PERIODS = {"hour": 3600, "day": DAY, "today": DAY, "week": 7 * DAY, "month": 30 * DAY}


@dataclass
class Answers:
    config: Config
    store: Store
    fetch: Fetch
    reader: Reader
    now: float

    async def to(self, text: str) -> SlackMessage:
        """The reply to `/agentrun text`."""
        typed = as_typed(text)
        word, rest = [*typed.split(maxsplit=1), "", ""][:2]
        name = word.strip("`*_").lower()
        if rest and name in ("checks", "mutes", "status"):
            return usage_message(name, f"/agentrun {name} takes nothing after it.")
        match name:
            case "" | "help" | "--help" | "?":
                return help_message()
            case "incidents" | "incident":
                return await self.incidents(rest)
            case "user" | "session":
                return await self.person(name, rest)
            case "search":
                return await self.search(rest)
            case "agent" | "agents":
                return await self.agent(rest)
            case "digest":
                return await self.digest(rest)
            case "checks":
                return checks_message(await self.store.read(cases.scores))
            case "mutes":
                return mutes_message(await self.store.read(incidents.muted, self.now))
            case "status":
                return status_message(await self.store.read(_status, self.config, self.now))
        return await self.run(typed)

    async def run(self, typed: str) -> SlackMessage:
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

    async def search(self, words: str) -> SlackMessage:
        if not words:
            return plain_message("Give some words of the user's message, as in: /agentrun search refund invoice")
        readable, limitation = await self._readable()
        return search_message(words, await self.store.read(lookup.search, words, readable, LISTED_RUNS + 1), limitation)

    async def person(self, what: str, typed: str) -> SlackMessage:
        """A user's runs, or a session's."""
        if not typed:
            return usage_message(what, f"Give the {what}'s id, as the traces spell it.")
        readable, limitation = await self._readable()
        found: list[RunRecord] = []
        for spelling in dict.fromkeys((typed, unwrapped(typed))):
            found = found or await self.store.read(sessions.listed, f"{what}_id", spelling, readable, PERSONS_RUNS + 1)
        return persons_message(what, typed, found, limitation)

    async def incidents(self, name: str) -> SlackMessage:
        named = {agent[:2] for agent in _named(await self.store.read(agents.known), name)} if name else None
        if name and not named:
            return usage_message("incidents", f"No agent is named “{name}”. /agentrun agent lists them.")
        still_open, muted = (
            [one for one in found if named is None or (one.agent, one.environment) in named]
            for found in (
                await self.store.read(incidents.open_incidents),
                await self.store.read(incidents.muted, self.now),
            )
        )
        return incidents_message(still_open, len(muted))

    async def agent(self, name: str) -> SlackMessage:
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

    async def digest(self, typed: str) -> SlackMessage:
        """For a period, an agent or both, in either order."""
        words = typed.split()
        periods = {
            word: seconds
            for word in words[:1] + words[-1:]
            if (seconds := _PERIODS.get(word.lower()) or seconds_in(word))
        }
        name, seconds = " ".join(word for word in words if word not in periods), max(periods.values(), default=DAY)
        named = _named(await self.store.read(agents.known), name) if name else None
        if name and not named:
            return usage_message("digest", f"“{name}” is neither an agent's name nor a period such as 12h, 7d or 2w.")
        if seconds > (days := self.config.retention.summary_days) * DAY:
            return usage_message("digest", f"Runs are kept for only {days:g} days.")
        channels = self.config.channels
        readable = await self.reader.member_of(channels)
        built = await self.store.read(
            digest.build, self.config, self.now - seconds, self.now, channels, readable, named
        )
        return digest_message(built)

    async def _readable(self) -> tuple[list[Agent], str]:
        """The agents whose content they may see, and what that leaves out.

        Other agents' runs are not searched at all: even a count of matches would tell of their users.
        """
        channels = await self.reader.member_of(self.config.channels)
        known = await self.store.read(agents.known)
        readable = [agent for agent in known if not await self.reader.refusal(agent.name, agent.environment)]
        if len(readable) == len(known):
            return readable, f"Messages, and whose they were, are kept for {self.config.retention.content_days:g} days."
        limitation = "🔒 Only agents that show content and alert to a channel that you are a member of were searched"
        return readable, limitation + ("." if channels else ", and Slack confirmed no such channel.")

    async def _report(self, trace: Trace) -> SlackMessage:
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
        can_ask = has_steps and not refusal and can_be_read(self.config, record)
        if can_ask and (reading := await self.store.read(readings.get, record.id)):
            can_ask = not reading.packed
        return report_message(
            record, refusal=refusal, question=question, has_steps=has_steps, caveat=caveat, can_ask=can_ask
        )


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


def _health(db: Db, agent: Agent, now: float) -> AgentHealth:
    recent = runs.recent(db, agent.name, agent.environment).values()
    durations = [past.seconds for past in recent if past.seconds is not None]
    return AgentHealth(
        agent,
        day=agents.tally(db, agent, now - DAY, now),
        day_before=agents.tally(db, agent, now - 2 * DAY, now - DAY),
        week=agents.tally(db, agent, now - WEEK_DAYS * DAY, now),
        usual_seconds=statistics.median(durations) if durations else None,
        bad_runs=agents.bad_runs(db, agent, BAD_RUNS),
        releases=versions.latest_releases(db, agent, RELEASES),
    )


def _status(db: Db, config: Config, now: float) -> Status:
    known, model = agents.known(db), None
    if config.model:
        midnight = now - now % DAY
        today = digest.model_use(db, known, midnight, midnight + DAY)
        model = ModelStatus(config.model.name, config.model_limits.budget, today, readings.health(db).trouble)
    last = max(known, key=lambda agent: agent.last_seen, default=None)
    unread, scores = counters.unread(db, time.time()), cases.scores(db)
    return Status(
        incidents.open_incidents(db),
        sources.states(db),
        reviews.backlog(db, time.time()),
        outbox.waiting(db),
        last,
        unread,
        scores,
        model,
    )
