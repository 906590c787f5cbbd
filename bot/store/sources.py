"""How far each source has been polled, and how it is doing."""

from typing import NamedTuple

from sqlite_utils import Database


class SourceState(NamedTuple):
    name: str
    succeeded_at: float | None
    error: str | None  # None while it works.


def states(db: Database) -> list[SourceState]:
    return [SourceState(*row) for row in db.execute("select name, succeeded_at, error from sources order by name")]
