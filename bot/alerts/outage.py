"""Telling when a tool is failing the same way for different agents."""

import zlib

from analyzers import Diagnosis, Finding

SLOW, DOWN = "slow", "5xx"
# An error opens with what kind it is, and goes on to what is particular to the call.
OPENING_WORDS = 3


def outage_of(diagnosis: Diagnosis, finding: Finding) -> str:
    """Equal for two findings if one fault of their tool would explain both. Empty if the tool is not at fault."""
    if finding.cause == "slow-tool":
        return SLOW
    if finding.family != "error" and finding.cause != "tool":
        return ""
    statuses = [group.status for group in diagnosis.outline if group.tool == finding.tool]
    status = next((status for status in statuses if status not in ("ok", "empty")), "")
    if status == "error":
        quoted = finding.summary.partition("“")[2].partition("”")[0]
        words = [word for word in quoted.lower().split() if not any(map(str.isdigit, word))]
        return f"error {zlib.crc32(' '.join(words[:OPENING_WORDS]).encode(errors='replace'))}"
    # A server that is down answers now 502 and now 503, but a 403 and a 404 have different causes.
    return DOWN if status.startswith("5") else status


def is_widespread(outage: str, agents: int) -> bool:
    """Two agents may each have a bad input or key of their own, but a server's error is not their doing."""
    return agents >= (2 if outage == DOWN else 3)
