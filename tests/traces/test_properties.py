"""Whatever arrives is either refused with BadInput, or can be stored, read as a run and exported."""

import copy
import gzip
import inspect
import json
import re
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzers.traces import BadInput, Span, build_run, decode, decode_otlp, dump_run, fragment, load_runs, read_runs
from analyzers.traces.dialects import DIALECTS
from tests.traces.samples import DOCUMENTS, otlp_protobuf

AWKWARD = [None, True, -1, 1e308, 10**30, float("nan"), "", "\ud800", "\0", "{}", "[[]]", '"', "{'a': {1}}", [], {}]
values = st.recursive(
    st.sampled_from([*AWKWARD, "user", "tool", "text", "constructor"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["role", "type", "content", "output", "kwargs", "id"]), inner, max_size=3)
    ),
    max_leaves=5,
)
RECORDED = {
    path.name: json.loads(min(gzip.decompress(path.read_bytes()).splitlines(), key=len))
    for path in sorted((Path(__file__).parent / "recordings").iterdir())
}

MARKERS = {marker for dialect in DIALECTS for marker in dialect.MARKERS}
# Every attribute name that a dialect spells out.
KEYS = sorted({key for dialect in DIALECTS for key in re.findall(r'"(\w+(?:\.\w+)+)"', inspect.getsource(dialect))})


def survives(spans):
    spans = msgspec.msgpack.decode(msgspec.msgpack.encode(spans), type=list[Span])
    build_run(spans, quiet=False)
    for run in read_runs(spans):
        fragment(spans, run)
        (back,) = load_runs(json.dumps(dump_run(run), ensure_ascii=False).encode())
        assert (back.ending, list(map(type, back.steps))) == (run.ending, list(map(type, run.steps)))


def is_refused_or_survives(data):
    try:
        decoded = decode(data)
    except BadInput:
        return
    survives(decoded.spans)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damage(document, random, replacement):
    container, key = random.choice(list(places(document)))
    inner = None
    with suppress(TypeError, ValueError):
        inner = json.loads(container[key])
    if isinstance(inner, (dict, list)) and inner:
        damage(inner, random, replacement)
        container[key] = json.dumps(inner)
    else:
        container[key] = copy.deepcopy(replacement)


@pytest.mark.parametrize("form", [*DOCUMENTS, *RECORDED])
@settings(max_examples=20)
@given(random=st.randoms(), replacements=st.lists(values, min_size=1, max_size=6))
def test_a_damaged_document_is_refused_or_survives(form, random, replacements):
    document = copy.deepcopy((DOCUMENTS | RECORDED)[form])
    for replacement in replacements:
        damage(document, random, replacement)
    is_refused_or_survives(json.dumps(document).encode())


@given(st.dictionaries(st.integers(0, len(otlp_protobuf()) - 1), st.integers(0, 255), max_size=3))
def test_damaged_protobuf_is_refused_or_survives(changes):
    data = bytes(changes.get(index, byte) for index, byte in enumerate(otlp_protobuf()))
    is_refused_or_survives(data)


@given(st.binary(max_size=40), st.booleans())
def test_any_bytes_are_refused_or_survive(data, is_json):
    is_refused_or_survives(data)
    with suppress(BadInput):
        decode_otlp(data, is_json=is_json)


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.__name__.rpartition(".")[2])
@settings(max_examples=20)
@given(data=st.data())
def test_a_dialect_takes_any_values_in_any_tree(dialect, data):
    kinds = st.sampled_from(["LLM", "tool", "chat", "agent", "retriever", "generation", "ai.toolCall", "execute_tool"])
    shapes = st.tuples(st.sampled_from(["", "0", "1", "2", "3"]), st.integers(0, 3), st.integers(0, 3), kinds, values)
    spans = [
        {
            "context": {"trace_id": "t", "span_id": str(index)},
            "parent_id": parent,
            "start_time": start,
            "end_time": end,
            "attributes": {key: value for key in KEYS if key not in MARKERS} | dict.fromkeys(dialect.MARKERS, kind),
        }
        for index, (parent, start, end, kind, value) in enumerate(data.draw(st.lists(shapes, min_size=1, max_size=4)))
    ]
    survives(decode(json.dumps(spans).encode()).spans)
