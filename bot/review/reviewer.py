"""Takes due traces through their review, without a transaction open while a worker has them."""

import asyncio
import logging
import time

from bot.config import Config
from bot.review import commit, examine
from bot.review.outcomes import Outcome, SetAside, out_of_time
from bot.store import Db, Store, Unavailable, reviews, runs
from bot.store.repair import DAMAGED
from bot.store.reviews import Trace
from bot.store.runs import RunRecord
from bot.workers import TIERS, OutOfTime, Worker, WorkerDied, Workers

log = logging.getLogger(__name__)

# A trace that someone waits for may have its place committed, move up the tiers, and then be diagnosed.
LOOKS = 2 + len(TIERS)


class Reviewer:
    def __init__(self, store: Store, config: Config, workers: Workers) -> None:
        self._store = store
        self._config = config
        self._workers = workers
        self._last_sender = [0] * len(TIERS)

    async def review_due(self, tier: int) -> bool:
        """Review a batch, and say whether there was one. One at a time in a tier, so that runs keep their order."""
        if not await self._store.read(reviews.first_due, tier, time.time()):
            return False
        async with self._workers.one(examine.__name__) as worker:
            if claimed := await self._store.write(commit.claim, tier, time.time(), self._last_sender[tier]):
                await self._review(worker, claimed, tier, whole=False)
        return True

    async def review_now(self, trace_id: str) -> RunRecord | None:
        """Review a trace that was fetched whole for someone who is waiting."""
        for _ in range(LOOKS):
            async with self._workers.one(examine.__name__) as worker:
                if not (trace := await self._store.write(_claim_changed, trace_id, time.time())):
                    break
                await self._review(worker, [trace], trace.tier, whole=True)
        return await self._store.read(runs.find, trace_id)

    async def _review(self, worker: Worker, claimed: list[Trace], tier: int, *, whole: bool) -> None:
        try:
            outcomes = await self._examine(worker, claimed, tier, whole)
            self._last_sender[tier] = (outcomes[-1].trace if outcomes else claimed[0]).sender
            await self._store.write(commit.commit, self._config, claimed, outcomes, time.time())
            if any(isinstance(outcome, SetAside) and outcome.reason == DAMAGED for outcome in outcomes):
                self._store.repair_soon()
        except asyncio.CancelledError:  # The bot is stopping, which is not their doing. Nor is the next.
            await asyncio.shield(self._store.write(reviews.release, claimed, crashed=False))
            raise
        except Unavailable:
            await self._store.insist(reviews.release, claimed, crashed=False)
            raise
        except Exception as error:
            await self._store.insist(reviews.release, claimed, crashed=True)
            if not isinstance(error, WorkerDied):
                raise
            names = claimed[0].trace_id if len(claimed) == 1 else f"{claimed[0].trace_id} and those after it"
            log.warning("A worker died while it reviewed trace %s", names)

    async def _examine(self, worker: Worker, claimed: list[Trace], tier: int, whole: bool) -> list[Outcome]:
        ids = [trace.id for trace in claimed]
        work = examine.examine_in_worker, self._store.path, self._config, ids, time.time(), tier, whole
        try:
            return await worker.run(tier, *work)
        except OutOfTime:  # It could not be interrupted, and was killed.
            if len(claimed) > 1:
                raise WorkerDied from None
            return [out_of_time(claimed[0], claimed, tier)]


def review_inline(db: Db, config: Config, now: float) -> int:
    """The same steps in the caller's transaction and without limits, for a replay. Says how many it dealt with."""
    claimed = commit.claim(db, 0, now)
    outcomes = examine.examine(db, config, [trace.id for trace in claimed], now)
    commit.commit(db, config, claimed, outcomes, now)
    return len(outcomes)


def _claim_changed(db: Db, trace_id: str, now: float) -> Trace | None:
    trace = reviews.find(db, trace_id)
    if not trace or not trace.changed or trace.attempts >= reviews.MAX_ATTEMPTS:
        return None
    reviews.claim(db, [trace], now)
    return trace
