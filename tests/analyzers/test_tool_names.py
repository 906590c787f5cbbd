import pytest

from analyzers import Tool, diagnose
from tests.support.runs import call, reply, run, user

DOWN = "Error: 503 Service Unavailable"
DESCRIPTIONS = ("Returns an order by its id.", "Sends an email.")
ORDER, MAIL = {"id": "SO-881"}, {"to": "ana@acme.io", "body": "Order SO-881 has shipped."}
ASK = user("Look up SO-881 and email ana@acme.io.")


def checks(*steps, **fields):
    return [finding.check for finding in diagnose(run(ASK, *steps, **fields)).alerts]


@pytest.mark.parametrize(
    ("get", "send"),
    [
        ("get_order", "send_email"),
        ("acme.GetOrderV2", "acme.SendEmailV2"),
        ("mcp__mail_desk__get_order", "mcp__mail_desk__send_email"),
        ("acme_get_order_prod", "acme_send_email_prod"),
        ("op1", "op2"),
    ],
)
def test_a_tools_name_changes_no_finding_where_its_description_tells_what_it_does(get, send):
    tools = [Tool(name, description) for name, description in zip((get, send), DESCRIPTIONS, strict=True)]
    found, sent = call(get, ORDER, {"status": "shipped"}), call(send, MAIL, "ok")
    answer = reply("Your order has shipped, and I emailed Ana.")
    assert checks(found, sent, answer, tools=tools) == []
    assert checks(call(get, ORDER, DOWN), sent, answer, tools=tools) == ["ignored-error"]
    assert checks(call(send, MAIL, DOWN), found, answer, tools=tools) == ["ignored-error"]
    assert checks(found, answer, tools=tools) == ["unbacked-claim"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (call("op1", {"to": "bo@acme.io", "body": "Hi"}, "ok"), ["guessed-input"]),
        (call("op1", {"id": "SO-99120"}, {"deleted": True}), ["guessed-input"]),
        (call("op1", {"id": "SO-99120"}, {"status": "open"}), []),
    ],
)
def test_arguments_or_a_receipt_show_that_a_nameless_tool_wrote(step, expected):
    assert checks(step, reply("There.")) == expected


def test_a_nameless_lookup_of_the_same_item_does_not_stand_in_for_a_failed_write():
    steps = call("op1", ORDER, {"plan": "pro", "active": True}), call("op2", ORDER, DOWN)
    assert checks(*steps, reply("Your order has been cancelled.")) == ["ignored-error"]
