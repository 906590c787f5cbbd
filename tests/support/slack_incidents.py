"""Diagnosed runs written out directly, and a store that turns them into incidents at chosen times."""

import asyncio
import threading
import time
from contextlib import contextmanager
from itertools import count

from analyzers import Diagnosis, Ending, Finding, PastRun, Run
from analyzers.diagnosis import CallGroup, ToolUse, Waste
from bot.alerts import faults, incidents, paging, rates, states
from bot.alerts.announce import load_alert
from bot.alerts.pagers import pagers_for
from bot.alerts.sender import Sender
from bot.config import AgentConfig, Config, Route
from bot.slack.delivery import chat_for
from bot.slack.messages.alert import alert_message
from bot.store import Store, outbox, runs
from bot.store.database import connect, transaction
from bot.store.rates import save_tools
from bot.store.runs import RunRecord, Version
from tests.support.server import wait_for
from tests.support.slack import text_of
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


def making_up(*values):
    summary = f"The reply gives {', '.join(f'“{value}”' for value in values)}, which nothing supplied."
    fields = {"family": "hallucination", "check": "ungrounded-value", "headline": "made up values"}
    return Finding(**fields, summary=summary, values=list(values))


def using(status="ok", tool="get_order"):
    """A tool that worked, or failed with a status or a kind of error."""
    if status in ("ok", "empty"):
        return ToolUse(tool=tool, calls=1, failed=0, unrecovered=0)
    kinds = {"401": "auth", "403": "permission", "404": "not-found", "502": "unavailable", "503": "unavailable"}
    failure = {"kind": kinds.get(status, status), "status": int(status) if status.isdigit() else None}
    return ToolUse(tool=tool, calls=1, failed=1, unrecovered=1, **failure, error=f"{status} failed")


def diagnosed(finding, agent="support", trace_id="t1", status="403", **fields):
    """The finding's tool answered `status`. Without a finding, get_order worked."""
    findings = finding if isinstance(finding, list) else [finding] if finding else []
    tool = findings[0].tool if findings else None
    outline = [CallGroup(1, 1, "find_customer", "ok", 0.2), CallGroup(2, 7, tool, status, 4.1)] if tool else []
    fields = {"tools": [using(status, tool) if tool else using()]} | fields
    return Diagnosis(trace_id=trace_id, agent=agent, findings=findings, outline=outline, **fields)


class Desk:
    """The clock stands still until `now` is moved. It starts a week ago, so whatever is queued is due."""

    def __init__(self, folder, slack=None, channel=CHANNEL):
        self.store = Store(folder / "agentrun.db")
        self.store.opened.result()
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

    def review(self, finding, agent="support", *, run=None, ago=0, ran_ago=0, version=Version(), **fields):  # noqa: B008
        """Review a new run, or `run` again. Returns its id."""
        run, seen_at = run or next(self._ids), self.now - ago
        environment, url, user = (fields.pop(name, "") for name in ("environment", "url", "user"))
        diagnosis = diagnosed(finding, agent, f"trace-{run}", **fields)
        record = RunRecord(run, environment, url, seen_at, diagnosis, seen_at - ran_ago, user)
        stored = Run(trace_id=diagnosis.trace_id, agent=agent, ending=fields.get("ending", Ending.FINISHED))
        with transaction(self.db):
            runs.save(self.db, runs.row_of(record, stored, PastRun(seen_at), version))
            save_tools(self.db, record, faults.outages(diagnosis))
            incidents.record(self.db, self.config, record, self.now)
            for pattern in rates.suspects(self.config, record):
                rates.judge(self.db, self.config, pattern, self.now)
            paging.sync(self.db, self.config, self.now)
        return run

    def run(self, times, status="ok", *, every=1, finding=None, **fields):
        """So many runs, in each of which get_order answers `status`."""
        for _ in range(times):
            self.now += every
            self.review(finding, **{"tools": [using(status)]} | fields)

    def texts(self):
        return [text_of(alert) for alert in self.alerts()]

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
        return [vars(alert_message(load_alert(self.db, row["id"], self.now))) for row in self.rows(outbox.ALERT)]

    def wait_until_sent(self):
        wait_for(lambda: not outbox.waiting(self.db).pending)

    @contextmanager
    def sending(self, pace=0.001):
        destination, stop = chat_for(self.config), threading.Event()
        destination.post_seconds = destination.edit_seconds = pace
        thread = threading.Thread(
            target=asyncio.run, args=[Sender(self.store, destination, pagers_for(self.config)).run(stop)]
        )
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def send_all(self):
        with self.sending():
            self.wait_until_sent()
