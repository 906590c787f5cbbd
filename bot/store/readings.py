"""The optional model's queue, its opinions, and what they cost."""

from enum import IntEnum
from typing import NamedTuple

from msgspec import msgpack
from sqlite_utils import Database

from analyzers.model import Opinion
from bot.store.database import upsert

SLOT_SECONDS = 900
_OF_AGENT = "agent = ? and environment = ?"
_decode = msgpack.Decoder(Opinion).decode

Whose = tuple[str, str]  # An agent and its environment.


class Urgency(IntEnum):
    NONE = 0
    UNSURE = 1
    ASKED_FOR = 2


class ModelReading(NamedTuple):
    """A row of `readings`."""

    run: int
    agent: str
    environment: str
    seen_at: float
    urgency: int
    lot: int | None = None
    sampled: bool = False
    asked_at: float | None = None
    packed: bytes | None = None
    trouble: str = ""

    @property
    def opinion(self) -> Opinion | None:
        return _decode(self.packed) if self.packed else None

    @property
    def is_pending(self) -> bool:
        return not (self.packed or self.trouble)

    def having(self, opinion: Opinion) -> "ModelReading":
        return self._replace(packed=msgpack.encode(opinion), trouble="")


class Spend(NamedTuple):
    tokens: int = 0
    requests: int = 0
    draws: int = 0


class Health(NamedTuple):
    failures: int
    trouble: str
    told_at: float


def get(db: Database, run: int) -> ModelReading | None:
    return _first(db, "run = ?", run)


def save(db: Database, reading: ModelReading) -> None:
    upsert(db, "readings", reading._asdict())


def delete(db: Database, run: int) -> None:
    db.execute("delete from readings where run = ?", [run])


def drop_quotes(db: Database, run: int) -> None:
    if reading := get(db, run):
        if opinion := reading.opinion:
            save(db, reading.having(opinion.without_content()))
        elif reading.is_pending:  # A question that is already made, or its answer, would bring them back.
            save(db, reading._replace(trouble="content was deleted before it had read this run"))


def has_fresh(db: Database) -> bool:
    return bool(db.execute("select 1 from readings where lot is not null or asked_at is null limit 1").fetchone())


def asked_for(db: Database) -> ModelReading | None:
    return _first(db, f"asked_at is null and urgency > 0 and urgency = {Urgency.ASKED_FOR}")


def unsure(db: Database, whose: Whose) -> ModelReading | None:
    """The latest that waits."""
    waiting = f"asked_at is null and urgency > 0 and urgency = {Urgency.UNSURE}"
    return _first(db, f"{waiting} and {_OF_AGENT} order by run desc", *whose)


def draw(db: Database, whose: Whose) -> ModelReading | None:
    """Any fresh run is as likely as another, even one that has been read already, or the sample would lack those."""
    return _first(db, f"lot is not null and {_OF_AGENT} order by lot", *whose)


def expire(db: Database, fresh_since: float, spend_since: float) -> None:
    stale = "(lot is not null or asked_at is null) and seen_at < ?"
    db.execute(
        f"delete from readings where {stale} and asked_at is null and urgency < ?", [fresh_since, Urgency.ASKED_FOR]
    )
    db.execute(f"update readings set lot = null where {stale}", [fresh_since])
    db.execute("delete from model_spend where slot < ?", [spend_since])


def latest_read(db: Database, whose: Whose, since: float, most: int) -> list[ModelReading]:
    """Oldest first. A run that a member picked says nothing of how common a fault is."""
    query = f"""select * from readings where packed is not null and {_OF_AGENT} and seen_at > ?
        and (sampled or urgency < {Urgency.ASKED_FOR}) order by seen_at desc, run desc limit ?"""
    return [ModelReading(*row) for row in reversed(db.execute(query, [*whose, since, most]).fetchall())]


def count_read(db: Database, whose: Whose, since: float, until: float) -> int:
    query = f"select count(*) from readings where packed is not null and {_OF_AGENT} and seen_at between ? and ?"
    return int(db.execute(query, [*whose, since, until]).fetchone()[0])


def sample(db: Database, whose: Whose, check: str, since: float, until: float) -> tuple[int, int]:
    """How many runs of the sample have an alert of this check, and how many there are."""
    query = f"""select count(*) filter (where (select instr(alerts, ?) from runs where id = run)), count(*)
        from readings where packed is not null and sampled and {_OF_AGENT} and seen_at > ? and seen_at <= ?"""
    found: tuple[int, int] = db.execute(query, [check, *whose, since, until]).fetchone()
    return found


def charge(db: Database, whose: Whose, at: float, spend: Spend) -> None:
    db.execute(
        """insert into model_spend values (?, ?, ?, ?, ?, ?) on conflict (slot, agent, environment) do update set
        tokens = model_spend.tokens + excluded.tokens, requests = model_spend.requests + excluded.requests,
        draws = model_spend.draws + excluded.draws""",
        [at // SLOT_SECONDS * SLOT_SECONDS, *whose, *spend],
    )


def spent(db: Database, since: float, until: float) -> dict[Whose, Spend]:
    query = """select agent, environment, sum(tokens), sum(requests), sum(draws) from model_spend
        where slot >= ? and slot < ? group by 1, 2"""
    return {(agent, environment): Spend(*sums) for agent, environment, *sums in db.execute(query, [since, until])}


def health(db: Database) -> Health:
    return Health(*db.execute("select * from model_health").fetchone())


def set_health(db: Database, new: Health) -> None:
    db.execute("update model_health set failures = ?, trouble = ?, told_at = ?", new)


def _first(db: Database, condition: str, *values: object) -> ModelReading | None:
    row = db.execute(f"select * from readings where {condition} limit 1", values).fetchone()
    return ModelReading(*row) if row else None
