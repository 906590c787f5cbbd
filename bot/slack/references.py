"""Reading what a person typed or pasted after /agentrun. A link is only read, never followed."""

import html
import re
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

_SLACK_LINK = re.compile(r"<(?:(https?://[^<>|]*)(?:\|[^<>]*)?|[a-z]+:[^<>|]*\|([^<>]*))>", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>|`]+", re.IGNORECASE)
_WRAPPING = " \n`'\"“”‘’<>()[]{}*_~.,;:!?"
# Where Langfuse, LangSmith and Phoenix put an id, the trace's own before one that may be a step's.
_TRACE_PARAMETERS = ("trace_id", "traceid", "peeked_trace", "peek")
_BEFORE_ID_IN_PATH = {"traces", "trace", "spans", "r", "run", "runs"}


def as_typed(text: str) -> str:
    """Undo what Slack does to a command's text: it marks up links, addresses and numbers, and escapes & < >."""
    plain = _SLACK_LINK.sub(lambda link: link[1] or link[2], text)
    # Only these three: `html.unescape` on the whole would read "&timestamp=" in a link as a multiplication sign.
    plain = re.sub("&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), plain)
    return plain.encode(errors="replace").decode().replace("\0", " ").strip()


def unwrapped(text: str) -> str:
    return text.strip(_WRAPPING)


def ids_in(typed: str) -> list[str]:
    """The ids that the text may stand for, the likeliest first."""
    if address := _ADDRESS.search(typed):
        ids = _ids_in_address(unwrapped(address[0]))
    else:
        # An id of a sender's own making may really begin with a bracket, or with "0x".
        bare = unwrapped(unwrapped(typed).removeprefix("/agentrun"))
        ids = [typed, bare, bare.removeprefix("0x")]
    return list(dict.fromkeys(filter(None, ids)))


def _ids_in_address(address: str) -> list[str]:
    try:
        parts = urlsplit(address)
    except ValueError:
        return []
    query = {name.lower(): value for name, value in parse_qsl(parts.query)}
    path = [unquote(segment) for segment in parts.path.split("/") if segment]
    named = [query[name] for name in _TRACE_PARAMETERS if name in query]
    in_path = [segment for before, segment in pairwise(path) if before in _BEFORE_ID_IN_PATH]
    return [*named, *in_path[-1:]] or path[-1:]
