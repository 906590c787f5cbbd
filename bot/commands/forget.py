import asyncio
import time
from pathlib import Path

import click

from analyzers.wording import count
from bot.alerts import expiry
from bot.commands.options import Failure, existing_db_option, reported
from bot.store import Store


@click.command()
@click.argument("trace_id", required=False)
@click.option("--user", metavar="ID", help="Every run of this user, in place of one run.")
@existing_db_option
def forget(trace_id: str | None, user: str | None, db: Path) -> None:
    """Delete a run, or a user's runs, everywhere in the store. The bot may be running."""
    if bool(trace_id) == bool(user):
        raise click.UsageError("give either a trace id or --user")
    with reported(), Store(db) as store:
        if user:
            runs = asyncio.run(expiry.forget_user(store, user, time.time()))
            if not runs:
                raise Failure(f"no stored run has the user id {user!r}")
            click.echo(
                f"Forgot {count(runs, 'run')} of user {user!r}. Backups, and their own platform, still have them."
            )
        elif asyncio.run(expiry.forget(store, trace_id or "", time.time())):
            click.echo(f"Forgot run {trace_id!r}. Backups, and its own platform, still have it.")
        else:
            raise Failure(f"no stored run has the trace id {trace_id!r}")
