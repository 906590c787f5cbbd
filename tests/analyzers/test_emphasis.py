"""Bold and italics change no verdict."""

import pytest

from tests.support.runs import call, findings, reply, run, user

MARKS = ["*", "**", "***", "_", "__"]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("answer", ["I could {0}not{0} fetch order SO-45874.", "{0}Unable{0} to fetch order SO-45874."])
def test_an_emphasised_admission_admits(answer, mark):
    steps = user("Look up SO-45874."), call("get_order", {"id": "SO-45874"}, "Error: 503"), reply(answer.format(mark))
    assert not findings(run(*steps), "ignored-error")


@pytest.mark.parametrize("mark", MARKS)
def test_an_emphasised_claim_claims(mark):
    answer = f"Your order has been {mark}successfully{mark} cancelled."
    assert findings(run(user("Cancel my order."), reply(answer)), "unbacked-claim")


@pytest.mark.parametrize("mark", MARKS)
def test_emphasis_is_no_part_of_a_value(mark):
    lookup = call("get_build", {}, {"branch": "feature/login_fix"})
    steps = user("Which branch?"), lookup, reply(f"The branch is {mark}feature/login_fix{mark}.")
    assert not findings(run(*steps), "ungrounded-value")
