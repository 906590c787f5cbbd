from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import msgspec
import pytest

from analyzers.diagnosis import Waste
from bot.alerts import digest, states
from bot.config import DigestConfig
from bot.slack.messages.digest import digest_message
from bot.store import incidents, reviews
from bot.store.incidents import State
from tests.support.commands import Office, transcript
from tests.support.slack import Slack, text_of
from tests.support.slack_api import CHANNEL, MEMBER, OTHER_CHANNEL
from tests.support.slack_incidents import DAY, HOUR, MINUTE, Desk, looping

NINE = datetime(2026, 6, 10, 9, tzinfo=UTC).timestamp()  # A Wednesday.


@pytest.fixture
def desk(tmp_path):
    with Office(tmp_path) as desk:
        desk.now = NINE - HOUR
        assert due(desk, desk.now) == 0
        yield desk


def due(desk, now):
    return desk.do(digest.enqueue_due, desk.config, now)


def queued(desk, channel=CHANNEL):
    rows = [row for row in desk.rows("digest") if row["channel"] == channel]
    return [msgspec.msgpack.decode(row["payload"], type=digest.Digest) for row in rows]


def at_nine(desk, channel=CHANNEL):
    due(desk, NINE)
    return vars(digest_message(queued(desk, channel)[-1]))


def test_each_channel_gets_one_digest_a_day_whichever_process_asks(desk, tmp_path):
    with Desk(tmp_path) as other:
        asked = [(desk, NINE - 1), (desk, NINE), (other, NINE), (other, NINE + 23 * HOUR), (other, NINE + DAY)]
        assert [due(process, now) for process, now in asked] == [0, 2, 0, 0, 2]


def test_a_first_start_after_the_hour_waits_for_the_next_day(tmp_path):
    with Desk(tmp_path) as desk:
        assert [due(desk, NINE + hours * HOUR) for hours in (1, 2, 24)] == [0, 0, 2]


def test_after_downtime_one_digest_covers_the_missed_days(desk):
    assert [due(desk, NINE + 2 * DAY + hours * HOUR) for hours in (3, 4)] == [2, 0]
    assert [(one.since, one.until) for one in queued(desk)] == [(NINE - DAY, NINE + 2 * DAY)]


@pytest.mark.parametrize(("time", "month", "day"), [("02:30", 3, 7), ("01:30", 10, 31), ("00:00", 3, 7)])
def test_a_clock_change_neither_skips_nor_repeats_a_digest_or_an_hour(tmp_path, time, month, day):
    zone = ZoneInfo("America/New_York")
    start = datetime(2026, month, day, 12, tzinfo=zone).timestamp() - DAY
    with Desk(tmp_path) as desk:
        desk.config = replace(desk.config, digest=DigestConfig(time, zone.key))
        sent = [now for step in range(3 * 96) if due(desk, now := start + step * 15 * MINUTE)]
        first, second, third = queued(desk)
    assert len({datetime.fromtimestamp(now, zone).date() for now in sent}) == len(sent) == 3
    assert [first.until, second.until, third.until] == sent
    assert (second.since, third.since) == (first.until, second.until)


def test_moving_the_hour_or_setting_the_clock_back_sends_no_second_digest(desk):
    due(desk, NINE)
    assert due(desk, NINE - 2 * DAY) == 0
    desk.config = replace(desk.config, digest=DigestConfig("17:00"))
    assert [due(desk, NINE + hours * HOUR) for hours in (1, 9, 32)] == [0, 0, 2]


def test_a_clock_that_was_years_ahead_does_not_end_the_digests(desk):
    assert [due(desk, NINE + days * DAY) for days in (1000, 0, 1)] == [2, 0, 2]


def test_loopers_are_ranked_by_waste_each_with_its_rate_cause_fix_and_example(desk):
    for _ in range(3):
        desk.review(looping(waste=Waste(tokens=100)), "frequent")
    for finding in (looping(), None, None, None, None):
        desk.review(finding, "costly", ago=DAY)
    desk.review(looping(waste=Waste(tokens=200_000, seconds=90, cost=1.5)), "costly", ago=2)
    example = desk.review(looping("get_bill", waste=Waste(tokens=12_000)), "costly", ago=1)
    desk.review(looping(cause="plan", waste=None), "costly")
    desk.review(None, "costly")
    text = text_of(at_nine(desk))
    assert (
        "*1. costly* wasted 212k tokens, 90 s, $1.50\n"
        "Looped in 3 of 4 runs: 75%, up from 20% the day before\n"
        "Main cause: a tool that fails or finds nothing (get_bill)\nExample\n"
        "First fix: Grant get_bill the scope that it lacks\n"
        f"`/agentrun trace-{example}`"
    ) in text
    assert "*2. frequent* wasted 300 tokens\nLooped in 3 of 3 runs: 100%, with no runs the day before" in text


def test_the_chart_counts_seven_days_and_marks_those_without_runs(desk):
    for days, finding in (0, looping()), (1, None), (3, looping()), (3, looping()), (7, looping()):
        desk.review(finding, ago=days * DAY)
    (chart,) = [block["chart"] for block in at_nine(desk)["blocks"] if "chart" in block]
    assert [tuple(point.values()) for point in chart["series"][0]["data"]] == [
        *((f"{day} (no runs)", 0) for day in ("Thu", "Fri", "Sat")),
        *(("Sun", 2), ("Mon (no runs)", 0), ("Tue", 0), ("Wed", 1)),
    ]


def test_the_other_families_and_the_notes_get_a_line_each(desk):
    desk.review(looping(family="error", check="ignored-error"), "billing")
    desk.review(looping(check="step-cap"), "billing")
    desk.review(looping(family="latency", check="slow-run", severity="note"))
    text = text_of(at_nine(desk))
    lines = ["*Errors:* 1 run · billing (1)", "*Notes:* slow-run (1)", "Step limit"]
    examples = [f"Such as: billing is looping on get_order · `/agentrun trace-{run}`" for run in (1, 2)]
    assert [line for line in (*lines, *examples) if line not in text] == []


def test_a_day_with_an_older_incident_still_open_is_not_quiet(desk):
    desk.review(looping(), ago=3 * DAY, environment="production")
    desk.review(None, environment="production")
    text = text_of(at_nine(desk))
    assert text.startswith("📊 Digest: 1 open incident\n")
    assert "support is looping on get_order · production · 1 run" in text


def test_it_tells_what_was_spent(desk):
    for agent, cost in ("support", 1.25), ("support", 2), ("search", 0.5), ("unpriced", None):
        desk.review(None, agent, cost=cost)
    assert "Spent $3.75, by support ($3.25) and search ($0.50)." in text_of(at_nine(desk))


def test_fixes_that_held_and_regressions_are_told(desk):
    for agent in ("mended", "relapsed"):
        desk.review(looping(), agent, ago=HOUR)
    for incident in incidents.open_incidents(desk.db):
        desk.do(states.change, incident.message, State.RESOLVED, MEMBER, desk.now - MINUTE)
    desk.review(None, "mended")
    desk.review(looping(), "relapsed")
    text = text_of(at_nine(desk))
    assert "*Fixes that held*\n• Not seen in 1 run: mended is looping on get_order" in text
    assert "*Regressions*\n• relapsed is looping on get_order" in text


def test_a_quiet_day_is_one_line_and_a_day_without_runs_is_a_warning(desk):
    desk.review(None)
    assert text_of(at_nine(desk)) == "✅ Digest: a quiet day. 1 run by 1 agent, no loops and no alerts."
    assert text_of(at_nine(desk, OTHER_CHANNEL)).startswith("*⚠️ Digest: no runs arrived, so nothing was checked.")


def test_a_day_with_silent_unchecked_or_unreadable_runs_is_not_quiet(desk):
    desk.review(None, "gone", ago=DAY)
    desk.review(None, "dead-job", ago=3 * DAY)
    desk.review(None, "experiment", ago=3 * DAY, environment="dev")
    desk.review(None, "blind", has_content=False, environment="prod")
    desk.receive(transcript())
    desk.do(reviews.mark_reviewed, reviews.get(desk.db, 1), None, None, set_aside="KeyError")
    text = text_of(at_nine(desk))
    assert all(
        line in text for line in ("silent:* dead-job and gone ran", "runs of blind in prod (1)", "be read:* 1 trace")
    )
    assert "quiet" not in text


def test_a_digest_tells_only_of_its_channel_and_quotes_nothing_of_an_agent_that_shows_no_content(desk):
    for agent in ("payouts", "clinic"):
        desk.review(looping(fixes=["Mend “Zelda is unknown”"]), agent)
    alerts, payments = (text_of(at_nine(desk, channel)) for channel in (CHANNEL, OTHER_CHANNEL))
    assert [word in alerts for word in ("clinic", "payouts", "Zelda")] == [True, False, False]
    assert [word in payments for word in ("clinic", "payouts", "Zelda")] == [False, True, True]


def test_a_workspace_that_rejects_the_chart_gets_it_as_text(tmp_path):
    with Slack() as slack, Desk(tmp_path, slack) as desk:
        due(desk, desk.now)
        desk.review(looping())
        slack.fail("chat.postMessage", "invalid_blocks", when=lambda args: "data_visualization" in str(args))
        due(desk, desk.now + DAY)
        desk.send_all()
        assert "Loops over the last seven days" in text_of(slack.wait_for_text("1 agent looped"))


def test_a_waiting_digest_keeps_an_agents_rank_when_its_example_is_forgotten(desk):
    worst = desk.review(looping(waste=Waste(tokens=9000)), "worst")
    desk.review(looping(), "other")
    due(desk, NINE)
    desk.forget(worst)
    text = text_of(at_nine(desk))
    assert "1. worst" in text
    assert "2. other" in text
    assert "trace-1" not in text
    assert "Also looped" not in text
