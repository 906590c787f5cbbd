import pytest

from analyzers import Tool, diagnose
from tests.support.runs import call, findings, reply, run, user

ASK = user("Sort out Ana's order 48213: refund the two mugs and tell her.")
LOOKUP = call("get_order", {"id": "48213"}, {"customer": "cus_88120", "email": "ana@acme.io", "price": 12.25, "qty": 2})


def guessed(*calls, **fields):
    found = findings(run(ASK, LOOKUP, *calls, reply("There."), **fields), "guessed-input")
    return [(finding.severity, *finding.values) for finding in found]


@pytest.mark.parametrize(
    ("tool", "arguments", "value"),
    [
        ("send_email", {"to": "ana@example.com"}, "ana@example.com"),
        ("send_email", {"to": ["ana@acme.io", "boss@acme.io"]}, "boss@acme.io"),
        ("send_email", {"to": "ana@acme.io", "body": "Dear [Customer Name], it is done."}, "[Customer Name]"),
        ("postMessage", {"channelId": "C04XK2P9Q"}, "C04XK2P9Q"),
        ("post_message", {"channel": "C0123456789"}, "C0123456789"),
        ("update_customer", {"customer": {"id": "cus_88121"}}, "cus_88121"),
        ("cancel_order", {"order_id": 12345}, "12345"),
        ("cancel_order", {"order_id": "<order_id>"}, "<order_id>"),
        ("create_ticket", {"project_id": "YOUR_PROJECT_ID"}, "YOUR_PROJECT_ID"),
        ("assign_ticket", {"assignee": "{{user.name}}"}, "{{user.name}}"),
        ("refund", {"amount": 150}, "150"),
        ("transfer_funds", {"to_account": "99120044", "amount": 24.5}, "99120044"),
        ("send_sms", {"phone": "+1 415 555 0142"}, "+1 415 555 0142"),
        ("update_address", {"street": "12 Main Street"}, "12 Main Street"),
        ("delete_file", {"path": "/var/data/old.db"}, "/var/data/old.db"),
    ],
)
def test_a_made_up_value_alerts_only_when_a_write_accepts_it(tool, arguments, value):
    assert guessed(call(tool, arguments, "ok")) == [("alert", value)]
    assert guessed(call(tool, arguments, "Error: not found")) == [("note", value)]


@pytest.mark.parametrize(
    ("step", "value"),
    [
        (call("get_customer", {"id": "cus_10001"}, {"name": "Bo"}), "cus_10001"),
        (call("search_mail", {"query": "from:ana@example.com"}, []), "ana@example.com"),
        (call("read_file", {"path": "conf/app.yml"}, "Error: no such file"), "conf/app.yml"),
        (call("set_state", {"state": "finished"}, "Error: state must be one of open, closed"), "finished"),
    ],
)
def test_a_guess_that_changed_nothing_is_a_note(step, value):
    assert guessed(step) == [("note", value)]


def test_an_amount_that_may_have_been_worked_out_is_unsure():
    found = diagnose(run(ASK, LOOKUP, call("refund", {"amount": 21.17}, "ok"), reply("I have refunded $21.17.")))
    assert found.findings == []
    assert {"guessed-input", "ungrounded-value"} <= {one.check for one in found.unsure if "21.17" in one.reason}


def test_an_option_outside_the_schema_is_a_guess():
    tools = [Tool("set_state", parameters={"properties": {"state": {"enum": ["open", "closed"]}}})]
    assert guessed(call("set_state", {"state": "finished"}, "ok"), tools=tools) == [("alert", "finished")]
    assert guessed(call("set_state", {"state": "closed"}, "ok"), tools=tools) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("send_email", {"to": "Ana <ANA@acme.io>", "subject": "Your refund", "body": "<p>Hello</p> [1] {ok}"}),
        ("update_order", {"order_id": "#48213", "customer_id": "cus_88120"}),
        ("update_order", {"order_id": "ORD-48213"}),
        ("refund", {"amount": 24.5}),
        ("refund", {"amount": 2450}),
        ("refund", {"amount": "12.25", "idempotency_key": "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"}),
        ("create_event", {"calendar_id": "primary", "start": "2026-06-12T10:00", "minutes": 30}),
        ("create_note", {"id": "note-20260612"}),
        ("create_branch", {"name": "hotfix-48299"}),
        ("todo_write", {"todos": [{"id": "task-1", "content": "Refund"}, {"id": "101", "content": "Tell"}]}),
        ("write_file", {"path": "out/report.md", "content": "{{ title }}"}),
        ("read_file", {"path": "README.md"}),
        ("list_orders", {"page_number": 112, "limit": 500, "max_price": 250}),
        ("search_orders", {"query": "mugs 2026"}),
        ("update_config", {"token": "[secret:1a2b3c]", "port_number": 8080}),
        ("update_model", {"model_id": "gpt-4o-mini", "region_id": "us-east-1"}),
        ("bash", {"command": "git clone git@github.com:acme/api.git"}),
        ("install_package", {"name": "left-pad@1.3.0"}),
    ],
)
def test_sourced_derived_and_freely_chosen_values_are_no_guesses(tool, arguments):
    assert guessed(call(tool, arguments, "ok")) == []


def test_a_value_from_a_tools_description_is_no_guess():
    tools = [Tool("post_message", "Posts to a channel. Support is C04XK2P9Q.")]
    assert guessed(call("post_message", {"channel_id": "C04XK2P9Q"}, "ok"), tools=tools) == []


def test_an_error_that_repeats_a_guess_does_not_give_it_a_source():
    lookup = call("get_customer", {"id": "cus_10001"}, "Error: cus_10001 not found")
    assert ("alert", "cus_10001") in guessed(lookup, call("delete_customer", {"id": "cus_10001"}, "ok"))


def test_an_input_is_not_checked_after_a_result_that_was_not_recorded():
    diagnosis = diagnose(run(ASK, call("find_user", {}), call("delete_user", {"id": "u-8812"}, "ok"), reply("There.")))
    assert diagnosis.alerts == []
    assert any("guessed-input" in line for line in diagnosis.not_checked)


def test_the_fix_names_the_lookup_that_finds_the_value():
    built = run(
        ASK, call("send_email", {"to": "ana@example.com"}, "ok"), tools=[Tool("find_contact"), Tool("send_email")]
    )
    [finding] = findings(built, "guessed-input")
    assert any("find_contact" in fix for fix in finding.fixes)


def test_an_address_that_follows_the_prompts_pattern_is_no_guess():
    steps = user("Mail Ana Ruiz."), call("send_email", {"to": "ana.ruiz@acme.test"}, "sent"), reply("Sent.")
    assert findings(run(*steps, instructions="Be brief."), "guessed-input")
    assert not findings(run(*steps, instructions="Addresses are first.last@acme.test."), "guessed-input")
