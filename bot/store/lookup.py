"""Finding runs by what a person knows of them: an id of some kind, or words of the user's message."""

from collections.abc import Sequence

from sqlite_utils import Database

from analyzers.traces import normal_id
from bot.store import reviews
from bot.store.agents import Agent
from bot.store.reviews import Trace
from bot.store.runs import RECORD_COLUMNS, WORD_BREAK, RunRecord, search_term, searchable, to_record

# Each word is one more list of matches to walk, and this many single out any message.
MAX_WORDS = 12


def by_id(db: Database, spelling: str, limit: int) -> list[Trace]:
    """The trace with this id; or else those with it as their request id, or as the id of one of their steps."""
    if trace := reviews.find(db, spelling):
        return [trace]
    queries = (
        """select traces.trace_id from runs join traces using (id)
        where request_id = ? order by runs.id desc limit ?""",
        """select trace_id from spans join traces on traces.id = trace
        where replace(lower(span_id), '-', '') = ? and length(span_id) >= 32 limit ?""",
    )
    return next(filter(None, (_traces(db, query, normal_id(spelling), limit) for query in queries)), [])


def by_prefix(db: Database, spelling: str, limit: int) -> list[Trace]:
    """Traces whose ids begin this way, one for each run."""
    prefix = normal_id(spelling)
    if not prefix:
        return []
    found: dict[int, str] = {}
    query = "select coalesce(run, id), trace_id from traces where trace_id between ? and ? order by trace_id"
    for run, trace_id in db.execute(query, [prefix, f"{prefix}\U0010ffff"]):
        found.setdefault(run, trace_id)
        if len(found) == limit:
            break
    return [trace for trace_id in found.values() if (trace := reviews.find(db, trace_id))]


def search(db: Database, words: str, agents: Sequence[Agent], limit: int) -> list[tuple[RunRecord, str]]:
    """The newest runs of these agents whose user said all the words, each with what the user said."""
    # In double quotes a word is only ever a word; a NUL would end the query early.
    escaped = searchable(words).replace('"', '""').replace("\0", " ")
    phrases = [f'"{word}"' for word in escaped.split()[:MAX_WORDS]]
    if not phrases or not agents:
        return []
    terms = " OR ".join(search_term(agent.name, agent.environment) for agent in agents)
    rows = db.execute(
        f"""select {RECORD_COLUMNS}, text from questions join runs on runs.id = questions.rowid
        where questions match ? order by questions.rowid desc limit ?""",
        [f"text: ({' '.join(phrases)}) AND agent: ({terms})", limit],
    )
    return [(to_record(row[:-1]), row[-1].replace(WORD_BREAK, "")) for row in rows]


def kept_of(db: Database, run: int) -> tuple[bool, str]:
    """Whether the run's spans are still stored, and what its user said."""
    has_spans, question = db.execute(
        """select exists (select 1 from traces where run = :run and spans > 0),
        (select text from questions where rowid = :run)""",
        {"run": run},
    ).fetchone()
    return bool(has_spans), (question or "").replace(WORD_BREAK, "")


def _traces(db: Database, query: str, *values: object) -> list[Trace]:
    return [trace for (trace_id,) in db.execute(query, values).fetchall() if (trace := reviews.find(db, trace_id))]
