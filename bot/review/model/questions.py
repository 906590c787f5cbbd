"""All that ever leaves for the model is made here. Secrets were stripped when the run arrived."""

from pathlib import Path

from analyzers import Diagnosis, Run
from analyzers.model import Question, question_for
from bot.config import Config
from bot.privacy import numbering_mask
from bot.review.examine import CUT_SHORT
from bot.store import Db, database, reviews, runs, sessions


def question_about(run: Run, diagnosis: Diagnosis, config: Config) -> Question | None:
    if not config.asks_model(run.agent, run.environment):
        return None
    settings = config.for_agent(run.agent, run.environment)
    return question_for(
        run, diagnosis, settings, settings.watches, numbering_mask(), config.model_limits.request_tokens
    )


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
