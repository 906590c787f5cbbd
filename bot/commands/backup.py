from pathlib import Path

import click

from bot.commands.options import existing_db_option, reported
from bot.store import database


@click.command()
@click.argument("target", type=click.Path(dir_okay=False, path_type=Path))
@existing_db_option
def backup(target: Path, db: Path) -> None:
    """Copy the database to the new file TARGET. The bot may be running."""
    with reported():
        database.back_up(db, target)
    click.echo(f"Copied {db} to {target}.")
