"""Amounts and shares, as short as a phone needs them."""

from collections import Counter
from collections.abc import Mapping

from analyzers.wording import duration, listing
from bot.slack.messages.evidence import AGENT_LIMIT
from bot.slack.text import clip, escape, literal


def amounts(tokens: float | None, seconds: float | None, cost: float | None) -> str:
    """Whichever of them are known and large enough to matter."""
    parts = [
        f"{_rounded(tokens)} tokens" if tokens and tokens >= 1 else "",
        duration(seconds) if seconds and seconds >= 0.1 else "",
        f"${cost:,.2f}" if cost and cost >= 0.005 else "",
    ]
    return clip(", ".join(filter(None, parts)), 100)


def dollars(amount: float) -> str:
    return clip(f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}", 20)


def by_count(counts: Mapping[str, int]) -> str:
    """The commonest few names, each with its count, as mrkdwn."""
    names = [f"{literal(name, AGENT_LIMIT)} ({number:,})" for name, number in Counter(counts).most_common()]
    return " ".join(escape(listing(names), 500).split())


def percent(part: float, whole: float) -> str:
    """Never rounded to none or all unless it is."""
    share = part / whole
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _rounded(number: float) -> str:
    if number < 10_000:
        return f"{number:,.0f}"
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{number / 1e6:,.1f}M"
