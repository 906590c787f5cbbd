"""Runs whose parts come by different routes, or in different traces."""

import json
import time

import grpc
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub

from analyzers.traces import Span
from bot.config import Config
from bot.store import database
from tests.support.pipeline import add_spans, review_all
from tests.support.recordings import STACKS, requests_in, spans_in
from tests.support.server import Server, agentrun, checks_in, wait_for

JSON = {"Content-Type": "application/json"}


def send(server, requests):
    for body in requests:
        server.http.post(
            "/v1/logs" if b"resourceLogs" in body else "/v1/traces", content=body, headers=JSON
        ).raise_for_status()


def split(name):
    requests = requests_in(STACKS[name])
    logs = [body for body in requests if b"resourceLogs" in body]
    return [body for body in requests if body not in logs], logs, spans_in(logs)[0].trace_id


def test_logs_that_come_after_the_review_complete_the_run(server):
    traces, logs, trace_id = split("openai_v2_logs-ignored_error")
    send(server, traces)
    assert checks_in(server.diagnosis(trace_id)) == []
    send(server, logs * 2)
    assert checks_in(server.diagnosis(trace_id, seconds=5))[0] == "ignored-error"


def test_logs_that_come_first_wait_for_their_spans_and_are_stripped(server):
    traces, logs, trace_id = split("claude_agent_sdk-ignored_error")
    send(server, [body.replace(b"Good news!", b"Good news! password=hunter2-x7") for body in logs])
    assert server.http.get(f"/v1/runs/{trace_id}").status_code == 202
    send(server, traces)
    assert checks_in(server.diagnosis(trace_id))[0] == "ignored-error"
    exported = agentrun("export", trace_id, cwd=server.folder).stdout
    assert ("Good news! password=" in exported, "hunter2" in exported) == (True, False)


def test_other_logs_are_dropped_and_counted(server):
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "Started"}}]}]}]}
    before = server.metric("agentrun_logs_dropped_total")
    assert server.http.post("/v1/logs", json=logs).json() == {}
    with grpc.insecure_channel(server.grpc_address) as channel:
        reply = LogsServiceStub(channel).Export(ParseDict(logs, ExportLogsServiceRequest()))
    assert (reply.HasField("partial_success"), server.metric("agentrun_logs_dropped_total")) == (False, before + 2)


def test_a_chain_is_joined_though_its_start_comes_last(tmp_path):
    requests = [
        body.replace(b"You were charged $", b"You were charged $9")
        for body in requests_in(STACKS["openai_responses_server_history-chat"])
    ]
    first, *_, second, _ = (span.trace_id for span in spans_in(requests))
    with Server(tmp_path) as server:
        send(server, requests[1:])
        assert checks_in(server.diagnosis(second)) == []
        send(server, requests[:1])
        wait_for(lambda: checks_in(server.diagnosis(second)))
        assert (server.diagnosis(first)["tool_calls"], checks_in(server.diagnosis(first))) == (2, [])
        assert json.loads(agentrun("export", second, cwd=tmp_path).stdout)["earlier"]


def test_doctor_names_an_ai_library_whose_spans_were_dropped(tmp_path):
    database.prepare(tmp_path / "agentrun.db")
    with database.connect(tmp_path / "agentrun.db") as db:
        add_spans(db, [Span("t2", "s1", name="step", start=1, end=2, scope="crewai.flows")], time.time() - 60)
        add_spans(db, [Span("t3", "s1", name="GET", start=1, end=2, scope="flask")], time.time() - 60)
        review_all(db, Config(), time.time())
    report = agentrun("doctor", cwd=tmp_path).stdout
    assert ("Spans from crewai.flows – 1 dropped" in report, "flask" in report) == (True, False)
