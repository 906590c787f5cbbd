"""What a worker makes of a trace. Each `Trace` in it is as the worker saw it."""

from collections import Counter

from msgspec import Struct

from analyzers.traces import Fragment, Link
from bot.store.reviews import Trace
from bot.store.runs import RunRecord, RunRow
from bot.store.sessions import Turn
from bot.workers import TIERS, TOO_SLOW


class Outcome(Struct, kw_only=True):
    trace: Trace
    piece: Fragment | None = None
    link: Link | None = None


class Diagnosed(Outcome, kw_only=True):
    members: list[Trace]  # The traces of its run, the main one first.
    record: RunRecord
    row: RunRow
    turn: Turn
    earlier: list[int]  # The runs of its session that came before it.
    due_at: float | None  # When to look again, if it has not ended.
    may_be_renamed: bool
    alone: bool = False  # No lone model call could have been part of it.


class PutOff(Outcome, kw_only=True):
    due_at: float


class NoRun(Outcome, kw_only=True):
    drop_at: float
    unread: Counter[str]  # The spans of each AI library that should have made one.


class TooHeavy(Outcome, kw_only=True):
    members: list[Trace]
    tier: int


class SetAside(Outcome, kw_only=True):
    reason: str


def out_of_time(trace: Trace, members: list[Trace], tier: int) -> Outcome:
    if tier + 1 < len(TIERS):
        return TooHeavy(trace=trace, members=members, tier=tier + 1)
    return SetAside(trace=trace, reason=TOO_SLOW)
