import base64
import json
import subprocess
import sys

import pytest

from analyzers.traces import BadInput, decode, decode_document, decode_otlp, load_runs, read_runs
from tests.traces.builders import load, outline, says, user
from tests.traces.samples import (
    DOCUMENTS,
    EPOCH,
    LANGSMITH_RUNS,
    MESSAGES,
    OBSERVATIONS,
    OTLP_SPANS,
    OUTLINE,
    TRACE_ID,
    otlp,
    otlp_protobuf,
)

GOOD = {"messages": [user("Hello"), says("Hi")]}


def lines(*documents):
    return "\n".join(map(json.dumps, documents)).encode()


@pytest.mark.parametrize("form", DOCUMENTS)
def test_every_form_gives_the_same_run(form):
    run = load(DOCUMENTS[form])
    assert (run.trace_id, run.agent, run.start, run.seconds) == (TRACE_ID, "weather", EPOCH, 4)
    assert outline(run) == OUTLINE
    assert decode_document(DOCUMENTS[form]) == decode(lines(DOCUMENTS[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(OBSERVATIONS, ensure_ascii=False),
        json.dumps(OBSERVATIONS, indent=0),
        "\n" + json.dumps(OBSERVATIONS, indent=2).replace("\n", "\r\n"),
        "\r\n\r\n".join(map(json.dumps, OBSERVATIONS)) + "\r\n",
        "\n".join(json.dumps(observation, indent=2) for observation in OBSERVATIONS),
        "".join(map(json.dumps, OBSERVATIONS)),
    ],
    ids=["one line", "flush left", "pretty", "lines", "pretty documents", "run together"],
)
def test_a_file_reads_the_same_however_it_was_saved(text, encoding):
    assert load_runs(text.encode(encoding)) == [load(OBSERVATIONS)]


@pytest.mark.parametrize(
    "start", [EPOCH, str(EPOCH), EPOCH * 1000, EPOCH * 10**6, EPOCH * 10**9, "2026-09-21 16:13:20+02:00"]
)
def test_a_time_may_be_text_or_an_epoch_number_in_any_unit(start):
    assert load(GOOD | {"start": start}).start == EPOCH


def test_ids_match_in_either_case():
    root, *children = OTLP_SPANS
    shouted = [span | {key: span[key].upper() for key in ("traceId", "parentSpanId")} for span in children]
    run = load(otlp([root, *shouted]))
    assert (run.trace_id, run.steps) == (TRACE_ID, load(otlp()).steps)


def test_base64_ids_become_hex():
    keys = ("traceId", "spanId", "parentSpanId")
    spans = [span | {key: base64.b64encode(bytes.fromhex(span[key])).decode() for key in keys} for span in OTLP_SPANS]
    assert load(otlp(spans)) == load(otlp())


def test_protobuf_and_the_collectors_files_give_what_json_does():
    records = [otlp_protobuf([span]) for span in OTLP_SPANS]
    expected = decode(lines(otlp()))
    assert decode(otlp_protobuf()) == decode_otlp(otlp_protobuf(), is_json=False) == expected
    assert decode(b"".join(len(record).to_bytes(4) + record for record in records)) == expected
    assert decode(lines(*(otlp([span]) for span in OTLP_SPANS))) == expected


def test_a_large_protobuf_request_gives_what_a_small_one_does():
    padded = OTLP_SPANS[0] | {"attributes": [{"key": "image", "value": {"stringValue": "A" * 5_000_000}}]}
    spans = [padded, *OTLP_SPANS[1:]]
    body = bytearray(otlp_protobuf(spans))
    assert decode_otlp(body, is_json=False) == decode(body) == decode(bytearray(lines(otlp(spans))))
    with pytest.raises(BadInput, match="not valid OTLP protobuf"):
        decode_otlp(body[:-1], is_json=False)


def test_attribute_values_keep_their_types_in_both_encodings():
    values = [
        ({"intValue": "0"}, 0),
        ({"intValue": -7}, -7),
        ({"stringValue": ""}, ""),
        ({"boolValue": False}, False),
        ({"doubleValue": 0.5}, 0.5),
        ({"bytesValue": "AAE="}, "AAE="),
        ({"arrayValue": {"values": [{"stringValue": "a"}, {}]}}, ["a", None]),
        ({"kvlistValue": {"values": [{"key": "k", "value": {"intValue": 1}}]}}, {"k": 1}),
    ]
    spans = [OTLP_SPANS[0] | {"attributes": [{"key": str(i), "value": sent} for i, (sent, _) in enumerate(values)]}]
    for data in (otlp_protobuf(spans), lines(otlp(spans))):
        assert repr(list(decode(data).spans[0].attributes.values())) == repr([kept for _, kept in values])


def test_a_bare_list_of_messages_is_a_transcript():
    assert outline(load(MESSAGES)) == outline(load_runs(lines(*MESSAGES))[0]) == OUTLINE


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (lines(GOOD, {"messages": 5}, DOCUMENTS["steps"]), "line 2: `messages` must be a list"),
        (lines([GOOD, 5, DOCUMENTS["steps"]]), "run 2: expected a JSON object"),
        (b'{"messages": [\n' + lines(GOOD, DOCUMENTS["steps"]), "line 1: not valid JSON"),
        (lines(GOOD, DOCUMENTS["steps"]) + b'\n\n{"messages": "cut', "line 4: not valid JSON"),
        (lines(otlp([OTLP_SPANS[0], {"spanId": "ab"}, OTLP_SPANS[1]])), "span 2: the trace id is missing"),
        (lines({"items": [*LANGSMITH_RUNS[:2], LANGSMITH_RUNS[2] | {"end_time": "soon"}]}), "`items` item 3: `end_t"),
    ],
)
def test_one_bad_part_is_reported_by_its_position_and_the_rest_go_through(data, problem):
    decoded = decode(data)
    assert len(decoded.spans) == 2
    assert [text[: len(problem)] for text in decoded.problems] == [problem]
    with pytest.raises(BadInput, match=problem):
        load_runs(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "nothing in it"),
        (b" \n", "nothing in it"),
        (b"secret", "not valid JSON .* line 1, column 1"),
        (b'[\n{"messages": []},\n{"secret"', "not valid JSON .* line 3"),
        (b"\n\x12secret", "not valid OTLP protobuf"),
        (lines({"secret": 1}), "no known format"),
        (lines({"messages": []}), "`messages` holds nothing"),
        (lines({"messages": [{"role": "secret"}]}), r"`messages\[0\].role` must be"),
        (lines({"messages": ["secret"]}), r"`messages\[0\]` must be an object"),
        (lines(GOOD | {"start": "secret"}), "`start` must be an ISO 8601 time"),
        (lines(GOOD | {"tools": "secret"}), "`tools`"),
        (lines({"steps": [{"kind": "secret"}]}), r"`steps\[0\].kind` must be"),
        (lines({"steps": [{"kind": "model", "input_tokens": "secret"}]}), r"`steps\[0\].input_tokens`"),
        (lines({"resourceSpans": "secret"}), "`resourceSpans` must be a list"),
        (lines({"id": "t", "observations": ["secret"]}), "only ids"),
    ],
)
def test_unreadable_input_is_refused_by_its_cause_without_repeating_it(data, message):
    with pytest.raises(BadInput, match=message) as refusal:
        decode(data)
    assert "secret" not in str(refusal.value)


def test_empty_requests_and_pages_are_fine():
    empty = [decode_otlp(b"", is_json=False), decode_otlp(b"{}", is_json=True), decode_otlp(b"", is_json=True)]
    empty += [decode_document(page) for page in ({"data": []}, {"items": []}, [], {"id": "t", "observations": []})]
    assert {(len(decoded.spans), len(decoded.problems)) for decoded in empty} == {(0, 0)}


def test_another_format_sent_as_otlp_is_refused_rather_than_dropped():
    with pytest.raises(BadInput, match="/v1/runs"):
        decode_otlp(lines(GOOD), is_json=True)


def test_a_run_without_an_id_gets_one_from_its_content():
    assert load(GOOD).trace_id == load_runs(json.dumps(GOOD, indent=2).encode())[0].trace_id
    assert load(GOOD).trace_id != load(GOOD | {"agent": "other"}).trace_id


@pytest.mark.parametrize("order", [1, -1])
def test_the_longer_sending_of_a_transcript_wins_in_either_order(order):
    sendings = [{"trace_id": "t", "messages": MESSAGES[:2], "end": EPOCH}, {"trace_id": "t", "messages": MESSAGES}]
    (run,) = read_runs(decode(lines(*sendings[::order])).spans)
    assert outline(run) == OUTLINE


def test_json_is_read_without_loading_protobuf():
    script = f"import sys, analyzers as a; a.load_runs({lines(otlp())!r}); sys.exit('google.protobuf' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
