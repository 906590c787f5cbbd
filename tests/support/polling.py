"""One source polled into a real store, on a clock that the test moves."""

import asyncio
import time

from bot.config import Config
from bot.sources.pollers import Poller, Pollers
from bot.sources.pollers.platform import Environment
from bot.sources.pollers.platforms import PLATFORMS
from bot.store import Store, reviews, runs, sources
from tests.support.pipeline import WORKERS, review_all

INTERVAL = 30
UNPACED = {"AGENTRUN_POLL_REQUESTS_PER_MINUTE": "600000"}


class Polling:
    def __init__(self, folder, env):
        self.path = folder / "agentrun.db"
        self.env = UNPACED | env
        self.now = time.time()
        self._runner = asyncio.Runner()
        self.run = self._runner.run

    def __enter__(self):
        self._start()
        return self

    def __exit__(self, *_):
        self._stop()
        self._runner.close()

    def restart(self, after=0):
        self._stop()
        self.now += after
        self._start()

    def poll(self, times=1, after=INTERVAL):
        for _ in range(times):
            self.now += after
            self.run(self._poller.poll(self.now))

    def write(self, work, *args):
        return self.run(self.store.write(work, *args))

    def record(self, trace_id):
        self.write(review_all, Config(), time.time() + 2)
        return self.write(runs.find, trace_id)

    def trace(self, trace_id):
        return self.write(reviews.find, trace_id)

    def stored(self, trace_id):
        """The trace's spans; none if it is not there."""
        record = self.record(trace_id)
        return self.write(runs.spans_of, record.id) if record else []

    @property
    def state(self):
        (state,) = self.write(sources.states)
        return state

    @property
    def notices(self):
        rows = self.write(lambda db: db.execute("select payload from outbox where kind = 'notice'").fetchall())
        return [payload for (payload,) in rows]

    def _start(self):
        self.store = Store(self.path)
        self.pollers = Pollers(self.store, Config(), WORKERS, self.env)
        (self._platform,) = filter(None, (kind.configured(Environment(self.env)) for kind in PLATFORMS))
        self._poller = Poller(self._platform, self.store, Config(), WORKERS, INTERVAL)
        self.write(sources.activate, {self._platform.name: self._platform.target}, self.now)

    def _stop(self):
        self.run(self._platform.aclose())
        self.run(self.pollers.close())
        self.store.close()
