"""Turns stored spans into diagnoses, in the transaction that also updates their incidents."""

import logging
import time

import msgspec

from analyzers import Ending, History, PastRun, Run, diagnose
from analyzers.history import HISTORY_RUNS
from analyzers.traces import Fragment, Span, build_run, fragment, join, link_of, unread_scopes
from bot.alerts import faults, incidents, paging, rates
from bot.alerts.changes import version_of
from bot.alerts.dismissal import without_wrong
from bot.config import Config
from bot.store import DatabaseFault, Db, chains, counters, retention, reviews, runs, scopes, sessions, spans
from bot.store.incidents import Pattern
from bot.store.rates import save_tools
from bot.store.reviews import QUIET_SECONDS, Trace
from bot.store.runs import RunRecord

log = logging.getLogger(__name__)

# A model call that is a trace of its own may be a stray copy of one in a run that is a moment behind it.
LONE_CALL_SECONDS = 1.2
# The traces of one run are looked for this far apart.
JOIN_SECONDS = 3600
# A trace with no agent in it is kept this long in case one follows: briefly if its root has ended, else for longer.
NO_AGENT_ENDED_SECONDS = 10
NO_AGENT_OPEN_SECONDS = 900
# Ingest waits while a batch is reviewed.
BATCH_SECONDS = 0.1


def review_due(db: Db, config: Config, now: float) -> int:
    """Review a batch of the traces that are due, and say how many."""
    review = _Review(db, config, now)
    deadline = time.monotonic() + BATCH_SECONDS
    reviewed = 0
    while (not reviewed or time.monotonic() < deadline) and (trace := reviews.next_due(db, now)):
        review.attempt(trace, quiet=now >= trace.arrived_at + QUIET_SECONDS)
        reviewed += 1
    review.finish()
    return reviewed


def review_now(db: Db, config: Config, trace_id: str, now: float) -> RunRecord | None:
    """Review a trace that was fetched whole for someone who is waiting."""
    trace = reviews.find(db, trace_id)
    if trace and trace.changed:
        review = _Review(db, config, now)
        review.attempt(trace, quiet=True)
        review.finish()
    return runs.find(db, trace_id)


class _Review:
    def __init__(self, db: Db, config: Config, now: float) -> None:
        self.db = db
        self.config = config
        self.now = now
        self.recent: dict[tuple[str, str], dict[int, PastRun]] = {}
        self.suspects: dict[Pattern, None] = {}

    def attempt(self, trace: Trace, *, quiet: bool) -> None:
        try:
            with self.db.atomic():
                self._review(trace, quiet)
        except DatabaseFault:
            raise
        except Exception as error:
            log.exception("Set aside trace %s, which could not be reviewed", trace.trace_id)
            reviews.mark_reviewed(self.db, trace.id, trace.run, None, set_aside=type(error).__name__)

    def finish(self) -> None:
        """Rates are judged once for the batch, since that means reading many runs."""
        for pattern in self.suspects:
            try:
                with self.db.atomic():
                    rates.judge(self.db, self.config, pattern, self.now)
            except DatabaseFault:
                raise
            except Exception:
                log.exception("Could not judge a rate of %s", pattern.agent)
        paging.sync(self.db, self.config, self.now)

    def _review(self, trace: Trace, quiet: bool) -> None:
        own_spans = spans.load(self.db, [trace.id])
        run = build_run(own_spans, quiet=quiet)
        if run is None:
            self._drop_or_wait(trace, own_spans)
            return
        group = [trace]
        if link := link_of(own_spans):
            chains.keep(self.db, link, self.now)
            if not link.opens and not quiet and self._put_off(trace, LONE_CALL_SECONDS):
                return
        if piece := fragment(own_spans, run):
            reviews.keep_fragment(self.db, trace.id, piece.key, piece.lone, msgspec.msgpack.encode(piece))
            if piece.lone and not quiet and self._put_off(trace, LONE_CALL_SECONDS):
                return
            group = self._traces_of_run(trace, piece)
            grown = len(group) >= sum(not member.changed for member in group) * spans.REVIEW_GROWTH
            if piece.lone and piece.running and not grown and self._put_off(trace, spans.REVIEW_SECONDS):
                return
        history = []
        if link:
            linked = (reviews.find(self.db, trace_id) for trace_id in chains.chain(self.db).run_of(link))
            group, history = max(group, list(filter(None, linked)), key=len), chains.history(self.db, trace.id)
        arrived_at = max(member.arrived_at for member in group)
        if len(group) > 1 or history:
            quiet = quiet and (arrived_at == trace.arrived_at or self.now >= arrived_at + QUIET_SECONDS)
            run = build_run(spans.load(self.db, [member.id for member in group]), quiet=quiet, history=history) or run
        # Some frameworks name the agent only as its run ends. Until then it goes by the name of its service.
        unnamed = run.agent in ("agent", own_spans[0].resource.get("service.name"))
        self._conclude(run, group, arrived_at, quiet, may_be_renamed=unnamed and run.ending is Ending.RUNNING)

    def _put_off(self, trace: Trace, seconds: float) -> bool:
        """Until so long after it arrived, unless that time has come."""
        due_at = trace.arrived_at + seconds
        if self.now < due_at:
            reviews.put_off(self.db, trace.id, due_at)
        return self.now < due_at

    def _traces_of_run(self, trace: Trace, piece: Fragment) -> list[Trace]:
        """The main trace first. Two traces join only if one of them is a lone model call."""
        since, until = trace.arrived_at - JOIN_SECONDS, trace.arrived_at + JOIN_SECONDS
        if not piece.lone and not reviews.has_lone(self.db, piece.key, since, until):
            return [trace]
        near = {other.trace_id: other for other in reviews.with_key(self.db, piece.key, since, until)}
        pieces = [msgspec.msgpack.decode(other.fragment or b"", type=Fragment) for other in near.values()]
        return next([near[member] for member in group] for group in join(pieces) if trace.trace_id in group)

    def _conclude(self, run: Run, group: list[Trace], arrived_at: float, quiet: bool, *, may_be_renamed: bool) -> None:
        main = group[0]
        for absorbed in [member.id for member in group[1:] if member.run == member.id]:
            incidents.withdraw(self.db, absorbed, self.now)
            runs.delete(self.db, absorbed)
            self.recent.clear()
        backfill = all(member.backfill for member in group)
        ran_at = min(run.end or run.start or arrived_at, arrived_at)
        seen_at = ran_at if backfill else arrived_at
        run = sessions.with_history(self.db, run, main.id, seen_at)
        settings = self.config.for_agent(run.agent, run.environment)
        run.silent_seconds = self.now - arrived_at

        recent = self._recent(run)
        recent.pop(main.id, None)
        diagnosis = diagnose(run, settings, History(list(recent.values())[-HISTORY_RUNS:], seen_at))
        if main.run is not None:
            diagnosis = without_wrong(self.db, main.id, diagnosis)
        past = PastRun.of(run, diagnosis, seen_at)
        record = RunRecord(main.id, run.environment, run.url, seen_at, diagnosis, ran_at, run.user_id, run.session_id)
        runs.save(self.db, record, run, past, version_of(run))
        save_tools(self.db, record, faults.outages(diagnosis))
        if run.session_id and any(member.changed for member in group):
            for later in sessions.later(self.db, main.id):  # They arrived first, and were judged without this turn.
                reviews.review_again(self.db, later, self.now)
        if all(member.run is None for member in group):
            counters.add(self.db, "runs_diagnosed")
        if not backfill:
            incidents.record(self.db, self.config, record, self.now, may_be_renamed=may_be_renamed)
            self.suspects.update(dict.fromkeys(rates.suspects(self.config, record)))

        due_at = None
        if run.ending is Ending.RUNNING:
            # Look again when it has gone quiet, and once more when it counts as stalled.
            stalled_at = arrived_at + settings.stall_seconds + 1
            looks = [stalled_at] if quiet else [arrived_at + QUIET_SECONDS, stalled_at]
            due_at = min((at for at in looks if at > self.now), default=None)
        else:
            recent[main.id] = past
        for member in group:
            reviews.mark_reviewed(self.db, member.id, main.id, due_at if member is main else None)

    def _recent(self, run: Run) -> dict[int, PastRun]:
        key = run.agent, run.environment
        if key not in self.recent:
            self.recent[key] = runs.recent(self.db, *key)
        return self.recent[key]

    def _drop_or_wait(self, trace: Trace, own_spans: list[Span]) -> None:
        ended = any(not span.parent_id and span.end is not None for span in own_spans)
        drop_at = trace.arrived_at + (NO_AGENT_ENDED_SECONDS if ended else NO_AGENT_OPEN_SECONDS)
        if self.now < drop_at:
            reviews.mark_reviewed(self.db, trace.id, None, drop_at)
        else:
            retention.delete_traces(self.db, [trace.id])
            counters.add(self.db, "traces_dropped")
            scopes.note(self.db, unread_scopes(own_spans), self.now)
