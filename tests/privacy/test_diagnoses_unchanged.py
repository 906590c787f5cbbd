import json

import pytest

from analyzers.traces import decode, decode_document
from bot.privacy import strip_secrets
from tests.support.shared import SHARED, needs_shared
from tests.support.verdicts import verdicts


def jwt(number):
    return f"eyJhbGciOiJIUzI1NiJ9.eyJwYWdlIjo{number}.c2lnbmF0dXJl{number}"


def transcript(question, calls, answer):
    messages = [{"role": "user", "content": question}]
    for number, (tool, arguments, result) in enumerate(calls):
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": json.dumps(result)})
    return {"trace_id": "t", "messages": [*messages, {"role": "assistant", "content": answer}]}


RUNS = {
    "paging through empty pages by signed token": transcript(
        "Any refunds?",
        [("list_refunds", {"page": jwt(n)}, {"items": [], "next": jwt(n + 1)}) for n in range(6)],
        "None.",
    ),
    "the same key refused again and again": transcript(
        "Any refunds?",
        [("list_refunds", {"api_key": "k3y-48151623"}, {"error": "invalid token: expired"})] * 5,
        "None.",
    ),
    "a different password each time": transcript(
        "Log in.",
        [("login", {"password": f"guess-{n}x"}, {"error": "wrong password"}) for n in range(5)],
        "I could not.",
    ),
    "a password that the user gave with no name": transcript(
        "Log in as bob / Tr0ub4dor",
        [("create_session", {"user": "bob", "password": "Tr0ub4dor"}, {"ok": True})],
        "Done.",
    ),
    "a short password that the user gave with no name": transcript(
        "Log in as bob / 4821", [("create_session", {"user": "bob", "password": "4821"}, {"ok": True})], "Done."
    ),
    "a token that is passed on under another name": transcript(
        "Close my account.",
        [
            ("login", {}, {"access_token": "a1b2c3d4e5f6"}),
            ("delete_account", {"session_id": "a1b2c3d4e5f6"}, {"ok": 1}),
        ],
        "Your account is closed.",
    ),
    "a key that the answer makes up": transcript(
        "What is my key?", [("get_account", {}, {"plan": "free"})], "Your API key is a1b2c3d4e5f6a7b8."
    ),
    "a key that the answer repeats": transcript(
        "Make me a key.", [("create_key", {}, {"api_key": "a1b2c3d4e5f6a7b8"})], "Here it is: a1b2c3d4e5f6a7b8."
    ),
    "keys that are made over and over": transcript(
        "Make me a key.", [("create_key", {}, {"api_key": f"a1b2c3d4e5f6a7b{n}"}) for n in range(5)], "Done."
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_turns_on_a_secret_keeps_its_diagnosis(name):
    spans = decode_document(RUNS[name]).spans
    stripped = strip_secrets(spans, b"salt")
    assert stripped != spans
    assert verdicts(stripped) == verdicts(spans)


@needs_shared
def test_every_recording_keeps_its_diagnosis():
    for folder in SHARED.glob("traces/recorded/*/*/"):
        requests = [decode(path.read_bytes()).spans for path in sorted(folder.iterdir())]
        sent = [span for spans in requests for span in spans]
        stripped = [span for spans in requests for span in strip_secrets(spans, b"salt")]
        assert stripped == sent or verdicts(stripped) == verdicts(sent), folder
