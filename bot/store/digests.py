"""What keeps a digest, or a shared summary, from being posted twice."""

import datetime
from typing import NamedTuple

from sqlite_utils import Database


class Issue(NamedTuple):
    """One day's digest."""

    day: datetime.date  # In the configured time zone.
    until: float


def last(db: Database) -> Issue | None:
    row = db.execute("select day, until from last_digest").fetchone()
    return Issue(datetime.date.fromisoformat(row[0]), row[1]) if row else None


def mark_done(db: Database, issue: Issue) -> None:
    db.execute("replace into last_digest values (1, ?, ?)", [issue.day.isoformat(), issue.until])


def set_aside_between(db: Database, since: float, until: float) -> int:
    query = "select count(*) from traces where set_aside is not null and arrived_at > ? and arrived_at <= ?"
    return int(db.execute(query, [since, until]).fetchone()[0])


def claim_share(db: Database, run: int) -> bool:
    """True the first time only."""
    return db.execute("insert or ignore into shares values (?)", [run]).rowcount == 1
