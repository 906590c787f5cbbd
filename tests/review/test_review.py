import asyncio
import json
import sqlite3

import pytest

from analyzers import Ending, diagnose
from analyzers.traces import Span, decode
from bot.alerts import dismissal, expiry
from bot.config import Config, RetentionConfig
from bot.review import commit, examine
from bot.store import Store, counters, incidents, joins, outbox, retention, reviews, runs, spans
from tests.support.heavy import csv_of, long_run, with_result
from tests.support.pipeline import add_spans, review_all
from tests.support.server import example
from tests.support.traffic import agent_run, as_protobuf, attribute, trace_id_of

NOW = 1_800_000_000
DAY = 86_400


class Pipeline:
    """The store and the reviewer, on a clock that the test turns."""

    def __init__(self, store):
        self.store, self.now = store, NOW

    def do(self, work, *args, **options):
        return asyncio.run(self.store.write(work, *args, **options))

    def arrive(self, run, **options):
        body = json.dumps(run).encode() if isinstance(run, dict) else as_protobuf(run)
        self.do(add_spans, decode(body).spans, self.now, **options)

    def receive(self, run, **options):
        self.arrive(run, **options)
        return self.wait(1)

    def wait(self, seconds):
        self.now += seconds
        return self.do(review_all, Config(), self.now)

    def diagnosis(self, trace_id):
        return self.do(runs.find, trace_id).diagnosis

    def expire(self, days):
        asyncio.run(expiry.expire(self.store, RetentionConfig(), NOW + days * DAY))

    def on_disk(self):
        return b"".join(path.read_bytes() for path in self.store.path.parent.iterdir())


@pytest.fixture
def bot(tmp_path):
    with Store(tmp_path / "a.db") as store:
        yield Pipeline(store)


def test_a_resend_changes_nothing(bot):
    run = agent_run(1, calls=4, looping=True)
    assert (bot.receive(run), bot.receive(run), bot.receive(run[:3])) == (1, 0, 0)
    assert [incident.runs for incident in bot.do(incidents.open_incidents)] == [1]


def test_a_running_loop_alerts_and_is_counted_once_when_it_ends(bot):
    run = agent_run(1, calls=12, looping=True)
    bot.receive(run[:10])
    assert (bot.diagnosis(trace_id_of(run)).ending, bot.do(outbox.waiting).pending) == (Ending.RUNNING, 1)
    bot.receive(run[10:])
    assert (bot.diagnosis(trace_id_of(run)).tool_calls, bot.do(outbox.waiting).pending) == (12, 1)
    assert [incident.runs for incident in bot.do(incidents.open_incidents)] == [1]


def test_late_spans_reopen_a_run(bot):
    run = agent_run(1, calls=3)
    bot.receive([*run[:2], run[-1]])
    bot.receive(run[2:-1])
    diagnosis = bot.diagnosis(trace_id_of(run))
    assert (diagnosis.tool_calls, diagnosis.alerts, bot.do(incidents.open_incidents)) == (3, [], [])


def test_a_run_without_a_root_ends_when_it_goes_quiet(bot):
    run = agent_run(1)
    bot.receive(run[:-1])
    assert bot.diagnosis(trace_id_of(run)).ending is Ending.RUNNING
    bot.wait(reviews.QUIET_SECONDS)
    assert bot.diagnosis(trace_id_of(run)).ending is Ending.FINISHED


@pytest.mark.parametrize(("sends_roots", "checks"), [(True, ["stalled-run"]), (False, [])])
def test_a_run_that_never_ends_is_stalled_if_its_sender_exports_roots(bot, sends_roots, checks):
    for seed in range(5):
        bot.receive(agent_run(seed)[: None if sends_roots else -1])
        bot.wait(reviews.QUIET_SECONDS)
    run = agent_run("stuck")
    bot.receive(run[:2])
    bot.wait(3600)
    assert bot.diagnosis(trace_id_of(run)).alerts == []
    bot.wait(3700)
    assert [finding.check for finding in bot.diagnosis(trace_id_of(run)).alerts] == checks
    assert bot.wait(DAY) == 0


def test_a_run_that_arrives_span_by_span_is_reviewed_only_now_and_then(bot):
    reviewed = 0
    for span in agent_run(1, calls=100):
        bot.do(add_spans, decode(as_protobuf([span])).spans, bot.now)
        reviewed += bot.wait(0.3)
    assert 5 < reviewed < 25


def test_a_configuration_error_alerts_once_it_recurs(bot):
    run = example("ignored-error")
    run["messages"][-2]["content"] = '{"error": "401 invalid API key"}'
    run["messages"][-1]["content"] = "Sorry, I could not book it: the calendar refused our key."
    for number in range(3):
        assert bot.do(incidents.open_incidents) == []
        bot.receive(run | {"trace_id": f"run{number}"})
    assert [incident.check for incident in bot.do(incidents.open_incidents)] == ["config-error"]


def test_a_backfill_is_diagnosed_at_its_own_time_and_never_alerts(bot):
    bot.receive(example("loop", trace_id="old", start=NOW - DAY), backfill=True)
    assert bot.diagnosis("old").lead.check == "loop"
    assert bot.do(runs.find, "old").seen_at == pytest.approx(NOW - DAY, abs=60)
    assert bot.do(outbox.waiting).pending == 0


def test_a_pushed_run_alerts_and_expires_by_its_arrival_whatever_its_times_say(bot):
    bot.receive(example("loop", trace_id="old", start="2001-01-01T00:00:00Z"))
    bot.expire(days=1)
    assert bot.do(outbox.waiting).pending == 1
    assert bot.do(runs.spans_of, bot.do(runs.find, "old").id)


def test_a_trace_that_is_no_agents_is_dropped_and_counted(bot):
    bot.do(add_spans, [Span("web", "1", name="GET /", start=1, end=2, attributes={"http.route": "/"})], bot.now)
    bot.wait(1)
    bot.wait(examine.NO_AGENT_ENDED_SECONDS)
    assert (bot.do(reviews.find, "web"), bot.do(counters.totals)["traces_dropped"]) == (None, 1)


def test_a_run_that_makes_a_reader_raise_is_set_aside_and_tried_again_on_request(bot, monkeypatch):
    def broken(own_spans, quiet, build_run=examine.build_run):
        return 1 / 0 if own_spans[0].trace_id == "poison" else build_run(own_spans, quiet=quiet)

    with monkeypatch.context() as patch:
        patch.setattr(examine, "build_run", broken)
        bot.receive(example("loop", trace_id="poison"))
        bot.receive(example("loop", trace_id="next"))
    assert bot.do(reviews.find, "poison").set_aside == "reading it raised ZeroDivisionError"
    assert (bot.do(reviews.backlog, bot.now), bot.diagnosis("next").lead.check) == ((0, 1, 0), "loop")
    bot.do(reviews.retry_set_aside, bot.now)
    bot.wait(1)
    assert (bot.do(reviews.backlog, bot.now), bot.diagnosis("poison").lead.check) == ((0, 0, 0), "loop")


def test_content_expires_first_and_the_summary_later(bot):
    bot.receive(example("loop", trace_id="aging"))
    bot.expire(days=13)
    assert b"larkfield" in bot.on_disk().lower()
    bot.expire(days=15)
    assert bot.diagnosis("aging").lead.tool == "fetch_invoice"
    assert not [word for word in (b"larkfield", b"invoices:read") if word in bot.on_disk().lower()]
    bot.expire(days=91)
    assert (bot.do(reviews.find, "aging"), bot.do(incidents.open_incidents)) == (None, [])


def test_expiry_gives_the_space_back(bot):
    for seed in range(40):
        bot.receive(agent_run(seed, calls=10, lines=100))
    full = len(bot.on_disk())
    bot.expire(days=15)
    assert len(bot.on_disk()) < full / 4


def test_forgetting_leaves_no_byte_of_the_run(bot):
    bot.receive(example("healthy"))
    bot.receive(example("loop", trace_id="regretted"))
    assert asyncio.run(expiry.forget(bot.store, "REGRETTED", bot.now))
    assert not [word for word in (b"regretted", b"larkfield", b"invoices:read") if word in bot.on_disk().lower()]
    assert bot.diagnosis(example("healthy")["trace_id"]).tool_calls == 1


def test_a_root_whose_parent_is_in_another_service_ends_a_long_run_at_once(bot):
    *steps, root = agent_run(1, calls=10)
    root.parent_span_id, root.flags = b"upstream", 0x300
    bot.receive(steps)
    bot.receive([root])
    assert bot.diagnosis(trace_id_of(steps)).ending is Ending.FINISHED


def turn(number, asked, answer, result=None, **fields):
    call = {"kind": "tool", "name": "find_order", "input": {"text": asked}, "output": result}
    steps = [{"kind": "user", "input": asked}, *([call] if result else []), {"kind": "model", "output": answer}]
    return {
        "trace_id": f"turn{number}",
        "session_id": "chat-1",
        "start": NOW - 100 + number,
        "steps": steps,
        "instructions": "Help with orders.",
    } | fields


FOUND = turn(1, "Find my larkfield order", "I found it.", {"order": "ZK-88412", "total": 1437.25}, user_id="u-regret")
ASKED_AGAIN = turn(
    2, "Which was it, and my balance?", "Your order is ZK-88412. It came to $1,437.25.", {"balance": "none due"}
)


@pytest.mark.parametrize("turns", [[FOUND, ASKED_AGAIN], [ASKED_AGAIN, FOUND]], ids=["in order", "reversed"])
def test_an_earlier_run_of_the_session_is_a_source_whichever_arrives_first(bot, turns):
    bot.receive(ASKED_AGAIN | {"trace_id": "stranger", "session_id": "chat-2", "agent": "other"})
    for run in turns:
        bot.receive(run)
    assert (bot.diagnosis("stranger").lead.check, bot.diagnosis("turn2").alerts) == ("ungrounded-value", [])
    assert [incident.agent for incident in bot.do(incidents.open_incidents)] == ["other"]


def test_forgetting_a_user_leaves_no_byte_of_their_conversations_reviewed_or_not(bot):
    for run in FOUND, ASKED_AGAIN, example("healthy", user_id="u-stays"):
        bot.receive(run)
    bot.do(add_spans, decode(json.dumps(example("loop", user_id="u-regret")).encode()).spans, bot.now)
    assert asyncio.run(expiry.forget_user(bot.store, "u-regret", bot.now)) == 3
    assert not [word for word in (b"u-regret", b"larkfield", b"chat-1", b"balance") if word in bot.on_disk().lower()]
    assert bot.do(runs.find, example("healthy")["trace_id"]).user_id == "u-stays"


def test_who_a_run_served_expires_with_its_content(bot):
    bot.receive(FOUND)
    bot.expire(days=15)
    assert not [word for word in (b"u-regret", b"chat-1") if word in bot.on_disk()]


def test_a_forgotten_turn_is_not_quoted_by_the_diagnosis_of_a_later_one(bot):
    bot.receive(FOUND)
    bot.receive(turn(2, "Which order was it?", "It was order ZK-88421.", {"note": "nothing"}))
    assert bot.diagnosis("turn2").lead.values
    asyncio.run(expiry.forget(bot.store, "turn1", bot.now))
    assert bot.diagnosis("turn2") == bot.diagnosis("turn2").without_content()


def test_a_case_keeps_its_content_and_its_verdict_until_its_summary_expires(bot):
    bot.receive(example("loop", trace_id="case"))
    bot.do(dismissal.mark_wrong, Config(), 1, "U1", bot.now)
    bot.do(reviews.review_again, 1, bot.now)
    bot.wait(1)
    assert "loop" not in [finding.check for finding in bot.diagnosis("case").findings]
    assert bot.do(incidents.open_incidents) == []
    bot.expire(days=15)
    assert bot.do(runs.spans_of, 1)
    bot.expire(days=91)
    assert b"larkfield" not in bot.on_disk().lower()


def examined(bot):
    """Claims what is due and examines it. Gives the function that commits that."""
    bot.now += 1
    claimed = bot.do(commit.claim, 0, bot.now)
    outcomes = bot.do(examine.examine, Config(), [trace.id for trace in claimed], bot.now)
    return lambda: bot.do(commit.commit, Config(), claimed, outcomes, bot.now)


def test_a_run_that_is_forgotten_in_mid_review_stays_forgotten(bot):
    bot.arrive(example("loop", trace_id="regretted"))
    finish = examined(bot)
    asyncio.run(expiry.forget(bot.store, "regretted", bot.now))
    finish()
    assert not [word for word in (b"regretted", b"larkfield") if word in bot.on_disk().lower()]


def test_a_turn_that_is_forgotten_in_mid_review_of_the_next_is_not_quoted(bot):
    bot.receive(FOUND)
    bot.arrive(turn(2, "Which order was it?", "It was order ZK-88421.", {"note": "nothing"}))
    finish = examined(bot)
    asyncio.run(expiry.forget(bot.store, "turn1", bot.now))
    finish()
    bot.wait(1)
    assert bot.diagnosis("turn2")
    assert b"zk-88412" not in bot.on_disk().lower()


def test_a_turn_waits_for_the_review_of_the_one_before_it(bot):
    bot.arrive(FOUND)
    finish = examined(bot)
    bot.receive(ASKED_AGAIN)
    assert bot.do(runs.find, "turn2") is None
    finish()
    bot.wait(1)
    assert (bot.diagnosis("turn2").alerts, bot.do(outbox.waiting).pending) == ([], 0)


def test_turns_that_come_together_never_raise_an_alert_that_is_then_withdrawn(bot):
    bot.arrive(FOUND)
    bot.receive(ASKED_AGAIN)
    assert (bot.diagnosis("turn2").alerts, bot.do(outbox.waiting).pending) == ([], 0)


def test_a_claim_that_never_comes_back_lapses(bot):
    bot.arrive(example("loop", trace_id="orphan"))
    examined(bot)
    assert (bot.wait(60), bot.wait(reviews.LEASE_SECONDS)) == (0, 1)


def test_a_bare_clients_calls_that_waited_together_are_diagnosed_once(bot, monkeypatch):
    diagnosed = []
    monkeypatch.setattr(examine, "diagnose", lambda run, *rest: diagnosed.append(run) or diagnose(run, *rest))
    spans = list(long_run(0, 150, bare=True))
    bot.arrive(spans)
    bot.wait(60)
    assert (len(diagnosed), bot.diagnosis(trace_id_of(spans)).tool_calls) == (1, 149)


@pytest.mark.parametrize("call_ids", [True, False])
def test_runs_that_open_alike_are_told_apart_however_many_there_are(bot, monkeypatch, call_ids):
    monkeypatch.setattr(joins, "FIRST_REACH", 8)
    began = 0 if call_ids else 10
    bot.arrive([span for n in range(60) for span in long_run(n, 3, bare=True, call_ids=call_ids, ago=n * began)])
    bot.wait(60)
    assert bot.do(lambda db: [runs.get(db, row["id"]).diagnosis.tool_calls for row in db["runs"].rows]) == [2] * 60


def test_a_run_that_we_cut_short_says_so_and_is_never_called_stalled(bot, monkeypatch):
    monkeypatch.setattr(spans, "MAX_SPANS_PER_RUN", 6)
    for seed in range(5):
        bot.receive(agent_run(seed, calls=1))
    run = agent_run("long", calls=5)
    bot.receive(run[:6])
    bot.receive(run[6:])
    for _ in range(3):
        bot.wait(DAY)
    diagnosis = bot.diagnosis(trace_id_of(run))
    assert (diagnosis.findings, examine.CUT_SHORT in diagnosis.not_checked) == ([], True)


def test_a_chunk_outlives_one_run_that_shares_it_but_not_both(bot):
    shared = csv_of(100_000)
    first, second = (with_result(seed, shared, "It is attached.") for seed in (1, 2))
    bot.receive(first)
    alone = bot.do(lambda db: db["chunks"].count)
    bot.receive(second)
    assert bot.do(lambda db: db["chunks"].count) < 1.5 * alone
    asyncio.run(expiry.forget(bot.store, trace_id_of(first), bot.now))
    assert shared in bot.do(runs.spans_of, 2)[1].attributes.values()
    bot.expire(days=15)
    assert bot.do(lambda db: db["chunks"].count) == 0


def test_a_large_span_that_is_sent_again_changes_nothing_and_an_update_is_merged(bot):
    run = with_result(1, csv_of(100_000), "It is attached.")
    assert (bot.receive(run), bot.receive(run)) == (1, 0)
    run[1].attributes.append(attribute("late", "news"))
    assert bot.receive(run[1:2]) + bot.wait(11) == 1
    stored = bot.do(runs.spans_of, 1)[1].attributes
    assert (stored["late"], stored["gen_ai.tool.call.result"]) == ("news", csv_of(100_000))


def test_a_batch_of_expiry_is_bounded_by_bytes_even_within_one_run(bot):
    bot.receive(with_result(1, csv_of(1_000_000), "It is attached."))
    before = bot.do(lambda db: db["chunks"].count)
    bot.do(retention.expire_content, bot.now, 50_000)
    assert 0.7 * before < bot.do(lambda db: db["chunks"].count) < before


def test_the_database_refuses_a_second_open_incident_of_a_pattern(bot):
    bot.receive(example("loop"))
    with pytest.raises(sqlite3.IntegrityError, match="UNIQUE"):
        bot.do(lambda db: db["incidents"].insert(db["incidents"].get(1) | {"id": 2}))


def test_one_senders_flood_does_not_keep_another_waiting(bot):
    for number in range(commit.BATCH_TRACES + 1):
        bot.arrive(example("healthy", agent="busy", trace_id=f"run{number}"))
    bot.now += 1
    bot.arrive(example("loop", agent="quiet", trace_id="late"))
    flood = bot.do(reviews.find, "run0").sender
    assert [trace.trace_id for trace in bot.do(commit.claim, 0, bot.now + 1, flood)[:2]] == ["late", "run0"]


def test_a_trace_that_was_refused_whole_leaves_the_queue(bot, monkeypatch):
    monkeypatch.setattr(spans, "MAX_SPANS_PER_RUN", 2)
    bot.receive(agent_run(1))
    assert bot.do(reviews.backlog, bot.now).traces == 0
    bot.wait(DAY)
    assert bot.do(reviews.get, 1) is None
