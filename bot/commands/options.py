"""Options and errors that commands share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from bot.config import MODEL_VARIABLES, Config, ConfigError, load_config

DEFAULT_DB = "agentrun.db"


class Failure(click.ClickException):
    """Input, settings or a database that cannot be used."""

    exit_code = 2


@contextmanager
def reported() -> Iterator[None]:
    """Report what is wrong with the settings or the database, without a traceback."""
    from bot.store import StoreError, Unavailable  # Late, since `check` has no database to wait for.

    try:
        yield
    except (ConfigError, StoreError) as error:
        raise Failure(str(error)) from error
    except Unavailable as error:
        raise Failure(f"the database is unavailable: {error}") from error


def _config_option(only: tuple[str, ...] | None = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def load(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Config:
        try:
            return load_config(path, {name: text for name, text in os.environ.items() if not only or name in only})
        except ConfigError as error:
            raise Failure(str(error)) from error

    return click.option(
        "--config",
        type=click.Path(path_type=Path),
        envvar="AGENTRUN_CONFIG",
        callback=load,
        help="Settings file.  [default: agentrun.toml, if there is one]",
    )


def _db_option(*, exists: bool) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    path = click.Path(exists=exists, dir_okay=False, path_type=Path)
    return click.option(
        "--db", type=path, default=DEFAULT_DB, envvar="AGENTRUN_DB", show_default=True, help="Database."
    )


config_option = _config_option()
file_config_option = _config_option(MODEL_VARIABLES)  # For commands that Slack's variables do not concern.
db_option = _db_option(exists=False)
existing_db_option = _db_option(exists=True)
