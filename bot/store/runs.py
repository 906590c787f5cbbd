"""Diagnosed runs."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec
from sqlite_utils import Database

from analyzers import Diagnosis, Ending, PastRun, Run
from analyzers.diagnosis import Waste
from analyzers.history import HISTORY_RUNS
from analyzers.traces import Span, normal_id
from bot.store import readings, reviews, spans
from bot.store.database import upsert

# Enough to find a run by; a pasted document would only bloat the index.
SEARCHED_CHARACTERS = 2000

# Thai, Chinese, Japanese and Korean do not set each word apart. Each letter is indexed as a word of a phrase.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
WORD_BREAK = "\u200b"

RECORD_COLUMNS = "runs.id, runs.environment, runs.url, runs.seen_at, runs.diagnosis, ran_at, user_id, session_id"

_encode = msgspec.msgpack.Encoder().encode
_decode_diagnosis = msgspec.msgpack.Decoder(Diagnosis).decode
_decode_past = msgspec.msgpack.Decoder(PastRun).decode


class Version(NamedTuple):
    """What an agent ran with. Each is empty where the trace does not say."""

    release: str = ""
    model: str = ""
    prompt: str = ""  # A fingerprint, as is the next.
    toolset: str = ""


class RunRecord(msgspec.Struct):
    id: int
    environment: str
    url: str
    seen_at: float
    diagnosis: Diagnosis
    ran_at: float | None = None  # When it ended, by its own clock.
    user_id: str = ""
    session_id: str = ""

    @property
    def shown_id(self) -> str:
        return reviews.shown_id(self.diagnosis.trace_id, self.id)


class RunRow(NamedTuple):
    """A run as it is written, which a worker prepares."""

    columns: dict[str, object]
    question: str
    agent_term: str


def to_record(row: tuple[Any, ...]) -> RunRecord:
    """From a row of `RECORD_COLUMNS`."""
    return RunRecord(row[0], row[1], row[2], row[3], _decode_diagnosis(row[4]), *row[5:])


def row_of(record: RunRecord, run: Run, past: PastRun, version: Version) -> RunRow:
    columns = {
        "id": record.id,
        "trace_id": run.trace_id,
        "request_id": normal_id(run.request_id) or None,
        "agent": run.agent,
        "environment": record.environment,
        "url": record.url,
        "seen_at": record.seen_at,
        "ran_at": record.ran_at,
        "turn_at": run.start or record.seen_at,
        "user_id": record.user_id,
        "session_id": record.session_id,
        "ending": run.ending.value,
        "past": _encode(past),
        **version._asdict(),
        **_columns_of(record.diagnosis),
    }
    return RunRow(columns, searchable(run.question[:SEARCHED_CHARACTERS]), search_term(run.agent, run.environment))


def save(db: Database, row: RunRow) -> None:
    upsert(db, "runs", row.columns)
    statement = "replace into questions (rowid, text, agent) values (?, ?, ?)"
    db.execute(statement, [row.columns["id"], row.question, row.agent_term])


def set_diagnosis(db: Database, run: int, diagnosis: Diagnosis) -> None:
    columns = _columns_of(diagnosis)
    db.execute(f"update runs set {', '.join(f'{name} = ?' for name in columns)} where id = ?", [*columns.values(), run])


def _columns_of(diagnosis: Diagnosis) -> dict[str, object]:
    def checks(severity: str) -> str | None:
        return ",".join(sorted({f.check for f in diagnosis.findings if f.severity == severity})) or None

    loop = next((finding for finding in diagnosis.alerts if finding.check == "loop"), None)
    waste = (loop and loop.waste) or Waste()
    return {
        "has_content": diagnosis.has_content,
        "alert_family": diagnosis.lead and diagnosis.lead.family,
        "alerts": checks("alert"),
        "notes": checks("note"),
        "loop_cause": loop and (loop.cause or ""),
        "wasted_tokens": waste.tokens,
        "wasted_seconds": waste.seconds,
        "wasted_cost": waste.cost,
        "cost": diagnosis.cost,
        "diagnosis": _encode(diagnosis),
    }


def searchable(text: str) -> str:
    return _UNSPACED.sub(rf"{WORD_BREAK}\g<0>{WORD_BREAK}", text)


def search_term(agent: str, environment: str) -> str:
    """An agent as one word of the search index. Digits, which no stemmer shortens."""
    return str(int.from_bytes(hashlib.blake2b(_encode([agent, environment]), digest_size=8).digest()))


def delete(db: Database, run: int) -> None:
    for table, column in ("runs", "id"), ("questions", "rowid"), ("tool_uses", "run"), ("cases", "run"):
        db.execute(f"delete from {table} where {column} = ?", [run])
    readings.delete(db, run)


def drop_content(db: Database, run: int) -> None:
    drop_quotes(db, run)
    db.execute("update runs set user_id = '', session_id = '' where id = ? and user_id || session_id != ''", [run])
    db.execute("delete from questions where rowid = ?", [run])


def drop_quotes(db: Database, run: int) -> None:
    readings.drop_quotes(db, run)
    if (record := get(db, run)) and (bare := record.diagnosis.without_content()) != record.diagnosis:
        set_diagnosis(db, run, bare)


def get(db: Database, run: int) -> RunRecord | None:
    row = db.execute(f"select {RECORD_COLUMNS} from runs where id = ?", [run]).fetchone()
    return to_record(row) if row else None


def find(db: Database, trace_id: str) -> RunRecord | None:
    """The run that a trace belongs to."""
    trace = reviews.find(db, trace_id)
    return get(db, trace.run) if trace and trace.run else None


def traces_of(db: Database, run: int) -> list[int]:
    return [trace for (trace,) in db.execute("select id from traces where run = ?", [run])]


def spans_of(db: Database, run: int) -> list[Span]:
    """Empty once the run's content has expired."""
    return spans.load(db, traces_of(db, run))


def recent(db: Database, agent: str, environment: str) -> dict[int, PastRun]:
    """An agent's latest ended runs by their ids, oldest first."""
    rows = db.execute(
        "select id, past from runs where agent = ? and environment = ? and ending != ? order by seen_at desc limit ?",
        [agent, environment, Ending.RUNNING, HISTORY_RUNS],
    ).fetchall()
    return {run: _decode_past(past) for run, past in reversed(rows)}


def count_since(db: Database, agent: str, environment: str, since: float, most: int) -> int:
    query = "select count(*) from (select 1 from runs where agent = ? and environment = ? and seen_at >= ? limit ?)"
    return int(db.execute(query, [agent, environment, since, most]).fetchone()[0])
