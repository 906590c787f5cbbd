"""Rebuilds a database from all of it that can be read. One corrupt page can otherwise stop every write to its table."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from sqlite_utils import Database

from bot.store import disk
from bot.store.database import StoreError, connect, is_corrupt, prepare, transaction
from bot.store.reviews import MAX_ATTEMPTS

DAMAGED = "its place in the database is damaged"
# Past a corrupt page, so many rows are tried one by one, which is more than a page holds. Then the steps double.
_ROWS_TRIED = 1000
_LAST_ROW = 2**62
_DERIVED = ("_sqlite_migrations", "chunk_uses", "questions", "tallies")

_MEND = f"""
delete from spans where trace not in (select id from traces);
delete from runs where id not in (select id from traces);
delete from questions where rowid not in (select id from runs);
update traces set run = null, changed = 1, due_at = arrived_at where spans > 0 and run not in (select id from runs);
delete from traces where spans = 0 and run not in (select id from runs);
delete from incidents where message not in (select id from outbox);
update traces set changed = 1, due_at = arrived_at, set_aside = null where set_aside = '{DAMAGED}';
update traces set set_aside = '{DAMAGED}', changed = 0, due_at = null, attempts = {MAX_ATTEMPTS}
where spans != (select count(*) from spans where trace = traces.id);
"""


def repair(db: Database, path: Path) -> None:
    """In place and in one transaction, so other connections carry on."""
    copy = path.with_name(f"{path.name}-repair")
    if disk.free(path) < 2.5 * path.stat().st_size:
        raise StoreError("there is no room for a copy of it, and for that copy's log")
    try:
        _remove(copy)
        prepare(copy)
        with connect(copy) as mended:
            mended.execute("pragma foreign_keys = off")
            with transaction(mended):
                db.execute("begin immediate")  # Whatever another process wrote meanwhile would be lost.
                _copy(db, mended)
            db.rollback()
            mended.conn.backup(db.conn)
    finally:
        db.rollback()
        _remove(copy)


def _copy(damaged: Database, mended: Database) -> None:
    for table in mended.tables:
        if not table.name.startswith(_DERIVED):
            mended.execute(f"delete from {table.name}")
            is_keyed = "without rowid" in table.schema
            rows = _from_both_ends(damaged, table.name, table.pks) if is_keyed else _rows(damaged, table.name)
            statement = f"insert or ignore into {table.name} values ({', '.join('?' * len(table.columns))})"
            mended.conn.executemany(statement, rows)
    questions = _rows(damaged, "questions_content")
    mended.conn.executemany("insert into questions (rowid, text, agent) values (?, ?, ?)", questions)
    mended.executescript(_MEND)
    for trace, body in mended.execute("select trace, body from spans where chunked"):
        with suppress(msgspec.DecodeError):
            uses = [(trace, chunk) for chunk in msgspec.msgpack.decode(body, type=list[int])]
            mended.conn.executemany("insert or ignore into chunk_uses values (?, ?)", uses)
    mended.execute("delete from chunks where id not in (select chunk from chunk_uses)")
    # The id of a chunk that was lost must not be given to another, or a run would be read with a stranger's text.
    lost = "select chunk, randomblob(16), x'' from chunk_uses where chunk not in (select id from chunks) group by chunk"
    mended.execute(f"insert into chunks {lost}")


def _rows(db: Database, table: str) -> Iterator[tuple[Any, ...]]:
    after, misses = -(2**63), 0
    while after < _LAST_ROW or not misses:
        try:
            row = db.execute(f"select rowid, * from {table} where rowid > ? order by rowid limit 1", [after]).fetchone()
        except sqlite3.DatabaseError as error:
            if not is_corrupt(error):
                raise
            after, misses = max(after + 2 ** max(misses - _ROWS_TRIED, 0), 0), misses + 1
            continue
        if row is None:
            return
        after, misses = row[0], 0
        yield row[1:]


def _from_both_ends(db: Database, table: str, keys: list[str]) -> Iterator[tuple[Any, ...]]:
    for direction in "asc", "desc":
        with suppress(sqlite3.DatabaseError):
            yield from db.execute(
                f"""select * from {table} order by {", ".join(f'"{key}" {direction}' for key in keys)}"""
            )
            return


def _remove(copy: Path) -> None:
    for suffix in "", "-wal", "-shm":
        copy.with_name(copy.name + suffix).unlink(missing_ok=True)
