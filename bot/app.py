"""Wires the parts into one running bot."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from aiohttp import web
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.alerts import digest, expiry, states
from bot.alerts.destination import Destination
from bot.alerts.pagers import pagers_for
from bot.alerts.sender import Sender
from bot.config import Config, ConfigError
from bot.health import HealthRoutes
from bot.review import examine
from bot.review.model.asker import Asker
from bot.review.model.questions import question_in_worker
from bot.review.reviewer import Reviewer
from bot.slack.app import SlackApp
from bot.slack.delivery import chat_for
from bot.sources import bodies
from bot.sources.access import require_token_if_exposed
from bot.sources.intake import Intake
from bot.sources.misdirected import server_log
from bot.sources.pollers import Pollers
from bot.sources.receivers import Receivers
from bot.store import Db, Store, StoreError, Unavailable, outbox, reviews
from bot.store.runs import RunRecord
from bot.workers import TIERS, Workers

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.05
RETRY_SECONDS = 1
TEND_SECONDS = 0.5
# Inside the 10 s that Docker allows between SIGTERM and SIGKILL. What is left over waits in the store.
DRAIN_SECONDS = 5


class Bot:
    def __init__(
        self, store: Store, config: Config, env: Mapping[str, str] = os.environ, chat: Destination | None = None
    ) -> None:
        self.store = store
        self.config = config
        self._chat = chat or chat_for(config)
        self._workers = Workers()
        self._reviewer = Reviewer(store, config, self._workers)
        prepare = partial(self._workers.run, 0, question_in_worker, store.path, config)
        self._asker = Asker(store, config, config.model, prepare) if config.model else None
        self._disk = expiry.DiskWatch(store, config.defaults.channel)
        self._pollers = Pollers(store, config, self._workers, env)
        self._intake = Intake(store, config, self._workers)
        self._receivers = Receivers(store, config, self._intake)
        self._stop = asyncio.Event()

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[int]:
        """Run until the block ends, then drain. Yields the port that it listens on."""
        require_token_if_exposed(self.config, host)
        async with AsyncExitStack() as cleanup:
            cleanup.enter_context(self._workers)
            cleanup.push_async_callback(self._pollers.close)
            slack = SlackApp(self.config, self.store, self._workers, self.fetch)
            cleanup.push_async_callback(slack.close)
            await self._workers.start(bodies.__name__, examine.__name__)
            runner = await self._listen(host, port, slack)
            await slack.start()
            work = asyncio.gather(*map(self._keep, (self._review, self._post, self._poll, self._ask, self._tend)))
            scheduler = self._schedule()
            try:
                yield runner.addresses[0][1]
            finally:
                scheduler.shutdown()
                await runner.cleanup()
                if not self.store.is_rebuilding:
                    await self.drain()
                self._stop.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(work, 2 * RETRY_SECONDS)

    @asynccontextmanager
    async def serving_grpc(self, host: str, port: int) -> AsyncIterator[int | None]:
        """Inside `serving`, take OTLP over gRPC as well. Yields its port, or None if it cannot be had."""
        from bot.sources.grpc_receiver import GrpcReceiver  # Slow to import, and only `serve` needs it.

        receiver = GrpcReceiver(self._intake, self.config.token)
        try:
            yield await receiver.start(host, port)
        finally:
            await receiver.stop()

    async def fetch(self, trace_id: str) -> RunRecord | None:
        """Get a run that is not stored from the sources, and diagnose it."""
        for found in await self._pollers.fetch(trace_id):
            if record := await self._reviewer.review_now(found):
                return record
        return None

    async def drain(self, seconds: float = DRAIN_SECONDS) -> None:
        """Wait for what has arrived to be diagnosed and posted."""
        deadline = time.time() + seconds
        while time.time() < deadline and await self.store.read(_has_work, deadline, self.store.lead()):  # noqa: ASYNC110
            await asyncio.sleep(IDLE_SECONDS)

    async def _listen(self, host: str, port: int, slack: SlackApp) -> web.AppRunner:
        health = HealthRoutes(self.store, self.config, slack, self._intake, self._disk)
        app = web.Application()
        app.add_routes([*self._receivers.routes(), *health.routes()])
        if self.config.slack_over_http:
            app.router.add_post("/slack/events", slack.handle)
        runner = web.AppRunner(app, access_log=None, logger=server_log(), shutdown_timeout=2, auto_decompress=False)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            await runner.cleanup()
            raise ConfigError(f"cannot listen on {host}:{port}: {error.strerror}") from error
        return runner

    def _schedule(self) -> AsyncIOScheduler:
        """The store knows what is due. The scheduler only wakes jobs, so one that fires late or twice does no harm."""
        at = self.config.digest.local_time
        scheduler = AsyncIOScheduler(timezone=at.tzinfo, job_defaults={"misfire_grace_time": None})
        send_digest = partial(self._job, digest.enqueue_due)
        scheduler.add_job(send_digest, "cron", hour=at.hour, minute=at.minute)
        for job, minutes in (send_digest, 1), (partial(self._job, states.tick), 1), (self._expire, 60):
            scheduler.add_job(job)
            scheduler.add_job(job, "interval", minutes=minutes)
        # A newer release may read what an older one set aside.
        scheduler.add_job(partial(self._job, lambda db, _, now: reviews.retry_set_aside(db, now)))
        scheduler.start()
        return scheduler

    async def _job(self, work: Callable[[Db, Config, float], object]) -> None:
        with suppress(asyncio.CancelledError, StoreError):  # Shutting down cancels jobs; the next start runs them.
            await self.store.write(work, self.config, time.time())

    async def _expire(self) -> None:
        with suppress(asyncio.CancelledError, StoreError):
            await expiry.expire(self.store, self.config.retention, time.time())

    async def _keep(self, work: Callable[[], Awaitable[None]]) -> None:
        """Do the work over and over until the bot stops, whatever it raises."""
        while not self._stop.is_set():
            try:
                await work()
            except StoreError:  # It could not be migrated, which `serve` reports.
                return
            except Unavailable as error:
                log.warning("The database is unavailable: %s", error)
                await asyncio.sleep(RETRY_SECONDS)
            except Exception:
                log.exception("Background work failed, and will be tried again")
                await asyncio.sleep(RETRY_SECONDS)

    async def _review(self) -> None:
        if await self._leads():
            await self.store.write(reviews.release_all)  # Whoever claimed them has gone.
            await asyncio.gather(*(self._keep(partial(self._review_tier, tier)) for tier in range(len(TIERS))))

    async def _review_tier(self, tier: int) -> None:
        if not await self._reviewer.review_due(tier):
            await asyncio.sleep(IDLE_SECONDS * (1 + tier))

    async def _tend(self) -> None:
        self._workers.stop_idle()
        await self._disk.check(time.time())
        await asyncio.sleep(TEND_SECONDS)

    async def _post(self) -> None:
        if await self._leads():
            await Sender(self.store, self._chat, pagers_for(self.config)).run(self._stop)

    async def _poll(self) -> None:
        if await self._leads():
            await self._pollers.run(self._stop)
            await self._stop.wait()

    async def _ask(self) -> None:
        if not self._asker:
            await self._stop.wait()
        elif await self._leads() and not await self._asker.step(time.time):
            await asyncio.sleep(TEND_SECONDS)

    async def _leads(self) -> bool:
        if not self.store.lead():
            await asyncio.sleep(RETRY_SECONDS)
        return self.store.lead()


def _has_work(db: Db, deadline: float, posts: bool) -> bool:
    return reviews.awaited_by(db, deadline) or (posts and outbox.waiting(db).pending > 0)
