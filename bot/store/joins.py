"""Which traces make one run: those whose fragments join, and those that the model's provider links."""

from functools import partial

import msgspec
from sqlite_utils import Database

from analyzers.traces import Chain, Fragment, Link, join
from bot.store import reviews
from bot.store.reviews import Trace

# The traces of one run are looked for this far apart.
JOIN_SECONDS = 3600
# So many traces that open alike are compared at first, on either side. It grows if a run comes near the edge.
FIRST_REACH = 256

_LINKS = "select trace_id, coalesce(response, ''), coalesce(call, ''), coalesce(follows, ''), opens from traces"
_decode_fragment = msgspec.msgpack.Decoder(Fragment).decode


def keep(db: Database, trace: Trace, piece: Fragment | None, link: Link | None, now: float) -> None:
    """Traces that came ahead of a new link were read without it, so they are reviewed again."""
    if piece:
        db.execute(
            "update traces set join_key = ?, join_call = ?, join_start = ?, lone = ?, fragment = ? where id = ?",
            [piece.key, piece.call_id, piece.start, piece.lone, msgspec.msgpack.encode(piece), trace.id],
        )
    if link and link != link_of(db, trace.id):
        db.execute(
            "update traces set response = ?, call = ?, follows = ?, opens = ? where id = ?",
            [link.response or None, link.call or None, link.follows or None, link.opens, trace.id],
        )
        for later in _named(db, _chain(db).after(link)):
            reviews.review_again(db, later.id, now)


def fragment_of(trace: Trace) -> Fragment | None:
    return _decode_fragment(trace.fragment) if trace.fragment else None


def link_of(db: Database, trace: int) -> Link | None:
    return next(iter(_links(db, "id", trace)), None)


def has_lone(db: Database, trace: Trace, piece: Fragment) -> bool:
    """Two traces join only if one of them is a lone model call."""
    query = "select 1 from traces where join_key = ? and lone = 1 and arrived_at between ? and ?"
    return db.execute(query, [piece.key, *_around(trace)]).fetchone() is not None


def joined_near(db: Database, trace: Trace, piece: Fragment) -> dict[int, list[Trace]]:
    """The traces of its run, the main one first, by the id of each. So too for the runs nearby with its call id."""
    reach = FIRST_REACH
    while True:
        before, after = (_beside(db, trace, piece, side, reach) for side in ("<", ">="))
        near = {other.trace_id: other for other in (*before, *after, trace)}
        edge = {other.trace_id for side in (before, after) if len(side) == reach for other in side[reach // 2 :]}
        groups = join([piece, *filter(None, (fragment_of(other) for other in near.values() if other is not trace))])
        runs = [[near[member] for member in group] for group in groups if edge.isdisjoint(group)]
        found = {member.id: run for run in runs for member in run}
        if trace.id in found:
            return found
        reach *= 4


def linked(db: Database, link: Link) -> list[Trace]:
    """The traces of the run that a link is part of."""
    return _named(db, _chain(db).run_of(link))


def history(db: Database, link: Link | None) -> list[Trace]:
    """The conversation before that run."""
    return _named(db, _chain(db).history_of(link)) if link else []


def _beside(db: Database, trace: Trace, piece: Fragment, side: str, limit: int) -> list[Trace]:
    """The nearest first."""
    same_call = "join_call in (:call, '')" if piece.call_id else "join_call is not null"
    since, until = _around(trace)
    return reviews.select(
        db,
        f"""join_key = :key and {same_call} and join_start {side} :start and arrived_at between :since and :until
        order by join_start {"desc" if side == "<" else "asc"} limit :limit""",
        {"key": piece.key, "call": piece.call_id, "start": piece.start, "since": since, "until": until, "limit": limit},
    )


def _around(trace: Trace) -> tuple[float, float]:
    return trace.arrived_at - JOIN_SECONDS, trace.arrived_at + JOIN_SECONDS


def _chain(db: Database) -> Chain:
    def named(name: str) -> Link | None:
        return next(reversed(_links(db, "response", name) or _links(db, "call", name)), None)

    return Chain(named, partial(_links, db, "follows"))


def _named(db: Database, trace_ids: list[str]) -> list[Trace]:
    return [trace for trace_id in trace_ids if (trace := reviews.with_id(db, trace_id))]


def _links(db: Database, column: str, value: str | int) -> list[Link]:
    rows = db.execute(f"{_LINKS} where {column} = ? and opens is not null and spans > 0", [value])
    return [Link(trace_id, response, call, follows, bool(opens)) for trace_id, response, call, follows, opens in rows]
