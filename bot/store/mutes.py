"""Incidents that someone has snoozed, or marked as expected or wrong."""

from sqlite_utils import Database

from bot.store.incidents import MUTED, Incident, State, select

_STATES = (*MUTED, State.WRONG)


def active(db: Database, now: float) -> list[Incident]:
    """The first to end comes first."""
    return select(db, "state in (?, ?, ?) and until > ? order by until", [*_STATES, now])


def ended(db: Database, now: float) -> list[Incident]:
    return select(db, "state in (?, ?, ?) and until <= ?", [*_STATES, now])


def limited(db: Database, channel: str, agent: str, environment: str) -> list[Incident]:
    """An agent's mutes that cover only what their messages showed."""
    return select(db, "agent = ? and channel = ? and environment = ? and covers != ''", [agent, channel, environment])
