"""All that ever leaves for the model is made here. Secrets were stripped when the run arrived."""

import re
from collections.abc import Callable
from pathlib import Path

from analyzers import Diagnosis, Run
from analyzers.model import Question, question_for
from bot.config import Config
from bot.privacy import mask
from bot.review.examine import CUT_SHORT
from bot.store import Db, database, reviews, runs, sessions

_TAG = re.compile(r"\[([a-z]+):[0-9a-f]{4,6}\]")


def question_about(run: Run, diagnosis: Diagnosis, config: Config) -> Question | None:
    if not config.asks_model(run.agent, run.environment):
        return None
    settings = config.for_agent(run.agent, run.environment)
    return question_for(run, diagnosis, settings, settings.watches, _masker(), config.model_limits.request_tokens)


def stored_question(db: Db, config: Config, run_id: int) -> Question | None:
    record = runs.get(db, run_id)
    run = record and sessions.read(db, record)
    if not record or not run:
        return None
    if any(trace.cut_short for trace in reviews.of_run(db, run_id)):
        run.gaps.append(CUT_SHORT)
    return question_about(run, record.diagnosis, config)


def question_in_worker(path: Path, config: Config, run_id: int) -> Question | None:
    with database.reader(path) as db:
        return stored_question(db, config, run_id)


def _masker() -> Callable[[str], str]:
    """Numbers the tags as they come. A run then always makes the same request, and no tag links two runs."""
    numbers: dict[str, int] = {}

    def masked(text: str) -> str:
        def numbered(tag: re.Match[str]) -> str:
            is_the_runs_own = tag[1] != "secret" and tag[0] in text
            return tag[0] if is_the_runs_own else f"[{tag[1]}:x{numbers.setdefault(tag[0], len(numbers) + 1)}]"

        return _TAG.sub(numbered, mask(text))

    return masked
