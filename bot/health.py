"""/healthz and /metrics. They need no token, so they tell of the bot and never of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.config import Config
from bot.slack.app import SlackApp
from bot.store import Db, Store, counters, outbox, reviews, sources

# By then a message has been tried several times.
LATE_MESSAGE_SECONDS = 120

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
    waiting: outbox.State
    polled: list[sources.SourceState]
    responses: dict[int, int]
    socket_connected: bool | None  # None unless Socket Mode is in use.
    write_error: str | None

    def problems(self) -> Iterator[str]:
        if self.write_error:
            yield f"the database cannot be written: {self.write_error}"
        for channel, error in self.waiting.blocked.items():
            yield f"Slack refuses messages for {channel}: {error}; run `agentrun doctor`"
        if self.waiting.oldest_seconds > LATE_MESSAGE_SECONDS:
            yield f"messages have waited {self.waiting.oldest_seconds:.0f} s for Slack"
        if self.socket_connected is False:
            yield "Socket Mode is not connected"
        for source in self.polled:
            if source.error:
                yield f"{source.name} cannot be polled: {source.error}"
        if self.backlog.set_aside:
            yield f"traces set aside as unreadable: {self.backlog.set_aside}; see the log"

    def collect(self) -> Iterator[Metric]:
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"agentrun_{name}", meaning, self.totals.get(name, 0))
        responses = CounterMetricFamily("agentrun_responses", "Answers to /v1 requests.", labels=["status"])
        for status, number in self.responses.items():
            responses.add_metric([str(status)], number)
        yield responses
        yield _gauge("backlog_traces", "Traces with spans that no review has seen.", self.backlog.traces)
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


@dataclass
class Health:
    store: Store
    config: Config
    slack: SlackApp
    responses: Counter[int]

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._healthz), web.get("/metrics", self._metrics)]

    async def _healthz(self, _: web.Request) -> web.Response:
        """200 even when degraded: a restart would mend none of these, and spans are still wanted."""
        problems = list((await self.store.read(self._snapshot)).problems())
        return web.json_response({"status": "degraded" if problems else "ok", "problems": problems})

    async def _metrics(self, _: web.Request) -> web.Response:
        registry = CollectorRegistry()
        registry.register(await self.store.read(self._snapshot))
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    def _snapshot(self, db: Db) -> Snapshot:
        return Snapshot(
            totals=counters.totals(db),
            backlog=reviews.backlog(db),
            waiting=outbox.state(db),
            polled=sources.states(db),
            responses=dict(self.responses),
            socket_connected=self.slack.connected if self.config.slack_app_token else None,
            write_error=self.store.write_error,
        )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"agentrun_{name}", meaning, value)
