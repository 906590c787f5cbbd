"""Deleting what has expired or must be forgotten, in batches that keep other writers waiting only briefly."""

from sqlite_utils import Database

from bot.store import runs, sessions, spans

BATCH_ROWS = 100
BATCH_BYTES = 4 << 20


def discard(db: Database, trace: int) -> None:
    """Take a trace out of use and make it the oldest, so that expiry erases it if nothing else does."""
    db.execute(
        """update traces set run = null, arrived_at = 0, due_at = null, changed = 0, reviews = reviews + 1,
        join_key = null, join_call = null, opens = null, session = null, set_aside = null where id = ?""",
        [trace],
    )


def discard_run(db: Database, run: int) -> list[int]:
    """Gives its traces, which are still to be erased."""
    _drop_echoes(db, run)
    traces = runs.traces_of(db, run)
    for trace in traces:
        discard(db, trace)
    runs.delete(db, run)
    return traces


def erase(db: Database, trace: int, most_bytes: int = BATCH_BYTES) -> int:
    """Delete a trace's content, and say how many bytes that was. If fewer than `most_bytes`, it is all gone."""
    erased = spans.delete_some(db, trace, most_bytes)
    if erased < most_bytes:
        db.execute("delete from traces where id = ? and run is null", [trace])
        db.execute(
            """update traces set spans = 0, bytes = 0, reviewed_spans = 0, due_at = null, join_key = null,
            join_call = null, fragment = null, set_aside = null, reviews = reviews + 1 where id = ?""",
            [trace],
        )
    return erased


def expire_content(
    db: Database, before: float, most_bytes: int = BATCH_BYTES, most_traces: int = BATCH_ROWS, skipped: int = 0
) -> bool:
    """Delete the oldest spans, and what diagnoses quote from them. What still awaits its review stays, as do cases."""
    query = """select id, run from traces where spans > 0 and arrived_at < ? and not changed
        and not exists (select 1 from cases where cases.run = traces.run) order by arrived_at limit ? offset ?"""
    traces = db.execute(query, [before, most_traces, skipped]).fetchall()
    for trace, run in traces:
        if run is not None:
            _drop_echoes(db, run)
            runs.drop_content(db, run)
        if (most_bytes := most_bytes - erase(db, trace, most_bytes)) <= 0:
            break
    return bool(traces)


def expire_summaries(db: Database, before: float) -> int:
    expired = db.execute("select id from runs where seen_at < ? limit ?", [before, BATCH_ROWS]).fetchall()
    for trace in [trace for (run,) in expired for trace in discard_run(db, run)]:
        db.execute("delete from traces where id = ? and spans = 0", [trace])
    return len(expired)


def purge_search_index(db: Database, pages: int, *, begin: bool) -> bool:
    """Deleted words stay in the index until its segments are merged. Do a step of that; true if there was any to do."""
    changes = db.conn.total_changes
    db.execute("insert into questions (questions, rank) values ('merge', ?)", [-pages if begin else pages])
    return bool(db.conn.total_changes - changes > 1)


def release_space(db: Database, most_pages: int) -> int:
    """Give some free pages back to the file system, and say how many."""
    pages: int = min(db.execute("pragma freelist_count").fetchone()[0], most_pages)
    for _ in range(pages):  # Python's driver takes one step of this pragma, which frees one page.
        db.execute("pragma incremental_vacuum(1)").fetchall()
    return pages


def _drop_echoes(db: Database, run: int) -> None:
    """The diagnoses of a conversation's later turns may quote this one."""
    for later in sessions.later(db, run):
        runs.drop_quotes(db, later)
