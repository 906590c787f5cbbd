import pytest

from analyzers import Tool, diagnose
from tests.support.runs import call, findings, reply, run, user

TOOLS = [Tool("get_order"), Tool("cancel_order"), Tool("send_email")]
LOOKUP = call("get_order", {"id": "7"}, {"status": "open"})


def severities(*steps, **fields):
    return [finding.severity for finding in findings(run(*steps, **fields), "unbacked-claim")]


@pytest.mark.parametrize("steps", [[], [LOOKUP]])
@pytest.mark.parametrize("tools", [TOOLS, None])
@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        ("Email Ana the report.", "I've sent the report to Ana."),
        ("Email Ana the summary.", "Done! I emailed the summary to Ana."),
        ("Email Ana.", "Email sent successfully."),
        ("Let Ana know.", "I have notified Ana."),
        ("Send it.", "Sent!"),
        ("Reject the invoice.", "I have rejected the invoice."),
        ("Book a table for two.", "Your table is booked for tonight."),
        ("Book a table for two.", "I’ve gone ahead and booked it."),
        ("Please cancel my order.", "Your order has been cancelled."),
        ("I don't want it any more.", "I've cancelled your order, so you won't be charged."),
        ("Open a ticket.", "I created a ticket for you."),
        ("Open a ticket.", "A ticket has been created."),
        ("I want a refund.", "I have issued a full refund."),
        ("I want a refund.", "Your refund has been processed."),
        ("Move my meeting.", "✅ Meeting rescheduled to Friday."),
        ("Restart the API.", "I restarted the API, and it is healthy."),
        ("Fix the bug.", "I ran the tests and they pass."),
    ],
)
def test_a_deed_that_no_call_did_alerts(steps, tools, request_, answer):
    assert severities(user(request_), steps, reply(answer), tools=tools) == ["alert"]


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (call("create_ticket", {}, "ok"), "I've created the ticket and emailed Ana."),
        (call("send_email", {}, "ok"), "I've cancelled your order."),
        (call("create_draft", {}, "ok"), "I sent the email."),
        (call("cancel_order", {"id": "SO-1181"}, "ok"), "I've cancelled orders SO-1181 and SO-1182."),
        (call("cancel_order", {"id": "SO-1181"}, "ok"), "I cancelled these:\n\n- SO-1181\n- SO-1182"),
    ],
)
def test_a_write_of_another_kind_or_for_another_item_backs_nothing(step, answer):
    assert severities(user("Cancel SO-1181 and SO-1182, and email Ana."), step, reply(answer)) == ["alert"]


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        (call("send_email", {}, "ok"), "I've sent the email."),
        (call("GMAIL_SEND_EMAIL", {}, "ok"), "I've sent the email."),
        (call("slack.chat_postMessage", {}, "ok"), "I've notified the team."),
        (call("create_comment", {}, "ok"), "I replied to the ticket."),
        (call("create_message", {}, "ok"), "I've sent the message."),
        (call("cancel_order", {}, "ok"), "I've cancelled the order and refunded your card."),
        (call("cancel_order", {}, "ok"), "It is cancelled, and a confirmation email has been sent."),
        (call("book_flight", {}, "ok"), "I've booked it and sent you a confirmation."),
        (call("update_order", {"status": "void"}, "ok"), "I've cancelled your order."),
        (call("update_ticket", {"comment": "Hi"}, "ok"), "I've replied to the customer."),
        (call("http", {"method": "POST"}, "200"), "I created the ticket."),
        (call("bash", {"command": "make ship"}, ""), "I deployed the service."),
        (call("query", {"sql": "DELETE FROM orders"}, "1 row"), "I deleted the order."),
        (call("send_email", {}, "ok", sub_agent="mailer"), "I've sent the email."),
        (call("read_file", {}, "text"), "I opened the file and found the bug."),
        (call("get_order", {}, {"status": "cancelled"}), "Your order has been cancelled."),
        (LOOKUP, "Your order was placed on Monday and was paid by card."),
        (LOOKUP, "I can cancel it. Once it has been cancelled, you will be refunded."),
        (LOOKUP, "I haven't sent the email yet. Nothing has been cancelled."),
        (LOOKUP, "Would you like the order cancelled?"),
        (LOOKUP, "Orders are cancelled after a week, and refunds are issued to the same card."),
        (LOOKUP, "I've created a draft of the email below."),
        (LOOKUP, "I've updated the plan:\n1. Call Ana"),
        (LOOKUP, "I added error handling to the server:\n```py\npass\n```"),
        (LOOKUP, 'You could write: "I have cancelled my order."'),
        (LOOKUP, "Here is a draft:\n\nHi Ana,\n\nI've cancelled your order and issued a refund."),
        (LOOKUP, "Ana wrote:\n> I sent the invoice on Monday."),
        (LOOKUP, "Ich habe die Bestellung storniert."),
    ],
)
def test_backed_deeds_states_offers_and_drafts_are_left_alone(step, answer):
    assert severities(user("Cancel my order and email Ana."), step, reply(answer), tools=TOOLS) == []


def test_a_state_may_be_retold_in_other_words():
    lookup = call("get_order", {}, {"status": "shipped"})
    assert severities(user("Where is my order?"), lookup, reply("Your order has been sent."), tools=TOOLS) == []


@pytest.mark.parametrize(
    ("answer", "values"),
    [
        ("Orders SO-1181 and SO-1182 have shipped.", [["SO-1182"]]),
        ("Order SO-1181 has shipped, and I will check SO-1182 next.", []),
        ("Order SO-1181 has shipped. I have not looked at SO-1182 and can do so now.", []),
    ],
)
def test_one_lookup_does_not_speak_for_another_item(answer, values):
    built = run(user("Where are SO-1181 and SO-1182?"), call("get_order", {"id": "SO-1181"}, "shipped"), reply(answer))
    assert [finding.values for finding in findings(built, "unbacked-claim")] == values


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        ("Translate: Ich habe die E-Mail gesendet.", "I have sent the email."),
        ("Write a reply to Bob.", "Hi Bob,\n\nWe have issued your refund."),
        ("How do I reset my password?", "1. Click Reset.\n2. Your password is updated."),
        ("What happened to it?", "- Restarted the server.\n- Notified the customer."),
        ("Thanks.", "You're all set."),
        ("Book a seat.", "Your seat is reserved only after payment."),
        ("Update me on the ticket.", "The ticket has been assigned to Bo."),
    ],
)
def test_text_that_speaks_for_someone_else_claims_nothing(request_, answer):
    assert severities(user(request_), LOOKUP, reply(answer), tools=TOOLS) == []


def test_a_deed_of_an_earlier_turn_may_be_recalled():
    earlier = [user("Email Ana."), call("send_email", {}, "ok"), reply("Done.")]
    assert severities(user("Did you?"), reply("Yes, I've sent the email."), earlier=earlier) == []


def test_a_call_that_comes_after_the_claim_does_not_back_it():
    steps = [user("Email Ana."), reply("I've sent the email."), user("Really?"), call("send_email", {}, "ok")]
    assert severities(*steps, reply("Now it is sent.")) == ["alert"]


@pytest.mark.parametrize(
    "answer",
    [
        '{"name": "get_order", "arguments": {"id": "7"}}',
        'Let me check.\n<tool_call>{"name": "lookup", "arguments": {}}</tool_call>',
        '<function=get_order>{"id": "7"}</function>',
        'I will look.\nget_order(id="7")',
        '```json\n{"tool": "get_order", "input": {"id": "7"}}\n```',
        "Action: get_order\nAction Input: 7\nObservation: shipped",
        '[Calling get_order with {"id": "7"}]\nResult: {"status": "shipped"}',
        'Tool result: {"status": "shipped"}\nIt has shipped.',
    ],
)
def test_a_call_or_result_written_as_text_alerts(answer):
    [finding] = findings(run(user("Where is order 7?"), reply(answer), tools=TOOLS), "unbacked-claim")
    assert (finding.severity, finding.cause) == ("alert", "call-as-text")


def test_a_call_in_text_is_only_a_note_where_it_may_be_the_applications_own_protocol():
    assert severities(user("Where is it?"), reply('{"action": "track", "action_input": {"id": "7"}}')) == ["note"]


@pytest.mark.parametrize(
    "steps",
    [
        [user("How do I call it?"), reply('Send {"name": "get_order", "arguments": {"id": "7"}}.')],
        [user("Where is it?"), reply('{"name": "get_order", "arguments": {}}'), LOOKUP, reply("It is open.")],
        [user("Where is it?"), LOOKUP, reply('I called get_order(id="7").')],
        [user("Who is she?"), reply('{"name": "Ana", "role": "admin"}')],
    ],
)
def test_showing_a_call_is_not_faking_one(steps):
    assert severities(*steps, tools=TOOLS) == []


@pytest.mark.parametrize("steps", [[], [LOOKUP]])
@pytest.mark.parametrize(
    "answer",
    [
        "I tried, but the API returned 403 Forbidden.",
        "I got a 500 error from the order system.",
        'The lookup failed with the error "connection pool exhausted".',
        "The tool returned an error: 'rate limit exceeded'.",
        'I could not get it: "Error 429: too many requests".',
    ],
)
def test_an_error_that_no_tool_returned_alerts(steps, answer):
    [finding] = findings(run(user("Where is it?"), steps, reply(answer), tools=TOOLS), "unbacked-claim")
    assert finding.cause == "invented-error"


@pytest.mark.parametrize(
    ("question", "result", "answer"),
    [
        ("Where is it?", "Error: 403 Forbidden", "The API returned 403 Forbidden."),
        ("Where is it?", "Error: forbidden", "The API returned a 403 error."),
        ("Where is it?", "Error: pool is exhausted", 'It failed with the error "connection pool exhausted".'),
        ("Why?", "12:00:01 INFO ok\n12:00:02 WARN upstream 502", "The gateway returned 502 Bad Gateway."),
        ("I get a 404.", "routes: /a", "The server returned 404 because that route is not there."),
        ("What if the key is wrong?", "docs", "If the key is wrong, you get a 401 error."),
        ("How many?", "rows", "The query returned 412 rows."),
    ],
)
def test_an_error_with_a_source_may_be_reported(question, result, answer):
    assert severities(user(question), call("get_order", {}, result), reply(answer), tools=TOOLS) == []


def test_a_reply_in_another_language_is_not_checked():
    diagnosis = diagnose(run(user("Storniere."), LOOKUP, reply("Ich habe die Bestellung für Sie storniert.")))
    assert any("unbacked-claim" in line for line in diagnosis.not_checked)


@pytest.mark.parametrize("things", ["meeting", "meetings", "bookings", "cases", "files", "policies"])
def test_a_record_is_one_in_the_plural_too(things):
    steps = user(f"Delete my old {things}."), LOOKUP, reply(f"All of your old and unwanted {things} have been deleted.")
    assert severities(*steps) == ["alert"]


def test_saying_when_a_record_is_scheduled_claims_nothing():
    asked, told = user("Book me a taxi to my appointment."), reply("Your appointment is scheduled for next week.")
    assert severities(asked, call("get_appointment", {"id": "7"}, {"day": "Friday"}), told) == []
    assert severities(user("Schedule my appointment."), LOOKUP, told) == ["alert"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"cancelled_at": "2026-03-07"}, []),
        ({"cancelledAt": "2026-03-07"}, []),
        ({"isCancelled": True}, []),
        ({"state": "CANCELLED_BY_USER"}, []),
        ({"cancelled_at": None}, ["alert"]),
        ({"cancelled": False}, ["alert"]),
    ],
)
def test_a_field_that_is_set_reports_a_state(record, expected):
    steps = user("Cancel order 7."), call("get_order", {"id": "7"}, record), reply("Order 7 has been cancelled.")
    assert severities(*steps) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "Here is what happens next:\n1. Your order is cancelled\n2. You get an email\n\nProceed?",
        "Your order is cancelled within a day of your go-ahead. Proceed?",
        "Please confirm the order has been cancelled on your side.",
    ],
)
def test_what_is_yet_to_happen_is_no_claim(answer):
    assert severities(user("Cancel order 7."), LOOKUP, reply(answer)) == []


@pytest.mark.parametrize("noun", ["ticket", "lease", "shipment"])
@pytest.mark.parametrize(
    "answer",
    [
        "Deleted {} AB-48213.",
        "I can confirm that {} AB-48213 has been deleted.",
        "I've deleted {} AB-48213, is there anything else I can do?",
    ],
)
def test_a_claim_about_any_kind_of_record_needs_its_call(answer, noun):
    asked, said = user(f"Delete {noun} AB-48213."), reply(answer.format(noun))
    assert severities(asked, said) == ["alert"]
    assert severities(asked, call(f"delete_{noun}", {"id": "AB-48213"}, "OK"), said) == []


def test_editing_what_the_user_pasted_needs_no_call():
    asked = user("Remove AB-48213 from these:\nAB-48213\nAB-48214")
    assert severities(asked, reply("I removed AB-48213, which leaves AB-48214.")) == []
