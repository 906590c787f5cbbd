"""Fetching runs from the platforms where they already live."""

import asyncio
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bot.config import Config
from bot.store import Store


class Probe(NamedTuple):
    name: str
    ok: bool
    detail: str  # What was found, or what is wrong and how to mend it.


class Pollers:
    def __init__(self, store: Store, config: Config, env: Mapping[str, str] = os.environ) -> None:
        self.names: list[str] = []

    async def run(self, stop: asyncio.Event) -> None:
        await stop.wait()

    async def fetch(self, trace_id: str) -> list[str]:
        return []

    async def backfill(self, since: float, until: float, progress: Callable[[str, float], None]) -> None:
        """Store the runs that started between two times. `progress` gets a source's name and its share done, 0 to 1."""

    async def close(self) -> None:
        pass


async def probe(env: Mapping[str, str] = os.environ) -> list[Probe]:
    return []
