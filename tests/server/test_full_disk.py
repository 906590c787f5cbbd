"""On a real file system of a few MiB, which exists only for the server's own process."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.heavy import csv_of, with_result
from tests.support.server import Server, agentrun, example, wait_for
from tests.support.traffic import trace_id_of

NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]
can_mount = shutil.which("unshare") and not subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode
pytestmark = pytest.mark.skipif(not can_mount, reason="needs a mount namespace")


@pytest.fixture
def server(tmp_path, slack):
    (tmp_path / "disk").mkdir()
    mounted = [*NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=24m none disk && exec "$@"', "sh"]
    with Server(tmp_path, env=slack.env() | {"AGENTRUN_DB": "disk/agentrun.db"}, prefix=mounted) as server:
        server.disk = Path(f"/proc/{server.process.pid}/cwd/disk")
        yield server


def store(server, seed):
    spans = with_result(seed, csv_of(1_000_000, seed), "It is attached.")
    wait_for(lambda: server.export(spans).status_code == 200)
    return trace_id_of(spans)


def command(server, *arguments):
    inside = ["nsenter", f"--target={server.process.pid}", "--user", "--mount", "--wd", "--preserve-credentials"]
    return agentrun(*arguments, "--db", "disk/agentrun.db", cwd=server.folder, prefix=inside)


def fill(server):
    with suppress(OSError), (server.disk / "another program's").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_the_oldest_content_makes_room_and_the_channel_is_told_once(server, slack):
    stored = [store(server, seed) for seed in range(100)]
    assert all(server.diagnosis(trace_id)["tool_calls"] == 1 for trace_id in stored)
    assert "has expired" in command(server, "export", stored[0]).stderr
    assert "copper wire" in command(server, "export", stored[-1]).stdout
    slack.wait_for_text("disk is nearly full")
    assert len(slack.posts) == 1


def test_it_recovers_when_another_program_takes_the_last_byte(server, slack):
    server.diagnosis([store(server, seed) for seed in range(30)][-1])
    fill(server)
    wait_for(lambda: server.http.post("/v1/runs", json=example("loop")).status_code == 200)
    slack.wait_for_text("is looping")
    slack.wait_for_text("disk is nearly full")


def test_forgetting_works_on_a_full_disk(server):
    stored = [store(server, seed) for seed in range(30)]
    server.diagnosis(stored[-1])
    fill(server)
    forgotten = command(server, "forget", stored[-1])
    assert (forgotten.returncode, forgotten.stderr) == (0, "")
    assert server.http.get(f"/v1/runs/{stored[-1]}").status_code == 404
