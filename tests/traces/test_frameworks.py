"""Real frameworks, recorded against a scripted model: a ticket agent, whose question names the scenario.

Each file holds one stack's OTLP requests, without stack traces and host attributes. Every model call that was
answered used 100 input tokens.
"""

import gzip
from functools import cache
from pathlib import Path

import pytest

from analyzers.run import Ending, ToolCall, UserMessage
from analyzers.traces import load_runs
from tests.traces.builders import calls, turns

RECORDINGS = Path(__file__).parent / "recordings"
FULL = [
    "langchain_langfuse",
    "openai_agents_responses",
    "pydantic_ai_and_openai_client",
    "strands_latest_conventions",
    "vercel_ai6",
    "vercel_ai6_streaming",
    "vercel_ai7",
]
BARE = ["anthropic_openinference", "openai_responses_openinference", "openai_responses_openllmetry"]
ALL = [*FULL, *BARE, "agno", "llamaindex", "microsoft_agent_framework"]


@cache
def runs_of(stack):
    return load_runs(gzip.decompress((RECORDINGS / f"{stack}.jsonl.gz").read_bytes()))


def run_of(stack, scenario):
    (run,) = [run for run in runs_of(stack) if run.question.startswith(scenario)]
    return run


@pytest.mark.parametrize("stack", ALL)
def test_a_healthy_run_has_its_calls_tokens_and_answer(stack):
    run = run_of(stack, "healthy")
    assert [(call.name, call.arguments) for call in calls(run)] == [
        ("get_ticket", {"ticket": "TK-4410"}),
        ("get_owner", {"ticket": "TK-4410"}),
    ]
    assert calls(run)[1].result == "Mara Quist" or stack in BARE
    assert [(turn.calls_tools, turn.input_tokens) for turn in turns(run)] == [(True, 100), (True, 100), (False, 100)]
    assert turns(run)[-1].text == "Ticket TK-4410 is open and Mara Quist owns it."
    assert "Mara Quist" in turns(run)[-1].input[-1].text
    assert "Answer from the ticket system." in run.instructions
    assert "get_ticket" in [tool.name for tool in run.tools]
    assert run.agent == ("helpdesk" if stack in (*BARE, "llamaindex") else "triage")
    assert (run.ending, run.gaps) == (Ending.FINISHED, [])


@pytest.mark.parametrize("stack", ALL)
def test_a_failed_call_keeps_its_error(stack):
    (call,) = calls(run_of(stack, "ignored"))
    told = "Error details are redacted" if stack == "openai_agents_responses" else "403 Forbidden"
    assert told in (call.result if stack in BARE else call.error)


@pytest.mark.parametrize("stack", [*FULL, "llamaindex"])
def test_a_step_cap_is_recognised_however_it_shows(stack):
    assert run_of(stack, "loop").ending is Ending.CAPPED


@pytest.mark.parametrize("stack", ALL)
def test_losing_the_model_fails_the_run(stack):
    run = run_of(stack, "model_error")
    assert run.ending is Ending.FAILED
    assert "Rate limit reached" in run.error


@pytest.mark.parametrize("stack", [stack for stack in ALL if stack != "llamaindex"])
def test_parallel_calls_share_a_turn(stack):
    parallel = calls(run_of(stack, "parallel"))
    assert len({call.arguments["ticket"] for call in parallel}) == len(parallel) == 5
    assert all(call.arguments["ticket"] in call.result for call in parallel)
    assert {call.turn for call in parallel} == {1}


@pytest.mark.parametrize("stack", FULL)
def test_a_sub_agents_steps_replace_the_call_that_handed_over(stack):
    run = run_of(stack, "subagent")
    assert [(call.name, call.sub_agent) for call in calls(run)] == [
        ("get_ticket", "specialist"),
        ("get_owner", "specialist"),
    ]
    assert [step.sub_agent for step in run.steps if isinstance(step, UserMessage)] == ["", "specialist"]
    assert [turn.sub_agent for turn in turns(run)] == ["", "specialist", "specialist", "specialist", ""]


@pytest.mark.parametrize("stack", FULL)
def test_a_call_that_awaits_approval_pauses_the_run_and_is_not_counted(stack):
    run = run_of(stack, "approval")
    assert (run.ending, [call.name for call in calls(run)]) == (Ending.PAUSED, ["get_ticket"])


@pytest.mark.parametrize("stack", FULL)
def test_a_later_turn_keeps_the_earlier_one_apart(stack):
    run = run_of(stack, "second")
    assert not calls(run)
    assert [step.result for step in run.earlier if isinstance(step, ToolCall)][-1] == "Mara Quist"


def test_a_handoff_is_not_a_tool_call_and_the_new_agent_answers_the_user():
    run = run_of("openai_agents_responses", "handoff")
    assert [call.name for call in calls(run)] == ["get_ticket"]
    assert (turns(run)[-1].text, turns(run)[-1].sub_agent) == ("TK-4410 is open.", "")


def test_code_that_calls_tools_is_no_reply_and_its_final_answer_is():
    run = run_of("smolagents_code_agent", "New task:\nhealthy")
    assert [call.name for call in calls(run)] == ["get_ticket", "get_owner"]
    assert [turn.text for turn in turns(run) if not turn.calls_tools] == [
        "Ticket TK-4410 is open and Mara Quist owns it."
    ]
    assert run_of("smolagents_code_agent", "New task:\nloop").ending is Ending.CAPPED
