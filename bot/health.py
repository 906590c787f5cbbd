"""/healthz, /metrics and /v1/incidents. The first two need no token, so they give only counts and agents' names."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.alerts.expiry import DiskWatch
from bot.alerts.paging import describe
from bot.config import PAGERDUTY, WEBHOOK, Config
from bot.privacy import mask
from bot.slack.app import SlackApp
from bot.sources.access import Refusal, authorise
from bot.sources.intake import Intake
from bot.store import Db, Store, agents, cases, counters, incidents, outbox, reviews, sources
from bot.store.agents import Agent, Tally

# By then a message has been tried several times.
LATE_MESSAGE_SECONDS = 120
# Agents past this many share the label "other", so that made-up names cannot swamp Prometheus.
LABELLED_AGENTS = 50
LABEL_LIMIT = 100

REBUILDING = "the database is being upgraded or repaired; runs are taken, and will be reviewed afterwards"
COUNTERS = {
    "spans_received": "Spans received or polled, resends included.",
    "runs_diagnosed": "Runs given their first diagnosis.",
    "traces_dropped": "Traces dropped because they were no agent's.",
    "logs_dropped": "Log records dropped because they told nothing of a run.",
    "traces_not_fetched": "Traces that a source listed and then failed to give for a day.",
}


@dataclass(eq=False)
class Snapshot(Collector):
    totals: dict[str, int]
    backlog: reviews.Backlog
    waiting: outbox.Unsent
    polled: list[sources.SourceState]
    responses: dict[int, int]
    socket_connected: bool | None  # None unless Socket Mode is in use.
    write_error: str | None
    damage: str | None = None
    disk_is_low: bool = False
    turned_away: str | None = None  # Why, if a sender has just been asked to come back.
    open_incidents: list[incidents.Incident] = field(default_factory=list)
    last_hour: dict[Agent, Tally] = field(default_factory=dict)
    scores: list[cases.Score] = field(default_factory=list)

    def problems(self) -> Iterator[str]:
        if self.write_error:
            yield f"the database cannot be written: {self.write_error}"
        if self.damage:
            yield self.damage
        if self.disk_is_low:
            yield "the disk is nearly full"
        if self.turned_away:
            yield f"senders are being turned away: {self.turned_away}"
        if self.backlog.is_late:
            yield f"reviews are {self.backlog.late_seconds:.0f} s behind; traces waiting: {self.backlog.traces}"
        for channel, error in self.waiting.blocked.items():
            who = "a pager" if channel in (PAGERDUTY, WEBHOOK) else "Slack"
            yield f"{who} refuses messages for {channel}: {error}; run `agentrun doctor`"
        if self.waiting.oldest_seconds > LATE_MESSAGE_SECONDS:
            yield f"messages have waited {self.waiting.oldest_seconds:.0f} s to be sent"
        if self.socket_connected is False:
            yield "Socket Mode is not connected"
        for source in self.polled:
            if source.error:
                yield f"{source.name} cannot be polled: {source.error}"
        if self.backlog.set_aside:
            yield f"traces set aside without a review: {self.backlog.set_aside}; see the log"

    def collect(self) -> Iterator[Metric]:
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"agentrun_{name}", meaning, self.totals.get(name, 0))
        responses = CounterMetricFamily("agentrun_responses", "Answers to /v1 requests.", labels=["status"])
        for status, number in self.responses.items():
            responses.add_metric([str(status)], number)
        yield responses
        yield _gauge("backlog_traces", "Traces with spans that no review has seen.", self.backlog.traces)
        yield _gauge("backlog_late_seconds", "Since the longest waiting of them was due.", self.backlog.late_seconds)
        yield _gauge("disk_low", "Whether the disk is nearly full.", self.disk_is_low)
        yield _gauge("set_aside_traces", "Traces that could not be reviewed.", self.backlog.set_aside)
        yield _gauge("database_writable", "Whether the last write succeeded.", not self.write_error)
        yield _gauge("outbox_messages", "Messages and edits waiting for Slack.", self.waiting.pending)
        yield _gauge("outbox_oldest_seconds", "How long the oldest has waited.", self.waiting.oldest_seconds)
        if self.socket_connected is not None:
            yield _gauge("socket_mode_connected", "Whether Socket Mode is connected.", self.socket_connected)
        blocked = GaugeMetricFamily("agentrun_channel_blocked", "Needs a Slack admin.", labels=["channel", "error"])
        for channel, error in self.waiting.blocked.items():
            blocked.add_metric([channel, error], 1)
        yield blocked
        up = GaugeMetricFamily("agentrun_source_up", "Whether the last poll succeeded.", labels=["source"])
        for source in self.polled:
            up.add_metric([source.name], not source.error)
        yield up
        yield _gauge("incidents_open", "Incidents that are open, and not muted.", len(self.open_incidents))
        yield from self._by_agent()
        for name, meaning in ("alerts", "Incidents that are still kept."), ("wrong", "Those that were marked wrong."):
            by_check = GaugeMetricFamily(f"agentrun_check_{name}", meaning, labels=["check"])
            for score in self.scores:
                by_check.add_metric([score.check], getattr(score, name))
            yield by_check

    def _by_agent(self) -> Iterator[Metric]:
        """Those with the most urgent incidents get labels of their own, and then the busiest."""
        busiest = sorted(self.last_hour, key=lambda agent: -self.last_hour[agent].runs)
        ranked = [*((one.agent, one.environment) for one in self.open_incidents), *(agent[:2] for agent in busiest)]
        labelled = {
            agent: tuple(mask(name)[:LABEL_LIMIT] for name in agent)
            for agent in list(dict.fromkeys(ranked))[:LABELLED_AGENTS]
        }
        other, labels = ("other", ""), ["agent", "environment"]
        still_open = GaugeMetricFamily("agentrun_agent_incidents_open", "Open incidents.", labels=[*labels, "severity"])
        counts = Counter(
            (*labelled.get((one.agent, one.environment), other), one.severity) for one in self.open_incidents
        )
        for values, number in counts.items():
            still_open.add_metric(values, number)
        yield still_open
        for name, figure in ("runs", "runs"), ("alerting_runs", "alerted"), ("dollars", "spent"):
            sums: defaultdict[tuple[str, ...], float] = defaultdict(float)
            for agent, tally in self.last_hour.items():
                sums[labelled.get(agent[:2], other)] += getattr(tally, figure)
            family = GaugeMetricFamily(f"agentrun_agent_{name}_last_hour", "Over the last hour.", labels=labels)
            for values, total in sums.items():
                family.add_metric(values, total)
            yield family


@dataclass
class HealthRoutes:
    store: Store
    config: Config
    slack: SlackApp
    intake: Intake
    disk: DiskWatch

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._healthz),
            web.get("/metrics", self._metrics),
            web.get("/v1/incidents", self._incidents),
        ]

    async def _healthz(self, _: web.Request) -> web.Response:
        """200 even when degraded: a restart would mend none of these, and spans are still wanted."""
        problems = (
            [REBUILDING] if self.store.is_rebuilding else list((await self.store.read(self._snapshot)).problems())
        )
        return web.json_response({"status": "degraded" if problems else "ok", "problems": problems})

    async def _metrics(self, _: web.Request) -> web.Response:
        registry = CollectorRegistry()
        registry.register(await self.store.read(self._with_agents))
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _incidents(self, request: web.Request) -> web.Response:
        try:
            authorise(request.headers, self.config.token)
        except Refusal as refusal:
            return web.json_response({"error": str(refusal)}, status=refusal.status, headers=refusal.headers)
        found = await self.store.read(
            lambda db: [describe(db, one, time.time()) for one in incidents.open_incidents(db)]
        )
        return web.json_response(found)

    def _with_agents(self, db: Db) -> Snapshot:
        snapshot, now = self._snapshot(db), time.time()
        recent = [agent for agent in agents.known(db) if agent.last_seen > now - 3600]
        snapshot.last_hour = {agent: agents.tally(db, agent, now - 3600, now) for agent in recent}
        snapshot.open_incidents, snapshot.scores = incidents.open_incidents(db), cases.scores(db)
        return snapshot

    def _snapshot(self, db: Db) -> Snapshot:
        return Snapshot(
            totals=counters.totals(db),
            backlog=reviews.backlog(db, time.time()),
            waiting=outbox.waiting(db),
            polled=sources.states(db),
            responses=dict(self.intake.responses),
            socket_connected=self.slack.connected if self.config.slack_app_token else None,
            write_error=self.store.write_error,
            damage=self.store.damage,
            disk_is_low=self.disk.is_low,
            turned_away=self.intake.turned_away(),
        )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"agentrun_{name}", meaning, value)
