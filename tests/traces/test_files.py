"""Frameworks' own files of one run: a look-up that is refused, and a reply."""

import json

import pytest

from analyzers.run import Ending
from analyzers.traces import BadInput, load_runs
from tests.support.recordings import alerts_of, runs_in
from tests.support.shared import SHARED, needs_shared
from tests.traces.builders import answers, asks, calls, load, outline, says, turns, user

ARGUMENTS = {"id": "A-1"}
USE = {"type": "tool_use", "id": "c1", "name": "look", "input": ARGUMENTS}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "403", "is_error": True}


def claude(role, content, message_id=None, **fields):
    message = {"role": role, "content": content, "id": message_id}
    return {"type": role, "sessionId": "s1", "parentUuid": None, "message": message} | fields


def codex(**payload):
    return {"type": "response_item", "payload": payload}


def autogen(kind, content, source="desk"):
    return {"type": kind, "source": source, "content": content}


def litellm(start, messages, reply):
    call = {
        "id": f"r{start}",
        "trace_id": f"t{start}",
        "call_type": "completion",
        "startTime": start,
        "endTime": start + 1,
    }
    return call | {"messages": messages, "response": {"choices": [{"message": reply}]}}


FILES = {
    "claude code": [
        {"type": "queue-operation", "sessionId": "s1"},
        claude("user", "Hi"),
        claude("assistant", [{"type": "thinking", "thinking": "Hm"}], "m1"),
        claude("assistant", [USE], "m1"),
        claude("user", [RESULT]),
        claude("assistant", [{"type": "text", "text": "Sorry"}], "m2"),
    ],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s1"}},
        codex(type="message", role="user", content=[{"type": "input_text", "text": "<environment_context>"}]),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Hi"}},
        codex(type="message", role="user", content=[{"type": "input_text", "text": "Hi"}]),
        codex(type="reasoning", summary=[]),
        codex(type="function_call", name="look", arguments=json.dumps(ARGUMENTS), call_id="c1"),
        codex(type="function_call_output", call_id="c1", output="403"),
        codex(type="message", role="assistant", content=[{"type": "output_text", "text": "Sorry"}]),
    ],
    "gemini": [
        {
            "contents": [
                {"parts": [{"text": "Hi"}]},
                {"role": "model", "parts": [{"functionCall": {"name": "look", "args": ARGUMENTS}}]},
                {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": "403"}}]},
            ],
            "candidates": [{"content": {"role": "model", "parts": [{"text": "Sorry"}]}}],
        }
    ],
    "vercel": [
        {"role": "user", "parts": [{"type": "text", "text": "Hi"}]},
        {
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                {
                    "type": "tool-look",
                    "toolCallId": "c1",
                    "state": "output-error",
                    "input": ARGUMENTS,
                    "errorText": "403",
                },
                {"type": "data-weather", "data": {}},
                {"type": "text", "text": "Sorry"},
            ],
        },
    ],
    "autogen": [
        autogen("TextMessage", "Hi", "user"),
        autogen("ToolCallRequestEvent", [{"id": "c1", "name": "look", "arguments": json.dumps(ARGUMENTS)}]),
        autogen("ToolCallExecutionEvent", [{"call_id": "c1", "content": "403", "is_error": True}]),
        autogen("ToolCallSummaryMessage", "403"),
        autogen("TextMessage", "Sorry"),
    ],
    "litellm": [
        litellm(1, [user("Hi")], asks("look", **ARGUMENTS)),
        litellm(3, [user("Hi"), asks("look", **ARGUMENTS), answers("403")], says("Sorry")),
    ],
}


def lines(documents):
    return "\n".join(map(json.dumps, documents)).encode()


@pytest.mark.parametrize("spell", [lines, lambda documents: json.dumps(documents).encode()], ids=["lines", "list"])
@pytest.mark.parametrize("form", FILES)
def test_each_form_gives_the_same_run(form, spell):
    (run,) = load_runs(spell(FILES[form]))
    question, call, reply = outline(run)
    assert (question, call[:3], reply, len(turns(run)), run.gaps) == ("Hi", ("look", ARGUMENTS, "403"), "Sorry", 2, [])


def test_a_claude_code_sub_agent_is_a_run_of_its_own_and_a_lost_api_fails_the_run():
    aside = [
        claude("user", "Find it", isSidechain=True, uuid="u1"),
        claude("assistant", "Found", isSidechain=True, parentUuid="u1"),
    ]
    lost = claude("assistant", [{"type": "text", "text": "API Error: 529"}], isApiErrorMessage=True)
    main, sub_agent = load_runs(lines([claude("user", "Hi"), *aside, lost]))
    assert (outline(main), main.ending, main.error) == (["Hi"], Ending.FAILED, "API Error: 529")
    assert outline(sub_agent) == ["Find it", "Found"]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": [{"type": "hologram", "data": "7"}]},
        {"role": "user", "content": "__REDACTED__"},
        {"type": "item_reference", "id": "msg_1"},
        answers("ok", "never asked for"),
    ],
)
def test_what_cannot_be_read_is_a_gap(message):
    assert len(load({"messages": [user("Hi"), message, says("Hello")]}).gaps) == 1


@pytest.mark.parametrize(
    "document",
    [
        {"messages": [{"role": "user", "utterance": "Hi"}]},
        {"spans": [{"span_id": "1", "type": "llm", "output": {"choices": []}}]},
        {"span_id": "1", "input": [user("Hi")], "output": [says("Hello")]},
    ],
)
def test_a_look_alike_is_refused(document):
    with pytest.raises(BadInput, match="no known format"):
        load(document)


@needs_shared
@pytest.mark.parametrize(("file", "counts"), [("claude_code_session", (2, 1)), ("codex_rollout", (4, 3))])
def test_a_published_session_is_read(file, counts):
    (run,) = runs_in(SHARED / f"traces/public/more/{file}.jsonl")
    assert ((len(turns(run)), len(calls(run))), run.gaps, alerts_of([run])) == (counts, [], set())
