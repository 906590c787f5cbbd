import json

import pytest

from analyzers.run import Ending, Message, Phase, Retrieval
from analyzers.traces import Event
from tests.traces.builders import agent, answers, asks, calls, model, outline, run_of, says, span, tool, turns, user

QUESTION = [user("Stock of nails?")]
ASKING = asks("stock", item="nails")
HISTORY = [*QUESTION, ASKING, answers("40")]
OUTLINE = ["Stock of nails?", ("stock", {"item": "nails"}, "40", None), "Forty."]


def steps_under(parent):
    return [
        model(1, 2, QUESTION, ASKING, parent=parent),
        tool("stock", 2, 3, {"item": "nails"}, "40", parent=parent),
        model(3, 4, HISTORY, says("Forty."), parent=parent),
    ]


@pytest.mark.parametrize(
    "attributes",
    [
        {"http.request.method": "GET", "status": "ok"},
        {"db.system": "postgresql"},
        {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "m"},
        {"gen_ai.request.model": "text-embedding-3-small"},
        {"openinference.span.kind": "EMBEDDING"},
        {"llm.request.type": "embedding", "gen_ai.request.model": "m"},
    ],
)
def test_a_trace_that_is_no_agents_gives_no_run(attributes):
    assert run_of(span("work", 0, 1, attributes=attributes)) is None


def test_a_rootless_run_finishes_only_once_quiet_and_only_on_a_reply():
    steps = steps_under("missing")
    assert run_of(*steps, quiet=False).ending is Ending.RUNNING
    assert run_of(*steps[:2]).ending is Ending.RUNNING
    assert (run_of(*steps).ending, run_of(*steps).has_root) == (Ending.FINISHED, False)


def test_a_rootless_run_ends_with_its_agent_span_once_quiet():
    top = agent("shop", 0, 5, parent="missing", error="Boom")
    assert run_of(top, *steps_under(top)[:2], quiet=False).ending is Ending.RUNNING
    assert run_of(top, *steps_under(top)[:2]).ending is Ending.FAILED


def test_a_span_with_a_remote_parent_is_the_root_unless_it_is_only_a_tools_server():
    top = agent("shop", 0, 5, parent="gateway", local_root=True)
    assert run_of(top, *steps_under(top), quiet=False).ending is Ending.FINISHED
    server = tool("stock", 2, 3, parent="client", local_root=True)
    assert run_of(server, quiet=False).ending is Ending.RUNNING


def test_a_bare_call_that_asks_for_a_tool_runs_until_quiet():
    call = model(1, 2, QUESTION, ASKING)
    assert run_of(call, quiet=False).ending is Ending.RUNNING
    assert (run_of(call).ending, calls(run_of(call))[0].result) == (Ending.FINISHED, None)


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"error": "limit reached"}, Ending.CAPPED),
        ({"error": "Gave up after 8 iterations"}, Ending.CAPPED),
        ({"error": "Rate limit reached"}, Ending.FAILED),
        ({"error": "TIMEOUT"}, Ending.TIMED_OUT),
        ({"attributes": {"status": "TIMEOUT"}}, Ending.TIMED_OUT),
        ({"attributes": {"run.status": "limit reached"}}, Ending.CAPPED),
        ({"error": "GraphInterrupt(())"}, Ending.PAUSED),
        ({"error": "", "events": [Event("exception", 4, {"exception.type": "GeneratorExit"})]}, Ending.FINISHED),
    ],
)
def test_the_root_says_how_the_run_ended(fields, ending):
    root = agent("shop", 0, 5, **fields)
    assert run_of(root, *steps_under(root)).ending is ending


def test_a_run_that_is_meant_to_end_on_a_tool_is_not_capped():
    root = agent("shop", 0, 5, {"gen_ai.response.finish_reasons": ["tool-calls"]})
    first, stock, _ = steps_under(root)
    assert run_of(root, first, stock).ending is Ending.FINISHED
    for name, ending in (("submit", Ending.FINISHED), ("stock", Ending.CAPPED)):
        last = model(3, 4, HISTORY, asks(name, "c2"), parent=root), tool(name, 4, 5, parent=root)
        assert run_of(root, first, stock, *last).ending is ending


def test_an_error_loses_its_traceback():
    root = agent("shop", 0, 5)
    failed = tool("stock", 1, 2, parent=root, error="KeyError('item')Traceback (most recent call last):\n  File ...")
    assert calls(run_of(root, failed))[0].error == "KeyError: item"


def test_a_tool_that_has_a_model_sum_up_what_it_fetched_is_still_a_tool():
    root = agent("shop", 0, 5)
    first, stock, last = steps_under(root)
    summary = model(2.1, 2.9, [user("Sum up: " + "a long page " * 50)], says("40"), parent=stock)
    run = run_of(root, first, stock, summary, last)
    assert [call.result for call in calls(run)] == ["40"]
    assert [turn.sub_agent for turn in turns(run)] == ["", "stock", ""]


def test_a_hand_off_that_fails_counts_as_a_failed_call():
    root = agent("shop", 0, 5)
    handing = tool("ask_expert", 1, 3, {"task": "Count"}, None, parent=root, error="Expert crashed")
    inner = model(1, 2, [user("Count")], ASKING, parent=handing)
    assert [(call.name, call.error) for call in calls(run_of(root, handing, inner))] == [
        ("ask_expert", "Expert crashed")
    ]


def test_a_call_that_two_layers_recorded_counts_once():
    root = agent("shop", 0, 5)
    first, stock, last = steps_under(root)
    copies = [
        model(1.1, 1.9, QUESTION, ASKING, name="client", parent=first),
        tool("stock", 2.1, 2.9, parent=stock),
        model(3.1, 3.9, HISTORY, says("Forty."), name="client", parent=root),
    ]
    run = run_of(root, first, stock, last, *copies)
    assert (outline(run), [turn.input_tokens for turn in turns(run)]) == (OUTLINE, [10, 10])


def test_calls_of_models_side_by_side_are_not_taken_for_copies():
    root = agent("shop", 0, 5)
    samples = [model(1, end, QUESTION, says("Forty."), parent=root) for end in (2, 3)]
    other = model(1.5, 1.9, QUESTION, says("Fifty."), name="chat small", parent=root)
    assert len(turns(run_of(root, *samples, other))) == 3


def test_a_guardrail_that_runs_beside_a_turn_does_not_double_its_calls():
    root = agent("shop", 0, 5)
    guardrail = model(1.1, 1.5, QUESTION, says("safe"), parent=root)
    assert [call.result for call in calls(run_of(root, guardrail, *steps_under(root)))] == ["40"]


def test_a_new_question_within_a_trace_is_a_step():
    root = agent("shop", 0, 9)
    later = model(6, 7, [*HISTORY, says("Forty."), user("Thanks")], says("Welcome."), parent=root)
    assert outline(run_of(root, *steps_under(root), later)) == [*OUTLINE, "Thanks", "Welcome."]


def test_a_models_input_is_given_only_where_it_is_whole():
    root = agent("shop", 0, 5)
    first, stock, last = steps_under(root)
    assert turns(run_of(root, first, stock, last))[-1].input[-1] == Message("tool", "40", "c1")
    only_news = model(3, 4, [answers("40")], says("Forty."), parent=root)
    assert turns(run_of(root, first, stock, only_news))[-1].input is None


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.operation.name": "chat"},
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text"}]}]',
            "gen_ai.output.messages": '[{"role": "assistant", "parts": [{"type": "text"}]}]',
        },
        {"gen_ai.operation.name": "chat", "gen_ai.output.messages": '[{"role": "assistant", "parts": [{"ty'},
        {"openinference.span.kind": "LLM", "input.value": "__REDACTED__", "output.value": "__REDACTED__"},
        {"langsmith.span.kind": "llm", "gen_ai.prompt": "{}", "gen_ai.completion": "{}"},
    ],
)
def test_content_that_was_withheld_or_cut_short_reads_as_not_recorded(attributes):
    run = run_of(span("chat", 0, 1, attributes=attributes))
    assert [(turn.text, turn.input) for turn in turns(run)] == [(None, None)]
    assert "content capture" in run.gaps[0]


def test_a_structured_answer_is_the_turns_text():
    attributes = {"langfuse.observation.type": "generation", "langfuse.observation.output": '{"stock": 40}'}
    assert turns(run_of(span("chat", 0, 1, attributes=attributes)))[0].text == '{"stock": 40}'


def test_sentientones_names_are_understood_on_spans():
    root = span("chat", 0, 5, attributes={"request_id": "req-7", "iterations": 2})
    run = run_of(
        root,
        span("rag.prefetch", 0, 1, parent=root, attributes={"top_score": 0.2}),
        span("tool.execute", 1, 2, parent=root, attributes={"tool.name": "stock", "output": "40"}),
        span("synthesis.forced", 2, 3, parent=root),
        span("answer.cached", 3, 4, parent=root),
    )
    assert (run.request_id, run.iterations, outline(run)) == ("req-7", 2, [("stock", None, "40", None)])
    assert [step.passages[0].score for step in run.steps if isinstance(step, Retrieval)] == [0.2]
    assert [step.kind for step in run.steps if isinstance(step, Phase)] == ["forced-answer", "cached-answer"]


@pytest.mark.parametrize(
    ("name", "service", "expected"),
    [
        ("shop", "api", "shop"),
        ("LangGraph", "api", "api"),
        ("LangGraph", "unknown_service:python", "LangGraph"),
        ("171105b7-59dd-49c0-9677-0b95395aa46a", "unknown_service", "agent"),
    ],
)
def test_the_agents_name_is_one_that_stays_the_same_and_says_most(name, service, expected):
    root = agent(name, 0, 5, resource={"service.name": service, "deployment.environment.name": "staging"})
    run = run_of(root, *steps_under(root))
    assert (run.agent, run.environment) == (expected, "staging")


def test_parent_cycles_and_times_that_run_backwards_do_no_harm():
    first, stock, last = steps_under("missing")
    loop = span("loop", 9, 0)
    loop.parent_id = first.parent_id = stock.parent_id = last.parent_id = loop.span_id
    assert outline(run_of(loop, first, stock, last)) == OUTLINE


def test_a_span_that_names_its_tool_differently_is_still_the_call_that_was_asked_for():
    root = agent("shop", 0, 5)
    first, _, last = steps_under(root)
    renamed = tool("count_stock", 2, 3, {"item": "nails"}, "40", parent=root)
    assert [call.name for call in calls(run_of(root, first, renamed, last))] == ["count_stock"]


def test_a_user_may_say_the_same_thing_twice():
    root = agent("shop", 0, 9)
    again = model(6, 7, [*HISTORY, says("Forty."), *QUESTION], says("Still forty."), parent=root)
    assert outline(run_of(root, *steps_under(root), again)) == [*OUTLINE, OUTLINE[0], "Still forty."]


def test_a_loop_whose_tools_never_have_spans_is_not_waiting_for_approval():
    root = agent("shop", 0, 5)
    run = run_of(
        root, model(1, 2, QUESTION, ASKING, parent=root), model(3, 4, HISTORY, asks("stock", "c2"), parent=root)
    )
    assert (run.ending, [call.result for call in calls(run)]) == (Ending.FINISHED, ["40", None])


def test_a_history_that_the_provider_keeps_is_a_gap():
    attributes = {"openinference.span.kind": "LLM", "input.value": "And the total?", "output.value": "Forty."}
    attributes["llm.invocation_parameters"] = '{"previous_response_id": "resp_1"}'
    run = run_of(span("Response", 0, 1, attributes=attributes))
    assert (turns(run)[0].input, "earlier turns" in run.gaps[0]) == (None, True)


def test_a_graph_node_called_agent_does_not_end_a_rootless_run():
    node = agent("agent", 1, 2, parent="missing")
    first = model(1, 2, QUESTION, ASKING, parent=node)
    assert run_of(node, first).ending is Ending.RUNNING
    assert run_of(node, first, tool("stock", 2, 3, parent="missing", error="503")).ending is Ending.RUNNING


def test_attributes_that_only_a_copy_lost_leave_no_gap():
    root = agent("shop", 0, 5)
    first, *rest = steps_under(root)
    copy = model(1.1, 1.9, QUESTION, None, name="client", parent=first, dropped_attributes=9)
    assert run_of(root, first, copy, *rest).gaps == []


@pytest.mark.parametrize(("task", "sub_agents"), [("Count the nails.", {"", "counter"}), ("Sweep up.", {""})])
def test_an_agent_beside_a_tool_is_its_sub_agent_if_it_was_given_the_tools_task(task, sub_agents):
    root = agent("shop", 0, 10)
    question, request = [user("Stock of nails?")], asks("ask_counter", task="Count the nails.")
    helper = agent("counter", 2.1, 3.9, {"gen_ai.input.messages": json.dumps([user(task)])}, parent=root)
    run = run_of(
        root,
        model(0, 1, question, request, parent=root),
        tool("ask_counter", 2, 4, {"task": "Count the nails."}, "40", parent=root),
        helper,
        model(2.2, 3.8, [user(task)], says("40"), parent=helper),
        model(5, 6, [*question, request, answers("40")], says("Forty."), parent=root),
    )
    assert {turn.sub_agent for turn in turns(run)} == sub_agents
    assert (task in run.question) is (len(sub_agents) == 1)
