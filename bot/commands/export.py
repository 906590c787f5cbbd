import json
from pathlib import Path

import click

from analyzers import Run, diagnose
from analyzers.minimal import minimise
from analyzers.traces import build_run, dump_run
from bot.commands.options import Failure, existing_db_option, file_config_option, reported
from bot.config import Config
from bot.store import Db, Store, cases, database, reviews, runs, sessions, spans


@click.command()
@click.argument("trace_id", required=False)
@click.option("--wrong", is_flag=True, help="Every run that was marked as wrong, one a line, in place of one run.")
@click.option("--minimal", is_flag=True, help="Only the fewest steps that still give the same finding.")
@existing_db_option
@file_config_option
def export(trace_id: str | None, wrong: bool, minimal: bool, db: Path, config: Config) -> None:
    """Print a stored run in a form that `agentrun check` reads."""
    if bool(trace_id) == wrong:
        raise click.UsageError("give either a trace id or --wrong")
    with reported(), Store(db) as store:
        store.opened.result()
    with database.connect(db) as connection:
        for name in [trace_id] if trace_id else cases.trace_ids(connection):
            run = _stored_run(connection, name)
            settings = config.for_agent(run.agent, run.environment)
            if minimal and diagnose(run, settings).findings:
                run = minimise(run, settings)
            elif minimal and not wrong:
                raise Failure(f"run {name!r} has no finding of its own to keep")
            click.echo(json.dumps(dump_run(run), indent=None if wrong else 2))


def _stored_run(db: Db, trace_id: str) -> Run:
    trace = reviews.find(db, trace_id)
    if trace is None:
        raise Failure(f"no stored run has the trace id {trace_id!r}")
    if not trace.spans:
        raise Failure(f"the content of run {trace_id!r} has expired")
    record = runs.find(db, trace_id)
    try:
        run = sessions.read(db, record) if record else build_run(spans.load(db, [trace.id]), quiet=True)
    except Exception as error:
        raise Failure(f"run {trace_id!r} cannot be read: {error!r}") from error
    if run is None:
        raise Failure(f"trace {trace_id!r} holds no agent's steps")
    return run
