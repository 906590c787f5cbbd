"""Totals that outlive the rows they count."""

import hashlib
from collections.abc import Mapping

from sqlite_utils import Database

KEPT_SECONDS = 24 * 3600  # After a library's last unread span, so that the warning goes once its cause has.
MOST_KEPT = 20


def add(db: Database, name: str, amount: int = 1) -> None:
    statement = "insert into counters values (?, ?) on conflict (name) do update set value = counters.value + ?"
    db.execute(statement, [name, amount, amount])


def totals(db: Database) -> dict[str, int]:
    return dict(db.execute("select name, value from counters"))


def installation(db: Database) -> str:
    """A name for this database, from which its salt cannot be had."""
    return hashlib.sha256(db.execute("select salt from installation").fetchone()[0]).hexdigest()[:8]


def note_unread(db: Database, dropped: Mapping[str, int], now: float) -> None:
    for scope, spans in dropped.items():
        db.execute(
            """insert into unread_scopes values (?, ?, ?)
            on conflict (scope)
            do update set spans = unread_scopes.spans + excluded.spans, last_at = excluded.last_at""",
            [scope, spans, now],
        )
    if dropped:
        latest = "select scope from unread_scopes where last_at > ? order by last_at desc limit ?"
        db.execute(f"delete from unread_scopes where scope not in ({latest})", [now - KEPT_SECONDS, MOST_KEPT])


def unread(db: Database, now: float) -> dict[str, int]:
    """For each AI library whose spans no reader understood, how many were dropped, most first."""
    query = "select scope, spans from unread_scopes where last_at > ? order by spans desc"
    return dict(db.execute(query, [now - KEPT_SECONDS]))
