from dataclasses import replace

import pytest

from bot.alerts import dismissal, states
from bot.config import AgentConfig
from bot.store import cases, incidents, outbox, runs
from bot.store.incidents import State
from tests.support.slack import text_of
from tests.support.slack_api import CHANNEL, MEMBER
from tests.support.slack_incidents import DAY, HOUR, MINUTE, Desk, looping, making_up
from tests.support.slack_people import buttons


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        desk.review(looping())
        yield desk


def press(desk, state, seconds=None):
    desk.now += 1
    desk.do(states.change, 1, state, MEMBER, desk.now, seconds)
    desk.now += 1


def dismiss(desk, how, message=1):
    desk.now += 1
    desk.do(how, desk.config, message, MEMBER, desk.now)
    desk.now += 1


def run_well(desk, times, **fields):
    desk.now += 1
    for _ in range(times):
        desk.review(None, **fields)
    desk.now += 1


def test_a_resolved_incident_that_comes_back_is_a_regression_with_its_own_message(desk):
    press(desk, State.RESOLVED)
    desk.review(looping())
    desk.review(looping())
    old, new = desk.alerts()
    assert f"*Resolved* by <@{MEMBER}>, but it came back later · 1 run," in text_of(old)
    assert buttons(old) == ["Show steps"]
    assert "Regression: support is looping" in new["text"]
    assert "2 runs" in text_of(new)
    press(desk, State.OPEN)
    assert len(incidents.open_incidents(desk.db)) == 1


def test_a_run_from_before_the_fix_is_no_regression(desk):
    press(desk, State.RESOLVED)
    desk.review(looping(), run=1)
    desk.review(looping(), ago=1.5)
    desk.wait(HOUR)
    desk.review(looping(check="ignored-error"), ran_ago=2 * HOUR)
    desk.run(10, "403", ran_ago=2 * HOUR)
    (text,) = desk.texts()
    assert "Resolved" in text
    assert "3 of 3 runs" in text


def test_a_clock_that_is_far_behind_hides_a_regression_for_a_day_at_most(desk):
    press(desk, State.RESOLVED)
    desk.wait(DAY)
    desk.review(looping(), ran_ago=3650 * DAY)
    assert "Regression" in desk.texts()[1]


@pytest.mark.parametrize("status", ["403", "503", None])
def test_runs_in_which_the_tool_still_fails_or_is_not_called_do_not_show_that_a_fix_held(desk, status):
    desk.config = replace(desk.config, defaults=AgentConfig(channel=CHANNEL, disabled_checks={"failing-tool"}))
    desk.run(40, **({"status": status} if status else {"tools": []}))
    desk.wait(HOUR)
    assert "*Open*" in desk.texts()[0]
    desk.run(21)
    desk.wait(MINUTE)
    assert "held for 21 runs" in desk.texts()[0]


def test_runs_that_only_apologise_for_an_outage_do_not_show_that_made_up_values_have_stopped(desk):
    desk.review(making_up("May 3"), "other")
    desk.run(40, "503", agent="other")
    desk.wait(HOUR)
    assert "*Open*" in desk.texts()[1]


def test_an_incident_resolves_itself_once_the_agent_has_run_well_for_a_while(desk):
    run_well(desk, 25)
    desk.wait(10 * MINUTE)
    assert "*Open*" in desk.texts()[0]
    desk.wait(25 * MINUTE)
    assert "*Resolved* itself: the fix has held for 25 runs" in desk.texts()[0]


@pytest.mark.parametrize(
    ("times", "fields"),
    [(19, {}), (25, {"agent": "other"}), (25, {"environment": "staging"}), (25, {"has_content": False})],
)
def test_it_stays_open_without_enough_runs_that_could_have_shown_the_fault(desk, times, fields):
    run_well(desk, times, **fields)
    desk.wait(DAY)
    assert "*Open*" in desk.texts()[0]


def test_a_rare_fault_needs_a_longer_streak_to_count_as_fixed(desk):
    run_well(desk, 10)
    desk.review(looping())
    run_well(desk, 49)
    desk.wait(HOUR)
    assert "*Open*" in desk.texts()[0]
    run_well(desk, 1)
    desk.wait(MINUTE)
    assert "held for 50 runs" in desk.texts()[0]


@pytest.mark.parametrize("state", [State.SNOOZED, State.EXPECTED])
def test_a_mute_counts_runs_in_silence_and_tells_the_channel_once_of_the_first_run_after_it(desk, state):
    press(desk, state, HOUR)
    desk.wait(50 * MINUTE)
    for _ in range(20):
        desk.review(looping())
    assert "21 runs" in desk.texts()[0]
    assert not desk.rows("reply")
    assert [mute.state for mute in incidents.muted(desk.db, desk.now)] == [state]
    desk.wait(11 * MINUTE)
    assert "*Open* ·" in desk.texts()[0]
    assert not desk.rows("reply")
    desk.review(looping())
    desk.review(looping())
    assert [row["broadcast"] for row in desk.rows("reply")] == [True]


def test_expected_silences_just_its_own_pattern(desk):
    dismiss(desk, dismissal.expect)
    desk.review(looping(), "other")
    desk.review(looping("get_invoice"))
    desk.review(looping(), environment="production")
    desk.review(looping(), status="503")
    desk.review([looping(), making_up("May 3")])
    desk.review([looping(), looping(check="step-cap")])
    assert ["*Open*" in text for text in desk.texts()] == [False, True, True, True, True, True]
    assert "support made up values" in desk.texts()[-1]
    assert "2 of" in desk.texts()[0]


@pytest.mark.parametrize("how", [dismissal.expect, dismissal.mark_wrong])
@pytest.mark.parametrize("already_counted", [False, True])
def test_dismissing_a_value_mutes_that_value_and_no_other(desk, how, already_counted):
    desk.review(making_up("true.example"))
    if already_counted:
        desk.review(making_up("true.example", "555-0100"))
    dismiss(desk, how, 2)
    desk.review(making_up("true.example"))
    assert len(desk.texts()) == 2 + already_counted
    desk.review(making_up("fake.example"))
    _, dismissed, new = desk.texts()
    assert "Marked *" in dismissed
    assert "*Open*" in new
    assert "Regression" not in new
    desk.wait(31 * DAY)
    desk.review(making_up("true.example"))
    assert [one.runs for one in incidents.open_incidents(desk.db) if not one.tool] == [2 + already_counted]


def test_an_expected_fault_in_every_run_hides_no_outage_but_its_own(desk):
    dismiss(desk, dismissal.expect)
    desk.run(9, "403", finding=looping())
    desk.review(making_up("May 3"))
    dismiss(desk, dismissal.expect, desk.rows("alert")[-1]["id"])
    assert not incidents.open_incidents(desk.db)
    desk.run(7, "503", finding=making_up("May 3"))
    assert [(one.check, one.runs) for one in incidents.open_incidents(desk.db)] == [("failing-tool", 7)]


def test_a_wrong_alert_is_withdrawn_kept_as_a_case_and_counted_but_mutes_nothing(desk):
    dismiss(desk, dismissal.mark_wrong)
    assert f"Marked *wrong* by <@{MEMBER}>" in desk.texts()[0]
    assert runs.get(desk.db, 1).diagnosis.findings == []
    assert cases.wrong_checks(desk.db, 1) == {"loop"}
    desk.review(looping())
    assert desk.texts()[1].startswith("🔁 support is looping")
    assert cases.scores(desk.db) == [("loop", 2, 1)]


def test_muting_a_running_loop_does_not_mute_another_fault_that_the_run_ends_with(desk):
    dismiss(desk, dismissal.expect)
    desk.review(looping(cause="plan"), run=1)
    assert not incidents.open_incidents(desk.db)
    desk.review(looping(check="ignored-error", family="error"), run=1)
    assert [incident.check for incident in incidents.open_incidents(desk.db)] == ["ignored-error"]


def test_a_mute_outlives_its_only_run(desk):
    dismiss(desk, dismissal.expect)
    desk.forget(1)
    desk.wait(HOUR)
    desk.review(looping())
    (text,) = desk.texts()
    assert "Marked *expected*" in text


def test_the_digest_hears_of_fixes_that_held_and_of_regressions(desk):
    began = desk.now
    press(desk, State.RESOLVED)
    assert incidents.changes(desk.db, began, desk.now) == ([], [])
    run_well(desk, 3)
    assert [one.held_runs for one in incidents.changes(desk.db, began, desk.now).held] == [3]
    desk.review(looping())
    held, regressions = incidents.changes(desk.db, began, desk.now + 1)
    assert (held, [one.agent for one in regressions]) == ([], ["support"])


def test_what_waited_for_a_mistyped_channel_goes_to_the_corrected_one(desk):
    desk.do(outbox.notify, desk.config.defaults.channel, "A source is failing", desk.now)
    desk.config = replace(desk.config, defaults=AgentConfig(channel="right"), routes=())
    desk.wait(1)
    desk.review(looping())
    assert [row["channel"] for row in desk.rows("alert") + desk.rows("notice")] == ["right", "right"]
    assert "2 runs" in desk.texts()[0]


def test_expiry_leaves_nothing_of_an_old_incident_but_spares_a_mute(desk):
    press(desk, State.EXPECTED, 365 * DAY)
    desk.review(looping("get_invoice"))
    desk.do(outbox.notify, "alerts", "Never sent", desk.now)
    assert desk.do(incidents.expire, desk.now - 1, desk.now - DAY) == 0
    assert desk.do(incidents.expire, desk.now + DAY, desk.now + 1) == 5
    assert [desk.db[table].count for table in ("incidents", "incident_runs", "outbox")] == [1, 0, 1]
