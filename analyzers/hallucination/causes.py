"""What may stand behind an invented answer."""

from typing import NamedTuple

from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.text.english import is_english
from analyzers.hallucination.vague_instructions import GOAL, missing_from

# The likeliest first. Their checks run before those that ask.
_NOTES = ("cached-answer", "weak-retrieval", "truncated-context")


class Cause(NamedTuple):
    name: str | None
    summary: str
    fixes: list[str]


def cause_behind(evidence: Evidence, otherwise: str) -> Cause:
    """`otherwise` is the sentence to give when no note explains the answer."""
    notes = {finding.check: finding for finding in evidence.findings}
    for name in _NOTES:
        if name in notes:
            return Cause(name, notes[name].summary, notes[name].fixes[:1])
    prompt = evidence.prompt
    vague = prompt and is_english(prompt) and GOAL in missing_from(prompt)
    if vague and not failures(evidence) and "vague-instructions" not in evidence.settings.disabled_checks:
        return Cause("vague-instructions", f"{otherwise} Its prompt gives it no specific goal.", [])
    return Cause(None, otherwise, [])
