"""A worker's part in showing a run's steps, which means reading all of the run."""

from pathlib import Path

from bot.slack.blocks import Block, notice_view
from bot.slack.messages.steps import steps_view
from bot.store import database, sessions
from bot.store.runs import RunRecord


def stored_steps_view(path: Path, record: RunRecord, refusal: str, start: int | None, content_days: float) -> Block:
    with database.reader(path) as db:
        run = sessions.read(db, record)
    if run is None:
        return notice_view(f"This run's steps expired after {content_days:g} days. /agentrun still has its diagnosis.")
    return steps_view(run, record.diagnosis, record.shown_id, refusal=refusal, start=start)
