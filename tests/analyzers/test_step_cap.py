import pytest

from analyzers import Ending, Phase, diagnose
from tests.support.runs import call, findings, reply, run, user

PAGES = [call("list", {"page": n}, [f"row {n}"]) for n in range(8)]
FORCED = [Phase(kind="forced-answer"), reply("That is all I have.")]


def test_a_cap_after_a_loop_points_at_the_loop_and_follows_it():
    loop, cap = diagnose(run(PAGES[0], [call("get", {"id": 1}, "HTTP 403")] * 6, ending=Ending.CAPPED)).alerts
    assert (loop.check, cap.check, cap.tool, cap.first_call) == ("loop", "step-cap", "get", 2)


@pytest.mark.parametrize(
    ("steps", "cause", "tool", "said"),
    [
        (PAGES, "plan", "list", "open-ended search"),
        ([call("job", {"id": 1}, {"status": "pending"})] * 8, "tool", "job", "still pending"),
        (
            [call("book", {"n": n}, f"Error: {field} is missing") for n, field in enumerate("abcd")],
            "tool",
            "book",
            "failed 4 times",
        ),
        ([call(name, {}, f"the {name}") for name in "abcd"], "plan", None, "more steps than it gets"),
    ],
)
def test_a_cap_says_what_used_the_steps_up(steps, cause, tool, said):
    (cap,) = diagnose(run(user("Find it."), steps, ending=Ending.CAPPED)).alerts
    assert (cap.check, cap.cause, cap.tool) == ("step-cap", cause, tool)
    assert said in cap.summary


@pytest.mark.parametrize(("steps", "reason"), [(PAGES[:3], "rounds ran out"), (PAGES[:1] * 2, "repeated a call")])
def test_a_forced_answer_says_why_it_was_forced(steps, reason):
    assert reason in findings(run(steps, FORCED), "step-cap")[0].summary


@pytest.mark.parametrize("ending", [Ending.FINISHED, Ending.PAUSED, Ending.RUNNING])
def test_a_long_run_that_was_not_stopped_has_no_alert(ending):
    assert diagnose(run(user("List them."), PAGES, ending=ending)).alerts == []


@pytest.mark.parametrize(
    ("text", "capped"),
    [
        ("Agent stopped due to iteration limit or time limit.", True),
        ("Reached the maximum number of steps.", True),
        ("Your job stopped at its maximum number of iterations.", False),
        ("The maximum number of steps is 25.", False),
        ("The recursion limit is 1000.", False),
    ],
)
def test_a_notice_in_place_of_the_answer_shows_a_cap(text, capped):
    assert bool(findings(run(user("Why?"), PAGES, reply(text)), "step-cap")) == capped
