"""Stacks that keep a run's steps somewhere other than one span each."""

import json

import pytest

from analyzers import diagnose
from analyzers.run import Ending, UserMessage
from analyzers.traces import decode, dump_run, load_runs, read_runs, unread_scopes
from analyzers.traces.conversation import HISTORY_IS_ELSEWHERE, RESULT_WITHOUT_CALL, SESSION_BEGAN_EARLIER
from analyzers.traces.values import dig, parsed_repr
from tests.support.recordings import STACKS, alerts_of, requests_in, runs_in, spans_in
from tests.support.shared import SHARED, needs_shared
from tests.traces.builders import agent, asks, calls, model, run_of, says, span, tool, turns, user

NAMES = [name.removesuffix("-healthy") for name in STACKS if name.endswith("-healthy")]
TRACES = SHARED / "traces"


@pytest.mark.parametrize("stack", NAMES)
def test_a_healthy_run_is_read_whole(stack):
    (run,) = runs_in(STACKS[f"{stack}-healthy"])
    order, shipment = calls(run)
    assert (order.name.endswith("get_order"), shipment.name.endswith("get_shipment")) == (True, True)
    assert order.arguments["order_id"] in run.question
    assert shipment.arguments["tracking"] == (dig(order.result, "result") or parsed_repr(order.result))["tracking"]
    assert [turn.calls_tools for turn in turns(run)] == [True, True, False]
    assert shipment.arguments["tracking"] in turns(run)[-1].text
    assert "." not in run.agent
    assert (run.ending, run.gaps, alerts_of([run])) == (Ending.FINISHED, [], set())
    assert load_runs(json.dumps(dump_run(run)).encode()) == [run]


@pytest.mark.parametrize("stack", NAMES)
def test_a_concealed_failure_alerts(stack):
    (run,) = runs_in(STACKS[f"{stack}-ignored_error"])
    assert (diagnose(run).failed_tool_calls, alerts_of([run])) == (1, {"error", "hallucination"})


def test_each_question_to_a_provider_that_keeps_the_history_is_a_run_with_that_history():
    spans = spans_in(requests_in(STACKS["openai_responses_server_history-chat"]))
    for arrived in spans, spans[::-1]:
        runs = sorted(read_runs(arrived), key=lambda run: run.start)
        assert [(len(calls(run)), run.gaps) for run in runs] == [(2, []), (0, []), (0, [])]
        assert runs[2].earlier == runs[0].steps + runs[1].steps
    assert [run.gaps for run in read_runs(spans[1:])] == [[HISTORY_IS_ELSEWHERE, RESULT_WITHOUT_CALL]] * 3


@pytest.mark.parametrize(("call_id", "results"), [("call_5f2c9e1d7b3a4c60", ["ok"]), ("call_1", [None])])
def test_without_a_previous_response_a_result_is_joined_to_its_call_by_a_unique_id(call_id, results):
    result = {"type": "function_call_output", "call_id": call_id, "output": "ok"}
    spans = model(0, 1, [user("Hi")], asks("look", call_id)), model(2, 3, [result], says("Hello"), trace="t2")
    run, *others = read_runs(spans)
    assert [call.result for call in calls(run)] == results
    assert all(other.gaps == [RESULT_WITHOUT_CALL] for other in others)


def test_a_model_span_that_is_only_open_while_its_tools_run_is_one_turn():
    first = model(0, 3, [user("Hi")], asks("look"))
    run = run_of(first, tool("look", 1, 3, parent=first))
    assert [(turn.start, turn.end) for turn in turns(run)] == [(0, 1)]


def test_a_model_span_that_goes_on_after_its_tools_answered_them_even_without_content():
    whole = model(0, 4, [], None)
    run = run_of(whole, tool("look", 1, 2, parent=whole), tool("look", 1, 2.5, parent=whole))
    assert [(turn.calls_tools, round(turn.start, 3), turn.end) for turn in turns(run)] == [
        (True, 0, 1),
        (False, 2.5, 4),
    ]


def test_calls_through_litellms_proxy_are_joined():
    history = [user("Hi"), asks("look"), {"role": "tool", "tool_call_id": "c1", "content": "ok"}, says("Hello")]
    spans = []
    for start in 1, 3:
        root = span("POST /chat", start, start + 1.5, trace=f"t{start}")
        route = {"http.route": "/chat"}
        spans.append(
            span("Received Proxy Server Request", start, start, parent=root, trace=f"t{start}", attributes=route)
        )
        own = {"hidden_params": "{}", "gen_ai.operation.name": "acompletion"}
        spans += (
            root,
            model(start, start + 1, history[:start], history[start], parent=root, trace=root.trace_id, attributes=own),
        )
    (run,) = read_runs(spans)
    assert [(call.name, call.result) for call in calls(run)] == [("look", "ok")]


def test_a_haystack_pipelines_components_are_steps():
    def component(kind, start, given, returned):
        content = {"haystack.component.input": json.dumps(given), "haystack.component.output": json.dumps(returned)}
        return span(
            "haystack.component.run",
            start,
            start + 1,
            parent=root,
            attributes={"haystack.component.type": kind} | content,
        )

    root = span("haystack.pipeline.run", 0, 3)
    run = run_of(
        root,
        component("InMemoryBM25Retriever", 0, {"query": "hours"}, {"documents": [{"content": "9 to 5", "score": 0.7}]}),
        component("OpenAIChatGenerator", 1, {"messages": [user("Hours?")]}, {"replies": [says("9 to 5")]}),
    )
    assert (run.agent, run.question, run.steps[1].passages[0].score, turns(run)[0].text) == (
        "agent",
        "Hours?",
        0.7,
        "9 to 5",
    )


def test_geminis_envelopes_are_taken_off_a_result():
    for envelope in (
        {"result": '{"error": "403"}'},
        {"id": "adk-1", "name": "look", "response": {"result": '{"error": "403"}'}},
    ):
        assert calls(run_of(tool("look", 0, 1, result=json.dumps(envelope))))[0].result == '{"error": "403"}'


def test_a_later_prompt_to_claude_code_is_checked_once_the_sessions_start_is_known():
    def prompt(number):
        attributes = {"span.type": "interaction", "session.id": "s1", "interaction.sequence": number}
        root = span(
            "claude_code.interaction",
            number,
            number + 1,
            trace=f"t{number}",
            attributes=attributes | {"user_prompt": f"Task {number}"},
        )
        return [root, model(number, number + 1, [], says(f"Done {number}"), parent=root, trace=root.trace_id)]

    assert [run.gaps for run in read_runs(prompt(1) + prompt(2))] == [[], []]
    assert [run.gaps for run in read_runs(prompt(2) + prompt(3))] == [[SESSION_BEGAN_EARLIER]] * 2


def test_an_mcp_servers_own_span_is_no_run_and_no_fault():
    served = tool("look", 0, 1)
    served.attributes["mcp.method.name"] = "tools/call"
    assert (run_of(served), unread_scopes([served])) == (None, {})


def test_dropped_spans_are_counted_only_for_ai_libraries():
    spans = [
        span("step", 0, 1, scope="crewai.telemetry"),
        span("step", 0, 1, scope="acme", attributes={"gen_ai.step": "x"}),
        span("GET /", 0, 1, scope="opentelemetry.instrumentation.aiohttp_server"),
        span(
            "embed",
            0,
            1,
            scope="openinference.instrumentation.openai",
            attributes={"openinference.span.kind": "EMBEDDING"},
        ),
    ]
    assert unread_scopes(spans) == {"crewai.telemetry": 1, "acme": 1}


def test_calls_that_a_turns_output_lacks_are_taken_from_the_next_input():
    root, history = (
        agent("desk", 0, 4),
        [user("Hi"), asks("look"), {"role": "tool", "tool_call_id": "c1", "content": "ok"}],
    )
    run = run_of(root, model(0, 1, history[:1], None, parent=root), model(2, 3, history, says("Hello"), parent=root))
    assert ([(call.name, call.result) for call in calls(run)], run.gaps) == ([("look", "ok")], [])


@needs_shared
@pytest.mark.parametrize("pair", sorted(TRACES.glob("langfuse_rewritten/*")), ids=lambda path: path.name)
def test_a_trace_polled_from_langfuse_reads_as_it_does_when_pushed(pair):
    def verdict(file):
        (run,) = runs_in(pair / file)
        diagnosis = diagnose(run)
        asked = [step.text for step in run.steps if isinstance(step, UserMessage)]
        return run.agent, run.ending, asked, diagnosis.turns, diagnosis.tool_calls, [f.check for f in diagnosis.alerts]

    assert verdict("langfuse.json.gz") == verdict("otlp.json.gz")


@needs_shared
@pytest.mark.parametrize(
    "file", [*TRACES.glob("files/other/*"), *TRACES.glob("public/more/*.json")], ids=lambda path: path.name
)
def test_another_vendors_format_is_refused_with_what_we_take(file):
    with pytest.raises(ValueError, match=r"no known format: expected .* OTLP"):
        decode(file.read_bytes())
