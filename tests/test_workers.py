import asyncio
import time

import pytest

from bot.workers import OutOfTime, Tier, Workers


def test_waiting_jobs_go_smallest_first():
    async def order():
        done = []

        async def job(size):
            await workers.run(size, time.sleep, 0.01)
            done.append(size >> 20)

        await asyncio.gather(*map(job, (30 << 20, 20 << 20, 3 << 20, 10 << 20)))
        return done

    with Workers() as workers:
        assert asyncio.run(order()) == [30, 3, 10, 20]


def test_a_job_that_cannot_be_interrupted_is_killed_and_the_next_one_runs(monkeypatch):
    async def both():
        await workers.start("builtins")
        with monkeypatch.context() as patch, pytest.raises(OutOfTime):
            patch.setattr("bot.workers.TIERS", [Tier(0.05, 1)])
            patch.setattr("bot.workers.KILL_SECONDS", 2)
            await workers.run(0, sum, range(10**12))
        return await workers.run(0, sum, range(4))

    with Workers() as workers:
        assert asyncio.run(both()) == 6
