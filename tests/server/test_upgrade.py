import signal
import time

import pytest

from tests.support.heavy import long_run
from tests.support.platforms import Langfuse, looping_run
from tests.support.polling import UNPACED
from tests.support.released import released_command, write_released_database
from tests.support.server import Server, agentrun, checks_in, example, wait_for
from tests.support.traffic import trace_id_of

COPIES = 60_000


def is_migrating(server):
    return "being upgraded" in server.http.get("/healthz").text


def test_what_the_released_server_had_in_hand_carries_on(tmp_path, slack):
    if not (released := released_command(tmp_path / "released")):
        pytest.skip("needs the project's git history")
    calls = list(long_run(0, 6, 50_000, bare=True))
    with Langfuse() as platform:
        env = slack.env() | platform.env | UNPACED | {"AGENTRUN_POLL_SECONDS": "0.2"}
        old = Server(tmp_path, env=env, prefix=released, arguments=()).start()
        wait_for(lambda: old.query("select 1 from sources where cursor is not null"))
        platform.steps += looping_run(1, time.time())
        slack.wait_for_posts(1)
        old.export(calls[:3])
        wait_for(lambda: old.metric("agentrun_backlog_traces") == old.metric("agentrun_outbox_messages") == 0)
        old.send(example("no-tools"))
        old.stop()
        assert len(old.query("select * from _sqlite_migrations")) == 4
        platform.steps += looping_run(2, time.time())  # Only a cursor that was kept makes this news, and not history.

        with Server(tmp_path, env=env) as server:
            server.export(calls[3:])
            slack.wait_for_text("2 of 2 runs")
            assert "no-tools" in checks_in(server.diagnosis(example("no-tools")["trace_id"]))
            wait_for(lambda: server.diagnosis(trace_id_of(calls))["tool_calls"] == 5)
            slack.wait_for_posts(2)
    assert len(slack.posts) == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_senders_are_served_during_a_migration_and_stopping_it_loses_nothing(tmp_path, how):
    write_released_database(tmp_path / "agentrun.db", COPIES)
    server = Server(tmp_path).start()
    server.send(example("loop", trace_id="first"))
    assert is_migrating(server)
    server.stop(how)
    assert "Traceback" not in server.log
    assert len(server.query("select * from _sqlite_migrations")) == 4
    with server:
        server.send(example("loop", trace_id="second"))
        assert is_migrating(server)
        assert all("loop" in checks_in(server.diagnosis(name, 120)) for name in ("first", "second", "copy100"))
    assert server.query("select count(*) from runs where trace_id like 'copy%'") == [(COPIES,)]
    assert not (tmp_path / "agentrun.db-inbox").exists()


def test_a_migration_that_fails_ends_the_bot_with_the_reason(tmp_path):
    write_released_database(tmp_path / "agentrun.db")
    Server(tmp_path).query("create table chunks (in_the_way)")
    result = agentrun("serve", "--port", "0", "--grpc-port", "0", cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "cannot open the database" in result.stderr
