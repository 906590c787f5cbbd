import asyncio
import math
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from analyzers.wording import count
from bot.alerts.faults import finding_for
from bot.commands.options import Failure, db_option, file_config_option, reported
from bot.commands.printing import one_line
from bot.config import TERMINAL, Config, seconds_in
from bot.logs import set_up_output
from bot.review.backtest import Arrival, arrivals, replay
from bot.slack.messages.figures import amounts
from bot.sources.pollers import Pollers, SourceError
from bot.store import Db, Store, counters, incidents, readings, runs
from bot.workers import Workers


def _seconds(_context: click.Context, _parameter: click.Parameter, text: str) -> float:
    seconds = seconds_in(text)
    if seconds is None:
        raise click.BadParameter(f"{text!r} is not a length of time such as 90m, 12h, 7d or 2w")
    return seconds


@click.command()
@click.option("--since", "seconds", default="7d", show_default=True, callback=_seconds, help="How far back to go.")
@db_option
@file_config_option
def backtest(seconds: float, db: Path, config: Config) -> None:
    """Show the incidents that history would have raised. It reads stored and polled runs, and posts nothing."""
    set_up_output()
    with reported(), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        polled, scratch = (stack.enter_context(Store(folder / name)) for name in ("polled.db", "scratch.db"))
        stored = stack.enter_context(Store(db)) if db.exists() else None
        asyncio.run(_backtest(stored, polled, scratch, config, max(time.time() - seconds, 0)))


async def _backtest(stored: Store | None, polled: Store, scratch: Store, config: Config, since: float) -> None:
    with Progress(console=Console(stderr=True), transient=True) as progress:
        async with AsyncExitStack() as cleanup:
            pollers = Pollers(polled, config, cleanup.enter_context(Workers()))
            cleanup.push_async_callback(pollers.close)
            if not stored and not pollers.names:
                raise Failure("there is no history: name a database with --db, or set a source's variables")
            history = await _poll(pollers, polled, since, progress)
        history += await arrivals(stored, since) if stored else []
        bar = progress.add_task("Diagnosing", total=len(history))
        await replay(history, scratch, config, lambda: progress.advance(bar))
    click.echo(await scratch.read(_report, config))


async def _poll(pollers: Pollers, store: Store, since: float, progress: Progress) -> list[Arrival]:
    bars = {name: progress.add_task(f"Fetching from {name}", total=1) for name in pollers.names}
    try:
        await pollers.backfill(since, time.time(), lambda name, done: progress.update(bars[name], completed=done))
    except SourceError as error:
        raise Failure(one_line(str(error))) from error
    return await arrivals(store, since)


def _report(db: Db, config: Config) -> str:
    raised = incidents.raised(db)
    diagnosed = counters.totals(db).get("runs_diagnosed", 0)
    lines = [f"{count(diagnosed, 'run')} would have raised {count(len(raised), 'incident')}. Nothing was posted."]
    if config.model:
        spent, trouble = readings.spent(db, 0, math.inf).values(), readings.health(db).trouble
        asked, tokens = sum(spend.requests for spend in spent), sum(spend.tokens for spend in spent)
        lines.append(f"The model was asked about {count(asked, 'run')}, for {count(tokens, 'token')}.")
        lines += [f"It left runs not checked: {trouble}."] if trouble else []
    for incident in raised:
        example = runs.get(db, incident.example) if incident.example else None
        wasted = amounts(incident.wasted_tokens, incident.wasted_seconds, incident.wasted_cost)
        facts = [
            f"{incident.check} ({incident.cause})" if incident.cause else incident.check,
            f"{count(incident.runs, 'run')} from {time.strftime('%b %d %H:%M', time.localtime(incident.first_at))}",
            incident.environment,
            wasted and f"{wasted} wasted",
            incident.channel != TERMINAL and f"to {incident.channel}",
            example and f"such as {example.diagnosis.trace_id}",
        ]
        lines += ["", click.style(one_line(f"{incident.agent} {incident.headline}"), bold=True)]
        lines.append("  " + one_line(" · ".join(str(fact) for fact in facts if fact)))
        if example and (finding := finding_for(incident, example.diagnosis)):
            lines.append("  " + one_line(finding.summary))
    return "\n".join(lines)
