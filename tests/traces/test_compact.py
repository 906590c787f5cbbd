"""Compacted spans read as plain ones do, and hold a repeated history once."""

import random
import tracemalloc

import pytest

from analyzers import diagnose
from analyzers.traces import build_run, by_trace, compact, compacted, dump_run, fragment, link_of, read_runs
from tests.benchmarks.long_histories import FORMS, spans_of
from tests.support.recordings import STACKS, requests_in, spans_in
from tests.support.shared import ROOT, SHARED
from tests.traces.builders import turns

RECORDINGS = [
    *STACKS.values(),
    *sorted((ROOT / "tests/traces/recordings").iterdir()),
    *sorted(path for kind in ("recorded", "more") for path in SHARED.glob(f"traces/{kind}/*/*") if path.is_dir()),
    *sorted(SHARED.glob("traces/langfuse_rewritten/*/*.gz")),
    *sorted(SHARED.glob("traces/public/langfuse/*.json")),
]


def all_that_is_read(spans):
    runs = [(dump_run(run), diagnose(run)) for run in read_runs(spans)]
    traces = [list(trace.values()) for trace in by_trace(spans).values()]
    return runs, [(fragment(own, run), link_of(own)) for own in traces if (run := build_run(own, quiet=False))]


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_recording_reads_the_same_when_compacted(path, monkeypatch):
    monkeypatch.setattr(compact, "PLAIN_BYTES", 0)
    monkeypatch.setattr(compact, "SHORT_BYTES", 0)
    spans = spans_in(requests_in(path))
    held = compacted(iter(spans))
    assert all(map(compact.is_compact, held))
    assert all_that_is_read(held) == all_that_is_read(spans)


@pytest.mark.parametrize("form", FORMS)
def test_a_run_holds_its_history_once_however_many_inputs_are_read(form, monkeypatch):
    monkeypatch.setattr(compact, "PLAIN_BYTES", 0)
    question = random.Random(0).randbytes(50_000).hex()
    tracemalloc.start()
    try:
        run = build_run(compacted(spans_of(form, question, 30, one_trace=True)), quiet=True)
        assert all(turn.input[1].text == question for turn in turns(run))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 15 * len(question)


def test_a_small_run_is_left_as_it_is():
    spans = list(spans_of(FORMS[0], "Hello", 5, one_trace=True))
    assert list(map(id, compacted(spans))) == list(map(id, spans))
