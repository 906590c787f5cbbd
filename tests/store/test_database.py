import asyncio
import sqlite3
import stat
from contextlib import closing

import pytest

from bot.store import Store, StoreError, Unavailable, counters, database


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def test_only_the_owner_can_read_the_database_and_its_side_files(tmp_path):
    with Store(tmp_path / "a.db") as store:
        asyncio.run(store.write(counters.add, "x"))
        assert store.lead()
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["a.db", "a.db-wal", "a.db-shm", "a.db-lead"], 0o600)


def test_a_newer_database_is_refused_untouched(tmp_path):
    path = tmp_path / "a.db"
    Store(path).close()
    run_sql(path, "insert into _sqlite_migrations (migration_set, name) values ('agentrun', '999_future')")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer agentrun"):
        Store(path)
    assert path.read_bytes() == before


def test_another_programs_database_is_refused_untouched(tmp_path):
    path = tmp_path / "a.db"
    run_sql(path, "create table theirs (x)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="another program"):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, " * 100)
    with pytest.raises(StoreError, match=r"notes\.txt"):
        Store(tmp_path / "notes.txt")


def test_an_older_database_is_migrated_and_keeps_its_rows(tmp_path, monkeypatch):
    path = tmp_path / "a.db"
    with monkeypatch.context() as older:
        first = database._scripts()[:1]
        older.setattr(database, "_scripts", lambda: first)
        with Store(path) as store:
            asyncio.run(store.write(counters.add, "kept", 7))
    with Store(path) as store:
        assert asyncio.run(store.read(counters.totals)) == {"kept": 7}
    assert len(run_sql(path, "select * from _sqlite_migrations")) == len(database._scripts())


def test_an_sqlite_that_is_too_old_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs 3\.35 or later"):
        Store(tmp_path / "a.db")
    assert not list(tmp_path.iterdir())


def test_a_write_that_raises_is_undone_without_its_neighbours(tmp_path):
    def half_done(db):
        counters.add(db, "bad")
        raise ValueError

    async def write_all(store):
        writes = store.write(counters.add, "a"), store.write(half_done), store.write(counters.add, "b")
        return await asyncio.gather(*writes, return_exceptions=True)

    with Store(tmp_path / "a.db") as store:
        first, second, third = asyncio.run(write_all(store))
        assert (first, type(second), third) == (None, ValueError, None)
        assert asyncio.run(store.read(counters.totals)) == {"a": 1, "b": 1}


def test_a_full_database_fails_the_write_and_later_recovers(tmp_path):
    with Store(tmp_path / "a.db") as store:
        asyncio.run(store.write(lambda db: db.execute("pragma max_page_count = 1").fetchall()))
        with pytest.raises(Unavailable, match="full"):
            asyncio.run(store.write(counters.add, "x" * 100_000))
        asyncio.run(store.write(counters.add, "small"))
        assert asyncio.run(store.read(counters.totals)) == {"small": 1}


def test_one_store_leads_until_it_closes(tmp_path):
    with Store(tmp_path / "a.db") as second:
        with Store(tmp_path / "a.db") as first:
            assert (first.lead(), second.lead(), first.lead()) == (True, False, True)
        assert second.lead()
