"""What holds for every run, whichever check finds something in it."""

import json
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from analyzers import Ending, ModelTurn, Phase, Retrieval, Run, Settings, Tool, ToolCall, UserMessage, diagnose
from analyzers.run import Message, Passage
from tests.support.runs import call, findings, reply, run, timed, user

NAMES = ["get_order", "send_email", "search_docs", "run_tests"]
SECRET = "Zebulon"  # Stands for content: it is in prompts, arguments, results and answers, and in no error.

arguments = st.sampled_from(
    [
        {},
        {"id": "WEB-1001", "for": SECRET},
        {"id": "WEB-1002", "verbose": True},
        {"query": f"refunds for {SECRET}", "limit": 5},
        {"query": f"{SECRET} refunds", "limit": 5},
        {"to": "ada@shop.example", "body": f"Dear {SECRET}", "options": {"html": False, "copy": True}},
    ]
)
results = st.sampled_from(
    [
        {"id": "WEB-1001", "total": 41.5, "name": SECRET},
        {"id": "WEB-1002", "total": 12, "name": SECRET},
        {"error": "missing scope", "status": 403},
        {"message": "try later", "code": 503},
        {"ok": True, "id": 7},
        {"status": "pending", "id": 7},
        {"items": [], "total": 0},
        "2 failed, 3 passed",
    ]
)
answers = st.sampled_from(
    ["Order WEB-1001 comes to $41.50.", f"Your tracking number is JD8812377410, {SECRET}.", "I could not do that.", ""]
)
plans = st.lists(st.tuples(st.sampled_from(NAMES), arguments, results, st.integers(1, 5)), max_size=6)
endings = st.sampled_from(Ending)


def build(plan, answer, ending, name=str, order=lambda value: value):
    calls = [[call(name(tool), order(given), order(result))] * times for tool, given, result, times in plan]
    steps = [user(f"I am {SECRET}. Where is WEB-1001?"), calls, reply(answer)]
    return timed(
        *steps,
        ending=ending,
        tools=[Tool(name(tool), tool.replace("_", " ")) for tool in NAMES],
        instructions=f"Help {SECRET}.",
    )


def verdicts(one):
    found = diagnose(one, Settings(budget_seconds=20)).findings
    return [(f.check, f.cause, f.severity, f.first_call, f.calls, sorted(f.values)) for f in found]


def backwards(value):
    return {key: backwards(value[key]) for key in reversed(value)} if isinstance(value, dict) else value


@given(plans, answers, endings)
def test_renaming_tools_changes_no_finding(plan, answer, ending):
    renamed = build(plan, answer, ending, name=lambda tool: f"acme.{tool.title().replace('_', '')}V2")
    assert verdicts(renamed) == verdicts(build(plan, answer, ending))


@given(plans, answers, endings)
def test_meaningless_tool_names_change_no_loop_failure_or_timing(plan, answer, ending):
    # A description says what a tool does, but less exactly than a name what it is about.
    by_name = ("guessed-input", "unbacked-claim", "ignored-error", "vague-instructions")
    runs = build(plan, answer, ending), build(plan, answer, ending, name=lambda tool: f"op{NAMES.index(tool)}")
    named, nameless = ([verdict for verdict in verdicts(one) if verdict[0] not in by_name] for one in runs)
    assert nameless == named


@given(plans, answers, endings)
def test_reordering_keys_changes_no_finding(plan, answer, ending):
    assert verdicts(build(plan, answer, ending, order=backwards)) == verdicts(build(plan, answer, ending))


@given(plans, answers, endings, st.text(max_size=5))
def test_changing_call_ids_changes_nothing(plan, answer, ending, prefix):
    one = build(plan, answer, ending)
    steps = [replace(s, call_id=prefix + s.call_id[::-1]) if isinstance(s, ToolCall) else s for s in one.steps]
    assert diagnose(replace(one, steps=steps)) == diagnose(one)


@given(plans, answers, endings)
def test_what_may_go_to_a_channel_holds_no_content(plan, answer, ending):
    for found in diagnose(build(plan, answer, ending), Settings(budget_seconds=20)).findings:
        assert SECRET not in " ".join([found.headline, found.summary, *found.fixes, found.signature])
        assert found.fixes


@given(st.data(), st.lists(st.text("abcdefgh", min_size=6, max_size=6), unique=True, max_size=25), endings)
def test_a_run_whose_every_call_brings_something_new_is_no_loop(data, facts, ending):
    shapes = st.sampled_from([str, lambda fact: {"found": [fact]}, lambda fact: "An old line.\n" * 9 + fact])
    calls = [
        call(data.draw(st.sampled_from(NAMES[:2])), data.draw(arguments), data.draw(shapes)(fact)) for fact in facts
    ]
    assert findings(run(calls, ending=ending), "loop") == []


odd_text = st.text(st.characters(), max_size=20) | st.sampled_from(
    ["\ud800", "\0", "{", "Error: \ud800", "9" * 5000, "[" * 5000]
)
odd_json = st.recursive(
    odd_text | st.none() | st.floats() | st.integers() | st.just(10**400),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(odd_text | st.sampled_from(["error", "status", "query"]), inner, max_size=3)
    ),
    max_leaves=5,
)
maybe_text = st.none() | odd_text | odd_json.map(json.dumps)
times = {key: st.none() | st.floats(-1e12, 1e12) for key in ("start", "end")}
odd_steps = st.one_of(
    st.builds(UserMessage, text=odd_text, sub_agent=st.sampled_from(["", "scout"]), **times),
    st.builds(
        ModelTurn,
        text=maybe_text,
        calls_tools=st.booleans(),
        error=st.none() | odd_text,
        input=st.none() | st.lists(st.builds(Message, st.just("tool"), odd_text), max_size=2),
        **times,
    ),
    st.builds(
        ToolCall,
        name=st.sampled_from(["a", "", "model"]),
        arguments=odd_json,
        result=maybe_text,
        error=maybe_text,
        **times,
    ),
    st.builds(
        Retrieval, name=odd_text, passages=st.none() | st.lists(st.builds(Passage, odd_text), max_size=2), **times
    ),
    st.builds(Phase, kind=st.sampled_from(["plan", "cached-answer", "forced-answer"]), **times),
)


@pytest.fixture
def nothing_logged(caplog):
    yield
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@settings(max_examples=120)
@given(
    st.builds(
        Run, steps=st.lists(odd_steps, max_size=5), ending=endings, error=odd_text, instructions=maybe_text, **times
    ),
    st.integers(1, 5),
)
def test_odd_text_figures_and_times_break_no_check(nothing_logged, one, repeats):
    diagnosis = diagnose(replace(one, steps=one.steps * repeats), Settings(budget_seconds=1))
    assert not any("itself failed" in line for line in diagnosis.not_checked)
