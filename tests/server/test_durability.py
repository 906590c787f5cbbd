import itertools
import os
import random
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress

import httpx
import pytest

from tests.support.server import Server, checks_in, example, wait_for
from tests.support.slack import text_of
from tests.support.traffic import agent_run, trace_id_of

# Enough channels that Slack's pace of one post a second is not what the test waits for.
CHANNELS = [f"C{number:08}" for number in range(20)]
ROUTES = "".join(f'[[agents]]\nname = "*-{n}"\nchannel = "{channel}"\n' for n, channel in enumerate(CHANNELS))


def send_until_killed(server, seeds, acknowledged):
    """Each run goes in two requests. One in forty loops, in an agent of its own, so it must have its own message."""
    with suppress(httpx.TransportError, RuntimeError):
        for seed in itertools.islice(seeds, 2000):
            agent = f"agent{seed}-{seed // 40 % len(CHANNELS)}" if seed % 40 == 0 else "steady"
            spans = agent_run(seed, calls=4, looping=agent != "steady", agent=agent, tool=f"tool{seed}")
            if all(server.export(part).status_code == 200 for part in (spans[:3], spans[3:])):
                acknowledged[trace_id_of(spans)] = agent, len(spans)
            time.sleep(0.01)


@pytest.mark.parametrize("kills", [8, pytest.param(1000, marks=pytest.mark.optin)])
def test_nothing_acknowledged_is_lost_to_kill_9(tmp_path, slack, kills):
    rng, seeds, acknowledged = random.Random(kills), itertools.count(), {}
    slack.channels |= {channel: channel.lower() for channel in CHANNELS}
    slack.joined |= set(CHANNELS)
    slack.fail("chat.postMessage", times=float("inf"), delay=0.2, takes_effect=True)  # So that kills land mid-send.
    for _ in range(kills // 2):  # A worker, and then the bot.
        with Server(tmp_path, env=slack.env(), config=ROUTES) as server:
            senders = [threading.Thread(target=send_until_killed, args=(server, seeds, acknowledged)) for _ in range(2)]
            for sender in senders:
                sender.start()
            time.sleep(rng.uniform(0.1, 0.8))
            for pid in rng.sample(workers := server.workers(), min(len(workers), 1)):
                os.kill(pid, signal.SIGKILL)
            time.sleep(rng.uniform(0, 0.9))
        for sender in senders:
            sender.join()

    with Server(tmp_path, env=slack.env()) as server:
        for trace_id, (agent, spans) in acknowledged.items():
            diagnosis = server.diagnosis(trace_id)
            assert (diagnosis["spans"], "loop" in checks_in(diagnosis)) == (spans, agent != "steady")
        wait_for(lambda: server.metric("agentrun_outbox_messages") == 0, seconds=120)
    looping = {agent for agent, _ in acknowledged.values()} - {"steady"}
    posted = Counter(word for post in slack.posts for word in looping & set(text_of(post).split()))
    print(f"{kills} kills, {len(acknowledged)} runs, {len(looping)} alerts, {posted.total() - len(posted)} duplicates")
    assert looping
    assert posted == dict.fromkeys(looping, 1)


def test_sigterm_diagnoses_and_posts_what_has_arrived(tmp_path, slack):
    server = Server(tmp_path, env=slack.env()).start()
    server.send(example("loop"))
    assert server.stop(signal.SIGTERM) == 0
    assert "is looping" in text_of(slack.posts[0])
    assert "Traceback" not in server.log


def test_alerts_wait_for_slack_and_a_restart_tries_at_once(tmp_path, slack):
    slack.go_down()
    with Server(tmp_path, env=slack.env()) as server:
        server.send(example("loop"))
        wait_for(lambda: "tried again" in server.log)
    slack.come_up()
    with Server(tmp_path, env=slack.env()):
        assert len(slack.wait_for_posts(1)) == 1


def test_an_error_that_needs_an_admin_shows_in_the_log_health_and_metrics(tmp_path, slack):
    slack.fail("chat.postMessage", "not_in_channel", times=float("inf"))
    with Server(tmp_path, env=slack.env()) as server:
        server.send(example("loop"))
        wait_for(lambda: "not_in_channel" in server.http.get("/healthz").text)
        assert 'error="not_in_channel"} 1.0' in server.http.get("/metrics").text
        assert "not_in_channel" in server.log


def test_two_processes_on_one_database_post_once_and_the_second_takes_over(tmp_path, slack):
    first, second = (Server(tmp_path, env=slack.env(), name=name) for name in ("first", "second"))
    with first:
        first.send(example("no-tools"))
        slack.wait_for_posts(1)
        with second:
            for server in first, second:
                server.send(example("loop"))
            slack.wait_for_text("is looping")
            wait_for(lambda: second.metric("agentrun_outbox_messages") == 0)
            first.stop()
            second.send(example("ignored-error"))
            slack.wait_for_text("book_appointment")
    assert len(slack.posts) == 3


def test_a_locked_database_answers_503_and_then_recovers(tmp_path):
    spans = agent_run("locked")
    with Server(tmp_path) as server:
        with closing(sqlite3.connect(server.db, isolation_level=None)) as other:
            other.execute("begin immediate")
            refused = server.export(spans)
            assert "locked" in server.http.get("/healthz").text
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        assert server.http.get(f"/v1/runs/{trace_id_of(spans)}").status_code == 404
        assert server.export(spans).status_code == 200
        server.diagnosis(trace_id_of(spans))


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more_answers_503_and_loses_nothing(tmp_path):
    import resource

    with Server(tmp_path) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        runs = [agent_run(seed, lines=100) for seed in range(60)]
        statuses = [server.export(spans).status_code for spans in runs]
        assert set(statuses) == {200, 503}
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        for spans, status in zip(runs, statuses, strict=True):
            assert status == 200 or server.export(spans).status_code == 200
        assert all(server.diagnosis(trace_id_of(spans))["tool_calls"] == 2 for spans in runs)


def test_a_backlog_past_its_bound_answers_503_until_it_has_drained(tmp_path):
    with Server(tmp_path, config="[intake]\nmax_backlog = 5") as server:
        server.send([example("healthy", trace_id=f"run{number}") for number in range(500)])
        refused = server.export(agent_run("late"))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        wait_for(lambda: server.export(agent_run("late")).status_code == 200)
