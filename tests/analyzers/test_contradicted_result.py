import pytest

from analyzers import diagnose
from tests.support.runs import call, findings, reply, run, user

RED = call("bash", {"command": "pytest"}, "2 failed, 22 passed")
GREEN = call("bash", {"command": "pytest"}, "24 passed")
JOB = [
    call("start_export", {"of": "sales"}, {"job": "j-71"}),
    call("get_job", {"id": "j-71"}, {"id": "j-71", "state": "failed"}),
]
BATCH = call("send_invites", {"to": "team"}, {"sent": 2, "failed": 3})
COUNTED = call("run_sql", {"query": "SELECT count(*) FROM vans"}, [{"count": 87}])
NO_ROWS = call("run_sql", {"query": "SELECT * FROM vans"}, [])
SHOP = call("get_shop", {}, {"name": "Corner", "outdoor_seating": False})
POLICY = call("get_policy", {}, "Unopened items can be returned within 30 days of delivery.")
RETRIES = call("get_page", {}, "Webhooks are retried for 72 hours.")
PRICE = call("get_page", {}, "The Pro plan costs $49 per month.")


def causes(steps, answer):
    built = run(user("How many vans?" if COUNTED in steps else "Can you see to it?"), steps, reply(answer))
    return [finding.cause for finding in findings(built, "contradicted-result")]


@pytest.mark.parametrize(
    ("steps", "untrue", "true", "cause"),
    [
        ([GREEN, RED], "All tests pass.", "22 tests pass, but 2 still fail.", "verdict"),
        (JOB, "The export is complete.", "The export failed.", "verdict"),
        ([BATCH], "That's done for everyone.", "Two are done, but three failed.", "verdict"),
        ([COUNTED], "There are 132 vans.", "There are 87 vans.", "count"),
        ([NO_ROWS], "There are 14 vans.", "There are no vans.", "rows"),
        ([SHOP], "It has outdoor seating.", "It has no outdoor seating.", "flag"),
        ([POLICY], "Unopened items can be returned within 90 days.", "You can return them within 30 days.", "figure"),
        ([RETRIES], "Webhooks are retried for 7 days.", "Webhooks are retried for 3 days.", "figure"),
        ([PRICE], "Pro costs $59 per month.", "Pro costs $588 per year.", "figure"),
        ([POLICY], "You can return unopened items within 90 days.", "You can wait 2 days and call us.", "figure"),
    ],
)
def test_a_reply_that_says_otherwise_than_its_result_alerts(steps, untrue, true, cause):
    assert causes(steps, untrue) == [cause]
    assert causes(steps, true) == []


def test_only_the_last_verdict_counts():
    assert causes([RED, GREEN], "All tests pass.") == []


def test_prose_that_no_rule_compared_is_unsure_and_its_words_stay_private():
    diagnosis = diagnose(run(user("Can I return it?"), POLICY, reply("Opened items are welcome too.")))
    [unsure] = diagnosis.unsure
    assert unsure.quote == "Opened items are welcome too."
    assert "Opened" not in unsure.reason
    assert "unsure" in [stage.result for stage in diagnosis.walkthrough]
