import signal

import pytest

from tests.support.heavy import csv_of, with_result
from tests.support.server import Server, example, wait_for
from tests.support.traffic import agent_run, trace_id_of

PAGE = 4096


def spoil_last_page(server, table):
    """The one that new rows go to."""
    ((page,),) = server.query(f"select max(pageno) from dbstat where name = '{table}' and pagetype = 'leaf'")
    with server.db.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xa5" * PAGE)


@pytest.mark.parametrize("table", ["spans", "chunks", "traces", "runs", "outbox", "runs_by_agent"])
def test_a_corrupt_page_costs_only_what_was_on_it(tmp_path, slack, table):
    runs = [with_result(seed, csv_of(20_000, seed), "It is attached.") for seed in range(60)]
    server = Server(tmp_path, env=slack.env()).start()
    server.export([span for run in runs for span in run])
    server.stop(signal.SIGTERM)
    spoil_last_page(server, table)
    with server:
        spans = [*with_result("later", csv_of(20_000, "later"), "Attached."), *agent_run(1, calls=5, looping=True)]
        wait_for(lambda: server.export(spans).status_code == 200)
        slack.wait_for_text("is looping")
        assert server.diagnosis(trace_id_of(runs[0]))["tool_calls"] == 1
        wait_for(lambda: "repaired" in server.log)
        server.send(example("no-tools"))
        slack.wait_for_posts(2)
    assert server.query("pragma integrity_check") == [("ok",)]
    assert server.query("select count(*) from runs")[0][0] > 40
