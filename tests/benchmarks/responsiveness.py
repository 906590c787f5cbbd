"""How long people wait: for start-up, for an alert, and for Slack's acknowledgement."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.harness import Usage, fresh_server, ledger_load, percentile, seconds_for, send
from tests.support.server import agentrun
from tests.support.shared import ROOT
from tests.support.slack import Slack
from tests.support.traffic import agent_run


def start():
    starts = []
    with Slack() as slack:
        for _ in range(5):
            began = time.perf_counter()
            with fresh_server(env=slack.env()) as server:
                server.http.get("/healthz").raise_for_status()
                starts.append(time.perf_counter() - began)
                with Usage(server) as idle:
                    time.sleep(1)
    yield "start-up to healthy, median", f"{statistics.median(starts):.2f} s"
    yield "idle memory", idle.memory
    check = partial(agentrun, "check", "bot/examples/1-loop.json", cwd=ROOT)
    yield "`agentrun check` on a small file, median", f"{statistics.median(seconds_for(check) for _ in range(9)):.2f} s"


def alert_delay():
    delays = []
    with Slack() as slack, fresh_server(env=slack.env()) as server:
        for number in range(30):
            spans = agent_run(number, calls=6, looping=True, agent=f"agent-{number}", tool=f"tool_{number}")
            sent_at = time.time()
            server.export(spans)
            slack.wait_for_posts(number + 1)
            delays.append(slack.calls_of("chat.postMessage")[-1].at - sent_at)
            time.sleep(0.5)  # Slack takes one post a second.
    yield "last span to Slack's post, p95", f"{percentile(delays, 95):.2f} s"


def acknowledgement():
    bodies = ledger_load(100_000)
    for over_http in False, True:
        with Slack() as slack:
            env = slack.env(http=over_http) | {"AGENTRUN_TOKEN": "bench"}
            with fresh_server(env=env) as server, ThreadPoolExecutor(1) as pool:
                slack.events_url = f"{server.url}/slack/events" if over_http else None
                slack.command("help")
                load, waits = pool.submit(send, server, bodies), []
                while not load.done():
                    waits.append(seconds_for(partial(slack.command, "status")))
                    time.sleep(0.03)
                load.result()
        yield (
            f"under full load, {'HTTP' if over_http else 'Socket Mode'}, p99",
            f"{percentile(waits, 99) * 1000:.0f} ms",
        )
