import msgspec
import pytest

from analyzers.run import Ending
from analyzers.traces import Fragment, Span, decode, fragment, join, read_runs
from analyzers.traces.span import DOCUMENT, DOCUMENT_SPAN
from tests.traces.builders import agent, answers, asks, calls, model, run_of, says, tool, turns, user

QUESTION = [user("Stock of nails?")]


def bare_run(name, start, call_id):
    """A client that makes each of its three model calls a trace."""
    first = [*QUESTION, asks("stock", call_id), answers("40", call_id)]
    second = [*first, asks("price", call_id + "2"), answers("3", call_id + "2")]
    exchanges = [(QUESTION, first[1]), (first, second[3]), (second, says("Forty."))]
    return [model(start + 2 * i, start + 2 * i + 1, *pair, trace=f"{name}{i}") for i, pair in enumerate(exchanges)]


def framework_run(trace, start):
    root = agent("shop", start, start + 6, trace=trace)
    steps = [*bare_run("", start, "c"), tool("stock", start + 1, start + 2), tool("price", start + 3, start + 4)]
    return [root, *(msgspec.structs.replace(step, trace_id=trace, parent_id=root.span_id) for step in steps)]


def summary(spans):
    return sorted((run.trace_id, len(turns(run))) for run in read_runs(spans))


def test_a_bare_clients_calls_are_one_run_under_the_first_id():
    (run,) = read_runs(bare_run("a", 0, "c")[::-1])
    assert (run.trace_id, [(call.result, call.seconds) for call in calls(run)]) == ("a0", [("40", 1), ("3", 1)])


def test_two_runs_that_ask_the_same_at_once_stay_apart():
    assert summary(bare_run("a", 0, "x") + bare_run("b", 0.5, "y")) == [("a0", 3), ("b0", 3)]


def test_two_runs_that_are_alike_down_to_their_call_ids_stay_apart():
    for start in (0.5, 60):
        assert summary(bare_run("a", 0, "c") + bare_run("b", start, "c")) == [("a0", 3), ("b0", 3)]


def test_the_same_answer_twice_is_two_runs():
    assert summary(model(i, i + 2, QUESTION, says("Forty."), trace=f"t{i}") for i in (0, 1)) == [("t0", 1), ("t1", 1)]


def test_a_lost_trace_does_not_split_a_run():
    assert summary(bare_run("a", 0, "c")[::2]) == [("a0", 2)]


def test_a_retry_of_a_failed_call_belongs_to_the_run():
    spans = bare_run("a", 0, "c")
    failed = model(1.2, 1.5, [*QUESTION, asks("stock", "c"), answers("40", "c")], None, trace="f", error="429")
    (run,) = read_runs([*spans, failed])
    assert (run.ending, [turn.error for turn in turns(run)]) == (Ending.FINISHED, [None, "429", None, None])


def test_stray_copies_join_the_run_that_they_lie_within():
    spans = bare_run("copy", 100, "c") + framework_run("early", 0) + framework_run("late", 100)
    assert [(run.trace_id, run.spans, len(turns(run))) for run in read_runs(spans)] == [("late", 9, 3), ("early", 6, 3)]


def test_a_stray_copy_does_not_end_a_run_whose_root_is_still_to_come():
    _, first, *_ = framework_run("main", 0)
    copies = bare_run("copy", 0, "c")
    pieces = [fragment([span], run_of(span, quiet=False)) for span in (*copies, first)]
    assert join(pieces) == [["main", "copy0", "copy1", "copy2"]]
    run = run_of(first, *copies, quiet=False)
    assert (run.trace_id, run.ending) == ("main", Ending.RUNNING)


def test_two_whole_traces_are_never_joined():
    assert summary(framework_run("a", 0) + framework_run("b", 0)) == [("a", 3), ("b", 3)]


def test_a_fragment_holds_no_content():
    (first, *_) = bare_run("a", 0, "call-1")
    stored = msgspec.json.encode(fragment([first], run_of(first)))
    assert not any(word in stored for word in (b"nails", b"stock", b"call-1"))


def test_a_trace_that_makes_a_reader_raise_is_reported_and_the_rest_are_read():
    broken = Span("broken", DOCUMENT_SPAN, attributes={DOCUMENT: {"steps": 7}})
    problems = []
    runs = read_runs([broken, *decode(b'{"trace_id": "fine", "steps": []}').spans], problems)
    assert [run.trace_id for run in runs] == ["fine"]
    assert "trace broken" in problems[0]


@pytest.mark.parametrize("label", ["call_id", "session"])
def test_a_thousand_runs_that_open_alike_at_once_are_told_apart_by_their_ids(label):
    pieces = [
        Fragment(f"{run}-{depth}", "key", True, start, start + 1, depth, **{label: str(run)})
        for run in range(1000)
        for depth in range(3)
        for start in [2 * depth + run / 2000]
    ]
    assert join(pieces) == [[f"{run}-{depth}" for depth in range(3)] for run in range(1000)]
