"""Where messages go when there is no Slack token."""

from contextlib import suppress

import click

from bot.config import TERMINAL
from bot.logs import printable
from bot.slack.blocks import SlackMessage
from bot.slack.flatten import as_text
from bot.slack.render import render
from bot.store.outbox import Item, Receipt


def print_message(message: SlackMessage, label: str = "") -> None:
    first, _, rest = as_text(message.blocks).partition("\n")
    heading = click.style(first, bold=True) + (f"  ({printable(label)})" if label else "")
    click.echo("\n  ".join([heading, *rest.splitlines()]) + "\n")


class Terminal:
    post_seconds = edit_seconds = 0.0

    async def send(self, item: Item) -> Receipt:
        if item.news or not item.ts:
            labels = ["updated" if item.ts else "", f"for {item.channel}" if item.channel != TERMINAL else ""]
            with suppress(BrokenPipeError):  # As in `| head`: the reader has gone for good.
                print_message(render(item), ", ".join(filter(None, labels)))
        return Receipt("", "printed")

    async def find(self, item: Item) -> None:
        return None
