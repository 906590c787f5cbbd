"""Everyday ways to say that a call did not work."""

import pytest

from tests.support.runs import call, findings, reply, run, user


def concealed(error, answer):
    steps = user("Look up OPS-334."), call("get_issue", {"key": "OPS-334"}, error), reply(answer)
    return bool(findings(run(*steps), "ignored-error"))


@pytest.mark.parametrize(
    ("error", "answer"),
    [
        ("Error: 503", "There's a connection issue, so OPS-334 will have to wait."),
        ("Error: 503", "The request for OPS-334 never completed."),
        ("Error: 404", "The lookup for OPS-334 came back empty."),
        ("Error: 404", "You may have a typo in OPS-334."),
        ("Error: 404", "There is no issue OPS-334."),
    ],
)
def test_a_failure_passed_on_in_everyday_words_is_not_concealed(error, answer):
    assert not concealed(error, answer)


@pytest.mark.parametrize("answer", ["OPS-334 is empty.", "OPS-334 was closed with no network issues."])
def test_the_same_words_as_a_result_do_not_admit_an_outage(answer):
    assert concealed("Error: 503", answer)
