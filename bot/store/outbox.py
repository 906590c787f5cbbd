"""The queue of messages for Slack and the pagers. Whatever is here is sent at least once."""

import datetime
import secrets
import time
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

import msgspec
from sqlite_utils import Database

from bot.store.database import upsert
from bot.store.runs import RunRecord

ALERT = "alert"
SUMMARY = "summary"
NOTICE = "notice"
PAGE = "page"
# These are drawn from their incidents when they are sent, and then kept up to date.
EDITED = (ALERT, SUMMARY)

# Changes to a count are gathered for this long after a message was last sent.
COUNT_EDIT_SECONDS = 3
# After this many attempts a message lets those behind it go first, in case the fault is its own.
ATTEMPTS_IN_A_ROW = 3
# A message that cannot be edited is posted anew no more often than this, since the new one may be no better.
REPOST_SECONDS = 24 * 3600

encode = msgspec.msgpack.Encoder().encode


class Notice(msgspec.Struct):
    text: str


class Action(IntEnum):
    """In order of urgency."""

    POST = 0
    EDIT = 1
    REPLY = 2


class Lane(NamedTuple):
    """Messages that go out one at a time. Trouble in one lane holds up no other."""

    channel: str
    action: Action


class Item(NamedTuple):
    id: int
    key: str
    channel: str
    kind: str
    payload: bytes
    broadcast: bool
    revision: int
    news: bool
    attempts: int
    unsure_since: float | None
    admin_error: str | None
    ts: str | None
    thread_ts: str | None
    channel_id: str | None


class Receipt(NamedTuple):
    channel_id: str
    ts: str


class Unsent(NamedTuple):
    pending: int
    oldest_seconds: float
    blocked: dict[str, str]  # For each channel that needs an admin, Slack's error.


_ACTION = (
    f"case when o.ts is not null then {Action.EDIT} when o.parent is null then {Action.POST} else {Action.REPLY} end"
)
_DUE = """from outbox o indexed by outbox_due left join outbox thread on thread.id = o.parent
    where o.due_at <= ? and (thread.id is null or thread.ts is not null)"""


def enqueue(
    db: Database,
    channel: str,
    kind: str,
    payload: msgspec.Struct | None,
    now: float,
    *,
    run: int | None = None,
    parent: int | None = None,
    broadcast: bool = False,
    minor: bool = False,
) -> int:
    """Queue a message. It is dropped if `run` is withdrawn before it has gone."""
    run = payload.id if isinstance(payload, RunRecord) else run
    cursor = db.execute(
        """insert into outbox (channel, kind, payload, run, parent, broadcast, minor, queued_at, due_at)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [channel, kind, None if payload is None else encode(payload), run, parent, broadcast, minor, now, now],
    )
    return cursor.lastrowid or 0


def notify(db: Database, channel: str, text: str, now: float) -> None:
    enqueue(db, channel, NOTICE, Notice(text), now)


def revise(db: Database, message: int, now: float, *, news: bool) -> None:
    """Have an alert brought up to date: at once if there is news, and in a while if only its figures changed."""
    db.execute(
        """update outbox set revision = revision + 1, news = news or :news,
            queued_at = case when due_at is null then :now else queued_at end,
            due_at = case when due_at < :now or (due_at is not null and not :news) then due_at
                when not :news and sent_at + :wait > :now then sent_at + :wait else :now end
        where id = :id""",
        {"id": message, "now": now, "news": news, "wait": COUNT_EDIT_SECONDS},
    )


def due_lanes(db: Database, now: float) -> list[Lane]:
    rows = db.execute(f"select o.channel, {_ACTION} {_DUE} group by 1, 2 order by 2, min(o.due_at)", [now])
    return [Lane(channel, Action(action)) for channel, action in rows]


def begin_attempt(db: Database, lane: Lane, now: float) -> Item | None:
    """The next item of a lane, as it was before this attempt, which is recorded."""
    order = "o.news desc, o.due_at" if lane.action is Action.EDIT else "o.minor, o.id"
    # Pages keep their order whatever happens, or a trigger could follow its own resolution.
    stuck = f"case when o.kind = '{PAGE}' then 0 else o.attempts / {ATTEMPTS_IN_A_ROW} end"
    row = db.execute(
        f"""select {", ".join(f"o.{column}" for column in Item._fields[:-2])}, thread.ts,
            case when o.ts is null then (select id from channels where name = o.channel) else o.channel_id end
        {_DUE} and o.channel = ? and {_ACTION} = ? order by {stuck}, {order} limit 1""",
        [now, *lane],
    ).fetchone()
    if not row:
        return None
    db.execute(
        """update outbox set attempts = attempts + 1,
        unsure_since = case when ts is null then coalesce(unsure_since, ?) end where id = ?""",
        [now, row[0]],
    )
    return Item(*row)


def mark_sent(db: Database, item: Item, receipt: Receipt, now: float) -> None:
    """An alert that was revised while it was being sent stays due."""
    if receipt.channel_id and not item.ts:
        upsert(db, "channels", {"name": item.channel, "id": receipt.channel_id})
    if item.kind not in EDITED or not receipt.ts:
        delete(db, item.id)
        return
    db.execute(
        """update outbox set channel_id = :channel_id, ts = :ts, sent_at = :now, queued_at = :now, attempts = 0,
            unsure_since = null, admin_error = null, news = news and revision != :revision,
            due_at = case when revision = :revision then null when news then :now else :now + :wait end
        where id = :id""",
        {"id": item.id, "revision": item.revision, "now": now, "wait": COUNT_EDIT_SECONDS, **receipt._asdict()},
    )


def mark_unsent(db: Database, item: Item, due_at: float, admin_error: str | None) -> None:
    """This attempt certainly did not arrive, though an earlier one may have."""
    db.execute(
        "update outbox set due_at = ?, unsure_since = ?, admin_error = ? where id = ?",
        [due_at, item.unsure_since, admin_error, item.id],
    )


def post_anew(db: Database, item: Item, now: float) -> None:
    """In place of an edit. If that was done lately, the edit is given up."""
    # A new key, or a search for the new message could find the old one.
    reposted = db.execute(
        """update outbox set ts = null, attempts = 0, key = ?, reposted_at = ?
        where id = ? and coalesce(reposted_at, 0) < ?""",
        [secrets.token_hex(12), now, item.id, now - REPOST_SECONDS],
    )
    if not reposted.rowcount:
        give_up_edit(db, item, now)


def give_up_edit(db: Database, item: Item, now: float) -> None:
    mark_sent(db, item, Receipt(item.channel_id or "", item.ts or ""), now)


def shelve(db: Database, message: int) -> None:
    """Until it is next revised."""
    db.execute("update outbox set due_at = null, unsure_since = null where id = ?", [message])


def make_all_due(db: Database, now: float) -> None:
    db.execute("update outbox set due_at = ? where due_at > ?", [now, now])


def delete(db: Database, message: int) -> None:
    db.execute("delete from outbox where id = ? or parent = ?", [message, message])


def drop_run(db: Database, run: int) -> None:
    db.execute("delete from outbox where run = ?", [run])


def payloads(db: Database, kind: str) -> dict[int, bytes]:
    return dict(db.execute("select id, payload from outbox where due_at is not null and kind = ?", [kind]))


def replace_payload(db: Database, message: int, payload: msgspec.Struct) -> None:
    db.execute("update outbox set payload = ? where id = ?", [encode(payload), message])


def abandon_other_channels(db: Database, channels: Collection[str], default: str) -> list[int]:
    """Give up on channels that are no longer configured. Returns the alerts that they never got."""
    stranded = f"due_at is not null and channel not in ({', '.join('?' * len(channels))})"
    db.execute(f"update outbox set channel = ? where kind = ? and {stranded}", [default, NOTICE, *channels])
    db.execute(f"update outbox set due_at = null where ts is not null and {stranded}", [*channels])
    rows = db.execute(f"delete from outbox where {stranded} returning id, kind", [*channels]).fetchall()
    return [message for message, kind in rows if kind in EDITED]


def channel_id(db: Database, channel: str) -> str | None:
    """The id that Slack gave for a channel when it was last posted to."""
    row = db.execute("select id from channels where name = ?", [channel]).fetchone()
    return row[0] if row else None


def waiting(db: Database) -> Unsent:
    pending, oldest = db.execute("select count(*), min(queued_at) from outbox where due_at is not null").fetchone()
    blocked = db.execute("select channel, admin_error from outbox where due_at is not null and admin_error is not null")
    return Unsent(pending, max(time.time() - oldest, 0) if pending else 0, dict(blocked))


class DigestDay(NamedTuple):
    """One day's digest."""

    day: datetime.date  # In the configured time zone.
    until: float


def last_digest(db: Database) -> DigestDay | None:
    row = db.execute("select day, until from last_digest").fetchone()
    return DigestDay(datetime.date.fromisoformat(row[0]), row[1]) if row else None


def mark_digest_done(db: Database, done: DigestDay) -> None:
    upsert(db, "last_digest", {"id": 1, "day": done.day.isoformat(), "until": done.until})


def claim_share(db: Database, run: int) -> bool:
    """True the first time only."""
    return db.execute("insert into shares values (?) on conflict do nothing", [run]).rowcount == 1
