import json

import pytest

from analyzers import Ending, Passage, Phase, Retrieval, Tool, diagnose
from analyzers.run import Message
from tests.support.runs import call, findings, reply, run, timed, turn, user

ASK = user("Where is my parcel?")
FINE = reply("It is on its way.")
MADE_UP = reply("Your tracking number is JD3495457296.")
LOOKUP = call("get_order", {"id": "7"}, {"status": "shipped"})
ROWS = [{"name": f"item {letter}", "note": "é" * 20} for letter in "abcdefghij" * 8]
LONG = json.dumps(ROWS, indent=2)
THOROUGH = (
    "Tell shoppers where their parcels are. Call get_order with the order id that they give. Only discuss deliveries."
    " Stop once you have the status."
)


def retrieval(*scores):
    return Retrieval(name="rag.prefetch", passages=[Passage("Parcels take a week.", score) for score in scores])


def seeing(text, answer=FINE):
    seen = [Message("user", ASK.text), Message("assistant", ""), Message("tool", text, "c1")]
    return run(ASK, call("list_items", {}, LONG, call_id="c1"), reply(answer.text, input=seen))


def notes(built, check):
    return [finding.severity for finding in findings(built, check)]


@pytest.mark.parametrize(
    ("steps", "tools", "expected"),
    [
        ([retrieval()], None, ["note"]),
        ([retrieval(0.29, 0.1)], None, ["note"]),
        ([retrieval(0.45)], [Tool("get_order")], ["note"]),
        ([retrieval(0.3)], None, []),
        ([retrieval(0.5)], [Tool("get_order")], []),
        ([retrieval(None)], None, []),
        ([retrieval(-4.2)], None, []),
        ([retrieval(), retrieval(0.8)], None, []),
    ],
)
def test_retrieval_is_weak_when_nothing_reaches_the_bar(steps, tools, expected):
    assert notes(run(ASK, steps, FINE, tools=tools), "weak-retrieval") == expected


def test_only_an_answer_from_the_cache_is_noted_as_cached():
    assert notes(run(ASK, Phase(kind="cached-answer"), FINE), "cached-answer") == ["note"]
    assert notes(run(ASK, Phase(kind="plan"), FINE), "cached-answer") == []


def test_a_result_that_reached_the_model_cut_short_is_noted():
    [finding] = findings(seeing(LONG[:2500]), "truncated-context")
    assert (finding.severity, finding.tool) == ("note", "list_items")
    assert "2,500 of the" in finding.summary


@pytest.mark.parametrize("text", [LONG, json.dumps(ROWS, separators=(",", ":"), ensure_ascii=False), repr(ROWS)])
def test_a_result_that_was_only_reformatted_is_not_truncated(text):
    assert notes(seeing(text), "truncated-context") == []


@pytest.mark.parametrize(("kept", "expected"), [(12, ["note"]), (99, [])])
def test_a_history_that_lost_its_beginning_is_noted(kept, expected):
    steps = [step for n in range(10) for step in (user(f"Question {n}?"), reply(f"Answer {n}."))]
    seen = [Message("assistant" if n % 2 else "user", step.text) for n, step in enumerate([*steps, ASK])]
    assert notes(run(steps, ASK, reply(FINE.text, input=seen[-kept:])), "truncated-context") == expected


@pytest.mark.parametrize(
    ("built", "cause"),
    [
        (run(ASK, retrieval(0.1), MADE_UP), "weak-retrieval"),
        (run(ASK, Phase(kind="cached-answer"), MADE_UP, tools=[Tool("get_order")]), "cached-answer"),
        (seeing(LONG[:2500], MADE_UP), "truncated-context"),
        (run(ASK, LOOKUP, MADE_UP, instructions="You are a helpful assistant."), "vague-instructions"),
        (run(ASK, LOOKUP, MADE_UP, instructions=THOROUGH), None),
    ],
)
def test_a_note_becomes_the_cause_of_an_invented_answer(built, cause):
    assert diagnose(built).lead.cause == cause


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        ("You are a helpful assistant.", MADE_UP, ["note"]),
        ("Help.", MADE_UP, ["note"]),
        ("You are a helpful assistant.", FINE, []),
        (THOROUGH, MADE_UP, []),
        ("Du bist ein Assistent und hilfst bei der Bestellung.", MADE_UP, []),
    ],
)
def test_vague_instructions_are_noted_only_beside_another_finding(prompt, answer, expected):
    assert notes(run(ASK, LOOKUP, answer, instructions=prompt), "vague-instructions") == expected


@pytest.mark.parametrize(
    "built",
    [
        run(ASK, [call("get_order", {"id": "7"}, "403 Forbidden")] * 5, instructions="Help."),
        run(ASK, reply(None, error="500 Internal Server Error"), ending=Ending.FAILED, instructions="Help."),
        run(ASK, call("get_order", {}, "Error: 503"), MADE_UP, instructions="Help."),
    ],
)
def test_the_prompt_is_not_blamed_for_a_failing_tool_or_model(built):
    assert diagnose(built).alerts
    assert notes(built, "vague-instructions") == []


def test_only_one_turns_input_is_read_to_find_a_cut_result():
    read = set()

    class Watched(list):
        def __len__(self):
            read.add(id(self))
            return super().__len__()

    steps = [[turn(input=Watched([Message("user", ASK.text)])), call("page", {"n": n}, LONG[n:])] for n in range(9)]
    diagnose(run(ASK, steps, FINE, instructions=THOROUGH))
    assert len(read) == 1


def test_vague_instructions_name_what_is_missing():
    prompt = "Track parcels for shoppers by order id, and tell them the carrier."
    [finding] = findings(run(ASK, [LOOKUP] * 6, FINE, instructions=prompt), "vague-instructions")
    assert finding.summary.endswith("it lacks limits of scope and a stop condition.")


@pytest.mark.parametrize(("iterations", "expected"), [(5, ["note"]), (2, []), (1, []), (None, [])])
def test_an_iteration_count_that_fits_no_reading_of_the_spans_is_noted(iterations, expected):
    assert notes(run(ASK, LOOKUP, FINE, iterations=iterations), "skipped-steps") == expected


@pytest.mark.parametrize(
    "built",
    [
        timed(ASK, reply(MADE_UP.text, seconds=0.004), tools=[Tool("get_order")]),
        *(run(user(text), MADE_UP) for text in ("test", "Test message 1", "Lorem ipsum dolor", "{{input}}", "foo bar")),
    ],
)
def test_a_mock_turns_this_familys_alerts_into_notes(built):
    diagnosis = diagnose(built)
    assert diagnosis.alerts == []
    assert {"test-run"} < {finding.check for finding in diagnosis.findings}


@pytest.mark.parametrize(
    "built",
    [
        timed(ASK, reply(MADE_UP.text, seconds=0)),
        timed(ASK, reply(MADE_UP.text, seconds=0.02)),
        run(user("Test the checkout page"), MADE_UP),
    ],
)
def test_an_unknown_duration_or_a_real_request_is_no_mock(built):
    assert notes(built, "test-run") == []
    assert diagnose(built).alerts
