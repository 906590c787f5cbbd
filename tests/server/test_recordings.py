"""What real frameworks sent, replayed into the server request by request."""

import json

import pytest

from tests.support.server import PROTOBUF, Server, agentrun
from tests.support.shared import SHARED, needs_shared

STACKS = sorted(path.parent for path in SHARED.glob("traces/recorded/*/meta.json"))
COMPARED = ("trace_id", "agent", "turns", "tool_calls", "failed_tool_calls", "input_tokens", "output_tokens")


def alerting_families(diagnosis):
    return {finding["family"] for finding in diagnosis["findings"] if finding["severity"] == "alert"}


def replay(server, file):
    if file.suffix == ".pb":
        return server.http.post("/v1/traces", content=file.read_bytes(), headers=PROTOBUF)
    document = json.loads(file.read_bytes())
    return server.http.post("/v1/traces" if "resourceSpans" in document else "/v1/runs", json=document)


@needs_shared
@pytest.mark.parametrize("stack", STACKS, ids=lambda stack: stack.name)
def test_the_server_and_check_give_each_recording_its_expected_alerts(stack, tmp_path):
    scenarios = json.loads((stack / "meta.json").read_text())["scenarios"]
    with Server(tmp_path) as server:
        for file in (file for name in scenarios for file in sorted((stack / name).iterdir())):
            replay(server, file).raise_for_status()
        result = agentrun("check", "--json", *(stack / name for name in scenarios), cwd=tmp_path)
        checked = [json.loads(line) for line in result.stdout.splitlines()]
        for (name, truth), from_files in zip(scenarios.items(), checked, strict=True):
            for trace_id in truth["trace_ids"]:  # The diagnosis is final once every trace has joined its run.
                server.diagnosis(trace_id)
            served = [server.diagnosis(trace_id) for trace_id in truth["trace_ids"]]
            assert all(diagnosis == served[0] for diagnosis in served), name
            assert [served[0][key] for key in COMPARED] == [from_files[key] for key in COMPARED], name
            families = alerting_families(served[0])
            assert families == alerting_families(from_files), name
            if truth["expect"] is None:
                assert served[0]["not_checked"], name
            else:
                assert families >= set(truth["expect"]) if truth["expect"] else not families, name
