"""How long /agentrun and the digest take with many runs stored: python -m tests.benchmarks.queries [RUNS]

The store is lopsided on purpose: nine runs in ten are from the last two days, one of 50 agents has four in five,
one in five has an alert, and every user's message has the searched word. Slack's own round trips are not timed.
"""

import asyncio
import hashlib
import random
import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.alerts import digest, states
from bot.config import DigestConfig
from bot.slack.answers import Answers
from bot.slack.membership import Reader
from bot.store import incidents
from bot.store.incidents import State
from bot.store.runs import search_term
from tests.support.commands import Office, transcript
from tests.support.slack_api import MEMBER, OTHER_CHANNEL
from tests.support.slack_incidents import DAY, looping

SAMPLES = 40
HELD_FIXES = 3


def measure(runs: int) -> dict[str, float]:
    """The 95th percentile of each reply's wall time, and the slowest daily digest, in seconds."""
    with TemporaryDirectory() as folder, Office(Path(folder)) as office:
        _fill(office, runs)
        return asyncio.run(_time_replies(office, runs)) | {"daily digest": max(_time_digest(office) for _ in range(3))}


def _id(number):
    return hashlib.md5(str(number).encode()).hexdigest()


def _fill(office, runs):
    """Two runs are really reviewed, and the rest are copies of their rows."""
    bad, good = office.add(transcript("bad", "busy")).id, office.add(transcript("good", "busy", bad=0)).id
    for number in range(HELD_FIXES):
        office.review(looping(f"tool_{number}", family="error", check="failed-run"), "busy", run=3 + number, ago=DAY)
    for incident in incidents.open_incidents(office.db)[1:]:
        office.do(states.change, incident.message, State.RESOLVED, MEMBER, office.now - DAY / 2)
    office.db.conn.create_function("id_of", 1, _id)
    office.db.conn.create_function("search_term", 2, search_term)
    recent, old = 2 * DAY / (0.9 * runs), 12 * DAY / (0.1 * runs)
    office.db.executescript(f"""
        pragma cache_size = -500000;
        create temp table copies as
        with recursive numbers(n) as (select 1 union all select n + 1 from numbers limit {runs})
        select n + 10 as id, id_of(n) as trace_id, iif(n % 25 < 5, {bad}, {good}) as original,
            iif(n % 5, 'busy', iif(n % 245, 'agent-' || (n / 5 % 49), 'payouts')) as agent,
            {office.now} - iif(n > {0.1 * runs}, ({runs} - n) * {recent}, {14 * DAY} - n * {old}) as seen_at
        from numbers;
        insert into traces (id, trace_id, run, arrived_at, changed, spans, backfill)
        select id, trace_id, id, seen_at, 0, 1, 0 from copies;
        insert into runs
        select copies.id, copies.trace_id, 'req' || copies.id, copies.agent, environment, url, copies.seen_at, ending,
            has_content, alert_family, notes, loop_cause, copies.id % 9000, copies.id % 60, null, past, diagnosis,
            'user-' || (copies.id % 50000), 'session-' || (copies.id / 4), copies.seen_at, copies.seen_at,
            '1.' || (copies.id / 20000), 'model', '', '', alerts, 0.01
        from copies cross join runs on runs.id = original;
        insert into questions (rowid, text, agent)
        select id, 'Where is my ' || iif(agent = 'payouts', 'payment', 'parcel') || ' for order ' || id,
            search_term(agent, '') from copies;
        pragma wal_checkpoint(truncate);
    """)


async def _time_replies(office, runs):
    async def everywhere(_):
        return True

    async def payments_only(channel):
        return channel == OTHER_CHANNEL

    any_run = lambda: random.randint(1, runs)  # noqa: E731
    cases = {
        "id": (lambda: _id(any_run()), everywhere, "Walk-through"),
        "prefix": (lambda: _id(any_run())[:12], everywhere, "Walk-through"),
        "request id": (lambda: f"req-{any_run() + 10}", everywhere, "Walk-through"),
        "search, rare word": (lambda: f"search order {any_run() + 10}", everywhere, "1 run"),
        "search, common word": (lambda: "search where order", everywhere, "newest"),
        "search, common only in other channels": (lambda: "search parcel", payments_only, "No run"),
        "agent": (lambda: "agent busy", everywhere, "Recent bad runs"),
        "user": (lambda: f"user user-{(any_run() + 10) % 50000}", everywhere, "of user"),
        "session": (lambda: f"session session-{(any_run() + 10) // 4}", everywhere, "of session"),
        "incidents": (lambda: "incidents", everywhere, "open incident"),
        "digest": (lambda: "digest", everywhere, "looped"),
    }
    random.seed(1)
    figures = {}
    for name, (text, is_member, expected) in cases.items():
        seconds = []
        for sample in range(SAMPLES if name != "digest" else 5):
            # Asked at any point of a quarter hour, since what is not a whole one is read run by run.
            now, began = office.now + sample * 37, time.perf_counter()
            reply = await Answers(office.config, office.store, office.fetch, Reader(office.config, is_member), now).to(
                text()
            )
            seconds.append(time.perf_counter() - began)
            assert expected in reply.fallback, reply.fallback
        figures[name] = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return figures


def _time_digest(office):
    """The whole transaction, for which ingest waits."""
    office.config = replace(office.config, digest=DigestConfig(time.strftime("%H:%M", time.gmtime(office.now))))
    office.db.execute("delete from last_digest")
    office.do(digest.enqueue_due, office.config, office.now - DAY)
    began = time.perf_counter()
    assert office.do(digest.enqueue_due, office.config, office.now)
    return time.perf_counter() - began


if __name__ == "__main__":
    for name, seconds in measure(int(sys.argv[1]) if sys.argv[1:] else 1_000_000).items():
        print(f"{name:40} {seconds * 1000:7.1f} ms")
