import pytest
from msgspec.structs import replace

from analyzers import History, PastRun, Phase, Retrieval, Settings, diagnose
from tests.support.runs import START, call, findings, parallel, reply, run, timed, turn, user

BUDGET = Settings(budget_seconds=20)
USUAL = [PastRun(at=n, seconds=4 + n % 3) for n in range(20)]


def taking(seconds):
    return timed(user("Hi"), reply("Hello.", seconds))


def severity(one, runs=(), now=30):
    return [found.severity for found in findings(one, "slow-run", Settings(), History(runs, now))]


@pytest.mark.parametrize(
    ("steps", "cause", "tool"),
    [
        ([call("report", {}, "rows", 40), reply("Done.")], "slow-tool", "report"),
        ([Retrieval(name="kb", start=START, end=START + 30), reply("Done.")], "slow-tool", "kb"),
        ([[call(f"t{n % 4}", {"n": n}, f"row {n}") for n in range(14)], reply("Done.")], "too-many-turns", None),
        ([[call("rates", {}, "the rates", 5), call("put", {"n": n}, "ok")] for n in range(4)], "refetching", "rates"),
        ([Phase(kind="plan", start=START, end=START + 30), reply("Done.")], "long-plan", None),
        ([reply("Done.", 30, first_token_seconds=28)], "first-token", None),
        ([reply("Done.", 30, first_token_seconds=1)], "long-answer", None),
        ([reply("Done.", 30, output_tokens=3000)], "long-answer", None),
    ],
)
def test_a_broken_budget_alerts_with_its_cause(steps, cause, tool):
    (found,) = findings(timed(user("Go on."), steps), "slow-run", BUDGET)
    assert (found.severity, found.cause, found.tool) == ("alert", cause, tool)


def test_a_run_is_slow_against_a_fixed_limit_until_there_is_history():
    assert severity(taking(100)) == []
    assert severity(taking(130)) == ["note"]
    assert severity(taking(130), [PastRun(at=n, seconds=125) for n in range(10)]) == []


def test_a_run_is_slow_against_its_own_history():
    assert severity(taking(9), USUAL) == []
    assert severity(taking(30), [*USUAL, PastRun(at=21, seconds=9000)]) == ["note"]


def test_an_agent_with_a_long_job_now_and_then_is_not_slow_on_the_next_one():
    assert severity(taking(60), [PastRun(at=n, seconds=60 if n % 6 == 0 else 4) for n in range(60)]) == []


def test_the_third_slow_run_close_together_alerts():
    slow = PastRun(at=20, seconds=30, slow=True)
    assert severity(taking(30), [*USUAL, slow]) == ["note"]
    assert severity(taking(30), [*USUAL, slow, slow, USUAL[0]]) == ["alert"]
    assert severity(taking(30), [*USUAL, slow, slow, USUAL[0]], now=100_000) == ["note"]
    assert severity(taking(30), [slow, slow, *USUAL]) == ["note"]


def split(one):
    return {share.name: share.seconds for share in diagnose(one).time_split}


def test_parallel_calls_count_once_under_the_one_that_ended_last():
    assert split(timed(parallel(call("a", {}, "x", 8), call("b", {}, "y", 10)), reply("Done."))) == {
        "b": 10,
        "model": 2,
    }


def test_a_delegates_time_belongs_to_its_own_steps():
    inner = call("search", {}, "x", sub_agent="scout", start=START + 2, end=START + 9)
    outer = call("research", {}, "y", start=START, end=START + 10)
    assert split(run(outer, inner, start=START, end=START + 11)) == {"search": 7, "research": 3, "between steps": 1}


def test_waiting_for_a_person_does_not_count():
    asked = timed(user("Book it."), call("ask_user", {"question": "When?"}, "Monday", 600), reply("Fine."))
    chat = run(
        user("Hi"), reply("Hello.", start=START, end=START + 2),
        user("Bye"), turn(start=START + 600, end=START + 602), start=START, end=START + 602,
    )  # fmt: skip
    for one, own_seconds in ((asked, 2), (chat, 4)):
        diagnosis = diagnose(one, replace(BUDGET, tool_effects={"ask_*": "waits"}))
        assert not any(found.check == "slow-run" for found in diagnosis.findings)
        assert (diagnosis.seconds, PastRun.of(one, diagnosis, 0).seconds) == (602, own_seconds)


def test_a_run_without_times_is_not_checked():
    assert "slow-run: the trace has no times" in diagnose(run(user("Hi"), reply("Hello."))).not_checked
