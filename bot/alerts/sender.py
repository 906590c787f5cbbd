"""Drains the outbox. Each attempt is recorded before it is made, so a crash at any point loses no message."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable

from bot.alerts.announce import Alert, load_alert
from bot.alerts.courier import Courier, DeliveryError, Trouble
from bot.store import Db, Store, Unavailable, outbox
from bot.store.outbox import Action, Item, Lane

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
FIRST_BACKOFF_SECONDS = 1.0
# With a call that hangs on top of it, attempts are still less than a minute apart.
MAX_BACKOFF_SECONDS = 45
# How long a send that is under way may take to finish when the bot stops.
STOP_SECONDS = 1


class Sender:
    """Waits are kept in memory alone, so that a restart tries at once."""

    def __init__(self, store: Store, courier: Courier) -> None:
        self._store = store
        self._courier = courier
        self._sending: dict[Lane, asyncio.Task[None]] = {}
        self._failures: Counter[Lane] = Counter()
        self._retry_at: defaultdict[Lane, float] = defaultdict(float)
        self._turn_at: defaultdict[str, float] = defaultdict(float)  # By rate limit.

    async def run(self, stop: asyncio.Event) -> None:
        await self._store.write(outbox.make_all_due, time.time())
        try:
            while not stop.is_set():
                for lane in await self._store.read(outbox.due_lanes, time.time()):
                    ready_at = max(self._retry_at[lane], self._turn_at[_rate_limit(lane)])
                    if lane not in self._sending and time.monotonic() >= ready_at:
                        self._use_turn(lane)
                        self._sending[lane] = asyncio.create_task(self._serve(lane))
                await asyncio.sleep(POLL_SECONDS)
            if self._sending:
                await asyncio.wait(self._sending.values(), timeout=STOP_SECONDS)
        finally:
            for task in self._sending.values():
                task.cancel()

    async def _serve(self, lane: Lane) -> None:
        try:
            # A courier without a rate limit need not wait for the next poll.
            while await self._send_next(lane) and not self._courier.post_seconds:
                pass
        except Exception as error:
            unexpected = not isinstance(error, Unavailable)
            log.error("Cannot send to %s just now: %s", lane.channel, error, exc_info=unexpected)
            self._back_off(lane)
        finally:
            del self._sending[lane]

    async def _send_next(self, lane: Lane) -> bool:
        item, alert = await self._store.write(_begin, lane, time.time())
        if not item:
            return False
        if item.unsure_since and (receipt := await self._courier.find(item)):
            # It may show an earlier revision, so an edit must follow.
            await self._record(outbox.mark_sent, item._replace(revision=0), receipt, time.time())
            return True
        if alert and alert.void and not item.ts:
            await self._record(_drop_if_void, item.id)
            return True
        try:
            receipt = await self._courier.send(item)
        except DeliveryError as error:
            await self._failed(lane, item, alert, error)
            return False
        self._use_turn(lane)
        del self._failures[lane]
        if item.admin_error:
            log.info("Slack takes messages for %s again", lane.channel)
        await self._record(outbox.mark_sent, item, receipt, time.time())
        return True

    async def _failed(self, lane: Lane, item: Item, alert: Alert | None, error: DeliveryError) -> None:
        self._use_turn(lane, error.retry_after)
        now = time.time()
        match error.trouble:
            case Trouble.GONE if alert and alert.open:
                await self._record(outbox.post_anew, item.id)
            case Trouble.GONE:  # Nobody needs to see a settled incident's message again.
                await self._record(outbox.mark_sent, item, outbox.Receipt(item.channel_id or "", item.ts or ""), now)
            case Trouble.REJECTED:
                log.error("Put off a message (%s) for %s: %s", item.kind, lane.channel, error)
                await self._record(outbox.mark_unsent, item, now + _backoff(item.attempts), None)
            case Trouble.ADMIN:
                if error.code != item.admin_error:
                    log.error("Slack refuses messages for %s: %s. Run `agentrun doctor`", lane.channel, error)
                self._back_off(lane)
                await self._record(outbox.mark_unsent, item, now, error.code)
            case Trouble.BUSY | Trouble.UNSURE:
                log.warning("Slack did not take a message for %s, which will be tried again: %s", lane.channel, error)
                if not error.retry_after:
                    self._back_off(lane)
                if error.trouble is Trouble.BUSY:
                    await self._record(outbox.mark_unsent, item, now, item.admin_error)

    async def _record(self, work: Callable[..., None], *args: object) -> None:
        """Insist on it: to forget that a message went out is to risk sending it twice."""
        while True:
            try:
                return await self._store.write(work, *args)
            except Unavailable:
                await asyncio.sleep(FIRST_BACKOFF_SECONDS)

    def _use_turn(self, lane: Lane, at_least: float = 0) -> None:
        gap = self._courier.edit_seconds if lane.action is Action.EDIT else self._courier.post_seconds
        limit = _rate_limit(lane)
        self._turn_at[limit] = max(self._turn_at[limit], time.monotonic() + max(gap, at_least))

    def _back_off(self, lane: Lane) -> None:
        self._retry_at[lane] = time.monotonic() + _backoff(self._failures[lane])
        self._failures[lane] += 1


def _rate_limit(lane: Lane) -> str:
    """Slack limits posts for each channel, and edits for the whole workspace."""
    return "" if lane.action is Action.EDIT else lane.channel


def _backoff(failures: int) -> float:
    return min(FIRST_BACKOFF_SECONDS * 2.0 ** min(failures, 16), MAX_BACKOFF_SECONDS)


def _begin(db: Db, lane: Lane, now: float) -> tuple[Item | None, Alert | None]:
    item = outbox.begin_attempt(db, lane, now)
    if not item or item.kind != outbox.ALERT:
        return item, None
    try:
        alert = load_alert(db, item.id)
    except ValueError:  # Left without a payload, it is put off like any other item that cannot be drawn.
        log.exception("Cannot read the alert for %s", lane.channel)
        return item, None
    return item._replace(payload=outbox.encode(alert)), alert


def _drop_if_void(db: Db, message: int) -> None:
    if load_alert(db, message).void:
        outbox.delete(db, message)
