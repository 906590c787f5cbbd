"""The fixes of an alert, as boxes that anyone can tick."""

import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from bot.slack.blocks import LABEL_LIMIT, Block, option, plain_text, section, small_print
from bot.slack.text import literal

TICK = "tick"
MAX_FIXES = 5  # More would push the buttons off a phone's screen. /agentrun shows them all.
FIX_LIMIT = 700

_BREAKS = (re.compile(r"(?<=:) "), re.compile(r"(?<=[.;]) "), re.compile(r"(?<=,) "), re.compile(" "))


def checklist(message: int, fixes: Sequence[str], ticked: Collection[str]) -> list[Block]:
    """A box has room for a label and one line. A longer fix goes on in small print, below the boxes up to its own."""
    blocks = [section("*Fix*")] if fixes else []
    options: list[Block] = []
    for key, fix in {_key(fix): fix for fix in fixes[:MAX_FIXES]}.items():
        label, rest = _split(literal(" ".join(fix.split()), FIX_LIMIT))
        options.append(option(label, key))
        if len(rest) > LABEL_LIMIT:
            blocks += [_boxes(message, options, ticked), small_print(rest)]
            options = []
        elif rest:
            options[-1]["description"] = plain_text(rest, LABEL_LIMIT)
    return [*blocks, _boxes(message, options, ticked)] if options else blocks


def read_ticks(action: dict[str, Any]) -> tuple[int, list[str], list[str]]:
    """From a click on a box: its message, the keys of the boxes in its group, and of those now ticked."""
    message, *keys = action["block_id"].replace("+", "").split()
    return int(message), keys, [chosen["value"] for chosen in action["selected_options"] if chosen["value"] in keys]


def _boxes(message: int, options: list[Block], ticked: Collection[str]) -> Block:
    element: Block = {"type": "checkboxes", "action_id": TICK, "options": options}
    if initial := [option for option in options if option["value"] in ticked]:
        element["initial_options"] = initial
    # Slack keeps showing each reader's own ticks until the block's id changes, so the id changes with the ticks.
    keys = [option["value"] + "+" * (option in initial) for option in options]
    return {"type": "actions", "block_id": " ".join([str(message), *keys]), "elements": [element]}


def _key(fix: str) -> str:
    return f"{zlib.crc32(fix.encode(errors='replace')):08x}"


def _split(fix: str) -> tuple[str, str]:
    """At the most natural break that leaves a label short enough."""
    if len(fix) <= LABEL_LIMIT:
        return fix, ""
    for pattern in _BREAKS:
        if breaks := [found.start() for found in pattern.finditer(fix, 12, LABEL_LIMIT + 1)]:
            at = breaks[0] if pattern is _BREAKS[0] else breaks[-1]
            return fix[:at], fix[at + 1 :]
    return fix[:LABEL_LIMIT], fix[LABEL_LIMIT:]
