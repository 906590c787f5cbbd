"""The poller against a real Phoenix server. docs/sources.md says how to run it."""

import os
import socket
import subprocess

import httpx
import pytest

from analyzers.traces import decode
from bot.store import spans
from tests.support.polling import Polling
from tests.support.server import PROTOBUF, Server, agentrun, clean_env, wait_for
from tests.support.shared import SHARED
from tests.support.traffic import agent_run, as_protobuf
from tests.support.verdicts import verdicts

URL = "http://127.0.0.1:6006"
ENV = {"PHOENIX_ENDPOINT": URL, "AGENTRUN_POLL_SECONDS": "1"}

pytestmark = pytest.mark.optin


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    if not os.environ.get("PHOENIX_COMMAND"):
        pytest.skip("PHOENIX_COMMAND is not set")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("Phoenix listens on every interface, so it is only started where loopback is the only one")
    folder = tmp_path_factory.mktemp("phoenix")
    quiet = {"PHOENIX_TELEMETRY_ENABLED": "false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false"}
    env = clean_env(PHOENIX_WORKING_DIR=str(folder), PHOENIX_HOST="127.0.0.1", **quiet)
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([os.environ["PHOENIX_COMMAND"], "serve"], env=env, stdout=log, stderr=log) as process,
        httpx.Client(base_url=URL, trust_env=False, timeout=60) as client,
    ):

        def is_up():
            assert process.poll() is None, (folder / "log").read_text()
            with socket.socket() as attempt:
                return attempt.connect_ex(("127.0.0.1", 6006)) == 0

        try:
            wait_for(is_up, 300)
            yield client
        finally:
            process.kill()


def export(phoenix, body):
    phoenix.post("/v1/traces", content=body, headers=PROTOBUF).raise_for_status()


def wait_until_listed(phoenix, trace_id, count):
    query = {"trace_id": trace_id, "limit": 1000}
    wait_for(lambda: len(phoenix.get("/v1/projects/default/spans", params=query).json()["data"]) == count, 120)


def test_history_is_silent_and_a_new_loop_of_several_pages_alerts(phoenix, tmp_path):
    old = agent_run(1, calls=5, looping=True, agent="older-agent")
    export(phoenix, as_protobuf(old))
    wait_until_listed(phoenix, old[0].trace_id.hex(), len(old))
    with Server(tmp_path, ENV) as server:
        assert server.diagnosis(old[0].trace_id.hex())["agent"] == "older-agent"
        new = agent_run(2, calls=120, looping=True)
        export(phoenix, as_protobuf(new))
        wait_for(lambda: server.diagnosis(new[0].trace_id.hex())["tool_calls"] == 120, 120)
        wait_for(lambda: "ledger-agent" in server.output)
    assert "older-agent" not in server.output
    with Polling(tmp_path, ENV) as bot:
        assert bot.record(new[0].trace_id.hex()).url == f"{URL}/redirects/traces/{new[0].trace_id.hex()}"


def test_doctor_tells_a_project_that_exists_from_one_that_does_not(phoenix, tmp_path):
    assert "404" not in agentrun("doctor", cwd=tmp_path, env=ENV).stdout
    assert "PHOENIX_PROJECT" in agentrun("doctor", cwd=tmp_path, env=ENV | {"PHOENIX_PROJECT": "absent"}).stdout


@pytest.mark.parametrize(
    "folder", sorted(SHARED.glob("traces/recorded/*/*/")), ids=lambda f: f"{f.parent.name}/{f.name}"
)
def test_a_recording_gets_the_same_diagnosis_after_passing_through_phoenix(phoenix, tmp_path, folder):
    bodies = [path.read_bytes() for path in sorted(folder.glob("*.pb"))]
    if not bodies:
        pytest.skip("Phoenix takes only protobuf")
    sent = [span for body in bodies for span in decode(body).spans]
    trace_ids = {span.trace_id for span in sent}
    for body in bodies:
        export(phoenix, body)
    for trace_id in trace_ids:
        wait_until_listed(phoenix, trace_id, sum(span.trace_id == trace_id for span in sent))
    with Polling(tmp_path, ENV) as bot:
        fetched = []
        for trace_id in trace_ids:
            assert bot.run(bot.pollers.fetch(trace_id)) == [trace_id]
            fetched += bot.write(spans.load, [bot.trace(trace_id).id])
    assert verdicts(fetched) == verdicts(sent)
