import json
import re
import sqlite3
import subprocess
import sys
from functools import reduce

import msgspec
import pytest

from analyzers.traces import BadInput, TooLarge, decode, decode_otlp, limits, merge
from tests.support.shared import ROOT
from tests.traces.builders import agent, answers, asks, calls, load, model, run_of, says, span, tool, turns, user
from tests.traces.samples import OTLP_SPANS, otlp, otlp_protobuf

GOOD = {"messages": [user("Hello"), says("Hi")]}


@pytest.mark.parametrize("depth", [limits.MAX_NESTING, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(TooLarge, match="nested"):
        decode(b'{"messages": [{"role": "user", "content": ' + b"[" * depth + b"]" * depth + b"}]}")


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 100_000])
def test_deep_nesting_inside_a_string_stays_text(depth):
    deep = "[" * depth + "]" * depth
    attributes = {"openinference.span.kind": "TOOL", "input.value": deep}
    assert calls(run_of(span("read", 0, 1, attributes=attributes)))[0].arguments == deep


def test_a_long_id_is_refused():
    with pytest.raises(TooLarge, match="id is longer"):
        load(GOOD | {"trace_id": "a" * (limits.MAX_ID_LENGTH + 1)})


def test_a_huge_span_is_left_out_and_the_rest_go_through(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPAN_BYTES", 2000)
    spans = [OTLP_SPANS[0] | {"name": "x" * 2000}, OTLP_SPANS[1]]
    for decoded in (decode(json.dumps(otlp(spans)).encode()), decode_otlp(otlp_protobuf(spans), is_json=False)):
        assert (len(decoded.spans), decoded.problems[0][:19]) == (1, "span 1: larger than")


def test_too_many_spans_refuse_the_whole_body(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPANS_PER_BODY", 3)
    for data in (json.dumps(otlp()).encode(), otlp_protobuf()):
        with pytest.raises(TooLarge, match="more than 3 spans"):
            decode(data)


def test_a_body_of_nothing_but_bad_parts_is_refused_early():
    with pytest.raises(BadInput, match="over 1,000 parts"):
        decode(b"[" + b"0," * 50_000 + b"0]")


def test_brackets_in_text_do_not_count_as_values():
    text = "[," * limits.MAX_VALUES_PER_BODY
    assert load({"messages": [user(text)]}).question == text


def test_a_huge_resource_is_not_stored_with_every_span():
    attributes = [{"key": key, "value": {"stringValue": "x" * 3000}} for key in ("a", "b", "service.name")]
    request = {"resourceSpans": [{"resource": {"attributes": attributes}, "scopeSpans": [{"spans": OTLP_SPANS}]}]}
    assert list(decode(json.dumps(request).encode()).spans[0].resource) == ["service.name"]


def test_a_huge_index_allocates_nothing():
    attributes = {"openinference.span.kind": "LLM", "llm.input_messages.0.message.role": "system"}
    attributes["llm.input_messages.999999999999.message.content"] = "Hello"
    assert run_of(span("chat", 0, 1, attributes=attributes)).question == "Hello"


def test_surrogates_nul_bytes_and_huge_integers_can_be_stored():
    arguments = '{"text": "\\udc00", "number": ' + "9" * 5000 + "}"
    asking = {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "function": {"name": "f\ud800", "arguments": arguments}}],
    }
    document = {"trace_id": "t\ud800\0", "extra": {"\ud800": 2**64}, "messages": [user("a\ud800\0b"), asking]}
    msgspec.msgpack.encode(decode(json.dumps(document).encode()).spans)
    run = load(document)
    texts = (run.trace_id, run.question, calls(run)[0].name)
    assert sqlite3.connect(":memory:").execute("select ?, ?, ?", texts).fetchone() == ("t�\0", "a�\0b", "f�")


def test_a_loop_of_three_hundred_steps_is_read_whole():
    root = agent("shop", 0, 600)
    history, spans = [user("Go")], [root]
    for step in range(300):
        asking = asks("read", f"c{step}")
        spans += [model(2 * step, 2 * step + 1, history, asking, parent=root)]
        spans += [tool("read", 2 * step + 1, 2 * step + 2, parent=root)]
        history = [*history, asking, answers("ok", f"c{step}")]
    run = run_of(*spans)
    assert (len(turns(run)), len(calls(run)), len(turns(run)[-1].input)) == (300, 300, 599)


def test_a_chain_of_parents_may_be_as_long_as_a_run():
    spans = [agent("shop", 0, 1)]
    for _ in range(5000):
        spans.append(model(0, 1, [user("Go")], says("Done."), parent=spans[-1]))
    assert len(turns(run_of(*spans))) == 1


def test_the_manual_states_each_limit():
    stated = re.findall(r"\| ([\d,]+)", (ROOT / "docs/formats.md").read_text())
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            assert f"{value // 2**20 if value % 2**20 == 0 else value:,}" in stated, name


BOMBS = {
    "empty lists": "b'[' + b'[],' * (2**26 // 3 - 1) + b'0]'",
    "empty lists after a broken line": """b'{"a\\n{"messages": [' + b'[],' * (2**26 // 3 - 9) + b'0]}'""",
    "empty lines": "b'{}\\n' * (2**26 // 3)",
    "empty spans": "field(10, field(18, b'\\x12\\x00' * (2**25 - 9)))",
    "empty spans just under the count": "field(10, field(18, b'\\x12\\x00' * 1_499_000))",
    "empty attributes": "field(10, field(18, field(18, b'J\\x00' * (2**25 - 9))))",
}
CAPPED = """
import resource, sys
from analyzers.traces import BadInput, decode
import analyzers.traces.decoders.otlp_proto

def field(tag, body):
    return bytes([tag, *(len(body) >> shift & 127 | 128 for shift in (0, 7, 14)), len(body) >> 21]) + body

resource.setrlimit(resource.RLIMIT_AS, (768 * 2**20,) * 2)
try:
    decode(eval(sys.argv[1]))
except BadInput as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_body_of_empty_values_is_refused_under_a_cap_on_memory(bomb):
    output = subprocess.run([sys.executable, "-c", CAPPED, BOMBS[bomb]], capture_output=True, text=True, check=True)
    assert output.stdout.startswith(("more than 3,000,000 values", "over 1,000 parts"))


def test_a_lone_surrogate_where_a_number_belongs_is_an_ordinary_fault():
    with pytest.raises(BadInput, match=r"steps\[0\].input_tokens"):
        load({"steps": [{"kind": "model", "input_tokens": "\ud800"}]})


def test_resends_cannot_grow_a_span_without_bound():
    grown = reduce(merge, (span("chat", 0, 1, attributes={f"key{index}": 0}) for index in range(3000)))
    assert 1000 <= len(grown.attributes) < 1010
