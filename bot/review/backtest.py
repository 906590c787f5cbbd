"""Replays history into a scratch store, to see which incidents it would have raised."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from bot.alerts import states
from bot.config import DAY, Config
from bot.review.model.asker import TELL_AFTER, Asker
from bot.review.model.questions import stored_question
from bot.review.reviewer import review_inline
from bot.store import Db, Store, readings, reviews, spans
from bot.store.packing import Batch, pack
from bot.store.readings import ModelReading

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
    config = _with_one_days_budget(config, history)
    asker = config.model and Asker(
        scratch, config, config.model, lambda run: scratch.read(stored_question, config, run)
    )
    now = ticked_at = 0.0
    for now, store, trace in sorted(history, key=lambda arrival: arrival.at):
        await scratch.write(_arrive, config, await store.read(_packed, trace), now)
        if asker:
            if bought := await store.read(_bought, trace):
                await scratch.write(_reuse, *bought)
            await _ask(asker, scratch, now)
        if now - ticked_at >= TICK_SECONDS:
            await scratch.write(states.tick, config, ticked_at := now)
        advance()
    await scratch.write(_arrive, config, [], now + AFTERWARDS_SECONDS)
    if asker:
        await _ask(asker, scratch, now + AFTERWARDS_SECONDS)


def _with_one_days_budget(config: Config, history: list[Arrival]) -> Config:
    """All of it is paid for today."""
    days = {(arrival.at + later) // DAY for arrival in history for later in (0, AFTERWARDS_SECONDS)}
    limits = structs.replace(config.model_limits, daily_tokens=config.model_limits.budget // max(len(days), 1))
    return replace(config, model_limits=limits)


async def _ask(asker: Asker, scratch: Store, now: float) -> None:
    # The replay's clock would skip every pause, so a model that keeps failing is left alone.
    while (await scratch.read(readings.health)).failures < TELL_AFTER and await asker.step(lambda: now):
        pass


def _bought(db: Db, trace_id: int) -> tuple[str, ModelReading] | None:
    trace, reading = reviews.get(db, trace_id), readings.get(db, trace_id)
    return (trace.trace_id, reading) if trace and reading and reading.packed else None


def _reuse(db: Db, trace_id: str, reading: ModelReading) -> None:
    if trace := reviews.find(db, trace_id):
        readings.save(db, reading._replace(run=trace.id))


def _arrival(db: Db, trace: reviews.Trace) -> float:
    if not trace.backfill:
        return trace.arrived_at
    ended_at = max(span.end or span.start or 0 for span in spans.stream(db, [trace.id]))
    return min(ended_at or trace.arrived_at, trace.arrived_at)


def _packed(db: Db, trace: int) -> list[Batch]:
    return pack(spans.stream(db, [trace]))


def _arrive(db: Db, config: Config, arrived: list[Batch], now: float) -> None:
    # Each earlier trace is reviewed at its own time, as the bot would have.
    while (due_at := reviews.first_due(db, 0, now)) is not None:
        review_inline(db, config, due_at)
    for batch in arrived:
        spans.add(db, batch, now)
