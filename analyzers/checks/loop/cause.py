"""Why an agent looped."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from analyzers.checks.loop.forgetting import sign_of_forgetting
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.series import Series
from analyzers.facts.text import words
from analyzers.facts.trail import MUCH_LATER
from analyzers.lexicon.prompts import ASKS_FOR_A_FACT

_VALUE = re.compile(r"\b\w++(?![\"']:)")  # A word that is not a key.
_READ = 2000  # Characters of a result in which the answer is looked for.


class Cause(Struct, frozen=True):
    name: Literal["tool", "plan", "memory", "exit"]
    sign: str = ""  # For memory, what shows it.
    done_by: Call | None = None  # For exit, the write that had finished the job.


def cause_of(facts: Facts, series: Series) -> Cause:
    manners = Counter(repeat.manner for repeat in series.repeats)
    if series.manner in ("unchanged", "move") or undoes_itself(series):
        return Cause("plan")
    done_by = _finishing_write(facts, series)
    if series.manner in ("failed", "empty"):
        if done_by is None or manners["failed"] > manners["write"]:
            return Cause("tool")
        # To find nothing after deleting it is no fault of the tool's. While anything else fails, the job is not done.
        failure = series.main[0].failure
        is_done = not failure or failure.kind in ("not-found", "refused")
        return Cause("exit", done_by=done_by) if is_done else Cause("tool")
    if sign := sign_of_forgetting(facts, series):
        return Cause("memory", sign)
    if done_by:
        # To restart what stays broken is a poor plan, and no job well done.
        is_in_vain = any(repeat.origin.reports_failure for repeat in series.repeats)
        return Cause("plan") if is_in_vain else Cause("exit", done_by=done_by)
    if 2 * manners["redone"] >= len(series.repeats) and any(repeat.gap >= MUCH_LATER for repeat in series.repeats):
        return Cause("memory")
    return Cause("exit" if _had_the_answer(facts, series) else "plan")


def undoes_itself(series: Series) -> bool:
    """Whether one tool keeps putting something into one state and then into another."""
    states = {repeat.origin for repeat in series.repeats if repeat.call.name == series.main[0].name}
    return len(states) == 2 and all(call.action in ("change", "move") and not call.failure for call in states)


def _finishing_write(facts: Facts, series: Series) -> Call | None:
    """The write that the loop repeats, or that was the last thing done before it."""
    if rewritten := next((repeat.origin for repeat in series.repeats if repeat.manner == "write"), None):
        return rewritten
    origins = {repeat.origin for repeat in series.repeats}
    last = next((call for call in reversed(facts.progress.useful) if call not in origins), None)
    # Useful work after the loop began shows that the job had not been done.
    if last is None or last.number > series.main[1].number or last.failure or last.runs_code:
        return None
    return last if last.effect == "writes" and len(last.text) < _READ / 5 and not last.reports_failure else None


def _had_the_answer(facts: Facts, series: Series) -> bool:
    """Whether the agent asked the very same thing again although it needed nothing more."""
    if series.manner == "reworded" and series.main[0].is_sql and not facts.last_reply:
        return len(series.main[0].text) < _READ / 10
    if series.manner != "read" or facts.progress.useful[-1].number > series.repeats[0].call.number:
        return False
    if not facts.last_reply:
        return len(series.main) > len(series.repeats) and bool(ASKS_FOR_A_FACT.match(facts.request))
    news = set(words(facts.last_reply.lower)).difference(words(f"{facts.request} {series.main[0].given}"))
    found = _VALUE.findall(series.main[0].text[:_READ].lower())
    return any(word in news for word in found if len(word) > 3 or not word.isalpha())
