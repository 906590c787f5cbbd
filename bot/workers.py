"""Processes for work whose cost depends on what was sent, so that it can be limited and cannot take the bot down."""

import asyncio
import ctypes
import gc
import math
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from pkgutil import resolve_name
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from bot.logs import set_up_output

T = TypeVar("T")


class Tier(NamedTuple):
    """Work starts in the first tier that its size fits, and moves up when it runs out of time there."""

    seconds: float  # Of CPU time.
    bytes: float


# Each kind of work has one worker at a time in each tier, so light work never waits for heavy.
TIERS = (Tier(0.4, 2 << 20), Tier(4, 32 << 20), Tier(120, math.inf))
MEMORY_BYTES = 2 << 30
# Work that waits, or is starved of CPU, is stopped after so many times its limit.
WALL_CLOCK_FACTOR = 4
# Native code cannot be interrupted. Its worker is killed this much later.
KILL_SECONDS = 5
# Workers that have been idle for this long are stopped, but for the two that light work needs.
IDLE_SECONDS = 60
PIECE_BYTES = 2 << 20
_M_ARENA_MAX = -8

TOO_SLOW = f"it takes more than {TIERS[-1].seconds:g} s"
TOO_BIG = "it takes more memory than a worker may have"


class OutOfTime(BaseException):
    """Not an `Exception`, so that no guard around a check takes it for that check's own failure."""


class WorkerDied(Exception):
    pass


def tier_for(size: float) -> int:
    return next(number for number, tier in enumerate(TIERS) if size <= tier.bytes)


class Worker:
    """A pool of one process, so that its death is the doing of one known job, and costs no other."""

    def __init__(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up)
        self._process: BaseProcess | None = None
        self.module = ""  # Whose work it did last.
        self.idle_since = time.monotonic()

    async def load(self, module: str) -> None:
        """Once this returns the process is up, and has imported the module."""
        pid = await self.run(len(TIERS) - 1, _load, module)
        self._process = next((child for child in multiprocessing.active_children() if child.pid == pid), None)
        self.module = module

    async def run(self, tier: int, work: Callable[..., T], *args: object) -> T:
        """The work holds itself to the tier with `limited`."""
        try:
            async with asyncio.timeout(TIERS[tier].seconds * WALL_CLOCK_FACTOR + KILL_SECONDS):
                return await asyncio.wrap_future(self._pool.submit(work, *args))
        except BrokenExecutor as error:
            self.stop()
            raise WorkerDied from error
        except TimeoutError:
            self.stop()
            raise OutOfTime from None
        except asyncio.CancelledError:
            self.stop()
            raise

    async def run_with_body(self, tier: int, work: Callable[..., T], body: bytearray, *args: object) -> T:
        """A large body crosses in pieces, since whatever crosses is copied several times."""
        *starts, last = range(0, len(body) or 1, PIECE_BYTES)
        for start in starts:
            await self.run(tier, _receive, start, body[start : start + PIECE_BYTES])
        rest = body[last:]
        if tier == len(TIERS) - 1:
            body.clear()  # It will not be sent again.
        return await self.run(tier, _run_with_body, tier, work, last, rest, *args)

    @property
    def is_up(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
        self._process = None
        self._pool.shutdown(wait=False, cancel_futures=True)


class _Turns:
    """A lock that goes to the smallest job first, so that a sender waits for at most one that is larger."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, asyncio.Event]] = []

    @asynccontextmanager
    async def take(self, size: int) -> AsyncIterator[None]:
        self._waiting.append(place := (size, granted := asyncio.Event()))
        try:
            self._hand_on()
            await granted.wait()
            yield
        finally:
            self._waiting.remove(place)
            self._hand_on()

    def _hand_on(self) -> None:
        if self._waiting and not any(granted.is_set() for _, granted in self._waiting):
            min(self._waiting, key=lambda place: place[0])[1].set()


class Workers:
    """Started when they are needed. Use it in `with`."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []  # The longest idle first.
        self._turns: defaultdict[tuple[str, int], _Turns] = defaultdict(_Turns)

    async def start(self, *modules: str) -> None:
        """Have a worker ready for each, so that the first job does not wait for one."""
        started = await asyncio.gather(*map(self._ready, modules))
        self._idle += started

    @asynccontextmanager
    async def one(self, module: str) -> AsyncIterator[Worker]:
        """A worker that is ready to run the module's functions."""
        worker = await self._ready(module)
        try:
            yield worker
        finally:
            worker.idle_since = time.monotonic()
            self._idle.append(worker)

    async def run(self, size: int, work: Callable[..., T], *args: Any, body: bytearray | None = None) -> T:
        """A `body` is the first argument. Raises what the work does, `OutOfTime`, `MemoryError` or `WorkerDied`."""
        for tier in range(tier_for(size), len(TIERS)):
            turn = self._turns[work.__module__, tier].take(size // PIECE_BYTES)  # Small ones keep their order.
            with suppress(OutOfTime):
                async with turn, self.one(work.__module__) as worker:
                    if body is None:
                        return await worker.run(tier, _run_limited, tier, work, *args)
                    return await worker.run_with_body(tier, work, body, *args)
        raise OutOfTime

    def stop_idle(self, seconds: float = IDLE_SECONDS, keep: int = 2) -> None:
        while len(self._idle) > keep and time.monotonic() - self._idle[0].idle_since >= seconds:
            self._idle.pop(0).stop()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_idle(0, keep=0)

    async def _ready(self, module: str) -> Worker:
        for dead in [worker for worker in self._idle if not worker.is_up]:
            self._idle.remove(dead)
            dead.stop()
        if not self._idle:
            self._idle.append(Worker())
        # One that has just done this work has its caches filled.
        worker = max(self._idle, key=lambda worker: (worker.module == module, worker.idle_since))
        self._idle.remove(worker)
        if worker.module != module:
            await worker.load(module)
        return worker


@contextmanager
def limited(tier: int) -> Iterator[None]:
    """In a worker: raise `OutOfTime` once the block has used up the tier's time."""
    seconds = TIERS[tier].seconds
    timers = {signal.ITIMER_PROF: seconds, signal.ITIMER_REAL: seconds * WALL_CLOCK_FACTOR}
    try:
        for timer, limit in timers.items():
            signal.setitimer(timer, limit, limit)
        yield
    finally:
        for timer in timers:
            signal.setitimer(timer, 0)


_received = bytearray()


def _receive(start: int, piece: bytearray) -> None:
    _received[start:] = piece


def _take_received() -> bytearray:
    global _received
    body, _received = _received, bytearray()
    return body


def _run_with_body(tier: int, work: Callable[..., T], start: int, rest: bytearray, *args: object) -> T:
    _receive(start, rest)
    with limited(tier):
        return work(_take_received(), *args)


def _run_limited(tier: int, work: Callable[..., T], *args: object) -> T:
    with limited(tier):
        return work(*args)


def _load(module: str) -> int:
    if module not in sys.modules:
        resolve_name(module)
        gc.freeze()  # Spares every later collection a walk over the libraries' objects.
    return os.getpid()


def share_one_heap() -> None:
    """glibc reserves 64 MiB for each thread. Under the GIL that gains nothing, and it counts against `ulimit -v`."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _set_up() -> None:
    share_one_heap()
    set_up_output()
    for number in signal.SIGINT, signal.SIGTERM:  # Sent to the whole group, while the bot still has to drain.
        signal.signal(number, signal.SIG_IGN)
    for number in signal.SIGPROF, signal.SIGALRM:
        signal.signal(number, _interrupt)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MEMORY_BYTES:
        with suppress(ValueError):  # macOS refuses it.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    with suppress(OSError):  # When a container runs out of memory, Linux is to kill a worker and not the bot.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _interrupt(_: int, frame: FrameType | None) -> None:
    """An import is left to finish: it is paid once, and half of one would spoil the worker."""
    if not any("importlib" in caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)):
        raise OutOfTime


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
