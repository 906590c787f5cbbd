import asyncio
import os
import time
from collections.abc import AsyncIterator
from pathlib import Path

import click

from bot.commands.options import config_option, db_option, reported
from bot.config import MODEL_VARIABLES, Config
from bot.logs import printable, set_up_output
from bot.privacy import scrub
from bot.review.model.probe import problem_with
from bot.slack.probe import Result, explain, probe_slack
from bot.sources.pollers import probe
from bot.store import Store, counters, outbox

MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


@click.command()
@config_option
@db_option
def doctor(config: Config, db: Path) -> None:
    """Test the set-up.

    Tries the Slack tokens, scopes and channels, each source and the model, and says how to mend what is wrong.
    Posts nothing. Exits with 1 if anything failed.
    """
    set_up_output()
    with reported():
        raise SystemExit(asyncio.run(_report(config, db if db.exists() else None)))


async def _report(config: Config, db: Path | None) -> int:
    failed = False
    async for result in _examine(config, db):
        mark, colour = MARKS[result.verdict]
        click.echo(f"{click.style(mark, colour)} {printable(scrub(f'{result.subject} – {result.detail}'))}")
        failed |= result.verdict == "failed"
    return int(failed)


async def _examine(config: Config, db: Path | None) -> AsyncIterator[Result]:
    async for result in probe_slack(config):
        yield result
    if db:  # Some errors show only when the server posts.
        with Store(db) as store:
            for channel, code in (await store.read(outbox.waiting)).blocked.items():
                yield Result(
                    f"Messages waiting for {channel}", "failed", f"the last attempt got {explain(code, channel)}"
                )
            for scope, dropped in (await store.read(counters.unread, time.time())).items():
                detail = f"{dropped:,} dropped, as none reads as an agent, a model or a tool; see docs/frameworks.md"
                yield Result(f"Spans from {scope}", "warning", detail)
    for source in await probe():
        yield Result(source.name, "ok" if source.ok else "failed", source.detail)
    if config.model:
        problem = await problem_with(config.model, config)
        detail = problem or "told a false reply from a true one, and quoted its source"
        yield Result(f"Model {config.model.name}", "failed" if problem else "ok", detail)
    elif any(os.environ.get(name) for name in MODEL_VARIABLES):
        yield Result("Model", "warning", "off, since it needs both AGENTRUN_MODEL and AGENTRUN_MODEL_URL")
