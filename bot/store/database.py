"""Opening the database file, and bringing its schema up to date."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from sqlite_utils import Database, Migrations

from bot.store import disk
from bot.store.schema.functions import field_of, with_safe_errors

# Exporters give up after 10 s in all, so a locked database must be reported in time for a retry.
BUSY_SECONDS = 2
OWNER_ONLY = 0o600
OLDEST_SQLITE = (3, 35)  # For `returning`.


class StoreError(Exception):
    """The database cannot be used at all."""


class Unavailable(Exception):
    """The database cannot be used just now: it is locked, or the disk is full. Nothing was changed."""


class Full(Unavailable):
    pass


def connect(path: Path) -> Database:
    """A connection to a database that `prepare` has been over."""
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.executescript(
        "pragma synchronous = full; pragma secure_delete = on; pragma temp_store = memory;"
        "pragma journal_size_limit = 16777216; pragma foreign_keys = on"
    )
    return Database(connection, execute_plugins=False)


def reader(path: Path) -> Database:
    db = connect(path)
    db.execute("pragma query_only = on")
    return db


def is_corrupt(error: BaseException) -> bool:
    return "CORRUPT" in getattr(error, "sqlite_errorname", "")


def is_fault(error: BaseException) -> bool:
    """Whether the database failed, and with it the whole transaction, and not only the work that it was given."""
    return isinstance(error, sqlite3.OperationalError) or is_corrupt(error)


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
        # A quota or a limit on a file's size shows as a write that failed.
        is_full = error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
        raise (Full if is_full else Unavailable)(str(error)) from error
    finally:
        db.rollback()


def upsert(db: Database, table: str, row: Mapping[str, object], keys: int = 1) -> None:
    """The row's first columns are its key."""
    db.execute(_upsert(table, tuple(row), keys), list(row.values()))


@cache
def _upsert(table: str, names: tuple[str, ...], keys: int) -> str:
    columns = [f'"{name}"' for name in names]
    changes = ", ".join(f"{column} = excluded.{column}" for column in columns[keys:])
    return f"""insert into {table} ({", ".join(columns)}) values ({", ".join("?" * len(columns))})
        on conflict ({", ".join(columns[:keys])}) do update set {changes}"""


def prepare(path: Path) -> bool:
    """Create the database if there is none, and say whether it needs migrating.

    One that a newer release wrote, or another program, is left untouched.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise StoreError(f"this Python has SQLite {sqlite3.sqlite_version}, and agentrun needs {needed} or later")
    with _opening(path):
        if not path.exists():
            path.touch(OWNER_ONLY)
        disk.tend_reserve(path, make=False)
        with connect(path) as db:
            applied = {migration.name for migration in _migrations().applied(db)}
            known = {script.stem for script in _scripts()}
            if applied - known:
                raise StoreError(f"{path} was written by a newer agentrun; upgrade to open it")
            if not applied and db.table_names():
                raise StoreError(f"{path} is another program's database")
            path.chmod(OWNER_ONLY)
            if not applied:
                db.execute("pragma auto_vacuum = incremental")
            db.execute("pragma journal_mode = wal").fetchall()
            if not applied:
                migrate(db, path)
    return bool(applied and known - applied)


def migrate(db: Database, path: Path) -> None:
    """In one transaction, so that a kill leaves the database as it was."""
    with _opening(path):
        db.execute("pragma temp_store = file")  # Building an index would else hold all of it in memory.
        with transaction(db):
            _migrations().apply(db)
        db.execute("pragma temp_store = memory")


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError, Unavailable) as error:
        raise StoreError(f"cannot open the database {path}: {error}") from error


def empty_log(path: Path, *, shrink: bool = True) -> bool:
    """Old copies of deleted rows linger in the write-ahead log. Empty it; false if a reader was in the way.

    Without `shrink`, its file keeps its size and is only written over from the start.
    """
    with connect(path) as db, suppress(sqlite3.OperationalError):
        return not db.execute(f"pragma wal_checkpoint({'truncate' if shrink else 'restart'})").fetchone()[0]
    return False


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
    db.register_function(field_of)
    db.executescript(script.read_text(encoding="utf-8"))
