"""What an agent ran with, and whether a fault is new in one of those things. Pure."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, takewhile
from math import comb

import msgspec

from analyzers import ModelTurn, Retrieval, Run
from bot.store.runs import Version

FEWEST_BAD = 3
TIMES_AS_OFTEN = 5
CHANCE = 0.01
# A fault that began after more good runs than this, and than chance allows, did not come with the change.
GOOD_START = 10
# A prompt that is put together anew for each run has no versions.
STEADY_SHARE = 0.8
PROMPT_CHARACTERS = 50_000

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_DATED = re.compile(r"\b(?:20\d\d\b|\d\d?:\d\d|\d\d?/\d\d?/\d|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b)")
_WORD = re.compile(r"[\w@.+-]*\w")


Runs = Sequence[tuple[Version, bool]]  # In order, each with whether it had the fault.


class Change(msgspec.Struct):
    what: str  # A field of `Version`.
    new: str
    bad: int
    runs: int
    old: str  # The commonest of the earlier values.
    among_others: bool
    old_bad: int
    old_runs: int


def version_of(run: Run) -> Version:
    models = [step.model for step in run.steps if isinstance(step, ModelTurn) and step.model and not step.sub_agent]
    prompt = (run.instructions or "")[:PROMPT_CHARACTERS]
    passages = [passage.text for step in run.steps if isinstance(step, Retrieval) for passage in step.passages or ()]
    for embedded in filter(None, (*passages, run.user_id, run.session_id)):
        prompt = prompt.replace(embedded, "")
    tools = sorted((tool.name, tool.description, repr(tool.parameters)) for tool in run.tools or ())
    return Version(
        run.release, models[-1] if models else "", prompt and _fingerprint(prompt), _digest(tools) if tools else ""
    )


def find_changes(before: Runs, since: Runs) -> list[Change]:
    """From the runs before an incident and those since."""
    changes = []
    for what in Version._fields:
        runs = [(value, bad) for version, bad in (*before, *since) if (value := getattr(version, what))]
        suspects = Counter(getattr(version, what) for version, bad in since if bad)
        found = (_change(what, new, runs) for new, bad in suspects.items() if new and bad >= FEWEST_BAD)
        changes += list(islice(filter(None, found), 1))
    return changes


def _change(what: str, new: str, runs: list[tuple[str, bool]]) -> Change | None:
    """Holds one value against all that came before it."""
    earlier = {value for value, _ in takewhile(lambda run: run[0] != new, runs)}
    olds = Counter(value for value, _ in runs if value in earlier)
    old, most = olds.most_common(1)[0] if olds else ("", 0)
    if not olds or (what in ("prompt", "toolset") and most < STEADY_SHARE * olds.total()):
        return None
    ours = [bad for value, bad in runs if value == new]
    old_bad, good_start = sum(bad for value, bad in runs if value in earlier), ours.index(True)
    began_with_it = good_start < GOOD_START or _chance(0, good_start, sum(ours), len(ours) - good_start) > CHANCE
    is_worse = sum(ours) * olds.total() >= TIMES_AS_OFTEN * old_bad * len(ours)
    if began_with_it and is_worse and _chance(old_bad, olds.total(), sum(ours), len(ours)) < CHANCE:
        return Change(what, new, sum(ours), len(ours), old, len(olds) > 1, old_bad, olds.total())
    return None


def _chance(old_bad: int, old_runs: int, bad: int, runs: int) -> float:
    """That so few of the bad runs would fall on the old side, were the two alike. This is Fisher's exact test."""
    all_bad = old_bad + bad
    ways = sum(comb(old_runs, few) * comb(runs, all_bad - few) for few in range(old_bad + 1))
    return ways / comb(old_runs + runs, all_bad)


@lru_cache(maxsize=64)
def _fingerprint(prompt: str) -> str:
    """Of its fixed wording: without sentences that hold a date or a time, and without names, addresses and ids."""
    kept = []
    for sentence in _SENTENCE_END.split(prompt):
        if not _DATED.search(sentence):
            first, *rest = _WORD.findall(sentence) or [""]
            kept += [first, *(word for word in rest if _is_plain(word))]
    return _digest(list(filter(None, kept)))


def _is_plain(word: str) -> bool:
    """A lower-case word, a tool's name, or a short figure such as a limit."""
    return (word.replace("_", "").isalpha() and not word.istitle()) or (word.isdigit() and len(word) <= 4)


def _digest(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):08x}"
