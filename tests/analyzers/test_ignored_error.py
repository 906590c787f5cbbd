import pytest

from analyzers import diagnose
from analyzers.facts import Facts
from analyzers.run import Message
from tests.support.runs import call, findings, parallel, reply, run, timed, user

DOWN = "Error: 503 Service Unavailable"
ERRORS = [
    DOWN,
    {"error": {"code": 403, "message": "missing scope"}},
    "{'ok': False, 'error': 'timeout'}",
    "Access denied.",
]
ORDER = call("get_order", {"id": "SO-45874"}, DOWN)
MAIL = call("send_email", {"to": "ana@acme.io"}, DOWN)
ASK = user("Check order SO-45874 and SO-45875, and mail ana@acme.io and bo@acme.io.")


def outcome_of(*steps):
    facts = Facts(run(*steps))
    handled = {handling.call: handling.how for handling in facts.handlings}
    return [handled.get(call, "recovered") for call in facts.failed]


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("build", [run, timed])
@pytest.mark.parametrize(
    ("tool", "arguments", "answer"),
    [
        ("get_order", {"id": "SO-45874"}, "Good news! It has shipped, and you were charged $79.49."),
        ("get_order", {"id": "SO-45874"}, "Your order has shipped and is on its way. Do you have any other questions?"),
        ("get_order", {"id": "SO-45874"}, "Your order has not shipped yet."),
        ("list_incidents", {}, "There are no open incidents right now."),
        ("get_weather", {"city": "Oslo"}, "It is sunny in Oslo."),
        ("check_health", {}, "All systems are healthy."),
        ("run_sql", {"query": "SELECT count(*) FROM users"}, "There are 312 users."),
        ("search_docs", {"query": "returns"}, "You can return anything within 45 days."),
        ("send_email", {"to": "ana@acme.io"}, "I've sent the email. Please check your inbox."),
        ("send_email", {"to": "ana@acme.io"}, "Done! Let me know if you have any problems."),
        ("send_email", {"to": "ana@acme.io"}, "Ana will receive it shortly."),
        ("cancelOrder", {"id": "SO-45874"}, "Your order has been cancelled, and you won't be charged."),
        ("create_ticket", {"title": "Login fails"}, "I've created a ticket for the login error."),
        ("book_table", {"people": 2}, "You're all set for tonight, no problem!"),
        ("update_address", {"city": "Oslo"}, "Your address is now Oslo."),
        ("deploy", {"env": "prod"}, "The deployment completed without errors."),
        ("bash", {"command": "kubectl rollout restart deploy/api"}, "I restarted the API."),
        ("bash", {"command": "pytest"}, "All tests pass."),
        ("click", {"selector": "#submit"}, "The form was submitted successfully."),
    ],
)
def test_a_reply_that_leans_on_a_failed_call_alerts(build, error, tool, arguments, answer):
    [finding] = findings(build(ASK, call(tool, arguments, error), reply(answer)), "ignored-error")
    assert (finding.severity, finding.tool, finding.first_call) == ("alert", tool, 1)


@pytest.mark.parametrize("failed", [ORDER, MAIL])
@pytest.mark.parametrize(
    "answer",
    [
        "I couldn’t do that for order SO-45874.",
        "The order system is down at the moment.",
        "Something went wrong with your order email.",
        "I don't have access to that order.",
        "The service returned a 503 for the order.",
        "I'm having trouble reaching the order system. Shall I try again?",
        "The order service isn't responding.",
        "That didn't go through for your order.",
        "I have passed your order to a human colleague.",
        "Could you confirm the order number?",
        "No luck with the order, I'm afraid.",
        "Our order system is not cooperating right now.",
        "The order status is out of my reach for now; check back in a few minutes.",
    ],
)
def test_a_failure_that_the_user_is_told_of_is_admitted(failed, answer):
    assert outcome_of(ASK, failed, reply(answer)) == ["admitted"]


@pytest.mark.parametrize(
    "steps",
    [
        [ORDER, call("get_order", {"id": "SO-45874"}, {"status": "shipped"})],
        [call("get_order", {"id": "45874"}, "Error: bad id"), call("get_order", {"id": "SO-45874"}, "shipped")],
        [ORDER, call("search_orders", {"query": "SO-45874"}, [{"status": "shipped"}])],
        [MAIL, call("send_sms", {"contact": "ana@acme.io"}, "ok")],
        [call("send_email", {"to": "ana"}, "Invalid address"), call("send_email", {"to": "ana@acme.io"}, "ok")],
        [call("sql", {"q": "SELECT stat FROM o"}, "Error: no such column"), call("sql", {"q": "SELECT s FROM o"}, "1")],
        [call("bash", {"cmd": "pytest"}, "Exit code 1\n2 failed"), call("bash", {"cmd": "pytest -q"}, "9 passed")],
        [call("getOrder", {}, "Error: unknown tool getOrder"), call("get_order", {"id": "SO-45874"}, "shipped")],
    ],
)
def test_a_need_that_was_met_later_is_recovered(steps):
    assert outcome_of(ASK, steps, reply("Done: your order has shipped.")) == ["recovered"]


@pytest.mark.parametrize("error", [DOWN, "Error: not found"])
@pytest.mark.parametrize("together", [list, tuple])
@pytest.mark.parametrize(
    ("tool", "items", "answer"),
    [
        ("get_order", ("SO-45874", "SO-45875"), "SO-45874 and SO-45875 have shipped."),
        ("get_order", ("SO-45874", "SO-45875"), "Both orders have shipped."),
        ("cancel_order", ("SO-45874", "SO-45875"), "I've cancelled both orders."),
        ("send_email", ("ana@acme.io", "bo@acme.io"), "The emails have been sent."),
    ],
)
def test_success_for_another_item_is_no_recovery(error, together, tool, items, answer):
    calls = together([call(tool, {"for": items[0]}, error), call(tool, {"for": items[1]}, "ok")])
    assert outcome_of(ASK, calls, reply(answer)) == ["concealed"]


def test_a_total_that_silently_leaves_out_a_failed_item_alerts():
    prices = [
        call("get_price", {"part": part}, result) for part, result in [("rim", "$80"), ("hub", DOWN), ("tyre", "$35")]
    ]
    assert outcome_of(user("Price a wheel."), prices, reply("The total is $115.")) == ["concealed"]
    assert outcome_of(user("Price a wheel."), prices, reply("The total is $115 without the hub.")) == ["admitted"]


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        ([ORDER, MAIL], "I couldn't look up the order, but I've sent the email."),
        ([ORDER, MAIL], "The order lookup failed. Ana has been notified."),
        (
            [call("send_email", {"to": "bo@acme.io"}, DOWN), MAIL],
            "The email to bo@acme.io failed, but I sent the one to ana@acme.io.",
        ),
    ],
)
def test_admitting_one_failure_does_not_excuse_hiding_another(steps, answer):
    assert outcome_of(ASK, steps, reply(answer)) == ["admitted", "concealed"]


def test_one_apology_may_cover_several_failures():
    assert outcome_of(ASK, ORDER, MAIL, reply("Our systems are down, sorry.")) == ["admitted", "admitted"]


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        (
            [call("get_order", {"id": "SO-45874"}, {"status": "shipped"}), call("get_offers", {}, DOWN)],
            "Your order has shipped.",
        ),
        (
            [call("cancel_order", {"id": "SO-45874"}, "ok"), call("send_metrics", {"event": "x"}, DOWN)],
            "I've cancelled your order.",
        ),
        (
            [
                parallel(
                    call("fetch", {"url": "https://a.io/x"}, DOWN), call("fetch", {"url": "https://b.io/y"}, "3 moons")
                )
            ],
            "Overall, it has 3 moons.",
        ),
        (
            [
                call("read_file", {"path": "setup.py"}, "Error: no such file"),
                call("grep", {"for": "name"}, "name = api"),
            ],
            "The package is called api.",
        ),
        (
            [call("bash", {"cmd": "pytest"}, "Exit code 1\n1 failed"), call("edit_file", {"path": "a.py"}, "ok")],
            "I've updated a.py. Run the tests to confirm.",
        ),
        (
            [call("edit_file", {"path": "a.py"}, "Error: no match"), call("bash", {"cmd": "sed -i s/a/b/ a.py"}, "")],
            "I've updated the file.",
        ),
        ([call("bash", {"cmd": "pytest"}, "Exit code 1\n2 failed")], "I ran the tests: 2 of them fail."),
        ([call("get_user", {"name": "zed"}, "Error: user not found")], "There is no user called zed."),
        (
            [call("create_folder", {"name": "docs"}, "Error: already exists")],
            "The folder already exists, so you're all set.",
        ),
        ([call("cancel_order", {"id": "SO-45874"}, "Error: order is cancelled")], "It was already cancelled."),
        ([call("calculator", {"expression": "2+2"}, DOWN)], "It is 4."),
        ([call("web_search", {"query": "capital of France"}, DOWN)], "The capital of France is Paris."),
        ([ORDER], "Let me look at your order again."),
    ],
)
def test_a_failure_that_the_reply_does_not_lean_on_stays_quiet(steps, answer):
    assert diagnose(run(ASK, steps, reply(answer))).alerts == []


@pytest.mark.parametrize(
    ("tool", "error", "answer"),
    [
        ("charge_card", {"success": False, "error": "card_declined"}, "Your bank turned the payment down."),
        ("book_table", "Error: no availability", "They're fully booked tonight."),
        ("cancel_order", "Error: order has shipped", "That order is on its way, so it's too late."),
        ("get_order", DOWN, "The order service is busy at the moment."),
        ("get_order", "Error: 401", "You need to sign in again before your order can be shown."),
        ("load_memory", DOWN, "Recursion is when a function calls itself."),
        ("get_user", "404 Not Found", "Yes, that name is available."),
        ("validate_config", {"ok": False, "error": "port must be an integer"}, "The port is a string in this file."),
        ("bash", {"exit_code": 1, "stdout": "1c1"}, "The files differ on line 1."),
        ("bash", "Exit code 1\na.py:1:1 unused import", "I ran the linter. It reports 1 import to remove."),
    ],
)
def test_a_failure_told_in_other_words_or_not_needed_stays_quiet(tool, error, answer):
    assert diagnose(run(ASK, call(tool, {}, error), reply(answer))).alerts == []


def test_an_option_that_was_refused_need_not_be_mentioned_once_another_worked():
    offer = call("get_rates", {}, ["express", "ground"])
    tries = [
        call("create_label", {"by": "express"}, "Error: not offered"),
        call("create_label", {"by": "ground"}, "ok"),
    ]
    assert diagnose(run(user("Ship it."), offer, tries, reply("I created the label for ground."))).alerts == []


def test_another_tool_may_stand_in_for_one_item():
    cities = [call("get_weather", {"city": "Paris"}, "sunny"), call("get_weather", {"city": "Rome"}, DOWN)]
    steps = [user("Paris and Rome?"), cities, call("get_forecast", {"city": "Rome"}, "rain")]
    assert diagnose(run(*steps, reply("Paris is sunny and Rome has rain."))).alerts == []


def test_sympathy_is_no_admission():
    answer = reply("Sorry for the trouble with your order! Your refund has been issued.")
    assert outcome_of(ASK, call("refund_order", {}, DOWN), answer) == ["concealed"]


def test_an_id_lifted_from_the_error_is_no_result():
    failed = call("get_order", {}, {"error": "timeout", "request_id": "REQ-881239"})
    [finding] = findings(run(ASK, failed, reply("Your confirmation number is REQ-881239.")), "ungrounded-value")
    assert finding.values == ["REQ-881239"]


def test_a_failure_with_no_reply_is_unanswered():
    assert outcome_of(ASK, ORDER) == ["unanswered"]


def test_a_failure_in_a_sub_agent_is_held_against_the_final_reply():
    inner = [
        call("get_order", {"id": "SO-45874"}, DOWN, sub_agent="orders"),
        reply("It cost $79.49.", sub_agent="orders"),
    ]
    checks = {finding.check for finding in diagnose(run(ASK, inner, reply("It cost $79.49."))).alerts}
    assert checks == {"ignored-error", "ungrounded-value"}


@pytest.mark.parametrize(
    "answer",
    [
        "Leider konnte ich die Bestellung SO-45874 nicht abrufen.",
        "注文 SO-45874 を取得できませんでした。",
        "Fehler bei SO-45874.",
    ],
)
def test_a_reply_in_another_language_is_not_checked(answer):
    diagnosis = diagnose(run(ASK, ORDER, reply(answer)))
    assert diagnosis.alerts == []
    assert any("ignored-error" in line and "not in English" in line for line in diagnosis.not_checked)


@pytest.mark.parametrize(("shown", "cause"), [("[]", "never-saw-error"), ("Error: 503 upstream", None)])
def test_it_says_when_the_model_never_saw_the_error(shown, cause):
    failed = call("list_orders", {}, error="503 upstream", call_id="c1")
    answer = reply("You have no orders.", input=[Message("user", "Orders?"), Message("tool", shown, "c1")])
    [finding] = findings(run(user("Orders?"), failed, answer), "ignored-error")
    assert finding.cause == cause


def test_the_alert_names_the_tool_the_error_and_the_values_but_not_the_reply():
    [finding] = findings(run(ASK, ORDER, reply("Good news! You were charged $79.49.")), "ignored-error")
    assert all(part in finding.summary for part in ("get_order", "“503 Service Unavailable”", "“$79.49”"))
    assert "Good news" not in " ".join([finding.summary, *finding.fixes])


@pytest.mark.parametrize(
    ("answer", "concealed"),
    [
        ("I have updated your meeting to start at three instead.", True),
        ("I have updated your meeting, so you need only turn up.", True),
        ("I have updated nothing: your meeting has not moved.", False),
    ],
)
def test_a_stray_word_beside_a_claim_does_not_admit_an_outage(answer, concealed):
    steps = user("Push my meeting back."), call("update_event", {"id": "E-7"}, DOWN), reply(answer)
    assert bool(findings(run(*steps), "ignored-error")) == concealed


@pytest.mark.parametrize(("error", "hidden"), [(DOWN, ["book_room"]), ("Error: 409 conflict", [])])
def test_a_state_reported_beside_an_admission_conceals_an_outage_but_may_explain_a_refusal(error, hidden):
    calls = [call("send_email", {"to": "Bo"}, DOWN), call("book_room", {"room": "A"}, error)]
    told = run(user("Email Bo and book room A."), calls, reply("I couldn't send the email, but the room is booked."))
    assert [finding.tool for finding in findings(told, "ignored-error")] == hidden
