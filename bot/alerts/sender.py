"""Drains the outbox. Each attempt is recorded before it is made, so a crash at any point loses no message."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from bot.alerts.announce import Alert, Summary, load_alert, load_summary
from bot.alerts.destination import DeliveryError, Destination, Trouble
from bot.config import PAGERDUTY, WEBHOOK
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
    """Waits are kept in memory alone, so that a restart tries at once.

    It insists on recording how an attempt went: to forget that a message went out is to risk sending it twice.
    """

    def __init__(self, store: Store, chat: Destination, pagers: Mapping[str, Destination]) -> None:
        self._store = store
        self._chat = chat
        self._pagers = pagers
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
                    # A pager that is no longer configured has its pages dropped at the next tick.
                    is_known = lane.channel in self._pagers or lane.channel not in (PAGERDUTY, WEBHOOK)
                    if is_known and lane not in self._sending and time.monotonic() >= ready_at:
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
            # A destination without a rate limit need not wait for the next poll.
            while await self._send_next(lane) and not self._destination(lane).post_seconds:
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
        if item.unsure_since and (receipt := await self._destination(lane).find(item)):
            # It may show an earlier revision, so an edit must follow.
            await self._store.insist(outbox.mark_sent, item._replace(revision=0), receipt, time.time())
            return True
        if alert and alert.void and not item.ts:
            await self._store.insist(_drop_if_void, item, time.time())
            return True
        try:
            receipt = await self._destination(lane).send(item)
        except DeliveryError as error:
            await self._failed(lane, item, alert, error)
            return False
        self._use_turn(lane)
        del self._failures[lane]
        if item.admin_error:
            log.info("Messages for %s are taken again", lane.channel)
        await self._store.insist(outbox.mark_sent, item, receipt, time.time())
        return True

    async def _failed(self, lane: Lane, item: Item, alert: Alert | Summary | None, error: DeliveryError) -> None:
        self._use_turn(lane, error.retry_after)
        now = time.time()
        match error.trouble:
            case Trouble.GONE if alert and alert.open:
                await self._store.insist(outbox.post_anew, item, now)
            case Trouble.GONE:  # Nobody needs to see a settled incident's message again.
                await self._store.insist(outbox.give_up_edit, item, now)
            case Trouble.REJECTED:
                log.error("Put off a message (%s) for %s: %s", item.kind, lane.channel, error)
                await self._store.insist(outbox.mark_unsent, item, now + _backoff(item.attempts), None)
            case Trouble.ADMIN:
                if error.code != item.admin_error:
                    log.error("Messages for %s are refused: %s. Run `agentrun doctor`", lane.channel, error)
                self._back_off(lane)
                await self._store.insist(outbox.mark_unsent, item, now, error.code)
            case Trouble.BUSY | Trouble.UNSURE:
                log.warning("A message for %s was not taken, and will be tried again: %s", lane.channel, error)
                if not error.retry_after:
                    self._back_off(lane)
                if error.trouble is Trouble.BUSY:
                    await self._store.insist(outbox.mark_unsent, item, now, item.admin_error)

    def _destination(self, lane: Lane) -> Destination:
        return self._pagers.get(lane.channel, self._chat)

    def _use_turn(self, lane: Lane, at_least: float = 0) -> None:
        gap = (
            self._destination(lane).edit_seconds if lane.action is Action.EDIT else self._destination(lane).post_seconds
        )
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


def _begin(db: Db, lane: Lane, now: float) -> tuple[Item | None, Alert | Summary | None]:
    item = outbox.begin_attempt(db, lane, now)
    if not item or item.kind not in outbox.EDITED:
        return item, None
    try:
        alert = _load(db, item, now)
    except ValueError:  # Left without a payload, it is put off like any other item that cannot be drawn.
        log.exception("Cannot read the alert for %s", lane.channel)
        return item, None
    return item._replace(payload=outbox.encode(alert)), alert


def _load(db: Db, item: Item, now: float) -> Alert | Summary:
    return load_alert(db, item.id, now) if item.kind == outbox.ALERT else load_summary(db, item.id)


def _drop_if_void(db: Db, item: Item, now: float) -> None:
    """An alert is deleted. A summary may yet be added to, so it is only left unsent."""
    if _load(db, item, now).void:
        drop = outbox.delete if item.kind == outbox.ALERT else outbox.shelve
        drop(db, item.id)
