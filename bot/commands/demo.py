import asyncio
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import aiohttp
import click

from bot.app import Bot
from bot.config import Config
from bot.logs import set_up_output
from bot.slack.answers import Answers
from bot.slack.blocks import SlackMessage
from bot.slack.membership import Reader
from bot.slack.render import render
from bot.slack.terminal import Terminal, print_message
from bot.store import Store
from bot.store.outbox import ALERT, Item, Receipt

EXAMPLES = Path(__file__).parents[1] / "examples"


@click.command()
def demo() -> None:
    """Show the bot at work on example runs. It is the real server, on a scratch database."""
    set_up_output()
    channel = _Channel()
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "demo.db")) as store:
        # No environment: the demo must reach neither the user's Slack nor their sources.
        asyncio.run(_show(Bot(store, Config(), env={}, chat=channel), channel))


class _Channel(Terminal):
    """Keeps each alert as it was last edited, as Slack would show it."""

    def __init__(self) -> None:
        self.alerts: dict[int, SlackMessage] = {}

    async def send(self, item: Item) -> Receipt:
        if item.kind == ALERT:
            self.alerts[item.id] = render(item)
        return Receipt("", "kept")


async def _show(bot: Bot, channel: _Channel) -> None:
    loop, hidden_error = (
        json.loads((EXAMPLES / name).read_bytes()) for name in ("1-loop.json", "2-ignored-error.json")
    )
    stories = {
        "A loop": [[loop]],
        "A failure that the agent hid": [[hidden_error]],
        "An outage: 40 good runs, and then 8 in which the agent only apologises": [
            [_parcel_run(number, is_down=False) for number in range(40)],
            [_parcel_run(number, is_down=True) for number in range(40, 48)],
        ],
        "A bad release: 60 good runs, and then 20 with a cheaper model": [
            [_refund_run(number, is_new=False) for number in range(60)],
            [_refund_run(number, is_new=True) for number in range(60, 80)],
        ],
    }
    async with bot.serving("127.0.0.1", 0) as port, aiohttp.ClientSession(raise_for_status=True) as http:
        for heading, requests in stories.items():
            _heading(heading)
            for runs in requests:
                async with http.post(f"http://127.0.0.1:{port}/v1/runs", json=runs):
                    await bot.drain(seconds=30)
            while channel.alerts:
                print_message(channel.alerts.pop(min(channel.alerts)))
        _heading("/agentrun incidents")
        answers = Answers(bot.config, bot.store, bot.fetch, Reader(bot.config, _is_member), time.time())
        print_message(await answers.to("incidents"))
    click.echo("Next: `agentrun check FILE` diagnoses a trace of your own, and `agentrun serve` runs the bot.")


def _parcel_run(number: int, *, is_down: bool) -> dict[str, Any]:
    parcel = f"PX-{20400 + number}"
    result = {"error": "503 Service Unavailable"} if is_down else {"parcel": parcel, "status": "delivered"}
    reply = "Sorry, I cannot reach the tracking service just now." if is_down else f"{parcel} was delivered."
    steps = [
        {"kind": "tool", "name": "track_parcel", "input": {"parcel": parcel}, "output": result},
        {"kind": "model", "output": reply},
    ]
    return _run("parcel-desk", number, f"Where is {parcel}?", steps)


def _refund_run(number: int, *, is_new: bool) -> dict[str, Any]:
    """In the new release, one run in three confirms a refund without making it."""
    order = f"ORD-{7100 + number}"
    found = {"kind": "tool", "name": "find_order", "input": {"order": order}, "output": {"status": "returned"}}
    refund = {"kind": "tool", "name": "refund_order", "input": {"order": order}, "output": {"refunded": True}}
    reply = {"kind": "model", "model": "gpt-4o-mini" if is_new else "gpt-4o", "output": f"I have refunded {order}."}
    steps = [found, reply] if is_new and number % 3 == 0 else [found, refund, reply]
    fields = {"release": "1.5.0" if is_new else "1.4.0", "tools": ["find_order", "refund_order"]}
    return _run("refund-agent", number, f"Please refund {order}.", steps) | fields


def _run(agent: str, number: int, question: str, steps: list[Any]) -> dict[str, Any]:
    labels = {"trace_id": f"{agent}-{number}", "agent": agent, "user_id": f"customer-{number}"}
    return labels | {
        "environment": "production",
        "instructions": "Help the customer.",
        "input": question,
        "steps": steps,
    }


async def _is_member(_channel: str) -> bool:
    return True


def _heading(text: str) -> None:
    click.secho(f"── {text}\n", fg="cyan", bold=True)
