"""Text that stays text in Slack: no mention, link or formatting, and no personal data.

`literal` is for plain_text objects. `escape`, `code` and `preformatted` give mrkdwn. None returns more than its limit.
"""

import re
from datetime import UTC, datetime

from bot.logs import printable
from bot.privacy import mask

TEXT_LIMIT = 3000

_JOINER = "\u2060"  # Invisible, and enough to keep Slack from seeing a word as a link, mention or emoji.
_OPENS_MENTION_OR_LINK = re.compile(r"<(?=[!@#]|[a-zA-Z]{1,12}://|mailto:)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# mrkdwn has no escape character, so its markers become look-alikes. An underscore within a word is no marker.
_MARKERS = str.maketrans("*~`", "∗∼ˋ")
_UNDERSCORES = re.compile("_+")
_OPENS_EMOJI_OR_MENTION = re.compile(r"(?<!\w)(?::(?=[\w+-]{1,40}:)|@(?=\w))")
_MAKES_A_LINK = re.compile(r":(?=//)|(?<=\w)\.(?=[a-zA-Z]{2})")


def literal(text: str, limit: int = TEXT_LIMIT) -> str:
    # Masking comes before clipping, since half an address is no longer recognised.
    return clip(_OPENS_MENTION_OR_LINK.sub("‹", mask(printable(text))), limit)


def escape(text: str, limit: int = TEXT_LIMIT) -> str:
    """For mrkdwn in a block, whose constructor keeps Slack from making links of bare addresses."""
    text = _UNDERSCORES.sub(_unless_within_a_word, literal(text, limit).translate(_MARKERS))
    return clip_markup(_OPENS_EMOJI_OR_MENTION.sub(rf"\g<0>{_JOINER}", text).translate(_ENTITIES), limit)


def escape_outside_blocks(text: str, limit: int = TEXT_LIMIT) -> str:
    """For a message's own `text`, where Slack would make a link of a bare address or domain."""
    return clip_markup(unlinked(escape(text, limit)), limit)


def unlinked(markup: str) -> str:
    return _MAKES_A_LINK.sub(rf"\g<0>{_JOINER}", markup)


def code(text: str, limit: int = 200) -> str:
    return f"`{_in_backticks(' '.join(text.split()), limit - 2)}`"


def preformatted(text: str, limit: int = TEXT_LIMIT) -> str:
    return f"```{_in_backticks(text, limit - 6)}```"


def mention(slack_id: str) -> str:
    """Of a member or a user group, by an id from Slack or from the configuration."""
    return f"<!subteam^{slack_id}>" if slack_id.startswith("S") else f"<@{slack_id}>"


def when(timestamp: float) -> str:
    """A moment, which each reader sees in their own time zone."""
    moment = datetime.fromtimestamp(timestamp, UTC)
    return f"<!date^{timestamp:.0f}^{{date_short_pretty}} {{time}}|{moment:%b} {moment.day} {moment:%H:%M} UTC>"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_markup(markup: str, limit: int) -> str:
    """Leaves no half of an entity, mention or date."""
    if len(markup) <= limit:
        return markup
    return re.sub(r"(&\w{0,3}|<[^<>]*)\Z", "", markup[: limit - 1]) + "…"


def _in_backticks(text: str, limit: int) -> str:
    return clip_markup(literal(text, limit).replace("`", "ˋ").translate(_ENTITIES), limit) or " "


def _unless_within_a_word(match: re.Match[str]) -> str:
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    return match[0] if before.isalnum() and after.isalnum() else "ˍ" * len(match[0])
