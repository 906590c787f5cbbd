"""Why an agent looped."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.repeats import MUCH_LATER
from analyzers.evidence.progress.signals import is_receipt, is_still_wrong
from analyzers.evidence.progress.tracker import progress
from analyzers.evidence.progress.variation import words
from analyzers.evidence.turns import closing_turn
from analyzers.loop.forgetting import sign_of_forgetting
from analyzers.loop.series import Series

_ASKS_FOR_A_FACT = re.compile(r"\W{0,3}(?:what|when|where|which|who|how|is|are|has|have|does|did)\b", re.IGNORECASE)
_VALUE = re.compile(r"\b\w++(?![\"']:)")  # A word that is not a key.
_READ = 2000  # Characters of a result in which the answer is looked for.


class Cause(Struct, frozen=True):
    name: Literal["tool", "plan", "memory", "exit"]
    sign: str = ""  # For memory, what shows it.
    done_by: int | None = None  # For exit, the write that had finished the job.


def cause_of(evidence: Evidence, series: Series) -> Cause:
    manners = Counter(repeat.manner for repeat in series.repeats.values())
    if series.manner == "unchanged":
        return Cause("plan")
    done_by = _finishing_write(evidence, series)
    if series.manner in ("failed", "empty"):
        # To find nothing after deleting it is no fault of the tool's.
        is_side_show = done_by is not None and manners["failed"] <= manners["write"]
        return Cause("exit", done_by=done_by) if is_side_show else Cause("tool")
    if sign := sign_of_forgetting(evidence, series):
        return Cause("memory", sign)
    if done_by is not None:
        # To restart what stays broken is a poor plan, and no job well done.
        origins = {repeat.origin for repeat in series.repeats.values()}
        in_vain = any(is_still_wrong(evidence.calls[index].result or "") for index in origins)
        return Cause("plan") if in_vain else Cause("exit", done_by=done_by)
    if 2 * manners["redone"] >= len(series.repeats) and any(
        repeat.gap >= MUCH_LATER for repeat in series.repeats.values()
    ):
        return Cause("memory")
    return Cause("exit" if _had_the_answer(evidence, series) else "plan")


def _finishing_write(evidence: Evidence, series: Series) -> int | None:
    """The write that the loop repeats, or that was the last thing done before it."""
    rewritten = [repeat.origin for repeat in series.repeats.values() if repeat.manner == "write"]
    if rewritten:
        return rewritten[0]
    useful, origins = progress(evidence).useful, {repeat.origin for repeat in series.repeats.values()}
    last = next((index for index in reversed(useful) if index not in origins), None)
    # Useful work after the loop began shows that the job had not been done.
    if last is None or last > series.main[1] or last in failures(evidence) or arguments_of(evidence)[last].is_search:
        return None
    result = evidence.calls[last].result or ""
    return last if is_receipt(result) and not is_still_wrong(result) else None


def _had_the_answer(evidence: Evidence, series: Series) -> bool:
    """Whether the agent asked the very same thing again although it needed nothing more."""
    if series.manner != "read" or max(progress(evidence).useful, default=0) > min(series.repeats):
        return False
    closing = closing_turn(evidence)
    if not closing or not closing.text:
        return len(series.main) > len(series.repeats) and bool(_ASKS_FOR_A_FACT.match(evidence.run.question))
    asked = words([evidence.run.question, *arguments_of(evidence)[series.main[0]].values()])
    news = set(words([closing.text.lower()])) - {word.lower() for word in asked}
    found = _VALUE.findall((evidence.calls[series.main[0]].result or "")[:_READ].lower())
    return any(word in news for word in found if len(word) > 3 or not word.isalpha())
