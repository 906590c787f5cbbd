"""The two short transactions around a review: claiming traces, and keeping what was made of them."""

import logging
from collections.abc import Iterable

from bot.alerts import faults, incidents, paging, rates
from bot.alerts.dismissal import without_wrong
from bot.config import Config
from bot.review.model import queue
from bot.review.outcomes import Diagnosed, NoRun, Outcome, PutOff, SetAside, TooHeavy
from bot.store import Db, counters, is_fault, joins, retention, reviews, runs, sessions
from bot.store.incidents import Pattern
from bot.store.rates import save_tools
from bot.store.reviews import MAX_ATTEMPTS, Trace

log = logging.getLogger(__name__)

BATCH_TRACES = 100
KILLS = "its review crashed every time"


def claim(db: Db, tier: int, now: float, last_sender: int = 0) -> list[Trace]:
    """The traces that are due first. One whose last review crashed goes alone, so that the next crash names it."""
    while due := reviews.due(db, tier, now, last_sender, BATCH_TRACES):
        if due[0].attempts < MAX_ATTEMPTS:
            claimed = due[:1] if due[0].attempts else [trace for trace in due if not trace.attempts]
            reviews.claim(db, claimed, now)
            return claimed
        _set_aside(db, due[0], KILLS)
    return []


def commit(db: Db, config: Config, claimed: list[Trace], outcomes: Iterable[Outcome], now: float) -> None:
    """A trace without an outcome, or whose outcome is out of date, is still due afterwards."""
    suspects: dict[Pattern, None] = {}
    for outcome in outcomes:
        try:
            with db.atomic():
                suspects.update(dict.fromkeys(_keep(db, config, outcome, now)))
        except Exception as error:
            if is_fault(error):
                raise
            log.exception("Could not keep the review of trace %s", outcome.trace.trace_id)
            _set_aside(db, outcome.trace, f"keeping its diagnosis raised {type(error).__name__}")
    reviews.release(db, claimed, crashed=False)
    # Rates are judged once for the batch, since that means reading many runs.
    for pattern in suspects:
        try:
            with db.atomic():
                rates.judge(db, config, pattern, now)
        except Exception as error:
            if is_fault(error):
                raise
            log.exception("Could not judge a rate of %s", pattern.agent)
    paging.sync(db, config, now)


def _keep(db: Db, config: Config, outcome: Outcome, now: float) -> list[Pattern]:
    """Gives the rates that it has raised."""
    trace = outcome.trace
    if not reviews.is_current(db, trace):
        return []
    joins.keep(db, trace, outcome.piece, outcome.link, now)
    match outcome:
        case Diagnosed() if _is_current(db, outcome):
            return _keep_diagnosis(db, config, outcome, now)
        case PutOff():
            reviews.put_off(db, trace, outcome.due_at)
        case NoRun() if now < outcome.drop_at or trace.run or reviews.has_grown(db, trace):
            reviews.mark_reviewed(db, trace, trace.run, None if trace.run else outcome.drop_at)
        case NoRun():
            retention.discard(db, trace.id)
            retention.erase(db, trace.id)
            counters.add(db, "traces_dropped")
            counters.note_unread(db, outcome.unread, now)
        case TooHeavy():
            for member in outcome.members:
                reviews.promote(db, member.id, outcome.tier)
        case SetAside():
            _set_aside(db, trace, outcome.reason)
    return []


def _is_current(db: Db, outcome: Diagnosed) -> bool:
    """Whether the run is still made of the same traces, and has the same turns before it."""
    return (
        all(reviews.is_current(db, member) for member in outcome.members if member.id != outcome.trace.id)
        and not (outcome.alone and outcome.piece and joins.has_lone(db, outcome.trace, outcome.piece))
        and list(sessions.earlier(db, outcome.turn)) == outcome.earlier
    )


def _keep_diagnosis(db: Db, config: Config, outcome: Diagnosed, now: float) -> list[Pattern]:
    members, record = outcome.members, outcome.record
    main = members[0]
    for absorbed in [member.id for member in members[1:] if member.run == member.id]:
        incidents.withdraw(db, absorbed, now)
        runs.delete(db, absorbed)
    runs.save(db, outcome.row)
    backfill = all(member.backfill for member in members)
    kept = queue.reviewed(db, config, record, backfill=backfill)
    kept = kept if main.run is None else without_wrong(db, main.id, kept)
    if kept != record.diagnosis:
        record.diagnosis = kept
        runs.set_diagnosis(db, main.id, kept)
    save_tools(db, record, faults.outages(record.diagnosis))
    if record.session_id and any(member.changed for member in members):
        for later in sessions.later(db, main.id):  # They arrived first, and were judged without this turn.
            reviews.review_again(db, later, now)
    if all(member.run is None for member in members):
        counters.add(db, "runs_diagnosed")
    for member in members:
        reviews.mark_reviewed(db, member, main.id, outcome.due_at if member is main else None)
    if backfill:
        return []
    incidents.record(db, config, record, now, may_be_renamed=outcome.may_be_renamed)
    return rates.suspects(config, record)


def _set_aside(db: Db, trace: Trace, reason: str) -> None:
    """With the other traces of its run, each of which would only fail the same way."""
    log.error("Set aside trace %s: %s", trace.trace_id, reason)
    piece, link = joins.fragment_of(trace), joins.link_of(db, trace.id)
    joined = joins.joined_near(db, trace, piece)[trace.id] if piece and piece.lone else []
    others = [other for other in (*joined, *(joins.linked(db, link) if link else ())) if other.changed]
    for member in {member.id: member for member in (*others, trace)}.values():
        reviews.mark_reviewed(db, member, member.run, None, set_aside=reason)
        reviews.set_attempts(db, member.id, trace.attempts)
