"""Incidents, and the runs that they count."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple
from sqlite_utils import Database

from analyzers import Ending

EXPIRY_BATCH = 500
# The first incidents of an outage are enough to find its message by, however many agents it goes on to hit.
OUTAGE_SAMPLE = 20


class State(StrEnum):
    OPEN = "open"
    SNOOZED = "snoozed"
    EXPECTED = "expected"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"  # None of its runs is left.


MUTED = (State.SNOOZED, State.EXPECTED)


class Pattern(NamedTuple):
    """What the runs of one incident have in common."""

    channel: str
    agent: str
    check: str
    cause: str
    tool: str


class Incident(msgspec.Struct, kw_only=True):
    """A row of `incidents`, where the columns are explained. It holds no content."""

    id: int = 0
    message: int = 0
    channel: str
    agent: str
    check: str
    cause: str
    tool: str
    family: str = ""
    environment: str = ""
    headline: str = ""
    outage: str = ""
    owner: str = ""
    show_content: bool = True
    example: int | None = None
    first_at: float
    last_at: float
    runs: int = 0
    wasted_tokens: float = 0
    wasted_seconds: float = 0
    wasted_cost: float = 0
    state: State = State.OPEN
    state_by: str = ""
    state_at: float
    until: float | None = None
    mute_ran_out: bool = False
    held_runs: int = 0
    ticks: str = ""
    regressed_from: float | None = None

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.channel, self.agent, self.check, self.cause, self.tool)


class Share(NamedTuple):
    """What one run has added to an incident."""

    run: int
    incident: int
    seen_at: float
    tokens: float
    seconds: float
    cost: float


class Changes(NamedTuple):
    held: list[Incident]  # Resolved, with `held_runs` good runs since and no bad one.
    regressions: list[Incident]


_FIELDS = Incident.__struct_fields__
_COLUMNS = ", ".join(f'"{field}"' for field in _FIELDS)
_NOT_BACK = """not exists (select 1 from incidents later where later.id > incidents.id and later.state != 'withdrawn'
    and (later.agent, later.channel, later."check", later.cause, later.tool)
    = (incidents.agent, incidents.channel, incidents."check", incidents.cause, incidents.tool))"""


def select(db: Database, condition: str, values: Sequence[Any] = ()) -> list[Incident]:
    rows = db.execute(f"select {_COLUMNS} from incidents where {condition}", values)
    return [msgspec.convert(dict(zip(_FIELDS, row, strict=True)), Incident, strict=False) for row in rows]


def save(db: Database, incident: Incident) -> None:
    """A new incident is given its id."""
    values = [incident.id or None, *astuple(incident)[1:]]
    cursor = db.execute(f"replace into incidents ({_COLUMNS}) values ({', '.join('?' * len(values))})", values)
    incident.id = cursor.lastrowid or incident.id


def get(db: Database, incident: int) -> Incident | None:
    return next(iter(select(db, "id = ?", [incident])), None)


def latest(db: Database, pattern: Pattern) -> Incident | None:
    condition = '(channel, agent, "check", cause, tool) = (?, ?, ?, ?, ?) and state != ? order by id desc limit 1'
    return next(iter(select(db, condition, [*pattern, State.WITHDRAWN])), None)


def just_withdrawn(db: Database, pattern: Pattern, now: float) -> Incident | None:
    condition = "state = ? and state_at = ? and agent = ? and channel = ? limit 1"
    return next(iter(select(db, condition, [State.WITHDRAWN, now, pattern.agent, pattern.channel])), None)


def of_message(db: Database, message: int) -> list[Incident]:
    return select(db, "message = ? order by id", [message])


def of_outage(db: Database, incident: Incident, since: float) -> list[Incident]:
    """The channel's other open incidents in which the same tool has just begun to fail the same way."""
    condition = "outage != '' and tool = ? and first_at >= ? and outage = ? and channel = ? and +state = ? and id != ?"
    values = [incident.tool, since, incident.outage, incident.channel, State.OPEN, incident.id]
    return select(db, f"{condition} order by first_at limit {OUTAGE_SAMPLE}", values)


def owners(db: Database, message: int) -> dict[str, int]:
    """How many of a message's incidents each owner has."""
    return dict(db.execute("select owner, count(*) from incidents where message = ? group by 1", [message]))


def open_incidents(db: Database) -> list[Incident]:
    """The latest first. Muted ones are not open."""
    return select(db, "state = ? order by last_at desc", [State.OPEN])


def raised(db: Database) -> list[Incident]:
    """In whatever state they are now, the largest first."""
    return select(db, "runs > 0 order by runs desc, first_at")


def changes(db: Database, since: float, until: float) -> Changes:
    resolved = select(
        db, f"state = ? and state_at >= ? and state_at < ? and {_NOT_BACK}", [State.RESOLVED, since, until]
    )
    for incident in resolved:
        incident.held_runs = good_runs(db, incident, incident.last_at, until)
    condition = "regressed_from is not null and state != ? and first_at >= ? and first_at < ?"
    regressions = select(db, condition, [State.WITHDRAWN, since, until])
    return Changes([incident for incident in resolved if incident.held_runs], regressions)


def good_runs(db: Database, incident: Incident, since: float, until: float) -> int:
    """Runs of the agent that could have shown such trouble, and did not."""
    (count,) = db.execute(
        """select count(*) from runs where agent = :agent and environment = :environment
        and seen_at > :since and seen_at <= :until and ending != :running and alert_family is not :family
        and has_content >= coalesce((select has_content from runs where id = :example), 0)""",
        msgspec.structs.asdict(incident) | {"since": since, "until": until, "running": Ending.RUNNING},
    ).fetchone()
    return int(count)


def share_of(db: Database, run: int) -> Share | None:
    row = db.execute("select * from incident_runs where run = ?", [run]).fetchone()
    return Share(*row) if row else None


def add_share(db: Database, share: Share) -> None:
    db.execute("insert into incident_runs values (?, ?, ?, ?, ?, ?)", share)


def remove_share(db: Database, run: int) -> None:
    db.execute("delete from incident_runs where run = ?", [run])


def last_run(db: Database, incident: int) -> int | None:
    (run,) = db.execute("select max(run) from incident_runs where incident = ?", [incident]).fetchone()
    return int(run) if run else None


def expire(db: Database, content_before: float, summary_before: float) -> int:
    """Delete a batch of what has outlived its retention, and return how many rows that was."""
    unused_alert = "kind = 'alert' and not exists (select 1 from incidents where message = outbox.id)"
    batches = [
        ("outbox", "kind != 'alert' and queued_at < ?", content_before),
        ("incident_runs", "seen_at < ?", summary_before),
        ("incidents", "max(last_at, state_at) < ? and until is null", summary_before),
        ("outbox", f"queued_at < ? and {unused_alert}", content_before),
    ]
    statement = "delete from {0} where rowid in (select rowid from {0} where {1} limit ?)"
    return sum(
        db.execute(statement.format(table, condition), [before, EXPIRY_BATCH]).rowcount
        for table, condition, before in batches
    )
