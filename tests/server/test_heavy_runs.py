"""A run that is slow, huge or deadly costs only itself."""

import os
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from analyzers.traces.limits import MAX_SPAN_BYTES
from bot.store.database import BUSY_SECONDS
from tests.support.heavy import long_run, with_result
from tests.support.server import Server, agentrun, checks_in, example, wait_for
from tests.support.traffic import agent_run, trace_id_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and needs a limit on memory that holds")

# An owner's rule is the one way in which a test can make the real server's review misbehave.
RULES = """
import os, pathlib, time

def misbehave(run):
    if run.agent == "slow":
        pathlib.Path("started").touch()
        while not pathlib.Path("go").exists():
            time.sleep(0.02)
    elif run.agent == "deadly":
        os.kill(os.getpid(), 9)
    elif run.agent == "kills-the-bot":
        os.kill(os.getppid(), 9)
        time.sleep(60)
    elif run.agent == "greedy":
        bytearray(3 << 30)
"""


@pytest.fixture
def server(tmp_path):
    (tmp_path / "bad_rules.py").write_text(RULES)
    return Server(tmp_path, config='[[defaults.rules]]\npython = "bad_rules:misbehave"\n')


def status_of(server, trace_id):
    return server.http.get(f"/v1/runs/{trace_id}").json().get("status", "")


def is_alive(pid):
    path = Path(f"/proc/{pid}/stat")
    return path.exists() and path.read_text().rpartition(")")[2].split()[0] != "Z"


def test_others_are_reviewed_meanwhile_and_health_says_that_it_is_behind(server, tmp_path):
    with server:
        server.send(example("loop", agent="slow", trace_id="slow"))
        wait_for((tmp_path / "started").exists)
        server.send(example("loop", trace_id="quick"))
        assert "loop" in checks_in(server.diagnosis("quick"))
        wait_for(lambda: "behind" in server.http.get("/healthz").text)
        (tmp_path / "go").touch()
        assert "loop" in checks_in(server.diagnosis("slow"))
        assert server.http.get("/healthz").json()["status"] == "ok"


def test_spans_that_arrive_during_a_review_get_one_of_their_own(server, tmp_path):
    spans = agent_run(1, calls=6, agent="slow")
    with server:
        server.export([*spans[:2], spans[-1]])
        wait_for((tmp_path / "started").exists)
        server.export(spans[2:-1])
        (tmp_path / "go").touch()
        assert server.diagnosis(trace_id_of(spans))["tool_calls"] == 6


@pytest.mark.parametrize(("agent", "reason"), [("deadly", "crashed"), ("greedy", "more memory")])
def test_a_run_that_its_reviewer_cannot_survive_is_set_aside_by_name(server, agent, reason):
    with server:
        runs = [example("loop", trace_id=name, agent=name) for name in ("before", agent, "after")]
        server.send(runs)
        wait_for(lambda: reason in status_of(server, agent), 60)
        assert all(server.diagnosis(name)["findings"] for name in ("before", "after"))
        assert f"Set aside trace {agent}" in server.log
        assert "set aside" in server.http.get("/healthz").text


def test_a_run_that_takes_the_whole_bot_down_does_not_do_so_for_ever(server):
    server.start().send(example("loop", trace_id="fatal", agent="kills-the-bot"))
    for _ in range(3):
        assert server.process.wait(30) == -signal.SIGKILL
        server.launch()
    server.process.wait(30)
    with server:
        wait_for(lambda: "Set aside trace fatal" in server.log)
    with server:
        server.send(example("loop", trace_id="next"))
        server.diagnosis("next")
        assert "crashed" in status_of(server, "fatal")


def test_workers_die_with_the_bot_even_in_mid_review(server, tmp_path):
    with server:
        server.send(example("loop", agent="slow"))
        wait_for((tmp_path / "started").exists)
        children = server.children()
    assert len(children) >= 2
    wait_for(lambda: not any(map(is_alive, children)), 10)


def test_stopping_in_mid_review_does_not_count_against_the_run(server, tmp_path):
    server.start().send(example("loop", agent="slow", trace_id="slow"))
    wait_for((tmp_path / "started").exists)
    assert server.stop(signal.SIGTERM) == 0
    assert "Traceback" not in server.log
    assert server.query("select attempts, changed from traces") == [(0, 1)]


def test_a_review_that_cannot_be_committed_is_made_again_once_the_database_is_free(server, tmp_path):
    with server:
        server.send(example("loop", agent="slow", trace_id="slow"))
        wait_for((tmp_path / "started").exists)
        with closing(sqlite3.connect(server.db, isolation_level=None)) as other:
            other.execute("begin immediate")
            (tmp_path / "go").touch()
            time.sleep(5 * BUSY_SECONDS)  # Past the commit, and the first try at giving the claim back.
        assert "loop" in checks_in(server.diagnosis("slow"))


def test_idle_workers_that_are_killed_are_replaced(server):
    with server:
        for pid in server.workers():
            os.kill(pid, signal.SIGKILL)
            wait_for(lambda pid=pid: not Path(f"/proc/{pid}").exists())
        server.send(example("loop", trace_id="next"))
        server.diagnosis("next")


@pytest.mark.parametrize("bare", [False, True], ids=["one trace", "a trace for each call"])
def test_a_repeated_history_is_kept_once_and_forgotten_whole(server, tmp_path, bare):
    spans = list(long_run(0, 30, 300_000, bare=bare))
    with server:
        for start in range(0, len(spans), 5):
            server.export(spans[start : start + 5])
        assert server.diagnosis(trace_id_of(spans))["tool_calls"] == 29
        assert server.query("select sum(length(body)) from chunks")[0][0] < 2 * 300_000
        assert agentrun("forget", trace_id_of(spans), cwd=tmp_path).returncode == 0
        assert server.query("select count(*) from chunks union select count(*) from spans") == [(0,)]


def test_a_span_over_the_limit_marks_its_run_as_cut_short(server):
    spans = with_result(0, "x" * MAX_SPAN_BYTES)
    with server:
        assert server.export(spans).status_code == 200
        diagnosis = server.diagnosis(trace_id_of(spans))
    assert not checks_in(diagnosis)
    assert any("cut this run short" in reason for reason in diagnosis["not_checked"])
