import json
from pathlib import Path

import click

from analyzers import Run, diagnose
from analyzers.minimal import minimise
from analyzers.traces import build_run, dump_run
from bot.commands.options import Failure, existing_db_option, file_config_option, reported
from bot.config import Config
from bot.store import Db, chains, database, reviews, runs, spans


@click.command()
@click.argument("trace_id")
@click.option("--minimal", is_flag=True, help="Only the fewest steps that still give the same finding.")
@existing_db_option
@file_config_option
def export(trace_id: str, minimal: bool, db: Path, config: Config) -> None:
    """Print a stored run in a form that `agentrun check` reads."""
    with reported():
        database.prepare(db)
    with database.connect(db) as connection:
        run = _stored_run(connection, trace_id)
    if minimal:
        settings = config.for_agent(run.agent, run.environment)
        if not diagnose(run, settings).findings:
            raise Failure(f"run {trace_id!r} has no finding of its own to keep")
        run = minimise(run, settings)
    click.echo(json.dumps(dump_run(run), indent=2))


def _stored_run(db: Db, trace_id: str) -> Run:
    trace = reviews.find(db, trace_id)
    if trace is None:
        raise Failure(f"no stored run has the trace id {trace_id!r}")
    stored = spans.load(db, [trace.id]) if trace.run is None else runs.spans_of(db, trace.run)
    if not stored:
        raise Failure(f"the content of run {trace_id!r} has expired")
    try:
        run = build_run(stored, quiet=True, history=chains.history(db, trace.id))
    except Exception as error:
        raise Failure(f"run {trace_id!r} cannot be read: {error!r}") from error
    if run is None:
        raise Failure(f"trace {trace_id!r} holds no agent's steps")
    return run
