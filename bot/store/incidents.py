"""Incidents, and the runs that they count."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, astuple
from sqlite_utils import Database

from analyzers import Ending
from bot.config import SILENT_AGENT
from bot.store.database import upsert

EXPIRY_BATCH = 500
# The first incidents of an outage are enough to find its message by, however many agents it goes on to hit.
OUTAGE_SAMPLE = 20
# Only so many of the latest runs are looked at to see whether a fix has held.
HELD_SAMPLE = 2000


class State(StrEnum):
    OPEN = "open"
    SNOOZED = "snoozed"
    EXPECTED = "expected"
    RESOLVED = "resolved"
    WRONG = "wrong"
    WITHDRAWN = "withdrawn"  # None of its runs is left.


MUTED = (State.SNOOZED, State.EXPECTED)
CLOSED = (State.RESOLVED, State.WRONG)


class Severity(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    LOW = "low"  # Not in production.


class Pattern(NamedTuple):
    """What the runs of one incident have in common."""

    channel: str
    agent: str
    environment: str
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
    severity: Severity = Severity.WARNING
    taken_by: str = ""
    paged: str = ""
    usual: float | None = None
    covers: str = ""
    announced_at: float | None = None
    summarised: bool = False

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.channel, self.agent, self.environment, self.check, self.cause, self.tool)

    @property
    def empty(self) -> bool:
        """Nothing is left that shows its fault."""
        return not self.runs and self.check != SILENT_AGENT


class Share(NamedTuple):
    """What one run has added to an incident."""

    run: int
    incident: int
    seen_at: float
    tokens: float
    seconds: float
    cost: float
    check: str
    person: int | None


class Changes(NamedTuple):
    held: list[Incident]  # Resolved, with `held_runs` good runs since and no bad one.
    regressions: list[Incident]


_FIELDS = Incident.__struct_fields__
_COLUMNS = ", ".join(f'"{field}"' for field in _FIELDS)
_URGENCY = "severity != 'critical', severity = 'low', last_at desc, id desc"


def select(db: Database, condition: str, values: Sequence[Any] = ()) -> list[Incident]:
    rows = db.execute(f"select {_COLUMNS} from incidents where {condition}", values)
    return [msgspec.convert(dict(zip(_FIELDS, row, strict=True)), Incident, strict=False) for row in rows]


def save(db: Database, incident: Incident) -> None:
    """A new incident is given its id. One that would open a pattern a second time gives way to the first."""
    if incident.state is State.OPEN and is_open(db, incident.pattern, besides=incident.id):
        incident.state = State.WITHDRAWN
    if incident.id:
        upsert(db, "incidents", asdict(incident))
    else:
        values = astuple(incident)[1:]
        statement = f"insert into incidents ({_COLUMNS.partition(', ')[2]}) values ({', '.join('?' * len(values))})"
        (incident.id,) = db.execute(f"{statement} returning id", values).fetchone()


def is_open(db: Database, pattern: Pattern, *, besides: int) -> bool:
    query = """select 1 from incidents where (channel, agent, environment, "check", cause, tool) = (?, ?, ?, ?, ?, ?)
        and state = 'open' and id != ?"""
    return db.execute(query, [*pattern, besides]).fetchone() is not None


def get(db: Database, incident: int) -> Incident | None:
    return next(iter(select(db, "id = ?", [incident])), None)


def latest(db: Database, pattern: Pattern, outage: str = "") -> Incident | None:
    """The incident of a pattern, or of any symptom of its tool's outage: one that goes on, or else the last closed."""
    condition = """channel = ? and agent = ? and environment = ?
        and (("check", cause) = (?, ?) or (outage = ? and outage != '' and state != 'expected')) and tool = ?
        and state != ? and covers = '' order by state in (?, ?), id desc limit 1"""
    return next(iter(select(db, condition, [*pattern[:-1], outage, pattern.tool, State.WITHDRAWN, *CLOSED])), None)


def came_back(db: Database, resolved: Incident) -> bool:
    successor = latest(db, resolved.pattern, resolved.outage)
    return successor is not None and successor.id != resolved.id


def just_withdrawn(db: Database, pattern: Pattern, now: float) -> Incident | None:
    condition = "state = ? and state_at = ? and agent = ? and channel = ? limit 1"
    return next(iter(select(db, condition, [State.WITHDRAWN, now, pattern.agent, pattern.channel])), None)


def of_message(db: Database, message: int, limit: int = -1) -> list[Incident]:
    return select(db, "message = ? order by id limit ?", [message, limit])


def of_outage(db: Database, incident: Incident, since: float) -> list[Incident]:
    """The channel's other open incidents in which the same tool has just begun to fail the same way."""
    condition = """outage != '' and tool = ? and first_at >= ? and outage = ? and channel = ? and environment = ?
        and +state = ? and id != ? and not summarised"""
    values = [incident.tool, since, incident.outage, incident.channel, incident.environment, State.OPEN, incident.id]
    return select(db, f"{condition} order by first_at limit {OUTAGE_SAMPLE}", values)


def owners(db: Database, message: int) -> dict[str, int]:
    """How many of a message's incidents each owner has."""
    return dict(db.execute("select owner, count(*) from incidents where message = ? group by 1", [message]))


def open_incidents(db: Database) -> list[Incident]:
    """The most severe first, and then the latest. Muted ones are not open."""
    return select(db, f"state = ? order by {_URGENCY}", [State.OPEN])


def open_in_message(db: Database, message: int, limit: int) -> list[Incident]:
    return select(db, f"message = ? and +state = ? order by {_URGENCY} limit ?", [message, State.OPEN, limit])


def count_by_check(db: Database, message: int) -> dict[str, int]:
    """A message's open incidents."""
    query = 'select "check", count(*) from incidents where message = ? and +state = ? group by 1'
    return dict(db.execute(query, [message, State.OPEN]))


def raised(db: Database) -> list[Incident]:
    """In whatever state they are now, the largest first."""
    return select(db, "runs > 0 order by runs desc, first_at")


def announced_since(db: Database, channel: str, since: float) -> list[Incident]:
    return select(db, "channel = ? and announced_at > ?", [channel, since])


def critical(db: Database) -> list[Incident]:
    """Those that are open, or that the pagers think are."""
    return select(db, "severity = 'critical' and (+state = ? or paged != '') order by id", [State.OPEN])


def changes(db: Database, since: float, until: float) -> Changes:
    resolved = select(
        db,
        'state = ? and state_at >= ? and state_at < ? and "check" != ?',
        [State.RESOLVED, since, until, SILENT_AGENT],
    )
    resolved = [incident for incident in resolved if not came_back(db, incident)]
    for incident in resolved:
        incident.held_runs = good_runs(db, incident, incident.last_at, until)
    condition = "regressed_from is not null and state != ? and first_at >= ? and first_at < ?"
    regressions = select(db, condition, [State.WITHDRAWN, since, until])
    return Changes([incident for incident in resolved if incident.held_runs], regressions)


def good_runs(db: Database, incident: Incident, since: float, until: float) -> int:
    """Runs that show the fault gone. One that lost a tool, or never called the one that was failing, shows nothing."""
    uses = "select 1 from tool_uses where run = latest.id"
    worked = (
        f"exists ({uses} and tool = :tool and outage = '')"
        if incident.outage
        else f"not exists ({uses} and outage != '')"
    )
    (count,) = db.execute(
        f"""select count(*) from (
            select id, ending, alert_family, alerts, notes, has_content from runs
            where agent = :agent and environment = :environment and seen_at > :since and seen_at <= :until
            order by seen_at desc limit {HELD_SAMPLE}
        ) latest where ending = :finished and alert_family is not :family and {worked}
        and not instr(',' || coalesce(alerts, '') || ',' || coalesce(notes, '') || ',', ',' || :check || ',')
        and has_content >= coalesce((select has_content from runs where id = :example), 0)""",
        asdict(incident) | {"since": since, "until": until, "finished": Ending.FINISHED},
    ).fetchone()
    return int(count)


def muted(db: Database, now: float) -> list[Incident]:
    """Those that someone has snoozed, or marked as expected or wrong. The first to end comes first."""
    return select(db, "state in (?, ?, ?) and until > ? order by until", [*MUTED, State.WRONG, now])


def ended_mutes(db: Database, now: float) -> list[Incident]:
    return select(db, "state in (?, ?, ?) and until <= ?", [*MUTED, State.WRONG, now])


def limited_mutes(db: Database, channel: str, agent: str, environment: str) -> list[Incident]:
    """An agent's mutes that cover only what their messages showed."""
    return select(db, "agent = ? and channel = ? and environment = ? and covers != ''", [agent, channel, environment])


def users(db: Database, among: Sequence[Incident]) -> int:
    """How many people their runs served."""
    ids = ", ".join(str(incident.id) for incident in among)
    query = f"select count(distinct person) from incident_runs where incident in ({ids})"
    return int(db.execute(query).fetchone()[0])


def symptoms(db: Database, incident: int) -> dict[str, int]:
    """How many of its runs each check brought in."""
    return dict(db.execute('select "check", count(*) from incident_runs where incident = ? group by 1', [incident]))


def shares(db: Database, incident: int, limit: int) -> list[Share]:
    """The latest first."""
    query = "select * from incident_runs where incident = ? order by run desc limit ?"
    return [Share(*row) for row in db.execute(query, [incident, limit])]


def runs_of_message(db: Database, message: int, limit: int, offset: int) -> list[int]:
    """The latest first."""
    query = """select run from incident_runs where incident in (select id from incidents where message = ?)
        order by run desc limit ? offset ?"""
    return [run for (run,) in db.execute(query, [message, limit, offset])]


def share_of(db: Database, run: int) -> Share | None:
    row = db.execute("select * from incident_runs where run = ?", [run]).fetchone()
    return Share(*row) if row else None


def add_share(db: Database, share: Share) -> None:
    db.execute("insert into incident_runs values (?, ?, ?, ?, ?, ?, ?, ?)", share)


def remove_share(db: Database, run: int) -> None:
    db.execute("delete from incident_runs where run = ?", [run])


def last_run(db: Database, incident: int) -> int | None:
    (run,) = db.execute("select max(run) from incident_runs where incident = ?", [incident]).fetchone()
    return int(run) if run else None


def expire(db: Database, content_before: float, summary_before: float) -> int:
    """Delete a batch of what has outlived its retention, and return how many rows that was."""
    edited = "('alert', 'summary')"
    unused_alert = f"kind in {edited} and not exists (select 1 from incidents where message = outbox.id)"
    batches = [
        ("outbox", f"kind not in {edited} and queued_at < ?", content_before),
        ("incident_runs", "seen_at < ?", summary_before),
        ("incidents", "max(last_at, state_at) < ? and until is null", summary_before),
        ("outbox", f"queued_at < ? and {unused_alert}", content_before),
    ]
    statement = "delete from {0} where rowid in (select rowid from {0} where {1} limit ?)"
    return sum(
        db.execute(statement.format(table, condition), [before, EXPIRY_BATCH]).rowcount
        for table, condition, before in batches
    )
