import socket
import sqlite3

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from analyzers.traces.limits import MAX_BODY_BYTES
from tests.support.server import Server, agentrun, checks_in, wait_for
from tests.support.traffic import agent_run, as_protobuf, trace_id_of

SERVICES = {"traces": "trace.v1.TraceService", "metrics": "metrics.v1.MetricsService"}
Code = grpc.StatusCode


def export(address, body, signal="traces", **options):
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        try:
            channel.unary_unary(f"/opentelemetry.proto.collector.{SERVICES[signal]}/Export")(body, 30, **options)
        except grpc.RpcError as error:
            return error.code()
    return Code.OK


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_a_large_batch_is_diagnosed(server, compression):
    spans = agent_run(str(compression), calls=4, looping=True, question="What do we owe? " * 400_000)
    assert export(server.grpc_address, as_protobuf(spans), compression=compression) == Code.OK
    assert checks_in(server.diagnosis(trace_id_of(spans)))[0] == "loop"


def test_the_stock_exporter_needs_the_token_and_what_it_was_told_is_stored_survives_a_kill(tmp_path):
    with Server(tmp_path, env={"AGENTRUN_TOKEN": "open-sesame-1234"}) as server:
        assert export(server.grpc_address, as_protobuf(agent_run("unsigned"))) == Code.UNAUTHENTICATED
        assert export(server.grpc_address, b"", "metrics") == Code.UNAUTHENTICATED
        exporter = OTLPSpanExporter(f"http://{server.grpc_address}", headers="authorization=Bearer%20open-sesame-1234")
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk"}
        with provider.get_tracer(__name__).start_as_current_span("desk", attributes=attributes) as span:
            pass
        provider.shutdown()
    with Server(tmp_path) as server:
        assert server.diagnosis(f"{span.context.trace_id:032x}")["agent"] == "desk"


def test_bad_input_is_refused_for_good(server):
    assert export(server.grpc_address, b"\n\xff") == Code.INVALID_ARGUMENT
    assert export(server.grpc_address, b"", metadata=[("x-forwarded-for", "127.0.0.1")]) == Code.PERMISSION_DENIED
    for compression in grpc.Compression.NoCompression, grpc.Compression.Gzip:
        assert (
            export(server.grpc_address, bytes(MAX_BODY_BYTES + 1), compression=compression) == Code.RESOURCE_EXHAUSTED
        )
    assert "Traceback" not in server.log


def test_a_locked_database_has_the_exporter_try_again(server):
    body = as_protobuf(agent_run("locked"))
    with sqlite3.connect(server.db, timeout=30) as other:
        other.execute("begin immediate")
        assert export(server.grpc_address, body) == Code.UNAVAILABLE
    assert export(server.grpc_address, body) == Code.OK


def test_metrics_are_accepted(server):
    assert export(server.grpc_address, b"\n\0", "metrics") == Code.OK
    assert server.http.post("/v1/metrics", json={"resourceMetrics": []}).json() == {}


def test_grpc_to_the_http_port_gets_one_line(server):
    for _ in range(3):
        assert export(server.url.removeprefix("http://"), b"") != Code.OK
    wait_for(lambda: "sending gRPC to the HTTP port" in server.log)
    assert (server.log.count("gRPC to the HTTP port"), "Traceback" in server.log) == (1, False)


def test_a_port_that_was_asked_for_and_is_taken_stops_the_start(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        result = agentrun("serve", "--port", 0, "--grpc-port", taken.getsockname()[1], cwd=tmp_path)
    assert (result.returncode, "cannot listen for gRPC" in result.stderr) == (2, True)
