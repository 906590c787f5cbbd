import asyncio
import gzip
import json
import socket
import zlib

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from analyzers.traces.limits import MAX_BODY_BYTES, MAX_SPANS_PER_RUN
from bot.app import Bot
from bot.config import Config
from bot.sources import intake
from bot.store import Store
from bot.store.database import connect
from bot.store.reviews import find
from bot.store.spans import load
from tests.support.server import PROTOBUF, Server, checks_in, example, wait_for
from tests.support.slack import text_of
from tests.support.traffic import agent_run, as_protobuf, attribute, to_json, trace_id_of

JSON = {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}


def test_a_bad_run_reaches_slack_with_its_cause_and_fix_and_a_healthy_one_does_not(tmp_path, slack):
    with Server(tmp_path, env=slack.env()) as server:
        server.send(example("healthy"))
        server.send(example("loop"))
        (post,) = slack.wait_for_posts(1)
        assert checks_in(server.diagnosis(example("healthy")["trace_id"])) == []
        wait_for(lambda: server.metric("agentrun_outbox_messages") == 0)
    assert len(slack.posts) == 1
    for expected in "billing-agent is looping on fetch_invoice", "403 missing scope", "Grant the scope":
        assert expected in text_of(post)
    assert "Larkfield" not in json.dumps(post)


def test_without_a_token_the_alert_prints(server):
    server.send(example("ignored-error"))
    wait_for(lambda: "503 … service unavailable" in server.output)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("as_json", [False, True])
def test_otlp_is_read_in_every_encoding(server, as_json, zipped, chunked):
    spans = agent_run(f"{as_json}{zipped}{chunked}", calls=4, looping=True)
    body = to_json(as_protobuf(spans)) if as_json else as_protobuf(spans)
    body = gzip.compress(body) if zipped else body
    headers = (JSON if as_json else PROTOBUF) | (GZIP if zipped else {})
    response = server.http.post(
        "/v1/traces", content=iter([body[:99], body[99:]]) if chunked else body, headers=headers
    )
    assert (response.status_code, response.content) == (200, b"{}" if as_json else b"")
    assert response.headers["Content-Type"].startswith(headers["Content-Type"])
    assert checks_in(server.diagnosis(trace_id_of(spans)))[0] == "loop"


def test_a_run_is_unknown_then_pending_then_diagnosed(server):
    *steps, root = agent_run("stages")
    path = f"/v1/runs/{trace_id_of(steps)}"
    assert server.http.get(path).status_code == 404
    server.export(steps[:2])
    assert server.http.get(path).status_code == 202
    server.export([*steps[2:], root])
    assert server.diagnosis(trace_id_of(steps))["tool_calls"] == 2


def test_an_id_is_echoed_as_sent_and_found_in_any_spelling(server):
    server.send(example("healthy", trace_id="AB12-CD34/x"))
    assert server.diagnosis("ab12cd34/X")["trace_id"] == "AB12-CD34/x"


def test_a_bad_run_in_a_batch_is_reported_by_position_and_the_rest_go_through(server):
    runs = [
        example("healthy", trace_id="first"),
        {"trace_id": "second", "messages": 7},
        example("slow", trace_id="third"),
    ]
    reply = server.http.post("/v1/runs", content="\n".join(map(json.dumps, runs))).json()
    assert reply["trace_ids"] == ["first", "third"]
    assert "2" in reply["problems"][0]
    assert "messages" in reply["problems"][0]


@pytest.mark.parametrize(
    ("path", "headers", "body", "status", "cause"),
    [
        ("/v1/runs", {}, b"", 400, "nothing in it"),
        ("/v1/runs", {}, b'{"messages": [', 400, "JSON"),
        ("/v1/runs", {}, b'{"colour": "red"}', 400, "no known format"),
        ("/v1/runs", {}, b'{"steps": [{"kind": "dance"}]}', 400, "kind"),
        ("/v1/runs", {}, b"[" * 100_000, 413, "nest"),
        ("/v1/runs", GZIP, b"not gzip at all", 400, "gzip"),
        ("/v1/runs", {"Content-Encoding": "snappy"}, b"{}", 415, "gzip or deflate"),
        ("/v1/traces", JSON, b'{"messages": []}', 400, "resourceSpans"),
        ("/v1/traces", {"Content-Type": "text/plain"}, b"hello", 415, "Content-Type"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(server, path, headers, body, status, cause):
    response = server.http.post(path, content=body, headers=headers)
    assert response.status_code == status
    assert cause in response.text
    assert server.http.get("/healthz").json()["status"] == "ok"


def test_a_protobuf_sender_gets_its_error_as_a_status_message(server):
    response = server.http.post("/v1/traces", content=b"\n\xff\xff", headers=PROTOBUF)
    assert response.status_code == 400
    assert "protobuf" in Status.FromString(response.content).message


def test_a_bad_span_is_a_partial_success(server):
    spans = agent_run("partial")
    spans[0].trace_id = b""
    response = server.export(spans)
    assert response.status_code == 200
    assert ExportTraceServiceResponse.FromString(response.content).partial_success.rejected_spans == 1


def test_a_body_that_announces_too_much_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=10) as connection:
        connection.sendall(b"POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_gzip_bomb_is_refused_under_a_cap_on_memory(tmp_path):
    resource = pytest.importorskip("resource")
    packer = zlib.compressobj(1, wbits=31)
    bomb = b"".join(packer.compress(bytes(MAX_BODY_BYTES)) for _ in range(12)) + packer.flush()
    with Server(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500 << 20,) * 2)) as server:
        assert server.http.post("/v1/traces", content=bomb, headers=PROTOBUF | GZIP).status_code == 413
        assert server.export(agent_run("after")).status_code == 200


def test_a_run_cannot_grow_past_the_limit_over_several_requests(tmp_path):
    def numbered(first, number):
        spans = [{"traceId": "ab" * 16, "spanId": f"{n:016x}", "name": "step"} for n in range(first, first + number)]
        return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}

    with Server(tmp_path) as server:
        assert server.http.post("/v1/traces", json=numbered(1, MAX_SPANS_PER_RUN)).status_code == 200
        response = server.http.post("/v1/traces", json=numbered(MAX_SPANS_PER_RUN + 1, 1))
    assert response.status_code == 413
    assert f"{MAX_SPANS_PER_RUN:,} spans" in response.text


def test_a_300_step_loop_is_diagnosed(server):
    spans = agent_run("long", calls=300, looping=True)
    for start in range(0, len(spans), 50):
        server.export(spans[start : start + 50])
    diagnosis = server.diagnosis(trace_id_of(spans))
    assert (diagnosis["tool_calls"], checks_in(diagnosis)[0]) == (300, "loop")


def test_odd_text_and_numbers_do_no_harm(server):
    run = example("loop", trace_id="odd", agent="odd\x00\x1b[31m\ud800agent")
    run["steps"][1]["input"] = {"n": 10**40, "text": "\udfff\x00"}
    assert server.http.post("/v1/runs", content=json.dumps(run)).status_code == 200
    assert checks_in(server.diagnosis("odd"))[0] == "loop"
    wait_for(lambda: "/agentrun odd" in server.output)
    assert "\x1b" not in server.output


def test_secrets_reach_neither_the_disk_nor_the_output(tmp_path):
    secret = "sk-proj-" + "Zq7Lm2Xv9Tb4" * 3
    run = json.dumps(example("loop")).replace("403 missing scope", f"403 for key {secret}: missing scope")
    with Server(tmp_path) as server:
        server.http.post("/v1/runs", content=run.replace("Why was", f"With {secret}, why was"))
        diagnosis = server.diagnosis(example("loop")["trace_id"])
        wait_for(lambda: "is looping" in server.output)
    assert "[secret:" in diagnosis["findings"][0]["private"][-1]
    assert not [path for path in tmp_path.iterdir() if secret.encode() in path.read_bytes()]


def test_a_secret_that_one_request_names_is_stripped_from_its_traces_later_ones_and_no_others(server):
    named = agent_run("named", question="Log in for me. My password is Tr0ub4dor&3x")
    other = agent_run("other")
    for spans in named, other:
        spans[1].attributes.append(attribute("typed", "Tr0ub4dor&3x"))
    for part in named[:1], named[1:], other:
        server.export(part)
    with connect(server.db) as db:
        typed = [load(db, [find(db, trace_id_of(spans)).id])[1].attributes["typed"] for spans in (named, other)]
    assert (typed[0][:8], typed[1]) == ("[secret:", "Tr0ub4dor&3x")


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_that_is_cut_short_is_refused_and_the_whole_is_taken(server, encoding, pack):
    spans = agent_run(encoding)
    body, headers = pack(as_protobuf(spans)), PROTOBUF | {"Content-Encoding": encoding}
    for end in 20, len(body) // 2, -1:
        assert server.http.post("/v1/traces", content=body[:end], headers=headers).status_code == 400
    assert server.http.get(f"/v1/runs/{trace_id_of(spans)}").status_code == 404
    assert server.http.post("/v1/traces", content=body, headers=headers).status_code == 200
    assert server.diagnosis(trace_id_of(spans))["tool_calls"] == 2


def test_a_stalled_upload_gives_its_room_back(tmp_path, monkeypatch):
    body = json.dumps(example("healthy")).encode()
    monkeypatch.setattr(intake, "MAX_WAITING_BYTES", len(body))
    monkeypatch.setattr(intake, "STALLED_SECONDS", 0.2)
    request = b"POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

    async def statuses(store):
        async with Bot(store, Config(), env={}).serving("127.0.0.1", 0) as port, asyncio.timeout(20):
            answers = []
            for sent in request[:-1], request:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
                writer.write(sent)
                answers.append((await reader.readline()).split()[1])
                writer.close()
            return answers

    with Store(tmp_path / "agentrun.db") as store:
        assert asyncio.run(statuses(store)) == [b"503", b"200"]


def test_a_refusal_is_logged_without_the_trace_id(server):
    server.http.get("/v1/runs/ada@example.org", headers={"Origin": "https://page.example"})
    assert "Refused GET /v1/runs with 403" in server.log
    assert "ada@" not in server.log


def test_alerts_print_in_a_locale_without_emoji(tmp_path):
    with Server(tmp_path, env={"PYTHONIOENCODING": "latin-1"}) as server:
        server.send(example("loop"))
        wait_for(lambda: b"? billing-agent is looping" in (tmp_path / "server.out").read_bytes())


def test_a_loop_whose_agent_is_not_yet_named_quotes_nothing_if_any_agent_hides_its_content(tmp_path, slack):
    *steps, root = agent_run("late", calls=8, looping=True, agent="named-late")
    for span in steps:
        del span.attributes[1]  # The agent's name.
    with Server(tmp_path, env=slack.env(), config='[[agents]]\nname = "clinic"\nshow_content = false') as server:
        server.export(steps)
        assert "ledger:read" not in json.dumps(slack.wait_for_text("books is looping"))
        server.export([root])
        assert "ledger:read" in text_of(slack.wait_for_text("named-late is looping"))
    assert len(slack.messages) == 1
