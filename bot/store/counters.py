"""Totals that outlive the rows they count."""

import hashlib

from sqlite_utils import Database


def add(db: Database, name: str, amount: int = 1) -> None:
    db.execute("insert into counters values (?, ?) on conflict do update set value = value + ?", [name, amount, amount])


def totals(db: Database) -> dict[str, int]:
    return dict(db.execute("select name, value from counters"))


def installation(db: Database) -> str:
    """A name for this database, from which its salt cannot be had."""
    return hashlib.sha256(db.execute("select salt from installation").fetchone()[0]).hexdigest()[:8]
