"""What real frameworks sent, replayed into the server request by request."""

import gzip
import json

import pytest

from tests.support.server import PROTOBUF, Server, agentrun, wait_for
from tests.support.shared import SHARED, needs_shared

STACKS = sorted(path.parent for path in SHARED.glob("traces/recorded/*/meta.json"))
MORE = sorted(path.parent for path in SHARED.glob("traces/more/*/meta.json"))
FILES = sorted(path for path in SHARED.glob("traces/files/*/*") if path.parent.name != "other")
FILE_TRUTH = {"healthy": ([], [2]), "loop": (["loop"], [5, 6]), "ignored_error": (["error", "hallucination"], [1])}
COMPARED = ("trace_id", "agent", "turns", "tool_calls", "failed_tool_calls", "input_tokens", "output_tokens")


def alerting_families(diagnosis):
    return {finding["family"] for finding in diagnosis["findings"] if finding["severity"] == "alert"}


def replay(server, file):
    if file.suffix == ".pb":
        return server.http.post(
            "/v1/logs" if file.parent.name == "logs" else "/v1/traces", content=file.read_bytes(), headers=PROTOBUF
        )
    document = json.loads(file.read_bytes())
    route = "traces" if "resourceSpans" in document else "logs" if "resourceLogs" in document else "runs"
    return server.http.post(f"/v1/{route}", json=document)


def both_ways(server, path):
    """The diagnoses that `check` gives for a path that the server has been sent, once the server gives the same."""

    def essentials(diagnosis):
        return [diagnosis[key] for key in COMPARED], alerting_families(diagnosis)

    result = agentrun("check", "--json", path, cwd=server.folder)
    assert result.returncode < 2, result.stderr
    checked = [json.loads(line) for line in result.stdout.splitlines()]
    wait_for(lambda: all(essentials(server.diagnosis(one["trace_id"])) == essentials(one) for one in checked))
    return checked


def as_expected(diagnoses, expect):
    families = set().union(*map(alerting_families, diagnoses))
    if expect is None:
        return all(diagnosis["not_checked"] for diagnosis in diagnoses)
    return families >= set(expect) if expect else not families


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
            assert as_expected(served[:1], truth["expect"]), name


@needs_shared
@pytest.mark.parametrize("stack", MORE, ids=lambda stack: stack.name)
def test_the_server_and_check_read_each_further_stack(stack, server):
    scenarios = json.loads((stack / "meta.json").read_text())["scenarios"]
    for file in (file for name in scenarios for file in sorted((stack / name).rglob("*.*"))):
        replay(server, file).raise_for_status()
    for name, truth in scenarios.items():
        diagnoses = both_ways(server, stack / name)
        assert len(diagnoses) == len(truth["user_inputs"]), name
        assert sum(diagnosis["tool_calls"] for diagnosis in diagnoses) == truth["tool_calls"], name
        assert as_expected(diagnoses, truth["expect"]), name


@needs_shared
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_the_server_and_check_read_each_frameworks_own_file(file, tmp_path):
    expect, calls = FILE_TRUTH[file.stem]
    with Server(tmp_path) as server:
        server.http.post("/v1/runs", content=file.read_bytes()).raise_for_status()
        (diagnosis,) = both_ways(server, file)
    assert as_expected([diagnosis], expect)
    assert diagnosis["tool_calls"] in calls


@needs_shared
def test_the_server_and_check_agree_on_what_langfuse_gives_back(tmp_path):
    # A run with no root and no reply ends by falling silent, and `check` has no history for config-error.
    settings = '[defaults]\nstall_seconds = 2\ndisabled_checks = ["config-error", "stalled-run"]'
    packed = sorted(SHARED.glob("traces/langfuse_rewritten/*/langfuse.json.gz"))
    with Server(tmp_path, config=settings) as server:
        for number, file in enumerate(packed):
            (tmp_path / f"{number}.rows").write_bytes(rows := gzip.decompress(file.read_bytes()))
            server.http.post("/v1/runs", content=rows).raise_for_status()
        for number, file in enumerate(packed):
            assert len(both_ways(server, tmp_path / f"{number}.rows")) == 1, file.parent.name
