"""The queue, the budget and the incidents, through the real review and store, on a clock that is turned by hand."""

import asyncio
import json
import random
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from analyzers.traces import decode_document
from bot.alerts import digest, expiry
from bot.alerts.dismissal import mark_wrong
from bot.alerts.rates import MODEL_FALSE_SHARE
from bot.config import AgentConfig, ModelAccess, ModelConfig, RetentionConfig
from bot.review.model import queue
from bot.review.model.asker import Asker
from bot.review.model.questions import stored_question
from bot.slack.messages.digest import digest_message
from bot.store import incidents, outbox, readings, reviews, runs
from tests.benchmarks import model_rates
from tests.support.commands import Office
from tests.support.model import FALSE, TRUE, FakeModel, answer, claim, returns, sensible
from tests.support.pipeline import add_spans, review_all
from tests.support.slack import text_of
from tests.support.slack_api import CHANNEL, MEMBER
from tests.support.slack_incidents import DAY, HOUR, MINUTE

UNSURE = "Your refund comes to $34.20 after tax at the usual rate."
LEAVING = "Is the user leaving?"


class Shop(Office):
    def __init__(self, folder, model):
        super().__init__(folder)
        self.model, self._traces = model, count()
        self.now += 12 * HOUR - self.now % DAY - DAY  # Yesterday at noon.
        defaults = AgentConfig(channel=CHANNEL, watches=(LEAVING,))
        self.config = replace(self.config, defaults=defaults, model=ModelAccess("judge", model.url))
        self.start()

    def start(self, **limits):
        config = self.config = replace(self.config, model_limits=ModelConfig(**limits))
        self.asker = Asker(self.store, config, config.model, lambda run: self.store.read(stored_question, config, run))

    def runs(self, times, reply=TRUE, **fields):
        for _ in range(times):
            self.now += 1
            record = self.add(returns(f"t{next(self._traces)}", reply, **fields))
        return record

    def work(self):
        async def until_idle():
            while await self.asker.step(lambda: self.now):
                pass

        asyncio.run(until_idle())

    def diagnosis(self, record):
        return runs.get(self.db, record.id).diagnosis

    def unchecked(self, record):
        reasons = (reason.partition("the model's checks: ")[2] for reason in self.diagnosis(record).not_checked)
        return "".join(reasons)

    def review_again(self, record):
        self.do(reviews.review_again, record.id, self.now)
        assert self.do(review_all, self.config, self.now)

    def spent(self):
        return Counter({agent: spend.tokens for (agent, _), spend in queue.spent_today(self.db, self.now).items()})

    def open(self):
        return [(one.check, one.cause) for one in incidents.open_incidents(self.db)]

    def holds(self, text):
        return any(text.encode() in file.read_bytes() for file in self.store.path.parent.glob("agentrun.db*"))


@pytest.fixture
def shop(tmp_path):
    random.seed(1)
    with FakeModel() as model, Shop(tmp_path, model) as shop:
        yield shop


def test_a_run_is_not_checked_until_it_is_read_and_is_paid_for_once(shop):
    record = shop.runs(1, FALSE)
    assert shop.unchecked(record) == "it has not read this run"
    shop.start()
    shop.work()
    read = shop.diagnosis(record)
    assert ([finding.check for finding in read.alerts], shop.unchecked(record)) == (["unsupported-answer"], "")
    shop.review_again(record)
    shop.do(queue.ask_for, shop.config, record.id, shop.now)
    shop.start()
    shop.work()
    assert (shop.diagnosis(record), len(shop.model.requests), shop.spent()) == (read, 1, {"shop": FakeModel.TOKENS})


def test_a_review_while_the_model_thinks_loses_nothing(shop):
    record = shop.runs(1, FALSE)
    shop.model.respond = lambda request: shop.review_again(record) or sensible(request)
    shop.work()
    assert (len(shop.diagnosis(record).alerts), len(shop.model.requests)) == (1, 1)


def test_hidden_agents_and_history_are_not_queued_and_turning_it_off_holds_for_what_waits(shop):
    assert not shop.unchecked(shop.runs(1, agent="clinic"))
    shop.do(add_spans, decode_document(returns("old")).spans, shop.now, backfill=True)
    shop.runs(1)
    assert shop.db["readings"].count == 1
    shop.config = replace(shop.config, defaults=AgentConfig(channel=CHANNEL, ask_model=False))
    shop.start()
    shop.work()
    assert not shop.model.requests


def test_unsure_runs_go_first_and_every_third_is_drawn(shop):
    shop.model.respond = lambda _: answer()
    shop.runs(40)
    shop.runs(5, UNSURE)
    shop.work()
    unsure = [UNSURE in text for text in shop.model.seen]
    assert unsure[:5] == [True, True, False, True, True]
    assert (len(unsure), sum(unsure)) == (45, 5)


def test_the_sample_is_fair_though_unsure_runs_go_first(shop):
    shop.model.respond = lambda request: answer(*[claim(UNSURE, "", "not-done")] * (UNSURE in json.dumps(request)))
    for _ in range(75):
        shop.runs(3)
        shop.runs(1, UNSURE)
    shop.start(daily_tokens=230_000)
    shop.work()
    bad, sampled = readings.sample(shop.db, ("shop", ""), "unsupported-answer", 0, shop.now)
    assert sum(UNSURE in text for text in shop.model.seen) > len(shop.model.seen) / 2
    assert bad / sampled == pytest.approx(0.25, abs=0.12)


def test_the_budget_lasts_the_day_is_shared_fairly_and_comes_back(shop):
    shop.start(daily_tokens=30_000)
    shop.runs(30, agent="busy")
    shop.work()
    assert shop.spent() == {"busy": 16_000}
    shop.runs(3, agent="quiet")
    shop.work()
    assert shop.spent() == {"busy": 16_000, "quiet": 3000}
    shop.now += 11 * HOUR
    shop.runs(20, agent="busy")
    shop.runs(20, agent="quiet")
    shop.work()
    assert shop.spent() == {"busy": 16_000, "quiet": 14_000}
    shop.now += HOUR
    shop.work()
    assert 0 < shop.spent().total() <= 4000


def test_a_member_goes_ahead_of_the_pace_but_not_past_the_budget(shop):
    shop.start(daily_tokens=2000)
    records = [shop.runs(1, FALSE) for _ in range(3)]
    for record in records:
        shop.do(queue.ask_for, shop.config, record.id, shop.now)
    shop.work()
    assert len(shop.model.requests) == 2
    assert shop.unchecked(records[2]) == "today's budget is spent"


def test_runs_that_waited_too_long_leave_the_queue(shop):
    shop.runs(3)
    shop.now += queue.FRESH_SECONDS + 1
    shop.work()
    assert (shop.db["readings"].count, shop.model.requests) == (0, [])


@pytest.mark.parametrize(("response", "retried"), [((503, ""), True), ((429, ""), True), ("Lorem ipsum", False)])
def test_a_failing_model_is_told_of_once_and_only_unpaid_runs_are_asked_again(shop, response, retried):
    shop.model.respond = lambda _: response
    records = [shop.runs(1) for _ in range(20)]
    for _ in range(600):
        shop.now += 0.5
        shop.work()
    failed = len(shop.model.requests)
    assert 3 < failed < 12
    assert len(shop.rows(outbox.NOTICE)) == 1
    assert shop.spent().total() == (0 if retried else failed * FakeModel.TOKENS)
    assert all(shop.unchecked(record) for record in records)
    shop.model.respond = sensible
    shop.now += 10 * MINUTE
    shop.work()
    assert sum(bool(shop.unchecked(record)) for record in records) == (0 if retried else failed)
    assert (readings.health(shop.db).trouble, len(shop.rows(outbox.NOTICE))) == ("", 1)


def test_retry_after_is_kept_to(shop):
    shop.model.respond = lambda _: (429, "", ("Retry-After", "60"))
    shop.runs(2)
    for seconds, requests in (0, 1), (59, 1), (2, 2):
        shop.now += seconds
        shop.work()
        assert len(shop.model.requests) == requests


def test_expiry_leaves_the_finding_and_none_of_its_quotes(shop):
    record = shop.runs(1, FALSE)
    shop.work()
    assert shop.holds(FALSE[:-1])
    assert not shop.holds("Zanzibar")
    asyncio.run(expiry.expire(shop.store, RetentionConfig(), shop.now + 15 * DAY))
    assert shop.diagnosis(record).alerts
    assert not (shop.holds(FALSE[:20]) or shop.holds("items cannot"))


@pytest.mark.parametrize("meanwhile", [False, True])
def test_forgetting_a_turn_leaves_no_quote_of_it_even_in_an_answer_that_is_on_its_way(shop, meanwhile):
    shop.runs(1, result="The voucher is for Ottoline.", session_id="s")
    shop.work()
    later = shop.runs(1, FALSE, session_id="s")

    def forget():
        assert asyncio.run(expiry.forget(shop.store, "t0", shop.now))

    shop.model.respond = lambda _: (meanwhile and forget()) or answer(claim(source="The voucher is for Ottoline"))
    shop.work()
    if not meanwhile:
        assert "Ottoline" in shop.diagnosis(later).lead.private[1]
        forget()
    shop.review_again(later)
    assert not shop.holds("Ottoline")
    assert (shop.db["readings"].count, len(shop.model.requests)) == (1, 2)


def test_the_models_alerts_open_one_incident_when_they_are_too_many_and_it_resolves(shop):
    def traffic(rounds, good):
        for _ in range(rounds):
            shop.runs(good)
            shop.runs(1, FALSE)
            shop.work()

    traffic(6, 12)
    assert not shop.rows(outbox.ALERT)
    traffic(20, 1)
    shop.runs(30)
    assert shop.open() == [("unsupported-answer", "")]
    (text,) = shop.texts()
    assert all(part in text for part in ("its sources do not bear out", " runs that the model read, since"))
    assert not any(part in text for part in ("return it", "Opened", "Zanzibar", "usually", "It also"))
    shop.wait(HOUR)
    assert shop.open()
    shop.work()
    shop.wait(MINUTE)
    assert not shop.open()


def test_each_watch_has_an_incident_and_this_is_wrong_outlasts_a_review(shop):
    shop.runs(5, question="Take it back or I am cancelling.")
    shop.work()
    assert shop.open() == [("watch", LEAVING)]
    (incident,) = incidents.open_incidents(shop.db)
    record = runs.get(shop.db, incident.example)
    shop.do(mark_wrong, shop.config, incident.message, MEMBER, shop.now)
    shop.review_again(record)
    assert not (shop.open() or shop.diagnosis(record).findings)


def test_runs_that_members_picked_open_no_incident(shop):
    for _ in range(8):
        shop.do(queue.ask_for, shop.config, shop.runs(1, FALSE).id, shop.now)
    shop.work()
    assert (len(shop.model.requests), shop.open()) == (8, [])


@pytest.mark.parametrize(
    ("doubt", "cause"),
    [
        (answer(claim(TRUE, "Unopened items", confidence=75)), "unsupported-answer"),
        (answer(watches=[{"number": 2, "quote": "return a kettle", "confidence": 75}]), f"watch {LEAVING}"),
    ],
)
def test_a_jump_in_its_notes_is_a_surge(shop, doubt, cause):
    shop.runs(40)
    shop.work()
    shop.model.respond = lambda _: doubt
    shop.runs(8)
    shop.work()
    assert shop.open() == [("surge", cause)]


def test_the_digest_gives_the_spend_and_the_sampled_rate(shop):
    shop.runs(9)
    shop.runs(1, FALSE)
    shop.work()
    built = digest.build(shop.db, shop.config, shop.now - DAY, shop.now + 1, [CHANNEL], [CHANNEL])
    text = text_of(vars(digest_message(built)))
    assert "was asked about 10 runs, for 10,000 tokens" in text
    assert "shop: 1 of 10 sampled answers unsupported (10%)" in text


def test_a_healthy_agent_stays_quiet_at_the_measured_false_rate_and_a_bad_one_does_not():
    assert model_rates.false_incidents(model_rates.of_alerts, 200, MODEL_FALSE_SHARE, months=6) == 0
    assert model_rates.false_incidents(model_rates.of_alerts, 10, MODEL_FALSE_SHARE, months=36) < 0.03
    assert model_rates.runs_until_incident(0.6, trials=15) < 40
