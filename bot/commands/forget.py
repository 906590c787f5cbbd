import asyncio
import time
from pathlib import Path

import click

from bot.alerts import upkeep
from bot.commands.options import Failure, existing_db_option, reported
from bot.store import Store


@click.command()
@click.argument("trace_id")
@existing_db_option
def forget(trace_id: str, db: Path) -> None:
    """Delete a run everywhere in the store. The bot may be running."""
    with reported(), Store(db) as store:
        if not asyncio.run(upkeep.forget(store, trace_id, time.time())):
            raise Failure(f"no stored run has the trace id {trace_id!r}")
    click.echo(f"Forgot run {trace_id!r}. Backups, and its own platform, still have it.")
