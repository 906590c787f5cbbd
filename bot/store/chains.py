"""The links between traces of a conversation that the model's provider keeps."""

from functools import partial

from sqlite_utils import Database

from analyzers.traces import Chain, Link, Span
from bot.store import reviews, spans

_SELECT = "select trace_id, coalesce(response, ''), coalesce(call, ''), coalesce(follows, ''), opens from traces"


def chain(db: Database) -> Chain:
    def named(name: str) -> Link | None:
        return next(reversed(_links(db, "response", name) or _links(db, "call", name)), None)

    return Chain(named, partial(_links, db, "follows"))


def keep(db: Database, link: Link, now: float) -> None:
    """Traces that came ahead of this one were read without it, so they are reviewed again."""
    is_new = link not in _links(db, "trace_id", link.trace_id)
    db.execute(
        "update traces set response = ?, call = ?, follows = ?, opens = ? where trace_id = ?",
        [link.response or None, link.call or None, link.follows or None, link.opens, link.trace_id],
    )
    for later in chain(db).after(link) if is_new else ():
        db.execute("update traces set due_at = ? where trace_id = ? and not changed and spans > 0", [now, later])


def history(db: Database, trace: int) -> list[Span]:
    """The spans of the conversation before the run that a trace is part of."""
    earlier = (trace_id for link in _links(db, "id", trace) for trace_id in chain(db).history_of(link))
    return spans.load(db, [found.id for trace_id in earlier if (found := reviews.find(db, trace_id))])


def _links(db: Database, column: str, value: str | int) -> list[Link]:
    rows = db.execute(f"{_SELECT} where {column} = ? and opens is not null and spans > 0", [value])
    return [Link(trace_id, response, call, follows, bool(opens)) for trace_id, response, call, follows, opens in rows]
