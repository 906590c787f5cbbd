"""Runs in which someone marked a finding as wrong, and how often each check's alerts were."""

from typing import NamedTuple

from sqlite_utils import Database

from bot.store.incidents import State


class Score(NamedTuple):
    check: str
    alerts: int
    wrong: int


def add(db: Database, run: int, check: str) -> None:
    db.execute("insert into cases values (?, ?) on conflict do nothing", [run, check])


def wrong_checks(db: Database, run: int) -> set[str]:
    return {check for (check,) in db.execute('select "check" from cases where run = ?', [run])}


def trace_ids(db: Database) -> list[str]:
    """Of those whose content had not expired by the time that they were marked."""
    query = "select trace_id from traces where id in (select run from cases) and spans > 0 order by id"
    return [trace_id for (trace_id,) in db.execute(query)]


def scores(db: Database) -> list[Score]:
    """Over the incidents that are still kept. The most often wrong comes first."""
    rows = db.execute(
        """select "check", count(*), count(*) filter (where state = ?) from incidents where state != ?
        group by 1 order by 3 desc, 2 desc""",
        [State.WRONG, State.WITHDRAWN],
    )
    return [Score(*row) for row in rows]
