import time
from itertools import pairwise

import pytest

from analyzers import Ending
from bot.alerts import sender, states
from bot.config import TERMINAL
from bot.slack import client, delivery
from bot.store import outbox
from bot.store.incidents import State
from tests.support.server import wait_for
from tests.support.slack import Slack, text_of
from tests.support.slack_api import CHANNEL, MEMBER, OTHER_CHANNEL
from tests.support.slack_incidents import OWNER, Desk, looping
from tests.support.slack_limits import live_syntax

POST, UPDATE, HISTORY = "chat.postMessage", "chat.update", "conversations.history"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(sender, "FIRST_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(sender, "STOP_SECONDS", 0.05)
    monkeypatch.setattr(outbox, "COUNT_EDIT_SECONDS", 0)


@pytest.fixture
def slack():
    with Slack() as slack:
        yield slack
        assert not slack.violations


@pytest.fixture
def desk(tmp_path, slack):
    with Desk(tmp_path, slack) as desk:
        desk.review(looping())
        yield desk


@pytest.mark.parametrize("channel", [CHANNEL, "alerts"])
def test_posting_editing_and_threading_work_by_id_and_a_name_is_looked_up_once(tmp_path, slack, channel):
    with Desk(tmp_path, slack, channel) as desk:
        desk.review(looping())
        desk.send_all()
        for _ in range(10):
            desk.review(looping())
        desk.send_all()
    (post,), (reply,) = slack.posts, slack.replies
    sends = [call for call in slack.calls if call.method != "users.conversations"]
    assert sorted((call.method, call.args["channel"]) for call in sends) == [(m, CHANNEL) for m in (POST, POST, UPDATE)]
    assert len(slack.calls) - len(sends) == (channel != CHANNEL)
    assert "11 runs" in text_of(post)
    assert reply["thread_ts"] == post["ts"]
    assert all((c.args["parse"], c.args["unfurl_links"], c.args["unfurl_media"]) == ("none", 0, 0) for c in sends)


@pytest.mark.parametrize(("private", "lacking"), [(True, "commands"), (False, "groups:read"), (False, "channels:read")])
def test_a_channel_is_reached_by_name_with_no_more_scopes_than_it_needs(tmp_path, slack, private, lacking):
    slack.private = {CHANNEL} if private else set()
    slack.scopes.remove(lacking)
    with Desk(tmp_path, slack, "alerts") as desk:
        desk.review(looping())
        desk.send_all()
    assert [post["channel"] for post in slack.posts] == [CHANNEL]


def test_a_new_channel_that_takes_the_name_of_an_archived_one_gets_the_alerts(tmp_path, slack):
    with Desk(tmp_path, slack, "alerts") as desk:
        desk.review(looping())
        desk.send_all()
        slack.channels, slack.joined = {"C0NEW": "alerts"}, {"C0NEW"}
        desk.review(looping("get_invoice"))
        desk.send_all()
    assert [post["channel"] for post in slack.posts] == [CHANNEL, "C0NEW"]


def test_an_edit_in_plain_text_fits_slacks_limit_in_bytes(desk, slack):
    desk.send_all()
    slack.fail(UPDATE, "invalid_blocks")
    desk.review(looping(summary="注文" * 600, fixes=[f"{n} 直す" * 100 for n in range(5)]), run=1)
    desk.send_all()
    assert 3900 < len(slack.posts[0]["text"].encode()) <= 4000


def test_a_count_waits_to_be_gathered_but_news_goes_at_once(desk, slack, monkeypatch):
    monkeypatch.setattr(outbox, "COUNT_EDIT_SECONDS", 600)
    with desk.sending():
        desk.wait_until_sent()
        desk.review(looping())
        assert not outbox.due_lanes(desk.db, time.time() + 500)
        desk.do(states.change, 1, State.RESOLVED, MEMBER, desk.now)
        assert "2 runs" in text_of(slack.wait_for_text("Resolved"))
    assert len(slack.calls_of(UPDATE)) == 1


def test_a_change_made_during_a_post_is_not_lost(desk, slack):
    slack.fail(POST, delay=0.2, takes_effect=True)
    with desk.sending():
        slack.wait_for_posts(1)
        desk.review(looping())
        slack.wait_for_text("2 runs")
    assert len(slack.posts) == 1


def test_posts_to_one_channel_are_paced_and_keep_their_order(desk, slack):
    for tool in ("b", "c"):
        desk.review(looping(tool))
    with desk.sending(pace=0.15):
        desk.wait_until_sent()
    assert [post["text"].split(".")[0].split()[-1] for post in slack.posts] == ["get_order", "b", "c"]
    assert all(later.at - call.at >= 0.15 for call, later in pairwise(slack.calls))


def test_retry_after_is_obeyed(desk, slack):
    slack.fail(POST, "ratelimited", status=429, retry_after=1)
    desk.send_all()
    first, second = slack.calls
    assert second.at - first.at >= 1


def test_back_off_doubles_and_stays_under_a_minute():
    waits = [sender._backoff(failures) for failures in (0, 1, 2, 10_000)]
    assert waits == [0.01, 0.02, 0.04, 45]


@pytest.mark.parametrize("error", ["ratelimited", "rate_limited", "service_unavailable", "request_timeout"])
def test_a_post_that_slack_turned_away_is_sent_again_with_no_search(desk, slack, error):
    slack.fail(POST, error, times=2)
    desk.send_all()
    assert [call.method for call in slack.calls] == [POST] * 3
    assert slack.posts[0]["blocks"]


@pytest.mark.parametrize("arrived", [True, False])
@pytest.mark.parametrize(
    "fault", [{"error": "internal_error"}, {"error": "fatal_error"}, {"status": 502}, {"delay": 9}]
)
def test_a_post_that_may_have_arrived_is_looked_for_and_ends_up_there_once(desk, slack, monkeypatch, fault, arrived):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5)
    slack.fail(POST, takes_effect=arrived, **fault)
    desk.send_all()
    desk.review(looping())
    desk.send_all()
    assert ["2 runs" in text_of(post) for post in slack.posts] == [True]


@pytest.mark.parametrize("kept", ["metadata", "blocks"])
def test_after_a_crash_mid_send_the_message_is_found_on_a_later_page_by_either_mark(tmp_path, slack, kept):
    slack.fail(POST, delay=30, takes_effect=True)
    with Desk(tmp_path, slack, "alerts") as desk:
        desk.review(looping())
        with desk.sending():
            (post,) = slack.wait_for_posts(1)
        del post["blocks" if kept == "metadata" else "metadata"]
        slack.page_size = 2
        for _ in range(5):
            slack.chat_postMessage({"channel": CHANNEL, "text": "chatter"})
        desk.review(looping())
        desk.send_all()
    assert len(slack.calls_of(POST)) == 1
    assert "2 runs" in text_of(slack.posts[0])


def test_a_reply_that_may_have_arrived_is_looked_for_in_its_thread(desk, slack):
    slack.fail(POST, "internal_error", takes_effect=True, when=lambda args: "thread_ts" in args)
    for _ in range(9):
        desk.review(looping())
    desk.send_all()
    assert len(slack.replies) == 1


@pytest.mark.parametrize("fault", [{"error": "missing_scope"}, {"error": "unknown_method"}, {}, {"delay": 30}])
def test_a_search_that_fails_leads_to_sending(desk, slack, monkeypatch, fault):
    monkeypatch.setattr(delivery, "SEARCH_SECONDS", 0.2)
    slack.fail(POST, "internal_error")
    slack.fail(HISTORY, **fault)
    desk.send_all()
    assert len(slack.posts) == 1


def test_alerts_wait_while_slack_is_down(desk, slack):
    slack.go_down()
    with desk.sending():
        wait_for(lambda: desk.rows("alert")[0]["attempts"] > 2)
        assert outbox.waiting(desk.db).oldest_seconds == pytest.approx(time.time() - desk.now, abs=5)
        slack.come_up()
        desk.wait_until_sent()
    assert len(slack.posts) == 1


@pytest.mark.parametrize("error", [*client.ADMIN_ERRORS, "restricted_action_read_only_channel"])
def test_an_error_for_an_admin_is_kept_and_logged_once_and_blocks_no_other_channel(desk, slack, caplog, error):
    slack.fail(POST, error, times=10**6, when=lambda args: args["channel"] == CHANNEL)
    desk.review(looping(), "payments")
    with desk.sending():
        wait_for(lambda: slack.posts and desk.rows("alert")[0]["attempts"] > 1)
        assert outbox.waiting(desk.db).blocked == {CHANNEL: error}
        slack.faults.clear()
        desk.wait_until_sent()
    assert [post["channel"] for post in slack.posts] == [OTHER_CHANNEL, CHANNEL]
    assert outbox.waiting(desk.db).blocked == {}
    assert caplog.text.count(error) == 1


def test_a_hanging_call_holds_up_neither_another_channel_nor_new_alerts(desk, slack, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 600)
    desk.send_all()
    slack.fail(UPDATE, delay=600)
    slack.fail(POST, delay=600, when=lambda args: args["channel"] == OTHER_CHANNEL)
    desk.review(looping())
    desk.review(looping(), "payments")
    with desk.sending():
        wait_for(lambda: len(slack.calls) == 3)
        desk.review(looping("get_invoice"))
        slack.wait_for_text("get_invoice")


@pytest.mark.parametrize(
    "error", ["invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "metadata_too_large"]
)
def test_rejected_content_goes_as_plain_text_with_the_cause_and_the_fixes(desk, slack, error):
    for method in POST, UPDATE:
        slack.fail(method, error, times=9, when=lambda args: args.get("metadata" if "metadata" in error else "blocks"))
    desk.send_all()
    desk.review(looping())
    desk.send_all()
    (post,) = slack.posts
    assert not post["blocks"]
    assert all(part in post["text"] for part in ("2 runs", "403 missing scope", "☐ Cap retries of get_order at 2"))
    assert not live_syntax(post)


@pytest.mark.parametrize("error", ["message_not_found", "cant_update_message", "edit_window_closed"])
def test_an_open_alert_that_cannot_be_edited_is_posted_anew_and_a_resolved_one_is_not(desk, slack, error):
    slack.fail(UPDATE, error, times=9)
    desk.send_all()
    desk.review(looping())
    desk.send_all()
    desk.do(states.change, 1, State.RESOLVED, MEMBER, desk.now)
    desk.send_all()
    assert ["2 runs" in text_of(post) for post in slack.posts] == [False, True]


def test_a_message_that_can_never_be_edited_is_posted_anew_only_once(desk, slack):
    slack.fail(UPDATE, "cant_update_message", times=99)
    for _ in range(5):
        desk.send_all()
        desk.review(looping())
    assert len(slack.posts) == 2


@pytest.mark.parametrize("error", ["internal_error", "something_new"])
def test_a_message_that_slack_always_fails_on_lets_the_next_go(desk, slack, error):
    slack.fail(POST, error, times=10**6, when=lambda args: "get_order" in args["text"])
    desk.review(looping("get_invoice"))
    with desk.sending():
        slack.wait_for_text("get_invoice")
    assert outbox.waiting(desk.db).pending >= 1


def test_an_item_that_cannot_be_built_is_put_off_and_a_restart_tries_it_at_once(desk, slack, monkeypatch):
    monkeypatch.setattr(sender, "FIRST_BACKOFF_SECONDS", 45)
    intact = desk.db["runs"].get(1)["diagnosis"]
    desk.db["runs"].update(1, {"diagnosis": b"torn"})
    desk.do(outbox.enqueue, CHANNEL, "unheard-of", None, desk.now)
    desk.do(outbox.notify, CHANNEL, "Behind them", desk.now)
    with desk.sending():
        slack.wait_for_text("Behind them")
    desk.db["runs"].update(1, {"diagnosis": intact})
    with desk.sending():
        slack.wait_for_text("is looping")


def test_an_alert_that_is_disproved_is_never_sent_or_else_corrected(desk, slack):
    desk.review(None, run=1)
    desk.send_all()
    assert not slack.calls
    desk.wait(1)
    run = desk.review(looping())
    desk.send_all()
    desk.review(None, run=run)
    desk.send_all()
    (post,) = slack.posts
    assert "Withdrawn: support is looping" in post["text"]
    assert "403" not in text_of(post)


def test_a_burst_of_agents_that_one_tool_broke_is_one_post_and_each_owner_is_told(desk, slack):
    desk.send_all()
    for agent in "owned", "billing", "returns":
        desk.review(looping(), agent)
    desk.send_all()
    (post,) = slack.posts
    assert "failing for 4 agents" in post["text"]
    assert slack.replies[0]["text"].endswith(f"<@{OWNER}>")


def test_the_terminal_prints_an_alert_and_its_news_but_not_each_count(tmp_path, capsys):
    with Desk(tmp_path, channel=TERMINAL) as desk:
        finding = looping(summary="It said “\x1b[31m\x9b2J <b> & *c*”.")
        run = desk.review(finding, "sup\x07port", ending=Ending.RUNNING)
        desk.send_all()
        first = capsys.readouterr().out
        desk.review(finding, "sup\x07port")
        desk.send_all()
        assert not capsys.readouterr().out
        desk.review(finding, "sup\x07port", run=run)
        desk.send_all()
    assert first.startswith("🔁 support is looping on get_order\n  Open · Still running · 1 run, ")
    assert "It said “[31m2J <b> & *c*”." in first
    assert "  » 2–7  get_order ×6   403  4.1 s\n  Fix\n  ☐ Grant get_order the scope that it lacks\n" in first
    assert "(updated)\n  Open · 2 of 2 runs" in capsys.readouterr().out


def test_an_incident_that_was_only_printed_is_posted_once_there_is_a_token(tmp_path, slack):
    with Desk(tmp_path) as desk:
        desk.review(looping())
        desk.send_all()
    with Desk(tmp_path, slack) as desk:
        desk.review(looping(), run=2)
        desk.send_all()
    assert "2 runs" in text_of(slack.posts[0])
