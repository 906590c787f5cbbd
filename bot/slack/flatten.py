"""Blocks as running text, for the terminal and for a workspace that rejects them. Buttons are left out."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bot.logs import printable
from bot.slack.text import escape, unlinked

Spell = Callable[[dict[str, Any]], str]

_FORMATTING = re.compile(r"`+([^`]*)`+|\*([^*\n]+)\*|<[^<>|]*\|([^<>]*)>|<(?:!subteam\^|@)(\w+)>")


def as_markup(blocks: Sequence[dict[str, Any]]) -> str:
    return unlinked(_flatten(blocks, lambda text: text["text"] if text["type"] == "mrkdwn" else escape(text["text"])))


def as_text(blocks: Sequence[dict[str, Any]]) -> str:
    return printable(_flatten(blocks, lambda text: _bare(text["text"]) if text["type"] == "mrkdwn" else text["text"]))


def _flatten(blocks: Sequence[dict[str, Any]], spell: Spell) -> str:
    return "\n".join(line for block in blocks for line in _lines(block, spell))


def _lines(block: dict[str, Any], spell: Spell) -> Iterator[str]:
    match block["type"]:
        case "header" | "section":
            yield from (spell(text) for text in (block.get("text"), *block.get("fields", ())) if text)
        case "context":
            yield "  ".join(map(spell, block["elements"]))
        case "actions":
            for element in block["elements"]:
                for option in element["options"] if element["type"] == "checkboxes" else ():
                    box = "☑" if option in element.get("initial_options", ()) else "☐"
                    yield " ".join([box, *(spell(option[part]) for part in ("text", "description") if part in option)])
        case "data_visualization":
            lines = [block["title"]] + [
                f"{series['name']}: " + ", ".join(f"{point['label']} {point['value']:,}" for point in series["data"])
                for series in block["chart"]["series"]
            ]
            yield from (spell({"type": "plain_text", "text": line}) for line in lines)


def _bare(markup: str) -> str:
    def content(match: re.Match[str]) -> str:
        code, bold, label, member = match.groups("")
        return code + label + (member and f"@{member}") + (bold and _FORMATTING.sub(content, bold))

    return html.unescape(_FORMATTING.sub(content, markup)).replace("\u2060", "")
