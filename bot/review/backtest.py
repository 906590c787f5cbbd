"""Replays history into a scratch store, to see which incidents it would have raised."""

from collections.abc import Callable
from typing import NamedTuple

from bot.alerts import states
from bot.config import Config
from bot.review.reviewer import review_inline
from bot.store import Db, Store, reviews, spans
from bot.store.packing import Batch, pack

# Nothing more will come for the last runs, but they have not been silent for long enough to have stalled.
AFTERWARDS_SECONDS = 2 * reviews.QUIET_SECONDS
TICK_SECONDS = 600


class Arrival(NamedTuple):
    at: float
    store: Store
    trace: int


async def arrivals(store: Store, since: float) -> list[Arrival]:
    """When each of a store's traces arrived or, if it was fetched long afterwards, would have."""

    def find(db: Db) -> list[Arrival]:
        return [Arrival(_arrival(db, trace), store, trace.id) for trace in reviews.with_content_since(db, since)]

    return [arrival for arrival in await store.read(find) if arrival.at >= since]


async def replay(history: list[Arrival], scratch: Store, config: Config, advance: Callable[[], None]) -> None:
    now = ticked_at = 0.0
    for now, store, trace in sorted(history, key=lambda arrival: arrival.at):
        await scratch.write(_arrive, config, await store.read(_packed, trace), now)
        if now - ticked_at >= TICK_SECONDS:
            await scratch.write(states.tick, config, ticked_at := now)
        advance()
    await scratch.write(_arrive, config, [], now + AFTERWARDS_SECONDS)


def _arrival(db: Db, trace: reviews.Trace) -> float:
    if not trace.backfill:
        return trace.arrived_at
    ended_at = max(span.end or span.start or 0 for span in spans.stream(db, [trace.id]))
    return min(ended_at or trace.arrived_at, trace.arrived_at)


def _packed(db: Db, trace: int) -> list[Batch]:
    return pack(spans.stream(db, [trace]))


def _arrive(db: Db, config: Config, arrived: list[Batch], now: float) -> None:
    # Each earlier trace is reviewed at its own time, as the bot would have.
    while waiting := reviews.due(db, 0, now):
        review_inline(db, config, waiting[0].due_at or now)
    for batch in arrived:
        spans.add(db, batch, now)
