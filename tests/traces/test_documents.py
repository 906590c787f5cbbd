"""Transcripts and plain lists of steps."""

import json
import re

import jsonschema
import msgspec
import pytest

from analyzers.run import Ending, Passage, Phase, Retrieval, Tool
from analyzers.traces import dump_run
from analyzers.traces.documents.schema import PlainRun
from analyzers.traces.payloads import out_of_mcp
from tests.support.shared import ROOT
from tests.traces.builders import answers, asks, calls, load, outline, says, turns, user
from tests.traces.samples import DOCUMENTS, EPOCH, MESSAGES

SCHEMA = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(PlainRun)}


def test_results_find_their_calls_by_id_in_any_order():
    both = asks("read", "a", page=1)
    both["tool_calls"] += asks("read", "b", page=2)["tool_calls"]
    run = load([user("Go"), both, answers("two", "b"), answers("one", "a")])
    assert [(call.arguments, call.result, call.turn) for call in calls(run)] == [
        ({"page": 1}, "one", 1),
        ({"page": 2}, "two", 1),
    ]


@pytest.mark.parametrize("call_id", ["same", ""])
def test_a_reused_or_missing_id_belongs_to_the_latest_turn(call_id):
    run = load([user("Go"), asks("lost", call_id), asks("read", call_id), answers("text", call_id)])
    assert [call.result for call in calls(run)] == [None, "text"]


def test_the_older_function_call_form_is_read():
    asking = {"role": "assistant", "content": None, "function_call": {"name": "read", "arguments": '{"page": 1}'}}
    run = load([user("Go"), asking, {"role": "function", "name": "read", "content": "one"}])
    assert outline(run) == ["Go", ("read", {"page": 1}, "one", None)]


def test_anthropics_system_prompt_tools_and_error_flag_are_read():
    run = load(
        {
            "system": [{"type": "text", "text": "Be brief."}],
            "tools": [{"name": "read", "input_schema": {"type": "object"}}],
            "messages": [
                user("Go"),
                says([{"type": "tool_use", "id": "a", "name": "read", "input": {}}]),
                user([{"type": "tool_result", "tool_use_id": "a", "content": "No.", "is_error": True}]),
            ],
        }
    )
    assert (run.instructions, run.tools) == ("Be brief.", [Tool("read", "", {"type": "object"})])
    assert outline(run) == ["Go", ("read", {}, "No.", "")]


def test_a_search_that_the_provider_ran_is_a_call():
    search = {"type": "web_search_call", "id": "w", "action": {"query": "tides"}, "status": "completed"}
    run = load({"input": "When is high tide?", "output": [search, says("At noon.")]})
    assert outline(run) == ["When is high tide?", ("web_search", {"query": "tides"}, None, None), "At noon."]


def test_an_answer_handed_in_through_a_tool_is_a_reply():
    run = load([user("Go"), asks("final_answer", answer="Done."), answers("Done.")])
    assert outline(run) == ["Go", "Done."]
    assert not turns(run)[0].calls_tools


def test_a_tool_call_written_out_as_text_stays_text():
    written = json.dumps(asks("read")["tool_calls"])
    assert outline(load([user("Go"), says(written)])) == ["Go", written]


@pytest.mark.parametrize(
    ("result", "text", "error"),
    [
        ({"content": [{"type": "text", "text": "No."}], "isError": True}, "No.", ""),
        ({"type": "error-text", "value": "No."}, "No.", ""),
        ([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], "a\nb", None),
        ({"content": "An article", "author": "Kim"}, '{"content": "An article", "author": "Kim"}', None),
        ([{"text": "A passage", "score": 1}], '[{"text": "A passage", "score": 1}]', None),
        ([], "[]", None),
    ],
)
@pytest.mark.parametrize("write", [json.dumps, lambda value: value], ids=["as text", "as JSON"])
def test_envelopes_come_off_a_result_and_data_stays_whole(result, text, error, write):
    (call,) = calls(load([user("Go"), asks("read"), answers(write(result))]))
    assert (call.result, call.error) == (text, error)


def test_the_times_of_messages_time_the_steps():
    run = load([message | {"timestamp": EPOCH + 3 * index} for index, message in enumerate(MESSAGES)])
    assert ([step.seconds for step in run.steps], run.seconds) == ([0, 3, 3, 3], 9)


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({}, Ending.FINISHED),
        ({"status": "SUCCESS", "error": ""}, Ending.FINISHED),
        ({"status": "in_progress"}, Ending.RUNNING),
        ({"status": "awaiting approval"}, Ending.PAUSED),
        ({"status": "Limit reached"}, Ending.CAPPED),
        ({"status": "max_iterations"}, Ending.CAPPED),
        ({"status": "TIMEOUT"}, Ending.TIMED_OUT),
        ({"status": "error"}, Ending.FAILED),
        ({"status": "error", "error": "Step limit exceeded"}, Ending.CAPPED),
        ({"status": "failed", "error": "limit reached"}, Ending.CAPPED),
        ({"error": {"message": "Rate limit reached"}}, Ending.FAILED),
        ({"error": "The return limit is 30 days"}, Ending.FAILED),
        ({"error": "Crashed after tool call"}, Ending.FAILED),
    ],
)
@pytest.mark.parametrize("form", ["openai", "steps"])
def test_status_and_error_give_the_ending_which_survives_export(form, fields, ending):
    run = load(DOCUMENTS[form] | fields)
    assert run.ending is ending
    assert load(dump_run(run)) == run


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///etc/hosts", "https://a.example/x|y>", "https://"])
def test_only_a_web_address_becomes_the_link(url):
    assert load(DOCUMENTS["openai"] | {"url": url}).url == ""
    assert load(DOCUMENTS["openai"] | {"url": "https://a.example/x?y=1"}).url == "https://a.example/x?y=1"


def test_sentientones_names_are_understood():
    run = load(
        {
            "requestId": "req-7",
            "iterations": "3",
            "input": "Where is it?",
            "output": "I cannot tell.",
            "spans": [
                {"name": "rag.prefetch", "scores": [0.2], "durationMs": 500},
                {"name": "llm.call", "tokens": {"input": 9, "output": 2}, "ttft_ms": 250, "durationMs": 1000},
                {"name": "tool.execute", "tool": "track", "status": "TIMEOUT", "durationMs": 30_000},
                {"name": "synthesis.forced", "durationMs": 500},
            ],
        }
    )
    assert (run.trace_id, run.request_id, run.iterations, run.seconds) == ("req-7", "req-7", 3, 32)
    assert run.steps[1] == Retrieval("rag.prefetch", None, [Passage("", 0.2)], start=0, end=0.5)
    first = turns(run)[0]
    assert (first.calls_tools, first.input_tokens, first.first_token_seconds) == (True, 9, 0.25)
    assert outline(run) == ["Where is it?", ("track", None, None, "TIMEOUT"), "I cannot tell."]
    assert [step.kind for step in run.steps if isinstance(step, Phase)] == ["forced-answer"]


def test_fields_that_a_template_left_empty_count_as_absent():
    step = {"kind": "tool", "name": "read", "output": "", "error": "", "start": "", "input_tokens": "", "cost": None}
    assert outline(load({"trace_id": "", "status": "", "steps": [step]})) == [("read", None, "", None)]


def test_the_published_schema_is_the_generated_one():
    published = json.loads((ROOT / "docs/steps.schema.json").read_text())
    assert published == SCHEMA, "write SCHEMA to docs/steps.schema.json"


@pytest.mark.parametrize("form", DOCUMENTS)
def test_an_exported_run_fits_the_schema(form):
    jsonschema.validate(dump_run(load(DOCUMENTS[form])), SCHEMA)


def test_the_manuals_examples_are_read():
    transcript, steps = map(json.loads, re.findall(r"```json\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.S))
    jsonschema.validate(steps, SCHEMA)
    assert [len(calls(load(example))) for example in (transcript, steps)] == [1, 1]


IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}


@pytest.mark.parametrize(
    ("fields", "gap"),
    [
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "data:"}}])]}, "an image or a file"),
        ({"messages": [asks("look"), answers([{"type": "text", "text": "Page 1"}, IMAGE])]}, "an image or a file"),
        ({"input": [user("And the total?")], "previous_response_id": "resp_1"}, "earlier turns"),
    ],
)
def test_what_only_the_model_could_see_is_a_gap(fields, gap):
    (told,) = load(fields).gaps
    assert gap in told


def test_a_screenshot_is_a_result_that_we_do_not_know():
    assert calls(load([asks("look"), answers([IMAGE])]))[0].result is None


def test_a_list_of_files_in_a_result_is_data():
    listing = json.dumps([{"type": "image", "name": "a.png"}, {"type": "file", "name": "b.txt"}])
    run = load([asks("list"), answers(listing)])
    assert (calls(run)[0].result, run.gaps) == (listing, [])


def test_a_final_answer_step_is_the_reply():
    read = load({"steps": [{"kind": "tool", "name": "final_answer", "input": {"answer": "Yes."}, "output": "Yes."}]})
    assert (calls(read), turns(read)[-1].text) == ([], "Yes.")


@pytest.mark.parametrize(("given", "instructions"), [({}, None), ({"instructions": ""}, "")])
def test_an_empty_prompt_is_not_a_missing_one(given, instructions):
    assert load({"steps": []} | given).instructions == instructions


@pytest.mark.parametrize(
    ("result", "opened"),
    [
        ('{"jsonrpc": "2.0", "id": 7, "result": {"content": [{"type": "text", "text": "40"}]}}', ("40", False)),
        ("{'content': [{'type': 'text', 'text': 'No.'}], 'isError': True}", ("No.", True)),
        ("content=[TextContent(type='text', text='a'), TextContent(type='text', text=\"it's cu", ("a\nit's cu", False)),
        (
            '{"content": [{"type": "text", "text": "See:"}, {"type": "resource", "uri": "P-7"}], "isError": false}',
            ('See:\n{"type": "resource", "uri": "P-7"}', False),
        ),
        ('{"type": "text", "text": "Hello", "to": "Ann", "delivery": "failed"}', None),
    ],
)
def test_an_mcp_result_is_opened_without_losing_any_of_it(result, opened):
    assert out_of_mcp(result) == opened
