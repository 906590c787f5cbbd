"""Messages and their blocks, inside Slack's limits.

Constructors take any text and keep it literal, but for those with `markup` parameters: these take mrkdwn, in which
whatever came from outside has been through `escape`, `code` or `preformatted` of `bot.slack.text`.
"""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from bot.logs import printable
from bot.privacy import mask
from bot.slack.flatten import as_markup
from bot.slack.text import (
    TEXT_LIMIT,
    clip_markup,
    escape_outside_blocks,
    literal,
)

Block = dict[str, Any]
Part = Block | list[Block] | None  # Of a message: a block, several, or nothing.

MAX_BLOCKS = 50
LABEL_LIMIT = 75
VALUE_LIMIT = 2000
FALLBACK_BYTES = 4000  # What chat.update accepts.

_OUR_TOKENS = re.compile("<[^<>]*>")
_MAY_AUTOLINK = re.compile(r"[@#]|:/|[.:][^\W\d]|(\.\d+){3}")  # A member, channel, address, domain or IP address.
_WEB_ADDRESS = re.compile(r"https?://[^\s<>|\"/?#@\\]+([/?#][^\s<>|\"]*)?", re.IGNORECASE)


@dataclass(frozen=True)
class SlackMessage:
    text: str  # What a notification shows, as mrkdwn.
    blocks: list[Block]

    @property
    def fallback(self) -> str:
        """All of it as one mrkdwn text, for when Slack rejects the blocks."""
        markup = as_markup(self.blocks)
        fitting = markup.encode()[: FALLBACK_BYTES - len("…".encode())].decode(errors="ignore")
        return clip_markup(markup, len(fitting))


def message(summary: str, *parts: Part) -> SlackMessage:
    """`summary` is literal."""
    return SlackMessage(escape_outside_blocks(summary, 500), _blocks(parts)[:MAX_BLOCKS])


def modal(title: str, *parts: Part, **fields: Any) -> Block:
    return {"type": "modal", "title": plain_text(title, 24), "blocks": _blocks(parts)[:100], **fields}


def notice_view(text: str) -> Block:
    return modal("agentrun", paragraph(text))


def plain_text(text: str, limit: int = TEXT_LIMIT) -> Block:
    # Slack rejects an empty text.
    return {"type": "plain_text", "text": literal(text, limit).strip() or "–", "emoji": False}


def mrkdwn(markup: str, limit: int = TEXT_LIMIT) -> Block:
    text = clip_markup(markup, limit).strip() or "–"
    # Only where it makes a difference: some viewers of blocks take verbatim to mean that there is no formatting.
    return {"type": "mrkdwn", "text": text, "verbatim": bool(_MAY_AUTOLINK.search(_OUR_TOKENS.sub("", text)))}


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(" ".join(text.split()), 150)}


def paragraph(text: str, limit: int = TEXT_LIMIT) -> Block:
    return {"type": "section", "text": plain_text(text, limit)}


def small_print(text: str, limit: int = TEXT_LIMIT) -> Block:
    return {"type": "context", "elements": [plain_text(text, limit)]}


def section(markup: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": mrkdwn(markup)} | ({"accessory": accessory} if accessory else {})


def fields(*markups: str) -> Block:
    return {"type": "section", "fields": [mrkdwn(markup, 2000) for markup in markups[:10]]}


def context(*markups: str) -> Block:
    return {"type": "context", "elements": [mrkdwn(markup) for markup in markups[:10]]}


def divider() -> Block:
    return {"type": "divider"}


def actions(*elements: Block | None) -> Block | None:
    present = [element for element in elements if element]
    return {"type": "actions", "elements": present[:25]} if present else None


def button(label: str, action_id: str, value: str, style: str = "") -> Block:
    element = {"type": "button", "text": plain_text(label, LABEL_LIMIT), "action_id": action_id}
    optional = {"value": printable(value)[:VALUE_LIMIT], "style": style}
    return element | {key: setting for key, setting in optional.items() if setting}


def open_trace_button(url: str) -> Block | None:
    """Only for an http(s) address, and one without personal data, since masking it would break the link."""
    if len(url) > TEXT_LIMIT or url != printable(url) or not _WEB_ADDRESS.fullmatch(url):
        return None
    if mask(unquote(url)) != unquote(url):
        return None
    return button("Open trace", "open_trace", "") | {"url": url}


def show_steps_button(trace_id: str) -> Block:
    return button("Show steps", "show_steps", trace_id)


def option(label: str, value: str) -> Block:
    return {"text": plain_text(label, LABEL_LIMIT), "value": value}


def _blocks(parts: tuple[Part, ...]) -> list[Block]:
    return [block for part in parts for block in (part if isinstance(part, list) else [part]) if block]
