import pytest

from analyzers import CHECKS, Ending, Finding, Retrieval, Settings, diagnose, engine
from analyzers.checks.check import Check
from analyzers.diagnosis import CallGroup
from analyzers.run import Passage
from analyzers.walkthrough import walkthrough
from tests.support.runs import call, reply, run, timed, turn, user

DENIED = call("get", {"id": 1}, "HTTP 403")


def stages(diagnosis):
    return {stage.name: stage.result for stage in diagnosis.walkthrough}


def test_a_diagnosis_counts_what_the_run_spent():
    asking = turn(input_tokens=100, output_tokens=5, cost=0.25)
    answer = reply("Order WEB-77123 costs $40.50.", input_tokens=150, output_tokens=20)
    found = diagnose(
        timed(user("Price my order."), asking, call("get", {}, {"id": "WEB-77123", "usd": 40.5}), answer, spans=4)
    )
    assert (found.turns, found.tool_calls, found.failed_tool_calls, found.spans, found.seconds) == (2, 1, 0, 4, 3)
    assert (found.input_tokens, found.output_tokens, found.cost) == (250, 25, 0.25)
    assert (found.specifics, found.sourced_specifics, found.has_content) == (2, 2, True)
    assert (found.findings, found.outline) == ([], [])


def test_the_finding_that_explains_the_rest_leads():
    found = diagnose(timed(user("Get it."), [DENIED] * 6, ending=Ending.CAPPED), Settings(budget_seconds=5))
    assert [finding.check for finding in found.alerts] == ["loop", "step-cap", "slow-run"]
    assert found.findings[3].check == "config-error"


def test_the_outline_shows_a_few_rows_from_just_before_the_trouble():
    before, after = ([call(f"{side}{n}", {}, f"row {n}") for n in range(9)] for side in ("before", "after"))
    rows = diagnose(timed(before, [DENIED] * 4, after)).outline
    assert rows[:2] == [CallGroup(9, 9, "before8", "ok", 1), CallGroup(10, 13, "get", "403", 4)]
    assert len(rows) == 5


def test_the_walkthrough_fails_the_stage_at_fault_and_passes_none_unchecked():
    weak = Retrieval(name="kb", passages=[Passage("x", 0.1)])
    found = stages(diagnose(run(user("What is the policy?"), weak, reply("I do not know."))))
    assert list(found) == ["Retrieval", "Cache", "What the model saw", "Tool inputs and results", "Rounds and time"]
    assert (found["Retrieval"], found["Cache"], found["Rounds and time"]) == ("failed", "passed", "not checked")


def test_a_trace_without_content_does_not_read_as_healthy():
    found = diagnose(timed(call("get"), reply(None)))
    assert (found.has_content, found.alerts) == (False, [])
    assert found.not_checked
    assert stages(found)["Tool inputs and results"] == "not checked"


def test_checks_that_were_not_made_are_grouped_by_their_reason():
    going = diagnose(timed(user("Hi"), ending=Ending.RUNNING, gaps=["attributes were dropped"]))
    assert going.not_checked == ["attributes were dropped", "most checks: the run has not ended"]
    off = diagnose(timed([DENIED] * 6, ending=Ending.CAPPED), Settings(disabled_checks=frozenset({"loop", "step-cap"})))
    assert "loop, step-cap: turned off for this agent" in off.not_checked
    assert off.alerts == []


def test_a_check_that_raises_is_logged_and_the_others_still_run(monkeypatch, caplog):
    monkeypatch.setattr(engine, "CHECKS", (Check("broken", "error", lambda evidence: 1 / 0, False), *CHECKS))
    found = diagnose(run([DENIED] * 4))
    assert found.lead.check == "loop"
    assert "broken: the check itself failed; see the log" in found.not_checked
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("name", ["CHECKS", "priced"])
def test_running_out_of_memory_is_not_hidden(monkeypatch, name):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(engine, name, [Check("greedy", "error", exhaust)] if name == "CHECKS" else exhaust)
    with pytest.raises(MemoryError):
        diagnose(run(DENIED))


def test_every_check_of_a_fault_is_in_a_stage_of_the_walkthrough():
    def fails_a_stage(name):
        finding = Finding(check=name, headline="", summary="")
        return any(stage.result == "failed" for stage in walkthrough([finding], [], {}, has_retrieval=True))

    assert {check.name for check in CHECKS if not fails_a_stage(check.name)} == {"test-run", "vague-instructions"}
