"""What real frameworks sent, against the truth that their scripted model and tools knew."""

import json
import random
from functools import cache

import pytest

from analyzers import diagnose
from analyzers.run import Ending
from analyzers.traces import build_run, decode, dump_run, load_runs, read_runs
from tests.support.shared import SHARED, needs_shared
from tests.traces.builders import calls, turns

pytestmark = needs_shared

RECORDED, PUBLIC = SHARED / "traces/recorded", SHARED / "traces/public"
TRUTH = {
    f"{meta.parent.name}/{scenario}": truth
    for meta in sorted(RECORDED.glob("*/meta.json"))
    for scenario, truth in json.loads(meta.read_text())["scenarios"].items()
}
each_recording = pytest.mark.parametrize("name", TRUTH)

NO_CONTENT = ("google_adk/", "openai_only_otel/")
BARE_CLIENT = "openai_only_"  # It has no agent's name, and the last result of a capped loop is sent nowhere.
LOST_TO_THE_ATTRIBUTE_LIMIT = {
    "openai_agents_openinference/extra_long": {"tokens", "answer"},
    "openai_agents_error_text/extra_long": {"tokens", "answer"},
    "smolagents_openinference/extra_long": {"tokens"},
}


@cache
def requests_of(name):
    return [decode(path.read_bytes()).spans for path in sorted((RECORDED / name).iterdir())]


def spans_of(name):
    return [span for request in requests_of(name) for span in request]


@cache
def run_of(name):
    (run,) = read_runs(spans_of(name))
    return run


@each_recording
def test_a_recording_is_read_as_it_happened(name):
    run, truth = run_of(name), TRUTH[name]
    lost = LOST_TO_THE_ATTRIBUTE_LIMIT.get(name, ())
    answered = [turn for turn in turns(run) if turn.error is None]
    assert run.trace_id in truth["trace_ids"]
    assert len(answered) == diagnose(run).turns == truth["model_turns"]
    assert bool(run.gaps) or not (lost or name.startswith(NO_CONTENT))
    if not name.startswith("openai_only_otel/"):
        assert [call.name for call in calls(run)] == truth["tool_names"]
    if not name.startswith(BARE_CLIENT):
        assert run.agent == truth["agent_name"]
    if "tokens" not in lost:
        assert sum(turn.input_tokens for turn in answered) == truth["input_tokens"]
        assert sum(turn.output_tokens for turn in answered) == truth["output_tokens"]
    if not name.startswith(NO_CONTENT):
        assert run.question.endswith(truth["user_input"])
        assert truth["system_prompt"] in run.instructions
        assert "answer" in lost or (answered[-1].text or None) == truth["final_answer"]
    if name != "openai_only_openinference/loop":
        endings = {"loop": Ending.CAPPED, "approval": Ending.PAUSED, "model_error": Ending.FAILED}
        assert run.ending == endings.get(name.partition("/")[2], Ending.FINISHED)


@each_recording
def test_a_recording_alerts_as_expected(name):
    diagnosis, truth = diagnose(run_of(name)), TRUTH[name]
    alerted = {finding.family for finding in diagnosis.findings if finding.severity == "alert"}
    if truth["expect"] is None:
        assert diagnosis.not_checked
        return
    assert alerted >= set(truth["expect"]) if truth["expect"] else not alerted
    if not (name.startswith(BARE_CLIENT) and name.endswith("/loop")):
        assert diagnosis.failed_tool_calls == truth["failed_tool_calls"]


@each_recording
def test_an_exported_run_reads_back_the_same(name):
    run = run_of(name)
    (back,) = load_runs(json.dumps(dump_run(run)).encode())
    assert back == run
    assert diagnose(back) == diagnose(run)


@each_recording
def test_order_and_resends_change_nothing(name):
    spans = spans_of(name) * 2
    random.Random(0).shuffle(spans)
    assert [run.steps for run in read_runs(spans)] == [run_of(name).steps]


@each_recording
def test_a_run_is_running_until_its_last_request(name):
    arrived = []
    for request in requests_of(name)[:-1] if len(TRUTH[name]["trace_ids"]) == 1 else ():
        arrived += request
        run = build_run(arrived, quiet=False)
        assert run is None or run.ending is Ending.RUNNING


@pytest.mark.parametrize("stack", ["pydantic_ai", "langchain_openinference", "openai_agents_openinference"])
def test_a_sub_agents_reply_does_not_finish_a_run_that_has_gone_quiet(stack):
    spans = sorted(spans_of(f"{stack}/subagent"), key=lambda span: span.end)
    last_turn = turns(run_of(f"{stack}/subagent"))[-1]
    for count in range(1, len(spans)):
        if spans[count - 1].end < last_turn.start and (run := build_run(spans[:count], quiet=True)):
            assert run.ending is Ending.RUNNING


@pytest.mark.parametrize(
    ("file", "turn_count", "tool_names"),
    [
        ("agent-prism/langfuse-1", 1, []),
        ("agent-prism/quo_tav_agent", 3, ["tavily_search", "tavily_extract"]),
        ("agent-prism/rag_earnings_agent", 1, []),
        ("langfuse/agno", 2, ["duckduckgo_search"]),
        ("langfuse/beeai", 3, ["wikipedia"]),  # Its second tool has no span.
        ("langfuse/crewai", 1, []),
        ("langfuse/google-adk", 2, ["say_hello"]),
        ("langfuse/koog", 2, ["HelloTool", "ByeTool"]),
        ("langfuse/langgraph", 2, ["Web-Search"]),
        ("langfuse/microsoft-agent", 2, ["get_weather"]),
        ("langfuse/pydantic-ai-2025", 1, []),
        (
            "langfuse/pydantic-ai-tools",
            4,
            ["get_pun_suggestion", "get_dad_joke_suggestion", "get_one_liner_suggestion"],
        ),
        ("langfuse/vercel", 1, ["getWeather"]),
    ],
)
def test_a_published_export_is_read_with_its_turns_and_calls(file, turn_count, tool_names):
    (path,) = PUBLIC.glob(f"{file}*.json")
    (run,) = load_runs(path.read_bytes())
    assert len(turns(run)) == turn_count
    assert [call.name for call in calls(run)] == tool_names
    assert all(call.result and call.arguments is not None for call in calls(run))
    assert run.question
    assert run.ending is Ending.FINISHED
