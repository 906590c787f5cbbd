"""Which run the model reads next, within the day's budget."""

import random
from typing import NamedTuple

from analyzers import Diagnosis, Ending
from analyzers.model import left_unchecked, open_points, with_opinion
from bot.config import DAY, Config
from bot.store import Db, agents, readings, runs
from bot.store.readings import ModelReading, Spend, Urgency
from bot.store.runs import RunRecord

UNREAD = "it has not read this run"
FRESH_SECONDS = 6 * 3600  # A run that has waited longer is given up: the budget is better spent on today's trouble.
# The budget is let out evenly over the day, this far ahead, so that a busy morning leaves the evening its part.
AHEAD_SECONDS = 2 * 3600
# The rest is kept for members, and for agents that have had less than their share.
OPEN_TO_ALL = 0.9
UNSURE_PER_DRAW = 2


class Pick(NamedTuple):
    reading: ModelReading
    is_draw: bool = False


def reviewed(db: Db, config: Config, record: RunRecord, *, backfill: bool) -> Diagnosis:
    """In a review's commit: queue the run, and give its diagnosis with whatever the model has said of it."""
    diagnosis = record.diagnosis
    known = readings.get(db, record.id)
    if known and (opinion := known.opinion):
        return with_opinion(diagnosis, opinion)
    if not can_be_read(config, record):
        return diagnosis
    if not backfill and not (known and (known.asked_at or known.urgency == Urgency.ASKED_FOR)):
        urgency = Urgency.UNSURE if open_points(diagnosis) else Urgency.NONE
        readings.save(db, _new(record, urgency)._replace(lot=known.lot if known else random.getrandbits(62)))
    return left_unchecked(diagnosis, (known and known.trouble) or UNREAD)


def can_be_read(config: Config, record: RunRecord) -> bool:
    diagnosis = record.diagnosis
    has_ended = diagnosis.ending is not Ending.RUNNING
    return has_ended and diagnosis.has_content and config.asks_model(diagnosis.agent, record.environment)


def ask_for(db: Db, config: Config, run: int, now: float) -> None:
    """Put a run first, unless it has been read or is being read."""
    if not (record := runs.get(db, run)):
        return
    reading = readings.get(db, record.id) or _new(record, Urgency.ASKED_FOR)
    is_under_way = reading.is_pending and now < (reading.asked_at or 0) + config.model_limits.timeout_seconds
    if not reading.packed and not is_under_way:
        readings.save(db, reading._replace(urgency=Urgency.ASKED_FOR, asked_at=None, trouble=""))


def next_turn(db: Db, config: Config, now: float) -> Pick | None:
    """Of the agent that has had least today: a run that the rules were unsure of, or one for the sample."""
    if not readings.has_fresh(db):
        return None
    spent = spent_today(db, now)
    total = sum(spend.tokens for spend in spent.values())
    allowed = config.model_limits.budget * OPEN_TO_ALL * min((now % DAY + AHEAD_SECONDS) / DAY, 1)
    active = {agent[:2]: spent.get(agent[:2], Spend()) for agent in agents.known(db) if agent.last_seen > now - DAY}
    for whose, spend in sorted(active.items(), key=lambda item: item[1].tokens):
        if total >= allowed and spend.tokens >= allowed / len(active):
            break
        drawn, unsure = readings.draw(db, whose), readings.unsure(db, whose)
        if drawn and (not unsure or spend.draws < (spend.requests - spend.draws) // UNSURE_PER_DRAW):
            return Pick(drawn, is_draw=True)
        if unsure:
            return Pick(unsure)
    return None


def spent_today(db: Db, now: float) -> dict[readings.Whose, Spend]:
    midnight = now - now % DAY
    return readings.spent(db, midnight, midnight + DAY)


def _new(record: RunRecord, urgency: Urgency) -> ModelReading:
    return ModelReading(record.id, record.diagnosis.agent, record.environment, record.seen_at, urgency)
