import pytest

from analyzers import Tool, diagnose
from tests.support.runs import call, findings, reply, run, user

ASK = user("Where is my parcel?")
LOOKUP = call("get_parcel", {"for": "me"}, {"status": "sent"})
TOOLS = [Tool("get_parcel"), Tool("reroute_parcel")]


def found(*steps):
    return [(one.cause, one.severity) for one in findings(run(ASK, *steps, tools=TOOLS), "broken-reply")]


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (reply(""), "empty"),
        (reply(" \n"), "empty"),
        (reply("<think>It was sent.</think>"), "empty"),
        (reply("It was sent on", cut_off="length"), "cut-off"),
        (reply("", cut_off="filter"), "cut-off"),
        (reply("Error code: 429 - {'error': {'type': 'rate_limit_error'}}"), "error-as-reply"),
        (reply('{"name": "reroute_parcel", "arguments": {}}'), "call-as-text"),
        (reply("It went to the wrong depot. I'll reroute it now.", has_stopped=True), "promise"),
    ],
)
def test_a_reply_that_the_user_cannot_use_alerts(last, cause):
    assert found(LOOKUP, last) == [(cause, "alert")]


@pytest.mark.parametrize(
    "steps",
    [
        [LOOKUP, reply("It was sent.")],
        [call("send_message", {"text": "It was sent."}, "ok"), reply("")],
        [call("speak", {"line": "It was sent."}, {"played": True}), reply("")],
        [call("transfer_to_human", {}, "ok"), reply("")],
        [LOOKUP, reply("I'll reroute it now if you confirm the address.", has_stopped=True)],
        [LOOKUP, reply("It was sent. I'll email you when it arrives.", has_stopped=True)],
        [call("get_parcel", {}, "Error: HTTP 503"), reply("Error: HTTP 503")],
    ],
)
def test_a_delivered_answer_a_promise_that_waits_and_a_tools_own_error_are_left_alone(steps):
    assert found(*steps) == []


def test_a_promise_is_a_note_where_a_transcript_may_have_left_its_call_out():
    assert found(LOOKUP, reply("I'll reroute it now.")) == [("promise", "note")]


def test_a_reply_that_was_not_recorded_is_not_checked():
    diagnosis = diagnose(run(ASK, LOOKUP, reply(None)))
    assert not diagnosis.findings
    assert any("broken-reply" in line for line in diagnosis.not_checked)
