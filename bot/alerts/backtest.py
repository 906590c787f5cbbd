"""Replays history into a scratch store, to see which incidents it would have raised."""

from collections.abc import Callable
from typing import NamedTuple

from analyzers.traces import Span
from bot.alerts import review, states
from bot.config import Config
from bot.store import Db, Store, reviews, spans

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
        await scratch.write(_arrive, config, await store.read(spans.load, [trace]), now)
        if now - ticked_at >= TICK_SECONDS:
            await scratch.write(states.tick, config, ticked_at := now)
        advance()
    await scratch.write(_arrive, config, [], now + AFTERWARDS_SECONDS)


def _arrival(db: Db, trace: reviews.Trace) -> float:
    if not trace.backfill:
        return trace.arrived_at
    ended_at = max(span.end or span.start or 0 for span in spans.load(db, [trace.id]))
    return min(ended_at or trace.arrived_at, trace.arrived_at)


def _arrive(db: Db, config: Config, arrived: list[Span], now: float) -> None:
    # Each earlier trace is reviewed at its own time, as the bot would have.
    while (waiting := reviews.next_due(db, now)) and waiting.due_at is not None:
        review.review_due(db, config, waiting.due_at)
    spans.add(db, arrived, now)
