"""What is particular to Langfuse, LangSmith and Phoenix."""

import json

import pytest

from analyzers.run import Ending, Passage, Retrieval, UserMessage
from analyzers.traces import build_run, decode_document, read_runs
from tests.traces.builders import calls, load, outline, turns
from tests.traces.samples import ANSWER, LANGSMITH_RUNS, MESSAGES, OBSERVATIONS, OUTLINE, PHOENIX_SPANS, QUESTION


def changed(records, index, **fields):
    return [record | fields if position == index else record for position, record in enumerate(records)]


def test_langfuse_gives_tokens_cost_and_time_to_first_token():
    usage = {"input": 30, "input_cached_tokens": 70, "output": 5, "total": 105}
    fields = {"usageDetails": usage, "totalCost": 0.25, "completionStartTime": "2026-09-21T14:13:20.5Z", "model": "m"}
    turn = turns(load(changed(OBSERVATIONS, 1, **fields)))[0]
    assert (turn.input_tokens, turn.output_tokens, turn.cost, turn.first_token_seconds) == (100, 5, 0.25, 0.5)


def test_langfuses_level_marks_a_failure():
    assert calls(load(changed(OBSERVATIONS, 2, level="ERROR", statusMessage="No key")))[0].error == "No key"


def test_a_plain_span_that_the_model_asked_for_by_name_is_a_tool_call():
    assert outline(load(changed(OBSERVATIONS, 2, type="SPAN"))) == OUTLINE


def test_metadata_that_langfuse_cut_short_does_not_hide_the_whole_output():
    metadata = {"attributes.gen_ai.operation.name": "chat", "attributes.gen_ai.output.messages": "[{" + "x" * 198}
    assert outline(load(changed(OBSERVATIONS, 3, metadata=metadata))) == OUTLINE


def test_a_langfuse_root_may_have_a_parent():
    spans = decode_document(changed(OBSERVATIONS, 0, parentObservationId="elsewhere", isRootObservation=True)).spans
    assert build_run(spans, quiet=False).ending is Ending.FINISHED


def test_a_poller_can_add_the_link_and_finds_what_it_needs_for_one():
    spans = decode_document({"data": OBSERVATIONS}).spans
    spans[0].resource["agentrun.url"] = f"https://langfuse.example/project/{spans[0].attributes['langfuse.project.id']}"
    assert build_run(spans, quiet=False).url == "https://langfuse.example/project/p1"
    assert not spans[1].resource


@pytest.mark.parametrize("order", [1, -1])
def test_a_langsmith_patch_completes_its_post_in_either_order(order):
    posted = {"post": changed(LANGSMITH_RUNS, 3, end_time=None, outputs={})}
    patched = {"patch": [LANGSMITH_RUNS[3] | {"inputs": None}]}
    (run,) = read_runs(span for batch in (posted, patched)[::order] for span in decode_document(batch).spans)
    assert run == load(LANGSMITH_RUNS)


def test_a_pending_langsmith_root_is_running():
    spans = decode_document(changed(LANGSMITH_RUNS, 0, end_time=None, outputs=None)[:3]).spans
    run = build_run(spans, quiet=True)
    assert (run.ending, run.has_root) == (Ending.RUNNING, True)


def test_a_webhooks_root_run_is_read_from_the_conversation_in_its_output():
    root = LANGSMITH_RUNS[0] | {"outputs": {"messages": MESSAGES}}
    assert outline(load({"rule_id": "r", "start_time": "2026-09-21T14:00:00", "runs": [root]})) == OUTLINE


def test_an_answer_without_its_steps_is_not_judged():
    run = load({"rule_id": "r", "runs": LANGSMITH_RUNS[:1]})
    assert [step.text for step in run.steps if isinstance(step, UserMessage)] == [QUESTION]
    assert not turns(run)
    assert "no model or tool spans" in run.gaps[0]


def test_the_output_that_phoenix_makes_up_for_a_model_span_is_not_the_answer():
    sent = {"llm.request.type": "chat", "gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": ANSWER}
    added = {"output.value": '{"id": "chatcmpl-8841", "model": "m"}'}
    assert turns(load(changed(PHOENIX_SPANS, 3, attributes=sent | added)))[-1].text == ANSWER


def test_a_phoenix_span_at_the_usual_attribute_limit_may_have_lost_some():
    full = PHOENIX_SPANS[3]["attributes"] | {f"filler.{number}": number for number in range(128)}
    assert load(PHOENIX_SPANS).gaps == []
    assert "lost attributes" in load(changed(PHOENIX_SPANS, 3, attributes=full)).gaps[0]


def test_phoenixs_nested_attributes_read_like_flat_ones():
    message = {"message": {"role": "assistant", "content": ANSWER}}
    nested = {"llm": {"output_messages": [message], "token_count": {"prompt": 7, "completion": 2}}}
    turn = turns(load(changed(PHOENIX_SPANS, 3, attributes=nested)))[-1]
    assert (turn.text, turn.input_tokens) == (ANSWER, 7)


@pytest.mark.parametrize(
    ("documents", "passages"),
    [
        ({}, []),
        ({"0.document.content": "a", "0.document.score": 0.4}, [Passage("a", 0.4)]),
        ({"0.document.content": "a", "0.document.metadata": json.dumps({"score": 0})}, [Passage("a", 0)]),
    ],
)
def test_a_retriever_gives_its_passages_and_scores(documents, passages):
    attributes = {"input.value": "rain"} | {f"retrieval.documents.{key}": value for key, value in documents.items()}
    run = load(changed(PHOENIX_SPANS, 2, name="search", span_kind="RETRIEVER", attributes=attributes))
    assert [(step.query, step.passages) for step in run.steps if isinstance(step, Retrieval)] == [("rain", passages)]
