"""Diagnosed runs written out directly, and a store that turns them into incidents at chosen times."""

import asyncio
import threading
import time
from contextlib import contextmanager
from itertools import count

from analyzers import Diagnosis, Ending, Finding, PastRun, Run
from analyzers.diagnosis import CallGroup, Waste
from bot.alerts import incidents, states
from bot.alerts.announce import load_alert
from bot.alerts.sender import Sender
from bot.config import AgentConfig, Config, Route
from bot.slack.delivery import courier_for
from bot.slack.messages.alert import alert_message
from bot.store import Store, outbox, runs
from bot.store.database import connect, transaction
from bot.store.runs import RunRecord
from tests.support.server import wait_for
from tests.support.slack_api import BOT_TOKEN, CHANNEL, OTHER_CHANNEL

MINUTE, HOUR, DAY = 60, 3600, 86_400
OWNER = "U0OWNER"
ROUTES = (
    Route(name="pay*", channel=OTHER_CHANNEL),
    Route(name="owned*", channel=CHANNEL, owner=OWNER),
    Route(name="clinic*", channel=CHANNEL, show_content=False),
)


def looping(tool="get_order", **fields):
    defaults = {
        "family": "loop",
        "check": "loop",
        "cause": "tool",
        "first_call": 2,
        "headline": f"is looping on {tool}",
        "summary": f"An error that retrying cannot fix. {tool} answered “403 missing scope orders:read” 6 times.",
        "fixes": [f"Grant {tool} the scope that it lacks", f"Cap retries of {tool} at 2", "Give it a fallback"],
        "private": ["The user asked about Ada Lovelace"],
        "waste": Waste(calls=5, seconds=4, tokens=1500, cost=0.01),
    }
    return Finding(tool=tool, **defaults | fields)


def diagnosed(finding, agent="support", trace_id="t1", status="403", **fields):
    outline = (
        [CallGroup(1, 1, "find_customer", "ok", 0.2), CallGroup(2, 7, finding.tool, status, 4.1)] if finding else []
    )
    return Diagnosis(trace_id=trace_id, agent=agent, findings=[finding] if finding else [], outline=outline, **fields)


class Desk:
    """The clock stands still until `now` is moved. It starts a week ago, so whatever is queued is due."""

    def __init__(self, folder, slack=None, channel=CHANNEL):
        self.store = Store(folder / "agentrun.db")
        self.db = connect(self.store.path)
        self.db.execute("pragma synchronous = off")
        to_slack = {"slack_api_url": f"{slack.url}/api/", "slack_bot_token": BOT_TOKEN} if slack else {}
        self.config = Config(defaults=AgentConfig(channel=channel), routes=ROUTES, **to_slack)
        self.now = time.time() - 7 * DAY
        self._ids = count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.db.close()
        self.store.close()

    def do(self, work, *args, **kwargs):
        with transaction(self.db):
            return work(self.db, *args, **kwargs)

    def review(self, finding, agent="support", *, run=None, ago=0, environment="", url="", **fields):
        """Review a new run, or `run` again. Returns its id."""
        run, seen_at = run or next(self._ids), self.now - ago
        diagnosis = diagnosed(finding, agent, f"trace-{run}", **fields)
        record = RunRecord(run, environment, url, seen_at, diagnosis)
        stored = Run(trace_id=diagnosis.trace_id, agent=agent, ending=fields.get("ending", Ending.FINISHED))
        self.do(runs.save, record, stored, PastRun(seen_at))
        self.do(incidents.record, self.config, record, self.now)
        return run

    def wait(self, seconds):
        self.now += seconds
        self.do(states.tick, self.config, self.now)

    def forget(self, run):
        self.do(incidents.withdraw, run, self.now)
        self.do(runs.delete, run)

    def rows(self, kind):
        return list(self.db.query("select * from outbox where kind = ? order by id", [kind]))

    def alerts(self):
        """Each alert as it would be drawn now."""
        return [vars(alert_message(load_alert(self.db, row["id"]))) for row in self.rows(outbox.ALERT)]

    def wait_until_sent(self):
        wait_for(lambda: not outbox.state(self.db).pending)

    @contextmanager
    def sending(self, pace=0.001):
        courier, stop = courier_for(self.config), threading.Event()
        courier.post_seconds = courier.edit_seconds = pace
        thread = threading.Thread(target=asyncio.run, args=[Sender(self.store, courier).run(stop)])
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def send_all(self):
        with self.sending():
            self.wait_until_sent()
