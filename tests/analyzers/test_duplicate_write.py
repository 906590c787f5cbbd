import pytest

from analyzers import Settings, Tool, diagnose
from tests.support.runs import call, findings, reply, run, user

ASK, DONE = user("Pay Acme 40 for invoice INV-2210."), reply("Done.")
GIVEN = {"invoice": "INV-2210", "amount": 40}


def pay(result, name="pay_invoice"):
    return call(name, GIVEN, result)


FIRST, SECOND, TIMEOUT = pay({"payment": "P-101"}), pay({"payment": "P-102"}), pay("Error: request timed out")


def test_one_payment_made_twice_alerts():
    [finding] = findings(run(ASK, FIRST, SECOND, DONE), "duplicate-write")
    assert (finding.severity, finding.tool, finding.calls) == ("alert", "pay_invoice", [1, 2])
    assert any("idempotency key" in fix for fix in finding.fixes)


@pytest.mark.parametrize(
    "listed",
    [
        [{"id": "P-101", **GIVEN}, {"id": "P-102", **GIVEN}],
        "payments:\n  - id: P-101\n    invoice: INV-2210\n  - id: P-102\n    invoice: INV-2210",
    ],
)
def test_a_retry_after_a_timeout_alerts_once_a_read_shows_both(listed):
    [finding] = findings(run(ASK, TIMEOUT, SECOND, call("list_payments", {}, listed), DONE), "duplicate-write")
    assert finding.cause == "retry"


def test_without_such_a_read_the_retry_is_unsure():
    diagnosis = diagnose(run(ASK, TIMEOUT, SECOND, DONE))
    assert not diagnosis.alerts
    assert "duplicate-write" in [one.check for one in diagnosis.unsure]


@pytest.mark.parametrize(
    "steps",
    [
        [ASK, FIRST, FIRST],
        [ASK, pay("ok", "set_reminder_limit"), pay("ok", "set_reminder_limit")],
        [ASK, FIRST, call("cancel_payment", {"id": "P-101"}, "cancelled"), SECOND],
        [ASK, FIRST, DONE, user("And once more, please."), SECOND],
        [user("Pay 40 on INV-2210 two times."), FIRST, SECOND],
    ],
)
def test_a_repeat_that_made_nothing_unwanted_is_left_alone(steps):
    assert not findings(run(steps, DONE), "duplicate-write")


def test_the_tool_or_its_owner_can_say_that_a_repeat_is_harmless():
    steps = [ASK, FIRST, SECOND, DONE]
    assert not findings(run(steps, tools=[Tool("pay_invoice", idempotent=True)]), "duplicate-write")
    assert not findings(run(steps), "duplicate-write", Settings(tool_effects={"pay_*": "reads"}))
