"""Incidents that someone has snoozed or marked as expected."""

from sqlite_utils import Database

from bot.store.incidents import MUTED, Incident, select


def active(db: Database, now: float) -> list[Incident]:
    """The first to end comes first."""
    return select(db, "state in (?, ?) and until > ? order by until", [*MUTED, now])


def ended(db: Database, now: float) -> list[Incident]:
    return select(db, "state in (?, ?) and until <= ?", [*MUTED, now])
