from dataclasses import replace

import pytest

from bot.alerts import states
from bot.config import AgentConfig
from bot.store import incidents, mutes, outbox
from bot.store.incidents import State
from tests.support.slack import text_of
from tests.support.slack_api import MEMBER
from tests.support.slack_incidents import DAY, HOUR, MINUTE, Desk, looping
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


def run_well(desk, times, **fields):
    desk.now += 1
    for _ in range(times):
        desk.review(None, **fields)
    desk.now += 1


def texts(desk):
    return [text_of(alert) for alert in desk.alerts()]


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
    (text,) = texts(desk)
    assert "Resolved" in text
    assert "2 runs" in text


def test_an_incident_resolves_itself_once_the_agent_has_run_well_for_a_while(desk):
    run_well(desk, 25)
    desk.wait(10 * MINUTE)
    assert "*Open*" in texts(desk)[0]
    desk.wait(25 * MINUTE)
    assert "*Resolved* itself: the fix has held for 25 runs" in texts(desk)[0]


@pytest.mark.parametrize(
    ("times", "fields"),
    [(19, {}), (25, {"agent": "other"}), (25, {"environment": "staging"}), (25, {"has_content": False})],
)
def test_it_stays_open_without_enough_runs_that_could_have_shown_the_fault(desk, times, fields):
    run_well(desk, times, **fields)
    desk.wait(DAY)
    assert "*Open*" in texts(desk)[0]


def test_a_rare_fault_needs_a_longer_streak_to_count_as_fixed(desk):
    run_well(desk, 10)
    desk.review(looping())
    run_well(desk, 49)
    desk.wait(HOUR)
    assert "*Open*" in texts(desk)[0]
    run_well(desk, 1)
    desk.wait(MINUTE)
    assert "held for 50 runs" in texts(desk)[0]


@pytest.mark.parametrize("state", [State.SNOOZED, State.EXPECTED])
def test_a_mute_counts_runs_in_silence_and_tells_the_channel_once_of_the_first_run_after_it(desk, state):
    press(desk, state, HOUR)
    desk.wait(50 * MINUTE)
    for _ in range(20):
        desk.review(looping())
    assert "21 runs" in texts(desk)[0]
    assert not desk.rows("reply")
    assert [mute.state for mute in mutes.active(desk.db, desk.now)] == [state]
    desk.wait(11 * MINUTE)
    assert "*Open* ·" in texts(desk)[0]
    assert not desk.rows("reply")
    desk.review(looping())
    desk.review(looping())
    assert [row["broadcast"] for row in desk.rows("reply")] == [True]


def test_expected_silences_just_its_own_pattern(desk):
    press(desk, State.EXPECTED, states.EXPECTED_SECONDS)
    desk.review(looping(), "other")
    desk.review(looping("get_invoice"))
    assert ["*Open*" in text for text in texts(desk)] == [False, True, True]


def test_muting_a_running_loop_does_not_mute_another_fault_that_the_run_ends_with(desk):
    press(desk, State.EXPECTED, states.EXPECTED_SECONDS)
    desk.review(looping(cause="plan"), run=1)
    assert not incidents.open_incidents(desk.db)
    desk.review(looping(check="ignored-error", family="error"), run=1)
    assert [incident.check for incident in incidents.open_incidents(desk.db)] == ["ignored-error"]


def test_a_mute_outlives_its_only_run(desk):
    press(desk, State.EXPECTED, states.EXPECTED_SECONDS)
    desk.forget(1)
    desk.wait(HOUR)
    desk.review(looping())
    (text,) = texts(desk)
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
    assert "2 runs" in texts(desk)[0]


def test_expiry_leaves_nothing_of_an_old_incident_but_spares_a_mute(desk):
    press(desk, State.EXPECTED, 365 * DAY)
    desk.review(looping("get_invoice"))
    desk.do(outbox.notify, "alerts", "Never sent", desk.now)
    assert desk.do(incidents.expire, desk.now - 1, desk.now - DAY) == 0
    assert desk.do(incidents.expire, desk.now + DAY, desk.now + 1) == 5
    assert [desk.db[table].count for table in ("incidents", "incident_runs", "outbox")] == [1, 0, 1]
