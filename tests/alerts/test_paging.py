from dataclasses import replace

import pytest

from bot.alerts import pagers, paging, sender, states
from bot.config import AgentConfig, ConfigError, load_config
from bot.store import incidents, outbox
from bot.store.incidents import State
from tests.support.pager import Pager
from tests.support.server import wait_for
from tests.support.slack_api import MEMBER
from tests.support.slack_incidents import HOUR, Desk, making_up


@pytest.fixture
def pager(monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(sender, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(pagers.Pager, "post_seconds", 0.001)
    with Pager() as pager:
        yield pager


@pytest.fixture
def desk(tmp_path, pager):
    with Desk(tmp_path) as desk:
        desk.config = replace(desk.config, pagerduty_key="key", pagerduty_url=f"{pager.url}/v2/enqueue")
        yield desk


def actions(desk, pager):
    desk.send_all()
    return [event["event_action"] for event in pager.events]


@pytest.mark.parametrize(
    ("environment", "bad", "good", "severity"),
    [
        ("prod-eu", 5, 1, "critical"),
        ("", 5, 0, "critical"),
        ("prod", 4, 0, "warning"),
        ("prod", 9, 6, "warning"),
        ("eu-staging", 9, 0, "low"),
    ],
)
def test_severity_goes_by_environment_and_share_and_only_critical_pages(desk, pager, environment, bad, good, severity):
    for _ in range(bad):
        desk.run(1, finding=making_up("x"), environment=environment)
        desk.run(good, environment=environment)
    assert [incident.severity for incident in incidents.open_incidents(desk.db)] == [severity]
    assert actions(desk, pager) == ["trigger"] * (severity == "critical")


def test_the_owner_can_say_what_is_production():
    assert [AgentConfig(production=said).is_production("demo") for said in (None, True)] == [False, True]


def test_an_old_incident_that_turns_critical_tells_the_channel_once(desk):
    desk.run(1, finding=making_up("x"))
    desk.run(19)
    desk.wait(HOUR)
    desk.run(30, finding=making_up("x"))
    assert sum(row["broadcast"] for row in desk.rows("reply")) == 1


def test_pages_keep_their_order_however_long_the_pager_is_down(desk, pager):
    pager.refusals += [500, 429, 503, 400, 500]
    desk.run(5, "503")
    desk.do(states.take, 1, MEMBER, desk.now)
    desk.wait(1)
    desk.run(20)
    desk.wait(HOUR)
    assert actions(desk, pager) == ["trigger", "acknowledge", "resolve"]
    assert len({event["dedup_key"] for event in pager.events}) == 1


def test_a_snooze_resolves_the_page_and_its_end_pages_again(desk, pager):
    desk.run(5, "503")
    desk.do(states.change, 1, State.SNOOZED, MEMBER, desk.now, HOUR)
    desk.wait(1)
    desk.wait(HOUR)
    assert actions(desk, pager) == ["trigger", "resolve", "trigger"]


def test_a_pager_that_refuses_is_shown_and_holds_up_no_alert(desk, pager):
    pager.refusals += [400] * 1000
    desk.run(5, "503")
    with desk.sending():
        wait_for(lambda: outbox.waiting(desk.db)[::2] == (1, {"@pagerduty": "the pager answered 400"}))


def test_an_outage_of_many_agents_is_one_page_and_a_flood_is_not_many(desk):
    for agent in "abc":
        desk.run(5, "503", agent=agent)
    assert len(desk.rows("page")) == 1
    for number in range(30):
        desk.run(5, finding=making_up("x"), agent=f"agent-{number}")
    assert len(desk.rows("page")) == paging.MOST_PAGES


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"AGENTRUN_WEBHOOK_URL": "http://127.0.0.1:9/"}, "AGENTRUN_WEBHOOK_SECRET"),
        ({"AGENTRUN_WEBHOOK_URL": "http://127.0.0.1:9/", "AGENTRUN_WEBHOOK_SECRET": "not base64!"}, "base64"),
        ({"PAGERDUTY_EVENTS_URL": "events.example"}, "PAGERDUTY_EVENTS_URL"),
    ],
)
def test_a_pager_that_is_set_up_wrongly_stops_start_up(env, named):
    with pytest.raises(ConfigError, match=named):
        load_config(env=env)
