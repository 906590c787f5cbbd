"""How findings cite a reply and its values."""

from collections.abc import Sequence

from analyzers.evidence.replies import Reply
from analyzers.wording import listing, quote

_LISTED = 4  # As many as fit a phone's screen. `Finding.values` has them all.


def quoted(values: Sequence[str]) -> str:
    return listing([quote(value, 80) for value in values], _LISTED)


def excerpt(reply: Reply, offset: int = 0) -> str:
    """The reply from the sentence at an offset on, for a private view."""
    start = reply.sentence_at(offset)[0] if offset < len(reply.prose) else 0
    return f"The reply: {quote(reply.prose[start:] or reply.text, 300)}"


def either(tools: Sequence[str]) -> str:
    """Up to three tools' names, for a line to paste into a prompt."""
    names = list(dict.fromkeys(tools))[:3]
    return " or ".join(filter(None, (", ".join(names[:-1]), *names[-1:]))) or "the tools"
