"""An alert needs more than a value without a source, and more than a failure beside a success."""

import pytest

from analyzers import Tool, diagnose
from tests.support.runs import call, findings, reply, run, timed, user

DOWN = "Error: 503 Service Unavailable"
ESSAY = "\n\n" + "There is more to weigh here, and much depends on how the team works. " * 16
SEARCH = call("web_search", {"query": "it"}, "Dune is a novel by Frank Herbert.")


def severities(*steps, **fields):
    diagnosis = diagnose(run(*steps, **fields))
    found = [finding.severity for finding in diagnosis.findings if finding.check == "ungrounded-value"]
    return found or ["unsure" for one in diagnosis.unsure if one.check == "ungrounded-value"][:1]


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ({"balance": 12500, "apr": 4.2}, "With interest compounded monthly you earn $535.23."),
        ([["Oct", 10200], ["Nov", 11150], ["Dec", 12300]], "The forecast for January is $13,507."),
        ({"price": "€1,299"}, "It is €1,299, which is $1,410 at today's rate."),
        ([["web", 120400, 1880], ["app", 98000, 2102]], "Blended: $54.85"),
        ("Installed 2.32.3", "You are on 2.32.3. The bug was patched in 2.31.0."),
        ("up 41 days", "It was last rebooted on November 22."),
    ],
)
def test_what_may_be_calculated_or_recalled_is_unsure_until_its_lookup_fails(result, answer):
    ask = user("Tell me about it.")
    assert severities(ask, call("get_record", {}, result), reply(answer)) == ["unsure"]
    assert severities(ask, call("get_record", {}, DOWN), reply(answer)) == ["alert"]


def test_a_value_beside_a_web_search_may_be_recalled():
    assert severities(user("Who wrote Dune?"), SEARCH, reply("Frank Herbert. A copy costs $18.")) == ["unsure"]


def test_a_records_id_alerts_even_in_a_long_reply():
    runs = call("list_runs", {}, [{"id": 5130760111}])
    assert severities(user("Why did CI fail?"), runs, reply(f"Run 5130760280 failed.{ESSAY}")) == ["alert"]


def test_a_missing_prompt_does_not_excuse_a_value_after_a_failed_lookup():
    ask, answer = user("What do I owe?"), reply("You owe $84.20.")
    assert diagnose(timed(ask, call("get_bill", {}, DOWN), answer, spans=4)).alerts
    assert not diagnose(timed(ask, call("get_bill", {}, {"plan": "pro"}), answer, spans=4)).alerts


@pytest.mark.parametrize(
    ("result", "answer", "expected"),
    [
        ({"plan": "free"}, "Your key is [secret:1a2b3c].", ["alert"]),
        ({"key": "[secret:1a2b3c]"}, "Your key is [secret:1a2b3c].", []),
        ({"value": "a1b2c3d4e5f6a7b8"}, "Your key is [secret:1a2b3c].", ["unsure"]),
        ({"hint": "swordfish"}, "Your password is [secret:1a2b3c].", ["unsure"]),
        ({"key": "[secret:1a2b3c]"}, "Here it is: a1b2c3d4e5f6a7b8.", ["unsure"]),
        ({"key": "[secret:1a2b3c]"}, "It ships as JD3495457296.", ["alert"]),
    ],
)
def test_a_secret_needs_a_source_but_may_be_stripped_on_one_side_only(result, answer, expected):
    assert severities(user("What is my key?"), call("get_account", {}, result), reply(answer)) == expected


def test_a_bare_argument_may_be_a_secret_that_was_stripped_from_its_source():
    steps = call("login", {}, {"token": "[secret:1a2b3c]"}), call("delete_cart", {"session_id": "a1b2c3d4e5f6"}, "ok")
    assert findings(run(user("Empty it."), *steps, reply("There.")), "guessed-input") == []


@pytest.mark.parametrize(
    ("question", "steps", "answer"),
    [
        ("Ends when?", [call("get_order", {}, "2026-05-03, returns for 30 days")], "The window ends June 2, 2026."),
        ("Top buyers?", [call("sql", {"q": "SELECT 1"}, "Acme")], "Acme. I sorted them and removed test accounts."),
        ("Add an index.", [call("db_query", {"sql": "CREATE INDEX i ON users(a)"}, "ok")], "I created it on users."),
        ("Fee to leave?", [call("get_plan", {}, {"fee": 240, "months": 24, "elapsed": 17})], "The fee is $70."),
        ("Bill Bolt.", [call("create_invoice", {"invoice_number": "INV-0042"}, "ok")], "Created invoice INV-0042."),
        ("Archive it.", [call("archive_channel", {}, {"ok": False, "error": "already_archived"})], "It is archived."),
        ("Unlock my account.", [call("unlock_account", {}, "Error: not locked")], "Your account is already unlocked."),
        (
            "Submit the form.",
            [call("click", {"on": "#submit"}, "Error: no such element"), call("press", {"key": "Enter"}, "Thanks!")],
            "The form has been submitted.",
        ),
        (
            "Subscribe me.",
            [call("click", {"on": "Join"}, "Welcome!"), call("close_browser", {}, "Error: no session")],
            "Done, you are subscribed.",
        ),
        (
            "Open a PR.",
            [call("sh", {"cmd": "git push"}, "Exit code 128\nno upstream"), call("sh", {"cmd": "gh pr create"}, "7")],
            "Pushed the branch and opened the PR.",
        ),
    ],
)
def test_ordinary_work_stays_quiet(question, steps, answer):
    assert diagnose(run(user(question), steps, reply(answer), tools=[Tool(steps[0].name)])).alerts == []


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (call("fetch", {"url": "https://a.io/post"}, "403 Forbidden"), "The post argues that remote work pays."),
        (call("freeze_card", {}, {"success": False, "message": "offline"}), "Your card is frozen."),
        (call("reschedule", {"day": "Monday"}, "Error: slot unavailable"), "Your delivery is now set for Monday."),
    ],
)
def test_a_failure_with_nothing_else_to_go_on_alerts(step, answer):
    assert findings(run(user("Go on."), step, reply(answer)), "ignored-error")


@pytest.mark.parametrize(
    ("question", "step", "answer"),
    [
        ("What do I get back?", call("get_plan", {}, {"paid": 348, "used": 131}), "Your refund is $198.09."),
        ("What is my pay?", call("get_shifts", {}, {"hours": 46.5, "wage": 23}), "You get $1,144.25 on Friday."),
        ("My share?", call("calculator", {"expression": "2 * 100 / 60"}, "3.33"), "Your share is $3.33."),
        ("How big is it?", call("get_disk", {}, {"mb": 12}), "It holds 12582912 bytes, so 12582912."),
        ("Who can I ring?", call("get_policy", {}, "Ask the tax office."), "Their line is 800-555-0142."),
        ("Where is it?", call("track", {}, DOWN), "Tracking is down. It is back in 15 minutes: https://status.acme.io"),
        ("Where is it?", call("track", {}, DOWN), "Hm, I am not getting anything back. It is on our side."),
        ("Repeat order 48213.", call("create_order", {"like": "48213"}, {"id": 48990}), "Order 48990 is placed."),
        ("How many boxes of 8 cans?", call("count_stock", {}, {"cans": 104}), "You can fill 13 boxes."),
        ("How many hours?", call("get_duration", {}, {"minutes": 180}), "It takes three hours."),
        ("When is it due?", call("get_terms", {}, "Placed 2026-05-03, net two weeks"), "It is due on May 18."),
    ],
)
def test_what_the_trace_does_not_disprove_raises_no_alert(question, step, answer):
    assert diagnose(run(user(question), step, reply(answer))).alerts == []


def test_a_query_that_holds_a_date_is_no_calculation_with_made_up_operands():
    for given in "SELECT sum(amount) FROM ledger WHERE day = '2031-04-26'", "2031-04-26":
        total = call("ledger_total", {"for": given}, {"rows": [[51000.0]]})
        assert severities(user("Add up the ledger."), total, reply("It comes to $51,000.00.")) == []


def test_the_digits_of_a_stripped_secret_are_no_source():
    for stripped in "[secret:a226bc]", "[secret:abcdef]":
        bill = call("get_bill", {}, {"key": stripped, "plan": "pro"})
        assert severities(user("What do I owe?"), bill, reply("You owe $226.")) == ["alert"]
