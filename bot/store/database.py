"""Opening the database file, and bringing its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlite_utils import Database, Migrations

from bot.store.schema.functions import with_safe_errors

# Exporters give up after 10 s in all, so a locked database must be reported in time for a retry.
BUSY_SECONDS = 2
OWNER_ONLY = 0o600


class StoreError(Exception):
    """The database cannot be used at all."""


class Unavailable(Exception):
    """The database cannot be used just now: it is locked, or the disk is full. Nothing was changed."""


def connect(path: Path) -> Database:
    """A connection to a database that `prepare` has been over."""
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.executescript(
        "pragma synchronous = full; pragma secure_delete = on; pragma temp_store = memory;"
        "pragma journal_size_limit = 16777216"
    )
    return Database(connection, execute_plugins=False)


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Take the write lock first: a transaction that reads before it writes would fail instead of waiting."""
    try:
        db.execute("begin immediate")
        yield
        db.commit()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # A mistake in the SQL, which no retry will mend.
            raise
        raise Unavailable(str(error)) from error
    finally:
        db.rollback()


def prepare(path: Path) -> None:
    """Create the database or migrate it. One that a newer release wrote, or another program, is left untouched."""
    migrations = _migrations()
    try:
        if not path.exists():
            path.touch(OWNER_ONLY)
        with connect(path) as db:
            pending = migrations.pending(db)
            applied = {migration.name for migration in migrations.applied(db)}
            if applied - {script.stem for script in _scripts()}:
                raise StoreError(f"{path} was written by a newer agentrun; upgrade to open it")
            if not applied and db.table_names():
                raise StoreError(f"{path} is another program's database")
            path.chmod(OWNER_ONLY)
            if not applied:
                db.execute("pragma auto_vacuum = incremental")
            db.execute("pragma journal_mode = wal").fetchall()
            if pending:
                with transaction(db):
                    migrations.apply(db)
    except (OSError, sqlite3.DatabaseError, Unavailable) as error:
        raise StoreError(f"cannot open the database {path}: {error}") from error


def empty_log(path: Path) -> bool:
    """Old copies of deleted rows linger in the write-ahead log. Empty it; false if a reader was in the way."""
    with connect(path) as db:
        return not db.execute("pragma wal_checkpoint(truncate)").fetchone()[0]


def back_up(path: Path, target: Path) -> None:
    """A consistent copy, while the bot goes on writing."""
    try:
        target.touch(OWNER_ONLY, exist_ok=False)
    except OSError as error:
        raise StoreError(f"cannot create {target}: {error.strerror}") from error
    try:
        with connect(path) as db:
            db.execute("vacuum into ?", [str(target)])
    except sqlite3.DatabaseError as error:
        target.unlink()
        raise StoreError(f"cannot copy {path} to {target}: {error}") from error


def _scripts() -> list[Path]:
    return sorted(Path(__file__).with_name("schema").glob("*.sql"))


def _migrations() -> Migrations:
    """One migration for each script. A released script never changes; add another."""
    migrations = Migrations("agentrun")
    for script in _scripts():
        migrations(name=script.stem)(partial(_run_script, script))  # type: ignore[type-var]
    return migrations


def _run_script(script: Path, db: Database) -> None:
    db.register_function(with_safe_errors)
    db.executescript(script.read_text(encoding="utf-8"))
