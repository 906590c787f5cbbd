"""The database as the event loop sees it: work is handed to threads, and awaited."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlite_utils import Database

from bot.store import disk, inbox, spans
from bot.store.database import (
    OWNER_ONLY,
    Full,
    Unavailable,
    connect,
    is_corrupt,
    is_fault,
    migrate,
    prepare,
    reader,
    transaction,
)
from bot.store.packing import Batch
from bot.store.repair import repair

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
Job = tuple[Callable[[Database], Any], Future[Any]]

# Writes that are waiting share one commit, and so one sync to disk, until it has been open this long.
GROUP_COMMIT_SECONDS = 0.05
RETRY_SECONDS = 1
# A repair that failed, or did not help, is not tried again sooner than this.
REPAIR_SECONDS = 3600


class Store:
    """Runs functions of a connection: `await store.write(save, run)` calls `save(db, run)` in a transaction.

    All writes share one thread. They wait while it migrates or repairs the database, but senders do not.
    """

    def __init__(self, path: Path) -> None:
        self.is_rebuilding = prepare(path)
        self.path = path
        self._db = connect(path)
        self.salt: bytes = self._db.execute("select salt from installation").fetchone()[0]
        self._jobs: deque[Job] = deque()
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(4, "store-reader")
        self._reader = threading.local()
        self._connections = [self._db.conn]
        self._leads = False
        self._inbox = threading.Lock()
        self._wanted_room = 0
        self.write_error: str | None = None  # Why the last commit failed, if it did.
        self.damage: str | None = None
        self._repaired_at = 0.0
        self.opened = self._writer.submit(self._open)

    async def write(self, work: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return once the work is on disk. If anything is raised, such as `Unavailable`, none of it is."""
        await self.wait_until_open()
        future: Future[T] = Future()
        self._jobs.append((lambda db: work(db, *args, **kwargs), future))
        self._writer.submit(self._commit_group)
        return await asyncio.wrap_future(future)

    async def insist(self, work: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A write that is tried for as long as the database is unavailable."""
        while True:
            try:
                return await self.write(work, *args, **kwargs)
            except Unavailable:
                await asyncio.sleep(RETRY_SECONDS)

    async def read(self, work: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run the work on one snapshot, without waiting for any write."""
        await self.wait_until_open()
        return await asyncio.wrap_future(self._readers.submit(self._read, lambda db: work(db, *args, **kwargs)))

    async def wait_until_open(self) -> None:
        """Raises StoreError if it could not be migrated."""
        if not self.opened.done():
            await asyncio.shield(asyncio.wrap_future(self.opened))
        self.opened.result()

    def hold_while_rebuilding(self, batches: list[Batch]) -> bool:
        """Put spans on disk, to be added when the migration or repair is over. False if it is over already."""
        with self._inbox:
            if self.is_rebuilding:
                inbox.put(self.path, batches)
            return self.is_rebuilding

    def repair_soon(self) -> None:
        if not self._repaired_at or time.monotonic() - self._repaired_at > REPAIR_SECONDS:
            self._repaired_at, self.is_rebuilding = time.monotonic(), True
            self._writer.submit(self._repair)

    def require_room(self, db: Database, size: int) -> None:
        """A disk that is filled to the last byte has no room to delete anything in."""
        if disk.room(db, self.path) < 2 * size + disk.low_mark(self.path) / 4:
            if 2 * size < disk.capacity(self.path) / 2:  # What can never fit is not worth deleting for.
                self._wanted_room = max(self._wanted_room, 2 * size)
            raise Unavailable("the disk is nearly full")

    def take_wanted_room(self) -> int:
        """What writes have lacked since this was last asked."""
        wanted, self._wanted_room = self._wanted_room, 0
        return wanted

    def lead(self) -> bool:
        """Whether this process is the one that reviews, posts and polls. It takes the lead if free, and keeps it."""
        if not self._leads:
            # A lock that SQLite holds is portable, and the system frees it the moment a process is killed.
            path = self.path.resolve().with_name(f"{self.path.resolve().name}-lead")
            if not path.exists():
                path.touch(OWNER_ONLY)
            lock = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            try:
                lock.executescript("pragma journal_mode = off; begin exclusive")
            except sqlite3.OperationalError:
                lock.close()
            else:
                self._connections.append(lock)
                self._leads = True
        return self._leads

    def close(self) -> None:
        while self.is_rebuilding and not wait([self.opened], timeout=0.05).done:
            self._db.conn.interrupt()
        self._writer.shutdown()
        self._readers.shutdown()
        for connection in self._connections:
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> None:
        if self.is_rebuilding:
            migrate(self._db, self.path)
        self._end_rebuilding()

    def _end_rebuilding(self) -> None:
        try:
            self._empty_inbox()
        finally:
            with self._inbox:
                self.is_rebuilding = False
        self._empty_inbox()
        inbox.remove(self.path)

    def _repair(self) -> None:
        log.error("The database is damaged. Repairing it")
        try:
            repair(self._db, self.path)
        except Exception as error:
            self.damage = f"the database is damaged, and cannot be repaired: {error}"
            log.error(self.damage)
        else:
            self.damage = None
            log.warning("The database is repaired. What was on its damaged pages is lost")
        finally:
            self._end_rebuilding()

    def _empty_inbox(self) -> None:
        for batch in inbox.take(self.path):
            with transaction(self._db):
                spans.add(self._db, batch, time.time())

    def _read(self, work: Callable[[Database], T]) -> T:
        if not hasattr(self._reader, "db"):
            self._reader.db = reader(self.path)
            self._connections.append(self._reader.db.conn)
        try:
            with self._reader.db.atomic():
                return work(self._reader.db)
        except sqlite3.DatabaseError as error:
            if is_corrupt(error):
                self.repair_soon()
            raise

    def _commit_group(self) -> None:
        # Those who queue while this group waits for the lock get a wait of their own.
        waiting = len(self._jobs)
        if not waiting:
            return
        answers: dict[Future[Any], Callable[[], None]] = {}
        try:
            with transaction(self._db):
                deadline = time.monotonic() + GROUP_COMMIT_SECONDS
                while waiting and time.monotonic() < deadline:
                    waiting -= 1
                    work, future = self._jobs.popleft()
                    if future.set_running_or_notify_cancel():
                        self._attempt(work, future, answers)
        except Exception as error:
            self.write_error = str(error)
            if isinstance(error, Full):
                disk.release_reserve(self.path)
                self._wanted_room = max(self._wanted_room, 1)
            if is_corrupt(error):
                self.repair_soon()
            unstarted = [self._jobs.popleft()[1] for _ in range(waiting)]
            for future in (*answers, *filter(Future.set_running_or_notify_cancel, unstarted)):
                future.set_exception(error)
        else:
            self.write_error = None
            for answer in answers.values():
                answer()

    def _attempt(
        self, work: Callable[[Database], Any], future: Future[Any], answers: dict[Future[Any], Callable[[], None]]
    ) -> None:
        """A job's own failure undoes that job alone; the database's failure undoes the whole group."""
        try:
            with self._db.atomic():
                result = work(self._db)
            answers[future] = partial(future.set_result, result)
        except Exception as error:
            answers[future] = partial(future.set_exception, error)
            if is_fault(error):
                raise
