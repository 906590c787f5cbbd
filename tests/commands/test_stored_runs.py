"""export, backup, forget and backtest, beside a running server."""

import json
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.server import Server, agentrun, checks_in, example
from tests.support.traffic import agent_run, trace_id_of

LOOP = agent_run("stored", calls=9, looping=True)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("stored")) as running:
        running.export(LOOP)
        running.send([example("healthy"), example("slow")])
        running.diagnosis(example("slow")["trace_id"])
        yield running


def rechecked(server, *options):
    exported = agentrun("export", trace_id_of(LOOP).upper(), *options, cwd=server.folder)
    return json.loads(agentrun("check", "--json", "-", cwd=server.folder, input=exported.stdout).stdout)


def test_an_exported_run_gives_the_same_diagnosis(server):
    stored, again = server.diagnosis(trace_id_of(LOOP)), rechecked(server)
    assert [finding["summary"] for finding in again["findings"]] == [f["summary"] for f in stored["findings"]]
    assert (again["trace_id"], again["tool_calls"]) == (stored["trace_id"], 9)


def test_a_minimal_export_keeps_the_finding_with_fewer_steps(server):
    diagnosis = rechecked(server, "--minimal")
    assert checks_in(diagnosis)[0] == "loop"
    assert diagnosis["tool_calls"] <= 4


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["export", "nobody"], "no stored run"),
        (["export", "--minimal", example("healthy")["trace_id"]], "no finding"),
        (["export", "x", "--db", "missing.db"], "missing.db"),
        (["forget", "nobody"], "no stored run"),
        (["backup", "agentrun.db"], "exists"),
        (["backtest", "--since", "soon"], "'soon'"),
        (["backtest", "--db", "missing.db"], "no history"),
    ],
    ids=str,
)
def test_a_command_that_cannot_be_done_says_why(server, args, cause):
    result = agentrun(*args, cwd=server.folder)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not (server.folder / "missing.db").exists()


def test_a_backup_of_a_live_database_can_be_served(server, tmp_path):
    assert agentrun("backup", tmp_path / "agentrun.db", cwd=server.folder).returncode == 0
    assert stat.S_IMODE((tmp_path / "agentrun.db").stat().st_mode) == 0o600
    with Server(tmp_path) as restored:
        assert restored.diagnosis(trace_id_of(LOOP)) == server.diagnosis(trace_id_of(LOOP))


def test_a_forgotten_run_is_gone_from_the_running_server(server):
    server.send(example("healthy", trace_id="regretted"))
    server.diagnosis("regretted")
    assert agentrun("forget", "regretted", cwd=server.folder).returncode == 0
    assert server.http.get("/v1/runs/regretted").status_code == 404


def test_a_backtest_tries_other_settings_on_stored_runs_and_changes_nothing(server, tmp_path):
    (tmp_path / "agentrun.toml").write_text('[[agents]]\nname = "sales-*"\nbudget_seconds = 10\nchannel = "sales"')
    report = agentrun("backtest", "--since", "1h", "--db", server.db, cwd=tmp_path).stdout
    assert "3 runs would have raised 2 incidents" in report
    assert "sales-analyst is over its time budget" in report
    assert "to sales" in report
    assert checks_in(server.diagnosis(example("slow")["trace_id"])) == []


def test_forget_says_so_when_a_reader_keeps_a_copy_on_disk(tmp_path):
    with Server(tmp_path) as server, closing(sqlite3.connect(server.db)) as reader:
        reader.executescript("begin; select * from spans")
        server.send(example("healthy"))
        result = agentrun("forget", example("healthy")["trace_id"], cwd=tmp_path)
    assert result.returncode == 2
    assert "the run is deleted, but a copy stays in agentrun.db-wal" in result.stderr
