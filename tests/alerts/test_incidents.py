import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzers import Ending
from analyzers.diagnosis import Waste
from bot.alerts import digest
from bot.alerts.announce import Reply
from bot.store import incidents, outbox, runs
from tests.support.slack import Slack, text_of
from tests.support.slack_api import CHANNEL, OTHER_CHANNEL
from tests.support.slack_incidents import DAY, HOUR, OWNER, Desk, looping, making_up


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def replies(desk):
    return [msgspec.msgpack.decode(row["payload"], type=Reply) for row in desk.rows("reply")]


def test_a_healthy_run_or_a_note_queues_nothing(desk):
    desk.review(None)
    desk.review(looping(severity="note"), status="503")
    assert outbox.waiting(desk.db).pending == 0


def test_runs_of_one_pattern_make_one_message_with_their_count_and_waste(desk):
    for _ in range(300):
        desk.review(looping())
    (text,) = desk.texts()
    assert "300 runs since" in text
    assert "450k tokens, 20 min, $3.00 wasted" in text
    assert [reply.incident.runs for reply in replies(desk)] == [10, 100]


@pytest.mark.parametrize(
    ("finding", "agent"),
    [
        (looping("get_invoice"), "support"),
        (looping(cause="plan"), "support"),
        (looping(check="ignored-error", family="error"), "support"),
        (looping(), "payments"),
    ],
)
def test_another_tool_cause_check_or_channel_is_another_message(desk, finding, agent):
    desk.review(looping(), status="empty")
    desk.review(finding, agent, status="empty")
    assert len(desk.texts()) == 2


def test_each_environment_has_its_own_incident_even_in_an_outage_of_several_agents(desk):
    for agent in "support", "billing":
        for environment in "staging", "production":
            desk.review(looping(), agent, environment=environment, status="503")
    assert [("staging" in text, "production" in text) for text in desk.texts()] == [(True, False), (False, True)]


def test_the_symptoms_of_one_outage_are_one_alert_with_one_mention(desk):
    for check in "loop", "ignored-error", "failed-run", "loop":
        desk.review(looping(check=check), "owned", status="503")
    desk.run(12, "502", agent="owned")
    (text,) = desk.texts()
    assert "owned is failing on get_order" in text
    assert all(part in text for part in ("16 of 16 runs", "2 looped", "1 hid the error", "1 failed"))
    assert [reply.reason for reply in replies(desk)] == ["more"]


def test_an_alert_gives_the_share_of_runs_and_the_number_of_users_but_none_of_their_ids(desk):
    for number in range(6):
        desk.review(making_up(f"cust-{number % 4}"), user=f"cust-{number % 4}")
        desk.run(2, user="someone-else")
    (text,) = desk.texts()
    assert "6 of 18 runs" in text
    assert "4 users" in text
    assert "cust-" not in repr(desk.alerts())


def test_a_flood_becomes_one_summary_and_production_goes_first(tmp_path):
    with Slack() as slack, Desk(tmp_path, slack) as desk:
        for number in range(300):
            desk.review(making_up("x"), f"agent-{number}", environment="staging")
        desk.review(making_up("x"), "checkout", environment="production")
        desk.send_all()
    first, *others, summary = map(text_of, slack.posts)
    assert "checkout made up values" in first
    assert len(others) == 10
    assert "290 more incidents" in summary


def test_one_fault_cannot_crowd_out_another_and_one_that_grows_gets_its_own_alert_later(desk):
    for number in range(40):
        desk.review(making_up("x"), f"agent-{number}")
    desk.review(looping(), "checkout")
    assert len(desk.texts()) == 11
    desk.wait(HOUR)
    desk.run(9, finding=making_up("x"), agent="agent-30")
    assert "agent-30 made up values" in desk.texts()[-1]
    assert len(desk.rows("summary")) == 1


def test_a_running_loop_is_brought_up_to_date_and_counted_once(desk):
    run = desk.review(looping(), ending=Ending.RUNNING)
    assert "Still running" in desk.texts()[0]
    desk.review(looping(summary="It failed 300 times.", waste=Waste(tokens=9000)), run=run)
    (text,) = desk.texts()
    assert "Still running" not in text
    assert all(part in text for part in ("1 run,", "300 times", "9,000 tokens wasted"))


def test_a_run_whose_cause_or_agent_turns_out_different_keeps_its_message(desk):
    run = desk.review(looping(cause="plan"), "agent", ending=Ending.RUNNING)
    desk.review(looping(), "support", run=run)
    desk.review(looping(), "support")
    (text,) = desk.texts()
    assert "support is looping" in text
    assert "2 runs" in text


def test_a_run_that_turns_out_to_be_another_channels_leaves_nothing_in_the_first(desk):
    run = desk.review(looping(), "agent")
    desk.review(looping(), "payments", run=run)
    first, second = desk.texts()
    assert [row["channel"] for row in desk.rows("alert")] == [CHANNEL, OTHER_CHANNEL]
    assert "Withdrawn" in first
    assert "payments" not in first
    assert "payments is looping" in second


def test_a_run_that_is_merged_into_another_hands_over_its_message(desk):
    desk.forget(desk.review(looping()))
    desk.review(looping())
    (text,) = desk.texts()
    assert "*Open* · 1 run," in text


def test_a_withdrawn_alert_does_not_swallow_a_later_one(desk):
    desk.review(None, run=desk.review(looping()))
    desk.wait(1)
    desk.review(looping())
    withdrawn, later = desk.texts()
    assert "Withdrawn" in withdrawn
    assert "*Open* · 1 run," in later


def test_when_the_example_is_forgotten_another_run_takes_its_place(desk):
    first = desk.review(looping(summary="It saw “a secret”."))
    desk.review(looping())
    desk.forget(first)
    (text,) = desk.texts()
    assert "a secret" not in text
    assert "/agentrun trace-2" in text
    assert "1 run," in text


def test_nothing_of_a_forgotten_run_stays_queued(desk):
    for _ in range(9):
        desk.review(looping())
    desk.now += 1
    run = desk.review(looping(summary="It saw “a secret”.", fixes=["Look up “a secret”"]))
    desk.do(outbox.enqueue, CHANNEL, "share", runs.get(desk.db, run), desk.now)
    daily = digest.build(desk.db, desk.config, desk.now - DAY, desk.now + 1, [CHANNEL], [CHANNEL])
    desk.do(outbox.enqueue, CHANNEL, "digest", daily, desk.now)
    queued = "select count(*) from outbox where instr(payload, cast('a secret' as blob))"
    assert desk.db.execute(queued).fetchone() == (3,)
    desk.forget(run)
    assert desk.db.execute(queued).fetchone() == (0,)
    assert len(desk.rows("digest")) == 1


def test_an_incident_that_wakes_after_a_day_is_shown_in_the_channel_with_a_fresh_example(desk):
    desk.review(looping())
    desk.wait(2 * DAY)
    desk.review(looping())
    assert [row["broadcast"] for row in desk.rows("reply")] == [True]
    assert "/agentrun trace-2" in desk.texts()[0]


def test_one_tool_that_breaks_many_agents_makes_one_message_in_each_channel(desk):
    ours = [f"agent-{number}" for number in range(12)]
    for agent in (*ours, "payments", "payouts"):
        desk.review(looping(), agent, status="503")
    desk.review(looping(check="ignored-error", family="error", cause=None), "late", status="502")
    here, there = desk.texts()
    assert "get_order is failing for 13 agents" in here
    assert all(agent in here for agent in (*ours, "late"))
    assert "pay" not in here
    assert "get_order is failing for 2 agents" in there
    assert "agent-" not in there
    assert sum(row["channel"] == CHANNEL for row in desk.rows("reply")) == 2


def test_an_owner_whose_agent_joins_a_shared_message_is_told_in_its_thread(desk):
    for agent in ("a", "b", "c", "d", "owned", "owned-too"):
        desk.review(looping(), agent, status="503")
    assert [reply.incident.agent for reply in replies(desk)] == ["b", "c", "owned"]
    assert desk.texts()[0].count(f"<@{OWNER}>") == 1


@pytest.mark.parametrize(
    ("finding", "status", "later"),
    [
        (looping(), "404", 0),
        (looping(), "503", 0),
        (looping(), "403", HOUR),
        (looping(), "empty", 0),
        (looping(cause="plan"), "ok", 0),
    ],
)
def test_agents_share_no_message_unless_the_tool_fails_alike_and_at_once(desk, finding, status, later):
    desk.review(looping(), "first")
    desk.review(looping(), "second")
    desk.wait(later)
    desk.review(finding, "third", status=status)
    assert ["is looping" in text.splitlines()[0] for text in desk.texts()] == [True] * 3


def test_errors_without_a_status_are_one_outage_once_three_open_alike(desk):
    for agent, kind in enumerate(["address", "address", "other", "address"]):
        desk.review(looping(), f"agent-{agent}", status=kind)
    shared, moved, apart = desk.texts()
    assert "*agent-0*, *agent-1*, *agent-3*: each is looping" in shared
    assert "Moved into an alert above" in moved
    assert "agent-2 is looping" in apart


def test_an_agent_that_hides_content_hides_it_in_the_alert_the_thread_and_a_shared_message(desk):
    secretive = looping(headline="is looping on “orders:read”", fixes=["Grant “orders:read”"])
    for _ in range(10):
        desk.review(secretive, "clinic")
    assert "get_order answered (hidden) 6 times" in desk.texts()[0]
    desk.review(secretive, "clinic-two")
    desk.review(secretive, "clinic-three")
    assert len(replies(desk)) == 3
    assert "orders:read" not in repr([desk.alerts(), replies(desk)])


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(1, 4), st.sampled_from([None, "a", "b", "forget"]), st.sampled_from("xyz"))))
def test_whatever_the_reviews_each_bad_run_is_counted_once_in_its_own_pattern(tmp_path_factory, reviews):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        bad = {}
        for run, tool, agent in reviews:
            bad.pop(run, None)
            if tool == "forget":
                desk.forget(run)
            else:
                desk.review(tool and looping(tool), agent, run=run, status="503" if tool == "a" else "403")
                bad |= {run: (agent, tool)} if tool else {}
        counted = incidents.open_incidents(desk.db)
        assert sorted((one.agent, one.tool) for one in counted for _ in range(one.runs)) == sorted(bad.values())
        assert len({one.pattern for one in counted}) == len(counted)
        assert all(bad[one.example] == (one.agent, one.tool) for one in counted)
        assert all(len({one.tool for one in counted if one.message == some.message}) == 1 for some in counted)
