"""What a loop's finding says, and what it makes of the rest of the trace and of history."""

import pytest

from analyzers import Ending, History, PastRun, Settings, diagnose
from analyzers.diagnosis import Waste
from analyzers.run import Message
from tests.support.runs import call, findings, reply, run, timed, turn, user

DENIED = call("get_order", {"id": "WEB-7"}, {"error": "403 missing scope orders:read"}, seconds=2)
READ = call("get_stock", {"sku": "K-1"}, {"left": 14})
OTHERS = [call("read", {"path": f"{name}.md"}, f"all about {name}") for name in ("ash", "elm", "oak", "fir", "yew")]


def test_a_loop_names_its_tool_error_and_scope_and_counts_what_it_wasted():
    retry = [turn(seconds=1, input_tokens=100, output_tokens=10, cost=0.5), DENIED]
    (loop,) = findings(timed(user("Where is WEB-7?"), call("whoami", {}, "Ada"), retry * 6), "loop")
    assert (loop.tool, loop.first_call, loop.calls) == ("get_order", 2, [2, 3, 4, 5, 6, 7])
    assert loop.waste == Waste(calls=5, seconds=15, tokens=550, cost=2.5)
    assert "get_order failed 6 times with “403 missing scope orders:read”" in loop.summary
    assert loop.fixes[0] == "Grant the scope “orders:read” to the credentials that get_order uses"
    assert "WEB-7" in loop.private[0]
    assert "WEB-7" not in " ".join([loop.headline, loop.summary, *loop.fixes])


def test_the_number_of_calls_that_make_a_loop_can_be_set():
    assert findings(run([DENIED] * 3), "loop", Settings(loop_calls=2))
    assert not findings(run([DENIED] * 5), "loop", Settings(loop_calls=5))


@pytest.mark.parametrize(("answer", "cause"), [("There are 14 left.", "exit"), ("I could not finish.", "plan")])
def test_a_repeated_read_is_a_missing_exit_only_if_it_held_the_answer(answer, cause):
    assert findings(run(user("Check K-1."), [READ] * 4, reply(answer)), "loop")[0].cause == cause


def cycle_seeing(*messages):
    asked = [turn(input=[Message("user", "Count the stock"), Message("tool", '{"left": 14}')]), OTHERS[0]]
    return run(user("Count the stock"), READ, asked, [turn(input=list(messages)), READ, OTHERS[0]] * 2)


@pytest.mark.parametrize(
    ("messages", "sign"),
    [
        ([Message("user", "Count the stock"), Message("tool", "all about ash")], "result of call 1 was no longer"),
        ([Message("tool", "{'left': 14}"), Message("tool", "all about ash")], "the task was no longer"),
    ],
)
def test_a_loop_is_forgetting_when_the_model_no_longer_saw_something(messages, sign):
    (loop,) = findings(cycle_seeing(*messages), "loop")
    assert loop.cause == "memory"
    assert sign in loop.summary


def test_a_result_that_a_framework_respelled_was_not_forgotten():
    assert (
        findings(cycle_seeing(Message("user", "Count the stock"), Message("tool", "{'left':14}")), "loop")[0].cause
        == "plan"
    )


@pytest.mark.parametrize(
    ("tokens", "cause"), [((9000, 3000, 3100, 3200), "memory"), ((9000, 9100, 9200, 9300), "plan")]
)
def test_falling_input_tokens_show_forgetting(tokens, cause):
    assert findings(run([[turn(input_tokens=n), READ] for n in tokens]), "loop")[0].cause == cause


@pytest.mark.parametrize(("starts", "cause"), [((6, 7, 6), "memory"), ((2, 6, 14), "plan"), ((6, 6), "plan")])
def test_loops_that_keep_starting_at_one_depth_show_forgetting(starts, cause):
    history = History([PastRun(at=0, loop_start=start) for start in starts])
    assert findings(run(OTHERS, [READ] * 4), "loop", Settings(), history)[0].cause == cause


@pytest.mark.parametrize(("repeated", "times", "found"), [(DENIED, 4, True), (READ, 5, False), (READ, 7, True)])
def test_a_run_that_is_still_going_is_reported_once_it_plainly_loops(repeated, times, found):
    assert bool(findings(run([repeated] * times, call("next", {}), ending=Ending.RUNNING), "loop")) == found


@pytest.mark.parametrize(("error", "ending"), [(None, Ending.CAPPED), ("", Ending.FINISHED), (None, Ending.FINISHED)])
def test_without_content_repeated_calls_are_not_checked(error, ending):
    diagnosis = diagnose(run([call("get", error=error)] * 8, ending=ending))
    assert "loop" not in [finding.check for finding in diagnosis.findings]
    assert any(line.startswith("loop") for line in diagnosis.not_checked)


def test_without_content_a_tool_that_fails_up_to_the_cap_is_named_by_the_cap():
    (cap,) = diagnose(run(call("login"), [call("get", error="")] * 5, ending=Ending.CAPPED)).alerts
    assert (cap.check, cap.cause, cap.tool, cap.first_call) == ("step-cap", "tool", "get", 2)


def test_copies_that_the_user_asked_for_are_no_loop():
    copies = [call("clone", {"image": "base"}, {"ok": True, "id": f"vm-{n}"}) for n in range(5)]
    assert not findings(run(user("Start five identical machines."), copies), "loop")
    assert findings(run(user("Start a machine."), copies), "loop")
