"""The steps between a span and its diagnosis, each in the caller's transaction and at the caller's time."""

import atexit

from bot.review.reviewer import review_inline
from bot.store import runs, spans
from bot.store.packing import pack
from bot.workers import Workers

WORKERS = Workers()  # Shared, since each takes half a second to start.
atexit.register(WORKERS.__exit__)


def add_spans(db, arrived, now, **options):
    for batch in pack(arrived):
        spans.add(db, batch, now, **options)


def review_all(db, config, now):
    """Says how many traces were looked at."""
    return sum(iter(lambda: review_inline(db, config, now), 0))


def review_now(db, config, trace_id, now):
    db.execute("update traces set due_at = ? where changed", [now])
    review_all(db, config, now)
    return runs.find(db, trace_id)
