"""A finding's words fit what happened, and show no more of an error than is safe."""

import pytest

from analyzers import Settings, Tool, diagnose
from tests.support.runs import call, findings, reply, run, timed, user


def lead(*steps):
    return diagnose(run(*steps)).alerts[0]


def public(finding):
    return " ".join([finding.headline, finding.summary, finding.error, *finding.fixes])


def test_a_toggle_has_no_duplicates_to_undo():
    finding = lead(user("Turn on the lamp."), [call("toggle_lamp", {"room": "hall"}, "toggled")] * 4, reply("Done."))
    assert finding.check == "loop"
    assert "undo" not in public(finding).lower()


def test_an_invented_link_needs_no_calculator():
    lookup = call("get_invoice", {}, {"total": 12})
    finding = lead(user("My invoice?"), lookup, reply("It is at https://pay.acme.test/invoices/88213."))
    assert "Copy every link exactly" in public(finding)
    assert "calculat" not in public(finding)


def test_a_fraud_block_is_not_to_be_got_round():
    blocked = call("issue_refund", {"order": "A-1001"}, {"status": "declined", "reason": "blocked by fraud rules"})
    finding = lead(user("Refund A-1001."), blocked, reply("I've refunded it."))
    assert "by hand" not in public(finding)
    assert "Do not override a refusal" in public(finding)


@pytest.mark.parametrize(
    ("error", "shown", "hidden"),
    [
        ("403 missing scope orders:read", "missing scope orders:read", "Maria"),
        ("Error: no patient named Maria Okonedo", "no … named", "Okonedo"),
        ("Error: duplicate key value. DETAIL: Key (email)=(maria@clinic.test) exists", "duplicate key value", "maria"),
        ('Error: invalid input {"diagnosis": "diabetes"}', "invalid input", "diabetes"),
    ],
)
def test_only_the_fixed_wording_of_an_error_is_public(error, shown, hidden):
    finding = lead(user("Look it up."), [call("get_record", {}, error)] * 5)
    assert shown in public(finding)
    assert hidden not in public(finding)


@pytest.mark.parametrize(("required", "called"), [("lock_account", "unlock_account"), ("finalize_order", "get_order")])
def test_a_required_tool_is_matched_by_its_exact_name(required, called):
    settings = Settings(required_tools=(required,))
    assert findings(run(user("Go."), call(called, {}, "ok"), reply("Done.")), "missing-tool", settings)
    assert not findings(run(user("Go."), call(required, {}, "ok"), reply("Done.")), "missing-tool", settings)


def test_a_tool_waits_for_a_person_only_if_its_owner_says_so():
    slow = timed(user("Approved yet?"), call("get_approval_status", {}, "approved", seconds=600), reply("Yes."))
    assert findings(slow, "slow-run", Settings(budget_seconds=30))
    assert not findings(slow, "slow-run", Settings(budget_seconds=30, tool_effects={"get_approval_status": "waits"}))


def test_a_tools_own_description_can_say_that_it_waits_for_a_person():
    steps = user("Ask them."), call("confirm", {}, "yes", seconds=600), reply("They agree.")
    slow = timed(*steps, tools=[Tool("confirm", "Asks the user a question")])
    assert not findings(slow, "slow-run", Settings(budget_seconds=30))
