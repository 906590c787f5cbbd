"""How findings spell figures and quote a trace."""

import re
import textwrap
from collections.abc import Sequence

_QUOTED = re.compile("“[^“”]*”")


def quote(text: str, limit: int = 160) -> str:
    """Text from a trace, on one line, in the curly quotes by which `hide_quotes` knows it."""
    line = " ".join(text[: limit * 4].replace("“", '"').replace("”", '"').split())
    if len(line) > limit:
        # Cut between words: half an address would slip past the masking that comes later.
        line = textwrap.shorten(line, limit, placeholder="…", break_on_hyphens=False)
    return f"“{line}”"


def hide_quotes(text: str) -> str:
    return _QUOTED.sub("(hidden)", text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names as in a sentence: a, b and 4 more."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(values: Sequence[str]) -> str:
    """As many values as fit a phone's screen."""
    return listing([quote(value, 80) for value in values], 4)


def either(tools: Sequence[str]) -> str:
    """Up to three tools' names, for a line to paste into a prompt."""
    names = list(dict.fromkeys(tools))[:3]
    return " or ".join(filter(None, (", ".join(names[:-1]), *names[-1:]))) or "the tools"


def prompt_line(line: str) -> str:
    return f'Add to the prompt: "{line}"'


def how_often(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")
