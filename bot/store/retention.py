"""Deleting what has expired or must be forgotten, a small batch at a time."""

from sqlite_utils import Database

from bot.store import runs, sessions

BATCH_RUNS = 100
BATCH_PAGES = 1000


def delete_traces(db: Database, traces: list[int]) -> None:
    rows = [(trace,) for trace in traces]
    db.conn.executemany("delete from spans where trace = ?", rows)
    db.conn.executemany("delete from traces where id = ?", rows)


def delete_run(db: Database, run: int) -> None:
    _drop_echoes(db, run)
    delete_traces(db, runs.traces_of(db, run))
    runs.delete(db, run)


def expire_content(db: Database, before: float) -> int:
    """Delete spans, and what diagnoses quote from them. What still awaits its review stays, as do cases."""
    query = """select id, run from traces where spans > 0 and arrived_at < ? and not changed
        and not exists (select 1 from cases where cases.run = traces.run) limit ?"""
    expired = db.execute(query, [before, BATCH_RUNS]).fetchall()
    for trace, run in expired:
        if run is None:
            delete_traces(db, [trace])
            continue
        db.execute("delete from spans where trace = ?", [trace])
        db.execute(
            """update traces set spans = 0, bytes = 0, reviewed_spans = 0, due_at = null, join_key = null,
            fragment = null, set_aside = null where id = ?""",
            [trace],
        )
        _drop_echoes(db, run)
        runs.drop_content(db, run)
    return len(expired)


def expire_summaries(db: Database, before: float) -> int:
    expired = db.execute("select id from runs where seen_at < ? limit ?", [before, BATCH_RUNS]).fetchall()
    for (run,) in expired:
        delete_run(db, run)
    return len(expired)


def purge_search_index(db: Database, *, begin: bool) -> bool:
    """Deleted words stay in the index until its segments are merged. Do a step of that; true if there was any to do."""
    changes = db.conn.total_changes
    db.execute("insert into questions (questions, rank) values ('merge', ?)", [-BATCH_PAGES if begin else BATCH_PAGES])
    return bool(db.conn.total_changes - changes > 1)


def release_space(db: Database) -> int:
    """Give some free pages back to the file system, and say how many."""
    pages: int = min(db.execute("pragma freelist_count").fetchone()[0], BATCH_PAGES)
    for _ in range(pages):  # Python's driver takes one step of this pragma, which frees one page.
        db.execute("pragma incremental_vacuum(1)").fetchall()
    return pages


def _drop_echoes(db: Database, run: int) -> None:
    """The diagnoses of a conversation's later turns may quote this one."""
    for later in sessions.later(db, run):
        runs.drop_quotes(db, later)
