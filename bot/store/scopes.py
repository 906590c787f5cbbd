"""AI libraries whose spans no reader understood."""

from collections.abc import Mapping

from sqlite_utils import Database

KEPT_SECONDS = 24 * 3600  # After the last such span, so that the warning goes once its cause has.
MOST_KEPT = 20


def note(db: Database, dropped: Mapping[str, int], now: float) -> None:
    for scope, spans in dropped.items():
        db.execute(
            """insert into unread_scopes values (?, ?, ?)
            on conflict do update set spans = spans + excluded.spans, last_at = excluded.last_at""",
            [scope, spans, now],
        )
    if dropped:
        latest = "select scope from unread_scopes where last_at > ? order by last_at desc limit ?"
        db.execute(f"delete from unread_scopes where scope not in ({latest})", [now - KEPT_SECONDS, MOST_KEPT])


def unread(db: Database, now: float) -> dict[str, int]:
    """How many spans of each were dropped, most first."""
    query = "select scope, spans from unread_scopes where last_at > ? order by spans desc"
    return dict(db.execute(query, [now - KEPT_SECONDS]))
