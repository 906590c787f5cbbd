from dataclasses import replace
from datetime import UTC, datetime

import pytest

from analyzers.diagnosis import ToolUse
from bot.alerts import states
from bot.config import Route
from bot.store import incidents, sources
from bot.store.incidents import State
from tests.benchmarks import rates as simulation
from tests.support.slack_api import CHANNEL, MEMBER
from tests.support.slack_incidents import DAY, HOUR, MINUTE, Desk, looping, making_up

MONDAY = datetime(2026, 6, 1, tzinfo=UTC).timestamp()
NOTHING_FOUND = looping(check="weak-retrieval", severity="note", headline="found nothing", cause=None)


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def resolve(desk):
    desk.do(states.change, 1, incidents.State.RESOLVED, MEMBER, desk.now)


def checks(desk):
    return [incident.check for incident in incidents.open_incidents(desk.db)]


@pytest.mark.parametrize("history", [0, 300])
def test_a_total_outage_alerts_at_the_fifth_failed_run_whatever_the_replies_say(desk, history):
    desk.run(history)
    desk.run(4, "503")
    assert not checks(desk)
    desk.run(3, "503")
    (text,) = desk.texts()
    assert all(part in text for part in ("support is failing on get_order", "7 of 7 runs", "“503 failed”", "Critical"))


def test_typos_at_their_usual_rate_raise_nothing_and_do_not_hide_an_outage(desk):
    for _ in range(60):
        desk.run(3)
        desk.run(1, "404")
    assert not checks(desk)
    desk.run(5, "503")
    assert checks(desk) == ["failing-tool"]


def test_failures_that_a_retry_mended_or_one_persons_typos_raise_nothing(desk):
    desk.run(50)
    desk.run(20, tools=[ToolUse(tool="get_order", calls=2, failed=1, unrecovered=0, kind="unavailable", status=503)])
    desk.run(6, "404", user="clumsy")
    assert not checks(desk)


def test_a_partial_outage_alerts_and_resolves_once_the_tool_is_no_worse_than_it_was(desk):
    def traffic(rounds, good):
        for _ in range(rounds):
            desk.run(good, every=10)
            desk.run(1, "503", every=10)
        desk.wait(1)

    traffic(15, 19)
    assert not checks(desk)
    traffic(200, 1)
    assert "usually 5%" in desk.texts()[0]
    assert checks(desk) == ["failing-tool"]
    traffic(10, 19)
    assert "*Resolved* itself" in desk.texts()[0]
    traffic(15, 19)
    assert not checks(desk)


def test_an_outage_that_goes_on_after_resolve_is_a_regression(desk):
    desk.run(300, "503")
    resolve(desk)
    desk.run(5, "503")
    assert "Regression" in desk.texts()[1]


@pytest.mark.parametrize(("then", "raised"), [(40, []), (0, ["failing-tool"])])
def test_a_busy_agent_rides_out_a_blip_but_not_two_minutes(desk, then, raised):
    desk.run(1000)
    desk.run(8, "503")
    desk.run(then)
    desk.wait(MINUTE)
    assert checks(desk) == raised


@pytest.mark.parametrize(
    ("history", "every", "fields", "status", "raised"),
    [
        (3, DAY, {}, "401", True),
        (3, DAY, {"user": "cron"}, "401", True),
        (0, DAY, {"environment": "production"}, "401", True),
        (3, DAY, {}, "503", False),
        (3, DAY, {"environment": "dev"}, "401", False),
        (3, 1, {"user": "ada"}, "403", False),
        (50, 1, {}, "401", False),
    ],
)
def test_one_lasting_error_alerts_only_in_an_agent_that_runs_rarely(desk, history, every, fields, status, raised):
    desk.run(history, every=every, **fields)
    desk.run(1, status, every=every, **fields)
    assert bool(checks(desk)) == raised


def test_a_note_surges_only_against_a_past_without_it(desk):
    desk.run(40, finding=NOTHING_FOUND, agent="always-so")
    desk.run(40)
    desk.run(4, finding=NOTHING_FOUND)
    assert not checks(desk)
    desk.run(11, finding=NOTHING_FOUND)
    (text,) = desk.texts()
    assert "support found nothing, far more often than usual" in text
    assert "15 of 15 runs" in text


@pytest.mark.parametrize("daily", [1, 100, 100_000])
def test_by_simulation_an_outage_alerts_in_time_and_health_does_not(daily):
    assert simulation.late_outages(daily, failing=0.02, trials=20) == 0
    assert simulation.false_alerts(daily, failing=0.02, days=min(300_000 / daily, 3000)) < 1


def pass_time(desk, seconds):
    """With the bot up all the while."""
    for _ in range(int(seconds / (5 * MINUTE))):
        desk.wait(5 * MINUTE)


def work_week(desk):
    for _ in range(5):
        pass_time(desk, 9 * HOUR)
        for _ in range(8 * 12):
            desk.run(2, every=0)
            desk.wait(5 * MINUTE)
        pass_time(desk, 7 * HOUR)
    pass_time(desk, 2 * DAY)


def test_an_office_hours_agent_is_silent_on_a_weekday_morning_and_not_at_night_or_the_weekend(desk):
    desk.now = MONDAY
    work_week(desk)
    work_week(desk)
    pass_time(desk, 9 * HOUR)
    assert not desk.texts()
    pass_time(desk, 3 * HOUR)
    assert "support has stopped running" in desk.texts()[0]
    desk.run(1)
    desk.wait(MINUTE)
    assert ["it is running again" in text for text in desk.texts()] == [True]


@pytest.mark.parametrize("excuse", [None, "downtime", "source"])
def test_a_nightly_job_that_stops_is_missed_unless_the_bot_could_not_have_heard_it(desk, excuse):
    desk.run(10, every=DAY)
    if excuse == "source":
        desk.do(sources.activate, {"Langfuse": "here"}, desk.now)
        desk.do(sources.fail, "Langfuse", "401")
    desk.wait(2 * DAY) if excuse == "downtime" else pass_time(desk, 2 * DAY)
    assert checks(desk) == ([] if excuse else ["silent-agent"])


def test_an_owners_schedule_is_kept_to_and_resolve_is_final_until_the_agent_runs_again(desk):
    desk.config = replace(desk.config, routes=(Route(channel=CHANNEL, schedule="0 2 * * 1-5"),))
    desk.now = MONDAY + 4 * DAY + 2 * HOUR
    desk.run(1)
    pass_time(desk, 3 * DAY + 25 * MINUTE)
    assert not checks(desk)
    pass_time(desk, 15 * MINUTE)
    resolve(desk)
    pass_time(desk, DAY)
    assert ["has missed its schedule" in text for text in desk.texts()] == [True]


def test_a_snoozed_alert_about_something_else_hides_no_outage(desk):
    desk.run(30, finding=making_up("May 3"))
    desk.do(states.change, 1, State.SNOOZED, "U1", desk.now, DAY)
    desk.run(8, "503", every=60, finding=making_up("May 3"))
    assert [(one.check, one.runs) for one in incidents.open_incidents(desk.db)] == [("failing-tool", 8)]
