"""What a trace says beside its steps: whose run it is, why a reply ended, and which tools only read."""

import json

import pytest

from analyzers.traces import dump_run
from tests.traces.builders import agent, asks, load, model, run_of, says, span, turns, user
from tests.traces.samples import otlp

LABELS = {"session_id": "s1", "user_id": "u1", "release": "1.5.0", "environment": "staging"}


def labels(run):
    return {name: getattr(run, name) for name in LABELS}


@pytest.mark.parametrize(
    ("attributes", "resource"),
    [
        ({"session.id": "s1", "user.id": "u1"}, {"service.version": "1.5.0", "deployment.environment": "staging"}),
        ({"metadata": json.dumps(LABELS)}, {}),
        ({f"traceloop.association.properties.{name}": value for name, value in LABELS.items()}, {}),
        ({"langsmith.run.extra": {"metadata": LABELS}, "langsmith.run.session_id": "a project"}, {}),
    ],
)
def test_labels_are_read_from_spans_and_survive_an_export(attributes, resource):
    root = agent("desk", 0, 2, attributes, resource=resource)
    run = run_of(root, model(0, 1, [user("Hi")], says("Hello"), parent=root))
    assert labels(run) == labels(load(dump_run(run))) == LABELS


def test_labels_are_read_from_documents():
    assert labels(load({"messages": [user("Hi")], **LABELS})) == labels(load({"steps": [], **LABELS})) == LABELS


@pytest.mark.parametrize(("reason", "cut"), [("length", "length"), ("SAFETY", "filter"), ("stop", None)])
def test_a_reply_that_was_cut_off_is_known_in_every_form(reason, cut):
    stopped = says("It is") | {"finish_reason": reason}
    flattened = {
        "openinference.span.kind": "LLM",
        "llm.output_messages.0.message.content": "It is",
        "llm.finish_reason": "stop",
        "output.value": json.dumps({"incomplete_details": {"reason": reason}}),
    }
    for run in (
        run_of(model(0, 1, [user("Hi")], says("It is"), attributes={"gen_ai.response.finish_reasons": [reason]})),
        run_of(model(0, 1, [user("Hi")], stopped)),
        run_of(span("Response", 0, 1, attributes=flattened)),
        load({"messages": [user("Hi"), stopped]}),
        load({"input": "Hi", "output": [says("It is")], "incomplete_details": {"reason": reason}}),
        load({"steps": [{"kind": "model", "output": "It is", "finish_reason": reason}]}),
    ):
        assert turns(run)[-1].cut_off == turns(load(dump_run(run)))[-1].cut_off == cut


def test_an_empty_reply_differs_from_one_that_was_not_recorded():
    for output, text in ((says(""), ""), (None, None)):
        run = run_of(model(0, 1, [user("Hi")], output))
        assert turns(run)[-1].text == turns(load(dump_run(run)))[-1].text == text


def test_mcp_annotations_say_what_a_tool_does():
    tools = [{"name": "look", "annotations": {"readOnlyHint": True, "idempotentHint": False}}, {"name": "pay"}]
    traced = run_of(model(0, 1, [user("Hi")], says("Hello"), attributes={"gen_ai.tool.definitions": json.dumps(tools)}))
    for run in (traced, load(dump_run(traced)), load({"messages": [user("Hi")], "tools": tools})):
        assert [(tool.read_only, tool.idempotent) for tool in run.tools] == [(True, False), (None, None)]


def test_langchain_has_the_annotations_on_the_tools_span():
    root = agent("desk", 0, 2)
    turn = model(0, 1, [user("Hi")], asks("look"), parent=root, attributes={"gen_ai.tool.definitions": '["look"]'})
    metadata = {"openinference.span.kind": "TOOL", "metadata": '{"readOnlyHint": true}'}
    assert run_of(root, turn, span("look", 1, 2, parent=root, attributes=metadata)).tools[0].read_only


def test_a_crowded_resource_keeps_the_runs_labels():
    resource = {f"k8s.label.{number}": "x" * 10 for number in range(200)} | {"user.id": "u" * 100}
    request = otlp()
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in resource.items()]
    request["resourceSpans"][0]["resource"] = {"attributes": pairs}
    assert load(request).user_id == "u" * 100
