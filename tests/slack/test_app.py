"""Clicks through Bolt's routing, by Socket Mode and by signed HTTP."""

import asyncio
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from urllib.parse import urlencode

import httpx
import pytest
from aiohttp import web

from bot.alerts import sender
from bot.alerts.destination import proxy_for
from bot.slack import socket_mode
from bot.slack.app import SlackApp
from bot.slack.listeners import replying
from bot.slack.messages.mutes import mutes_message
from bot.store import Unavailable, incidents
from tests.support.pipeline import WORKERS
from tests.support.server import wait_for
from tests.support.slack import Slack, text_of
from tests.support.slack_api import APP_TOKEN, MEMBER, OUTSIDER, SIGNING_SECRET
from tests.support.slack_incidents import DAY, HOUR, Desk, looping, making_up
from tests.support.slack_people import buttons, controls, signed

OPEN_BUTTONS = ["Show steps", "I'm on it", "Resolve"]


@pytest.fixture
def slack(monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(socket_mode, "FIRST_RETRY_SECONDS", 0.01)
    with Slack() as slack:
        yield slack
        assert not slack.violations


@pytest.fixture
def desk(tmp_path, slack):
    with Desk(tmp_path, slack) as desk, desk.sending():
        desk.review(looping(), url="https://traces.example/1")
        slack.wait_for_posts(1)
        yield desk


@contextmanager
def listening(desk, slack, *, http=False):
    """The Bolt app, on the stand-in's event loop."""
    secret = {"slack_signing_secret": SIGNING_SECRET} if http else {"slack_app_token": APP_TOKEN}
    app = SlackApp(replace(desk.config, **secret), desk.store, WORKERS, fetch=lambda _: asyncio.sleep(0))
    with ExitStack() as cleanup:
        if http:
            routes = web.Application()
            routes.router.add_post("/slack/events", app.handle)
            runner = web.AppRunner(routes)
            slack.run(runner.setup())
            cleanup.callback(lambda: slack.run(runner.cleanup()))
            slack.run(web.TCPSite(runner, "127.0.0.1", 0).start())
            slack.events_url = f"http://127.0.0.1:{runner.addresses[0][1]}/slack/events"
        slack.run(app.start())
        cleanup.callback(lambda: slack.run(app.close()))
        yield app


@pytest.fixture(params=[False, True], ids=["socket", "http"])
def alert(request, desk, slack):
    with listening(desk, slack, http=request.param):
        yield slack.posts[0]


def ticked(message):
    return [option["text"]["text"][:5] for box in controls(message) for option in box.get("initial_options", [])]


def test_resolve_shows_who_did_it_and_can_be_reopened(slack, alert):
    assert buttons(alert) == OPEN_BUTTONS
    slack.click(alert, "Resolve")
    resolved = slack.wait_for_text(f"*Resolved* by <@{MEMBER}>")
    slack.click(resolved, "Reopen", user="U0OTHER")
    assert buttons(slack.wait_for_text("*Open*, reopened by <@U0OTHER>")) == OPEN_BUTTONS
    assert len(slack.messages) == 1


def test_snooze_lasts_for_the_chosen_time_and_can_be_undone(desk, slack, alert):
    slack.click(alert, "Snooze")
    slack.submit(slack.wait_for_views(1)[0], "4 hours")
    snoozed = slack.wait_for_text(f"*Snoozed* by <@{MEMBER}> until ")
    assert incidents.get(desk.db, 1).until == pytest.approx(time.time() + 4 * HOUR, abs=60)
    slack.click(snoozed, "Undo snooze")
    slack.wait_for_text("*Open*")


def test_expected_expires_and_can_be_undone_from_the_list_of_mutes(desk, slack, alert):
    dialog = slack.open(alert, "This is expected")
    assert "Only what this alert shows will be muted, for 30 days" in text_of(dialog)
    assert not incidents.muted(desk.db, time.time())
    slack.submit(dialog)
    assert "Undo" in buttons(slack.wait_for_text(f"Marked *expected* by <@{MEMBER}> until "))
    assert not incidents.muted(desk.db, time.time() + 31 * DAY)
    listing = vars(mutes_message(incidents.muted(desk.db, time.time() + 29 * DAY)))
    assert text_of(slack.click(listing, "Undo").reply()) == "No longer muted: support is looping on get_order."
    slack.wait_for_text("*Open*")
    assert text_of(slack.click(listing, "Undo").reply()) == "That mute had already ended."


def test_whoever_is_on_it_is_shown(slack, alert):
    slack.click(alert, "I'm on it")
    slack.wait_for_text(f"*Open*, <@{MEMBER}> is on it")


def test_this_is_wrong_names_the_values_first_and_then_counts_against_its_check(desk, slack, alert):
    desk.review(making_up("ietf.org/rfc6749"))
    dialog = slack.open(slack.wait_for_text("made up values"), "This is wrong")
    assert "Only “ietf.org/rfc6749” will be muted" in text_of(dialog)
    slack.submit(dialog)
    slack.wait_for_text("Marked *wrong*")
    for command in "checks", "status":
        assert "ungrounded-value: 1 of 1 alert marked wrong (100%)" in text_of(slack.command(command).reply())


def test_members_page_through_an_incidents_runs_and_others_see_no_user(desk, slack, alert):
    for number in range(24):
        desk.review(looping(), user=f"cust-{number}")
    alert = slack.wait_for_text("25 of 25 runs")
    first = slack.open(alert, "Runs")
    assert "Runs 1–10 of 25" in text_of(first)
    assert "user `cust-23`" in text_of(first)
    last = slack.open(slack.open(first, "Older ▶"), "Older ▶")
    assert "Runs 21–25 of 25" in text_of(last)
    assert "Older ▶" not in buttons(last)
    assert "cust-" not in text_of(slack.open(alert, "Runs", user=OUTSIDER))


def test_an_incident_in_a_summary_can_be_given_its_alert_and_the_rest_resolved(desk, slack, alert):
    for number in range(13):
        desk.review(making_up("x"), f"agent-{number}")
    slack.click(slack.wait_for_text("3 more incidents"), "Post alert")
    slack.click(slack.wait_for_text("2 more incidents"), "Resolve all")
    slack.wait_for_text("None of the incidents")
    assert "agent-12 made up values" in text_of(slack.posts[-1])
    assert len(incidents.open_incidents(desk.db)) == 12


def test_ticks_stay_for_everyone_through_later_edits(desk, slack, alert):
    slack.toggle(alert, 0)
    wait_for(lambda: ticked(slack.posts[0]) == ["Grant"])
    slack.toggle(slack.posts[0], 2, user="U0OTHER")
    wait_for(lambda: ticked(slack.posts[0]) == ["Grant", "Give "])
    desk.review(looping())
    slack.toggle(slack.posts[0], 0)
    wait_for(lambda: ticked(slack.posts[0]) == ["Give "])
    assert "2 runs" in text_of(slack.posts[0])


def test_a_button_of_a_shared_message_acts_on_each_of_its_agents(desk, slack, alert):
    desk.review(looping(), "billing")
    desk.review(looping(), "returns")
    slack.click(slack.wait_for_text("failing for 3 agents"), "Resolve")
    slack.wait_for_text("Resolved: get_order is failing for 3 agents")
    assert not incidents.open_incidents(desk.db)


def test_a_repeated_click_acts_once(desk, slack, alert):
    click = slack.click(alert, "Resolve")
    slack.click(slack.wait_for_text("*Resolved*"), "Reopen")
    slack.wait_for_text("reopened")
    slack.deliver(click)
    slack.toggle(alert, 0)
    wait_for(lambda: ticked(slack.posts[0]))
    assert incidents.open_incidents(desk.db)


def test_open_trace_is_acknowledged(slack, alert):
    assert slack.click(alert, "Open trace").ack == {}


def test_a_request_is_acknowledged_though_its_listener_raises_at_once(slack, alert, monkeypatch):
    monkeypatch.setattr(replying, "slack_membership", None)
    assert slack.command("help").ack == {}


def test_a_click_that_cannot_be_saved_says_so(desk, slack, alert, monkeypatch):
    async def locked(*_):
        raise Unavailable("database is locked")

    monkeypatch.setattr(desk.store, "write", locked)
    assert "not saved" in text_of(slack.click(alert, "Resolve").reply())


def test_only_a_fresh_and_valid_signature_is_let_in(desk, slack):
    body = urlencode({"ssl_check": "1"})
    with listening(desk, slack, http=True), httpx.Client(trust_env=False, verify=False) as http:

        def status(content, headers):
            return http.post(slack.events_url, content=content, headers=headers).status_code

        assert status(body, signed(body)) == 200
        for headers in (
            {},
            signed(body, age=310),
            signed(body, age=-310),
            signed(body, secret="another"),
            signed(body + "&x=1"),
            signed(body) | {"X-Slack-Request-Timestamp": "9" * 400},
            signed(body) | {"X-Slack-Signature": "v0=é".encode()},
        ):
            assert status(body, headers) == 401
        assert status(b"\xff", signed(body)) == 401
        assert status("payload=%7B", signed("payload=%7B")) == 400


def test_oauth_stays_off_whatever_the_environment_holds(desk, slack, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "3")
    with listening(desk, slack) as app:
        assert app._bolt.oauth_flow is None
        slack.click(slack.posts[0], "Snooze")
        slack.wait_for_views(1)


def test_socket_mode_starts_while_slack_is_down_and_comes_back_after_each_break(desk, slack):
    slack.go_down()
    slack.fail("apps.connections.open", "invalid_auth")
    with listening(desk, slack) as app:
        assert not app.connected
        slack.come_up()
        first = wait_for(lambda: slack.sockets)[0]
        slack.run(first.close())
        wait_for(lambda: slack.sockets and first not in slack.sockets)
        slack.drop_sockets()
        slack.click(slack.posts[0], "Resolve")
        slack.wait_for_text("*Resolved*")
        assert app.connected


def test_after_a_warning_the_old_socket_is_answered_until_the_new_one_has_been_open_a_while(desk, slack, monkeypatch):
    monkeypatch.setattr(socket_mode, "OVERLAP_SECONDS", 1)
    with listening(desk, slack):
        (old,) = wait_for(lambda: slack.sockets)
        slack.run(old.send_json({"type": "disconnect", "reason": "warning"}))
        wait_for(lambda: len(slack.sockets) == 2)
        slack.sockets.reverse()  # The stand-in sends on the last.
        assert slack.command("help").reply()
        wait_for(lambda: old not in slack.sockets)
        assert slack.command("help").reply()


def test_a_proxy_is_not_used_for_loopback(tmp_path, slack, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    with Desk(tmp_path, slack) as desk, desk.sending(), listening(desk, slack):
        desk.review(looping())
        slack.click(slack.wait_for_posts(1)[0], "Show steps")
        assert slack.wait_for_views(1)
        assert slack.command("help").reply()


def test_a_proxy_is_used_unless_no_proxy_names_the_host(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "corp.example")
    urls = "https://slack.example/api/", "wss://gate.corp.example:8443/x", "http://localhost:1/", "http://[::1]/"
    assert [proxy_for(url) for url in urls] == ["http://127.0.0.1:9", None, None, None]
