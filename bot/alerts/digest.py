"""The daily digest: what it says of a channel's agents, and when it is due."""

import datetime
from collections import Counter
from collections.abc import Collection
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack

from analyzers.model import UNSUPPORTED
from bot.config import DAY, Config, DigestConfig
from bot.store import Db, agents, incidents, outbox, readings, reviews
from bot.store.agents import Agent, Tally
from bot.store.incidents import Incident
from bot.store.outbox import DigestDay
from bot.store.runs import RunRecord

DIGEST = "digest"
WEEK_DAYS = 7
# A digest is read on a phone, so the agents past this many are only named.
DETAILED_LOOPERS = 5
NAMED_INCIDENTS = 5


class Looper(Struct):
    """An agent that looped, with the first fix for an example of its commonest cause."""

    agent: str
    tally: Tally
    day_before: Tally  # Or the period before, if that is longer.
    cause: str
    tool: str | None
    fix: str
    example: str  # A run's shown id. Empty, like the fix, if the run was forgotten while the digest waited.


class Example(Struct):
    run: str  # Its shown id.
    agent: str
    headline: str  # Without content.


class Day(Struct):
    label: str
    runs: int
    loops: int


class ModelUse(Struct):
    tokens: int
    requests: int
    samples: dict[str, tuple[int, int]]  # For each agent, the sampled runs with an unsupported answer, and all of them.


class Digest(Struct, kw_only=True):
    since: float
    until: float
    active: dict[str, Tally]  # Each agent that ran, the most wasteful first.
    loopers: list[Looper]
    week: list[Day]  # Oldest first. Empty if nothing looped.
    silent: list[str]  # Agents that ran the day before or, in production, that week, and not since.
    held: list[Incident]
    regressions: list[Incident]
    set_aside: int
    open_incidents: list[Incident] = []  # The most urgent.
    open_count: int = 0
    muted_count: int = 0
    examples: dict[str, Example] = {}  # By family.
    model: ModelUse | None = None


def enqueue_due(db: Db, config: Config, now: float) -> int:
    """Queue each channel's digest if today's has not gone, and say how many. Call it as often as you like."""
    due, last = _latest_day(config.digest, now), outbox.last_digest(db)
    # A record from far ahead was made under a wrong clock, and must not hold up every digest until then.
    if last is None or last.until > now + WEEK_DAYS * DAY:
        outbox.mark_digest_done(db, due)
        return 0
    if due.day <= last.day or due.until <= last.until:
        return 0
    outbox.mark_digest_done(db, due)
    # After downtime, one digest covers all the days that were missed.
    since = max(last.until, due.until - WEEK_DAYS * DAY)
    for channel in config.channels:
        outbox.enqueue(db, channel, DIGEST, build(db, config, since, due.until, [channel], [channel]), now)
    return len(config.channels)


def take_out(db: Db, run: RunRecord) -> None:
    """Remove a run from the digests that wait to be sent."""
    for message, payload in outbox.payloads(db, DIGEST).items():
        digest = msgpack.decode(payload, type=Digest)
        for looper in digest.loopers:
            if looper.example == run.shown_id:
                looper.example = looper.fix = ""
        digest.examples = {family: one for family, one in digest.examples.items() if one.run != run.shown_id}
        outbox.replace_payload(db, message, digest)


def build(
    db: Db,
    config: Config,
    since: float,
    until: float,
    channels: Collection[str],
    readable: Collection[str],
    among: list[Agent] | None = None,
) -> Digest:
    """For the agents that alert to `channels`, or those of them `among` some.

    Only those that alert to a `readable` channel have their traces quoted.
    """
    earlier = since - max(until - since, DAY)
    chosen = {agent[:2] for agent in among or ()}
    recent = [
        agent
        for agent in among or agents.known(db)
        if agent.last_seen > min(earlier, until - WEEK_DAYS * DAY)
        and config.for_agent(agent.name, agent.environment).channel in channels
    ]
    tallies = {agent: agents.tally(db, agent, since, until) for agent in recent}
    active = sorted((agent for agent in recent if tallies[agent].runs), key=lambda a: _waste(tallies[a]), reverse=True)
    looping = [agent for agent in active if tallies[agent].loops][:DETAILED_LOOPERS]
    changes = incidents.changes(db, since, until)

    def ours(found: list[Incident]) -> list[Incident]:
        return [
            one for one in found if one.channel in channels and (not chosen or (one.agent, one.environment) in chosen)
        ]

    def day_before(agent: Agent) -> Tally:
        return agents.tally(db, agent, earlier, since)

    def has_gone_silent(agent: Agent) -> bool:
        is_production = config.for_agent(agent.name, agent.environment).is_production(agent.environment)
        return agent.last_seen <= since and (is_production or agent.last_seen > earlier)

    def looper(agent: Agent) -> Looper:
        cause = Counter(tallies[agent].loops).most_common(1)[0][0]
        example = agents.latest_loop(db, agent, cause, until)
        loop = next(finding for finding in example.diagnosis.alerts if finding.check == "loop")
        settings = config.for_agent(agent.name, agent.environment)
        if not (settings.show_content and settings.channel in readable):
            loop = loop.without_content()
        fix = next(iter(loop.fixes), "")
        return Looper(agent.label, tallies[agent], day_before(agent), cause, loop.tool, fix, example.shown_id)

    still_open = ours(incidents.open_incidents(db))
    return Digest(
        since=since,
        until=until,
        active={agent.label: tallies[agent] for agent in active},
        loopers=[looper(agent) for agent in looping],
        week=_week(db, recent, until, ZoneInfo(config.digest.timezone)) if looping else [],
        silent=[agent.label for agent in recent if has_gone_silent(agent)],
        held=ours(changes.held),
        regressions=ours(changes.regressions),
        # Whose they are is not known, so they go to the default channel.
        set_aside=reviews.set_aside_between(db, since, until)
        if config.defaults.channel in channels and not among
        else 0,
        open_incidents=still_open[:NAMED_INCIDENTS],
        open_count=len(still_open),
        muted_count=len(ours(incidents.muted(db, until))),
        examples=_examples(db, tallies, until),
        model=model_use(db, recent, since, until) if config.model else None,
    )


def model_use(db: Db, among: list[Agent], since: float, until: float) -> ModelUse:
    spent = readings.spent(db, since, until)
    theirs = [spent[agent[:2]] for agent in among if agent[:2] in spent]
    samples = {agent.label: readings.sample(db, agent[:2], UNSUPPORTED, since, until) for agent in among}
    return ModelUse(
        sum(spend.tokens for spend in theirs),
        sum(spend.requests for spend in theirs),
        {agent: sample for agent, sample in samples.items() if sample[1]},
    )


def _examples(db: Db, tallies: dict[Agent, Tally], until: float) -> dict[str, Example]:
    """For each family, the latest run of the agent that it hit most."""
    examples = {}
    for family in {family for tally in tallies.values() for family in tally.alerts}:
        agent = max(tallies, key=lambda agent: tallies[agent].besides_loops(family))
        record = agents.latest_of_family(db, agent, family, until)
        if record and (lead := record.diagnosis.lead):
            examples[family] = Example(record.shown_id, agent.name, lead.without_content().headline)
    return examples


def _latest_day(schedule: DigestConfig, now: float) -> DigestDay:
    """A time that the clocks skip counts as an hour later, and one that they repeat counts the first time."""
    at = schedule.local_time
    day = datetime.datetime.fromtimestamp(now, at.tzinfo).date()
    while (until := datetime.datetime.combine(day, at).timestamp()) > now:
        day -= datetime.timedelta(days=1)
    return DigestDay(day, until)


def _waste(tally: Tally) -> tuple[float, ...]:
    return tally.tokens, tally.cost, tally.seconds, tally.looped, tally.runs


def _week(db: Db, among: list[Agent], until: float, zone: ZoneInfo) -> list[Day]:
    """Stretches of 24 hours, each named for the day on which it ends."""
    last_day = datetime.datetime.fromtimestamp(until, zone).date()
    week = []
    for back in reversed(range(WEEK_DAYS)):
        end = until - back * DAY
        tallies = [agents.tally(db, agent, end - DAY, end) for agent in among]
        label = f"{last_day - datetime.timedelta(days=back):%a}"
        week.append(Day(label, sum(tally.runs for tally in tallies), sum(tally.looped for tally in tallies)))
    return week
