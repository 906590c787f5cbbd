"""A tool's name and the reply need not use the same verb."""

import pytest

from tests.support.runs import call, findings, reply, run, user


def is_unbacked(request, tool, answer):
    return bool(findings(run(user(request), call(tool, {"id": "7"}, {"ok": True}), reply(answer)), "unbacked-claim"))


@pytest.mark.parametrize(
    ("request_", "tool", "answer"),
    [
        ("Delete that email.", "trash_email", "I've deleted the email."),
        ("Remove that comment.", "hideComment", "I've removed your comment from the ticket."),
        ("Create an invoice.", "post_invoice", "I've created the invoice."),
        ("Bill Ana.", "send_invoice", "I've created and sent the invoice."),
        ("Add Ana.", "invite_user", "I've added the user."),
        ("Delete the contact list.", "list_delete", "I've deleted the contacts."),
        ("Send my claim.", "submit_claim", "I've sent your claim."),
    ],
)
def test_a_deed_may_be_told_with_another_verb(request_, tool, answer):
    assert not is_unbacked(request_, tool, answer)


@pytest.mark.parametrize(
    ("request_", "tool", "answer"),
    [
        ("Open a ticket.", "post_message", "I've created a ticket."),
        ("Send the invoice.", "create_invoice", "I've sent the invoice."),
        ("Reopen my ticket.", "get_ticket", "I've reopened your ticket."),
    ],
)
def test_another_deed_is_still_unbacked(request_, tool, answer):
    assert is_unbacked(request_, tool, answer)
