"""Reads claimed traces and diagnoses their runs. It writes nothing, and holds no transaction."""

import logging
import time
from contextlib import nullcontext
from pathlib import Path

from analyzers import Ending, History, PastRun, Run, diagnose
from analyzers.history import HISTORY_RUNS
from analyzers.traces import Fragment, Link, Span, build_run, fragment, link_of, unread_scopes
from bot.alerts.changes import version_of
from bot.config import Config
from bot.review.outcomes import Diagnosed, NoRun, Outcome, PutOff, SetAside, TooHeavy, out_of_time
from bot.store import Db, database, is_corrupt, joins, reviews, runs, sessions, spans
from bot.store.repair import DAMAGED
from bot.store.reviews import QUIET_SECONDS, REVIEW_GROWTH, REVIEW_SECONDS, Trace
from bot.store.runs import RunRecord
from bot.workers import TOO_BIG, OutOfTime, limited, tier_for

log = logging.getLogger(__name__)

# A model call that is a trace of its own may be a stray copy of one in a run that is a moment behind it.
LONE_CALL_SECONDS = 1.2
# A trace with no agent in it is kept this long in case one follows: briefly if its root has ended, else for longer.
NO_AGENT_ENDED_SECONDS = 10
NO_AGENT_OPEN_SECONDS = 900
# An alert waits for the rest of its batch.
BATCH_SECONDS = 0.15
# A turn of a conversation looks again this often while an earlier one is being reviewed.
TURN_SECONDS = 0.2

CUT_SHORT = "agentrun cut this run short at its limit on the size or number of spans, and the rest was not stored"


def examine_in_worker(
    path: Path, config: Config, claimed: list[int], now: float, tier: int, whole: bool
) -> list[Outcome]:
    with database.reader(path) as db:
        return examine(db, config, claimed, now, tier, whole=whole)


def examine(
    db: Db, config: Config, claimed: list[int], now: float, tier: int | None = None, *, whole: bool = False
) -> list[Outcome]:
    """As many of the traces as fit in a batch, in order. `whole` says that no more spans will come for them."""
    batch = _Batch(db, config, now, tier, whole)
    deadline = time.monotonic() + BATCH_SECONDS
    for trace_id in claimed:
        trace = reviews.get(db, trace_id)
        if trace and trace.id not in batch.done:
            if not (outcome := batch.attempt(trace)):
                break
            batch.add(outcome)
            if time.monotonic() > deadline:
                break
    return batch.outcomes


class _Batch:
    def __init__(self, db: Db, config: Config, now: float, tier: int | None, whole: bool) -> None:
        self.db = db
        self.config = config
        self.now = now
        self.tier = tier
        self.whole = whole
        self.outcomes: list[Outcome] = []
        self.done: set[int] = set()
        self._has_new_pieces = False
        self._recent: dict[tuple[str, str], dict[int, PastRun]] = {}
        self._joined: dict[tuple[str, str], dict[int, list[Trace]]] = {}
        self._members: list[Trace] = []  # Of the run at hand, as far as they are known.

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        members = outcome.members if isinstance(outcome, Diagnosed | TooHeavy) else [outcome.trace]
        self.done.update(member.id for member in members)

    def attempt(self, trace: Trace) -> Outcome | None:
        """None if it needs what this batch has yet to commit."""
        self._members = [trace]
        try:
            with nullcontext() if self.tier is None else limited(self.tier):
                return self._too_large(trace) or self._read(trace)
        except OutOfTime:
            return out_of_time(trace, self._members, self.tier or 0)
        except MemoryError:
            return SetAside(trace=trace, reason=TOO_BIG)
        except Exception as error:
            log.exception("Could not review trace %s", trace.trace_id)
            raised = f"reading it raised {type(error).__name__}"
            return SetAside(trace=trace, reason=DAMAGED if is_corrupt(error) else raised)

    def _too_large(self, trace: Trace) -> TooHeavy | None:
        needed = tier_for(sum(member.bytes for member in self._members))
        fits = self.tier is None or needed <= self.tier
        return None if fits else TooHeavy(trace=trace, members=self._members, tier=needed)

    def _read(self, trace: Trace) -> Outcome | None:
        quiet = self._is_quiet(trace.arrived_at)
        own_spans = spans.load(self.db, [trace.id])
        run = build_run(own_spans, quiet=quiet)
        if run is None:
            return _no_run(trace, own_spans)
        piece, link = fragment(own_spans, run), link_of(own_spans)
        service = own_spans[0].resource.get("service.name")
        del own_spans

        def put_off(due_at: float) -> PutOff:
            return PutOff(trace=trace, piece=piece, link=link, due_at=max(due_at, self.now))

        if (piece and piece.lone) or (link and link.follows):
            # Its place is committed first. All that came together then find each other, and are read together once.
            is_new = (piece, link) != (joins.fragment_of(trace), joins.link_of(self.db, trace.id))
            waits = not quiet and ((piece and piece.lone) or (link and not link.opens))
            settled_at = trace.arrived_at + LONE_CALL_SECONDS if waits else self.now
            if is_new or self.now < settled_at:
                self._has_new_pieces |= is_new
                return put_off(settled_at)
            if self._has_new_pieces:
                return None
        joined = self._joined_with(trace, piece) if piece else None
        members = self._members = max(joined or [trace], joins.linked(self.db, link) if link else [], key=len)
        grown = len(members) >= sum(not member.changed for member in members) * REVIEW_GROWTH
        if piece and piece.lone and piece.running and not grown and self.now < trace.arrived_at + REVIEW_SECONDS:
            return put_off(trace.arrived_at + REVIEW_SECONDS)
        if heavy := self._too_large(trace):
            return heavy
        # A later turn that was judged without an earlier one would seem to have made its facts up.
        if awaited := trace.session and reviews.earlier_turns_due(self.db, trace, min(members).id, self.now):
            return None if awaited <= self.done else put_off(self.now + TURN_SECONDS * len(awaited) ** 0.5)
        run = self._whole_run(run, members, link)
        # Some frameworks name the agent only as its run ends. Until then it goes by the name of its service.
        may_be_renamed = run.agent in ("agent", service) and run.ending is Ending.RUNNING
        outcome = self._diagnose(trace, run, members, may_be_renamed)
        outcome.piece, outcome.link, outcome.alone = piece, link, joined is None
        return outcome

    def _is_quiet(self, arrived_at: float) -> bool:
        return self.whole or self.now >= arrived_at + QUIET_SECONDS

    def _joined_with(self, trace: Trace, piece: Fragment) -> list[Trace] | None:
        if not piece.lone and not joins.has_lone(self.db, trace, piece):
            return None
        known = self._joined.setdefault((piece.key, piece.call_id), {})
        if trace.id not in known or not piece.lone:
            known.update(joins.joined_near(self.db, trace, piece))
        return known[trace.id]

    def _whole_run(self, run: Run, members: list[Trace], link: Link | None) -> Run:
        history = joins.history(self.db, link)
        if len(members) == 1 and not history:
            return run
        quiet = self._is_quiet(max(member.arrived_at for member in members))
        own, earlier = (spans.load(self.db, [trace.id for trace in traces]) for traces in (members, history))
        return build_run(own, quiet=quiet, history=earlier) or run

    def _diagnose(self, trace: Trace, run: Run, members: list[Trace], may_be_renamed: bool) -> Diagnosed:
        main = members[0]
        arrived_at = max(member.arrived_at for member in members)
        ran_at = min(run.end or run.start or arrived_at, arrived_at)
        seen_at = ran_at if all(member.backfill for member in members) else arrived_at
        turn = sessions.Turn.of(run, main.id, seen_at)
        earlier = sessions.earlier(self.db, turn)
        run = sessions.with_history(self.db, run, earlier)
        settings = self.config.for_agent(run.agent, run.environment)
        is_cut_short = any(member.cut_short for member in members)
        if is_cut_short:
            run.gaps.append(CUT_SHORT)
        else:
            run.silent_seconds = self.now - arrived_at

        recent = self._recent_runs(run)
        for member in members:
            recent.pop(member.id, None)
        diagnosis = diagnose(run, settings, History(list(recent.values())[-HISTORY_RUNS:], seen_at))
        past = PastRun.of(run, diagnosis, seen_at)
        record = RunRecord(main.id, run.environment, run.url, seen_at, diagnosis, ran_at, run.user_id, run.session_id)

        due_at = None
        if run.ending is Ending.RUNNING:
            # Look again when it has gone quiet, and once more when it counts as stalled.
            looks = [] if self.whole else [arrived_at + QUIET_SECONDS]
            looks += [] if is_cut_short else [arrived_at + settings.stall_seconds + 1]
            due_at = min((at for at in looks if at > self.now), default=None)
        else:
            recent[main.id] = past
        return Diagnosed(
            trace=trace,
            members=members,
            record=record,
            row=runs.row_of(record, run, past, version_of(run)),
            turn=turn,
            earlier=list(earlier),
            due_at=due_at,
            may_be_renamed=may_be_renamed,
        )

    def _recent_runs(self, run: Run) -> dict[int, PastRun]:
        key = run.agent, run.environment
        if key not in self._recent:
            try:
                self._recent[key] = runs.recent(self.db, *key)
            except Exception:
                log.exception("The history of %s cannot be read, so its runs are judged without it", run.agent)
                self._recent[key] = {}
        return self._recent[key]


def _no_run(trace: Trace, own_spans: list[Span]) -> NoRun:
    ended = any(not span.parent_id and span.end is not None for span in own_spans)
    drop_at = trace.arrived_at + (NO_AGENT_ENDED_SECONDS if ended else NO_AGENT_OPEN_SECONDS)
    return NoRun(trace=trace, drop_at=drop_at, unread=unread_scopes(own_spans))
