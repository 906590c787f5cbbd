"""Telling a jump in the share of bad runs from chance. Pure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bot.config import DAY
from bot.store.rates import WINDOW, Sample

# Chance may make so many jumps a month, for one tool or note of one agent. A busier agent thus needs more evidence.
FALSE_ALERTS_A_MONTH = 0.3
FEWEST_BAD = 5
LONGEST_JUMP = 200  # Runs, unless all of them are bad.
# Over thousands of runs a small rise is sure to be real, and still not worth waking anyone for.
LEAST_SHARE = 0.1
LEAST_TIMES_USUAL = 3
# An agent that runs more often than this fails five times in a blip of a few seconds. Its trouble must last, or grow.
BUSY_SECONDS_A_RUN = 24
BLIP_SECONDS = 50
BLIP_RUNS = 20
# What was usual before the last incident weighs as much as this many runs since.
REMEMBERED_RUNS = 50


class Jump(NamedTuple):
    start: int  # The index of its first sample.
    usual: float  # The share of bad runs before it.


def find_jump(
    samples: Sequence[Sample], now: float, remembered: float | None = None, least_history: int = 0
) -> Jump | None:
    """The latest stretch of samples, oldest first, that is least likely to be as bad as it is by chance."""
    if not samples:
        return None
    runs, (bar, is_busy) = len(samples), _pace(samples)
    all_bad: float = sum(sample.bad for sample in samples)
    if remembered is not None:
        runs, all_bad = runs + REMEMBERED_RUNS, all_bad + remembered * REMEMBERED_RUNS

    best, bad = None, 0
    for length, sample in enumerate(reversed(samples), 1):
        bad += sample.bad
        before, bad_before, is_total = runs - length, max(all_bad - bad, 0), bad == length
        if before < least_history or (not is_total and length > min(before, LONGEST_JUMP)):
            break
        may_be_a_blip = is_busy and not (is_total and now - sample.at >= BLIP_SECONDS)
        if not sample.bad or bad < (BLIP_RUNS if may_be_a_blip else FEWEST_BAD):
            continue
        # A short history may have been lucky, so its share is taken a standard error higher.
        usual = min((bad_before + math.sqrt(bad_before) + 0.5) / (before + 2), 1)
        is_large = is_total or bad / length >= max(LEAST_SHARE, LEAST_TIMES_USUAL * usual)
        if is_large and (evidence := _evidence(bad, length, usual)) >= bar:
            best, bar = Jump(len(samples) - length, bad_before / max(before, 1)), evidence
    return best


def find_excess(samples: Sequence[Sample], false_share: float) -> Jump | None:
    """The same for a judge who is wrong about this share of good runs, and twice as many of some agents'."""
    if not samples:
        return None
    best, (bar, _), bad, most = None, _pace(samples), 0, 2 * false_share
    for length, sample in enumerate(reversed(samples), 1):
        bad += sample.bad
        is_large = sample.bad and bad >= FEWEST_BAD and bad / length >= LEAST_TIMES_USUAL * false_share
        if is_large and (evidence := _evidence(bad, length, most)) >= bar:
            best, bar = Jump(len(samples) - length, false_share), evidence
    return best


def _pace(samples: Sequence[Sample]) -> tuple[float, bool]:
    """How much evidence an agent that runs so often needs, and whether it is busy."""
    runs, is_busy = len(samples), False
    monthly = float(runs)  # Until its pace is known, each run gets a smaller part of the allowance than the last.
    if runs >= WINDOW:
        seconds_a_run = max(samples[-1].at - samples[0].at, 1) / runs
        monthly, is_busy = max(30 * DAY / seconds_a_run, runs), seconds_a_run < BUSY_SECONDS_A_RUN
    return math.log(monthly / FALSE_ALERTS_A_MONTH), is_busy


def _evidence(bad: int, runs: int, usual: float) -> float:
    """The log of how much likelier these counts are at their own share than at the usual one."""
    parts = (bad, usual), (runs - bad, 1 - usual)
    return sum(count * math.log(count / runs / share) for count, share in parts if count)
