"""Works through the queue, one run at a time. No transaction is open while the model thinks."""

import logging
from collections.abc import Awaitable, Callable

from analyzers.model import Opinion, Question, left_unchecked, with_opinion
from bot.alerts import incidents, paging, rates
from bot.config import DAY, Config, ModelAccess
from bot.review.model import queue
from bot.review.model.client import Attempt, Model
from bot.review.model.queue import Pick
from bot.store import Db, Store, StoreError, Unavailable, outbox, readings, runs
from bot.store.readings import Health, ModelReading, Spend, Urgency
from bot.workers import OutOfTime

log = logging.getLogger(__name__)

TELL_AFTER = 3  # Failures in a row.
LONGEST_PAUSE = 600
SWEEP_SECONDS = 60
NO_BUDGET = "today's budget is spent"


class Asker:
    def __init__(
        self, store: Store, config: Config, access: ModelAccess, prepare: Callable[[int], Awaitable[Question | None]]
    ) -> None:
        """`prepare` runs `questions.stored_question` for a run, wherever that holds nothing up."""
        self._store, self._config, self._prepare = store, config, prepare
        self._model = Model(access, config.model_limits.timeout_seconds)
        self._paused_until = self._swept_at = 0.0

    async def step(self, clock: Callable[[], float]) -> bool:
        """Deal with the next run, and say whether there was one."""
        store, config, now = self._store, self._config, clock()
        if now - self._swept_at >= SWEEP_SECONDS:
            await store.write(readings.expire, now - queue.FRESH_SECONDS, now - config.retention.summary_days * DAY)
            self._swept_at = now
        wanted = await store.read(readings.asked_for)
        turn = Pick(wanted) if wanted else None
        if not turn and now >= self._paused_until:
            turn = await store.read(queue.next_turn, config, now)
        if not turn:
            return False
        if turn.reading.asked_at is not None:
            await store.write(_count_in_sample, turn.reading.run)
        elif not (question := await self._question(turn.reading.run)):
            await store.write(_pass_over, turn.reading.run)
        elif await store.write(_claim, config, turn, question.tokens, now):
            outcome = await self._model.ask(question)
            failures = await store.insist(_commit, config, turn, question.tokens, outcome, now, clock())
            pause = max(outcome.wait, 2 ** min(failures, 20) / 4) if failures else 0
            self._paused_until = clock() + min(pause, LONGEST_PAUSE)
        elif not wanted and await store.read(readings.get, turn.reading.run) == turn.reading:
            self._paused_until = now + min(LONGEST_PAUSE, DAY - now % DAY)  # It did not fit the budget.
        return True

    async def _question(self, run: int) -> Question | None:
        try:
            return await self._prepare(run)
        except (StoreError, Unavailable):
            raise
        except (Exception, OutOfTime):  # One run must not block the queue.
            log.exception("Could not put a run to the model")
            return None


def _count_in_sample(db: Db, run: int) -> None:
    if reading := readings.get(db, run):
        readings.save(db, reading._replace(lot=None, sampled=True))


def _pass_over(db: Db, run: int) -> None:
    if reading := readings.get(db, run):
        _leave(db, reading._replace(lot=None, asked_at=0), "the run has no reply to read, or could not be put to it")


def _leave(db: Db, reading: ModelReading, trouble: str) -> None:
    readings.save(db, reading._replace(trouble=trouble))
    if record := runs.get(db, reading.run):
        runs.set_diagnosis(db, record.id, left_unchecked(record.diagnosis, trouble))


def _claim(db: Db, config: Config, turn: Pick, tokens: int, now: float) -> bool:
    """It is charged for now, so that a crash can neither hide the cost nor repeat it."""
    reading = readings.get(db, turn.reading.run)
    if not reading or reading != turn.reading:  # It was forgotten or reviewed again, and so is its question.
        return False
    if tokens + sum(spend.tokens for spend in queue.spent_today(db, now).values()) > config.model_limits.budget:
        if reading.urgency == Urgency.ASKED_FOR:
            _leave(db, reading._replace(asked_at=now), NO_BUDGET)
        return False
    readings.save(db, reading._replace(asked_at=now, trouble=""))
    readings.charge(db, (reading.agent, reading.environment), now, Spend(tokens, 1, turn.is_draw))
    return True


def _commit(db: Db, config: Config, turn: Pick, charged: int, outcome: Attempt, asked_at: float, now: float) -> int:
    """Gives the number of failures in a row."""
    unpaid = not outcome.tokens
    whose = turn.reading.agent, turn.reading.environment
    readings.charge(db, whose, asked_at, Spend(outcome.tokens - charged, -unpaid, -(unpaid and turn.is_draw)))
    if (reading := readings.get(db, turn.reading.run)) and reading.is_pending:
        if outcome.opinion:
            reading = reading.having(outcome.opinion)
            readings.save(db, reading._replace(lot=None, sampled=True) if turn.is_draw else reading)
            _apply(db, config, reading, outcome.opinion, now)
        else:
            waits_on = outcome.is_down and reading.urgency != Urgency.ASKED_FOR
            _leave(db, reading._replace(asked_at=None) if waits_on else reading, outcome.trouble)
    return _note_health(db, config, outcome.trouble, now)


def _apply(db: Db, config: Config, reading: ModelReading, opinion: Opinion, now: float) -> None:
    if not (record := runs.get(db, reading.run)):
        return
    record.diagnosis = with_opinion(record.diagnosis, opinion)
    runs.set_diagnosis(db, record.id, record.diagnosis)
    if (opinion.faults or opinion.watches) and reading.urgency != Urgency.ASKED_FOR:
        incidents.record(db, config, record, now)
        for pattern in rates.suspects(config, record):
            rates.judge(db, config, pattern, now)
        paging.sync(db, config, now)


def _note_health(db: Db, config: Config, trouble: str, now: float) -> int:
    """The channel hears of an outage once, and of a model that comes and goes at most daily."""
    before = readings.health(db)
    failures, told_at = before.failures + 1 if trouble else 0, before.told_at
    if trouble and trouble != before.trouble:
        log.warning("The model left a run not checked: %s", trouble)
    if failures == TELL_AFTER and now - told_at >= DAY:
        told_at = now
        text = (
            f"⚠️ The model is leaving runs not checked: {trouble}. The rules go on as usual, and the model is tried "
            "again. /agentrun status shows when it is back."
        )
        outbox.notify(db, config.defaults.channel, text, now)
    readings.set_health(db, Health(failures, trouble, told_at))
    return failures
