import asyncio
import tempfile
import time
from pathlib import Path

import aiohttp
import click

from bot.app import Bot
from bot.config import load_config
from bot.logs import set_up_output
from bot.slack.answers import Answers
from bot.slack.membership import Reader
from bot.slack.terminal import print_message
from bot.store import Store

EXAMPLES = Path(__file__).parents[1] / "examples"


@click.command()
def demo() -> None:
    """Show the bot at work on example runs. It is the real server, on a scratch database."""
    set_up_output()
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "demo.db")) as store:
        # No environment: the demo must reach neither the user's Slack nor their sources.
        asyncio.run(_show(Bot(store, load_config(EXAMPLES / "settings.toml", env={}), env={})))


async def _show(bot: Bot) -> None:
    async with bot.serving("127.0.0.1", 0) as port, aiohttp.ClientSession(raise_for_status=True) as http:
        url, files = f"http://127.0.0.1:{port}/v1/runs", sorted(EXAMPLES.glob("*.json"))
        _heading(f"Sending {len(files)} runs to {url}. The healthy one will post nothing.")
        trace_ids = []
        for file in files:
            async with http.post(url, data=file.read_bytes()) as response:
                trace_ids += (await response.json())["trace_ids"]
        await bot.drain(seconds=30)
        answers = Answers(bot.config, bot.store, bot.fetch, Reader(bot.config, _is_member), time.time())
        for command in trace_ids[0][:8], "digest":
            _heading(f"/agentrun {command}")
            print_message(await answers.to(command))
    click.echo("Next: `agentrun check FILE` diagnoses a trace of your own, and `agentrun serve` runs the bot.")


async def _is_member(_channel: str) -> bool:
    return True


def _heading(text: str) -> None:
    click.secho(f"── {text}\n", fg="cyan", bold=True)
