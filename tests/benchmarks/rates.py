"""How soon a total outage alerts, and how often health does, for agents of several sizes.

    python -m tests.benchmarks.rates

Runs arrive at random, nine times as often at noon as at midnight and half as often at weekends. The ordinary share of
failures swings by half with the load. The detector is asked after each failed run and, in an outage, each minute.
"""

import math
import random
from collections import deque
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.alerts.jumps import find_jump
from bot.config import DAY
from bot.store.rates import WINDOW, Sample
from tests.support.slack_incidents import Desk

KEPT_DAYS = 90


def runs(rng, daily, failing, start):
    at, peak = start, 1.8 * 7 / 6
    for number in count():
        at += rng.expovariate(daily * peak / DAY)
        swing = -math.cos(2 * math.pi * at / DAY)
        if rng.random() * 1.8 < (1 + 0.8 * swing) * (0.5 if at // DAY % 7 > 4 else 1):
            bad = rng.random() < failing * (1 + 0.5 * swing) / 1.2  # So that `failing` is the share of all runs.
            yield Sample(number, at, bad, not bad)


def keep(window, sample):
    window.append(sample)
    while window[0].at < sample.at - KEPT_DAYS * DAY:
        window.popleft()


def false_alerts(daily, failing, days, seed=1):
    """A month. After each, someone presses Resolve."""
    window, alerts, usual = deque(maxlen=WINDOW), 0, None
    for sample in takewhile(lambda one: one.at < days * DAY, runs(random.Random(seed), daily, failing, 0)):
        keep(window, sample)
        if sample.bad and (jump := find_jump(list(window), sample.at, usual)):
            alerts, usual = alerts + 1, jump.usual
            window.clear()
    return alerts * 30 / days


def late_outages(daily, failing, trials, seed=1):
    """The share of outages, begun at any hour, that had not alerted after five failed runs and two minutes."""
    rng, late = random.Random(seed), 0
    for _ in range(trials):
        window, traffic = deque(maxlen=WINDOW), runs(rng, daily, failing, rng.uniform(0, 7 * DAY))
        for _ in range(min(WINDOW, daily * KEPT_DAYS)):
            keep(window, next(traffic))
        late += not _alerts_in_time(window, traffic, rng)
    return late / trials


def false_silences(daily, days, seed=1):
    """A month, through a real store."""
    with TemporaryDirectory() as folder, Desk(Path(folder)) as desk:
        desk.now = tick = 0
        for sample in takewhile(lambda one: one.at < days * DAY, runs(random.Random(seed), daily, 0, 0)):
            while (tick := tick + 300) < sample.at:
                desk.wait(tick - desk.now)
            desk.now, tick = sample.at, tick - 300
            desk.review(None)
        return len(desk.rows("alert")) * 30 / days


def _alerts_in_time(window, traffic, rng):
    began = None
    for failed, sample in enumerate(traffic, 1):
        if failed == 1:
            began, tick = sample.at, sample.at + rng.uniform(0, 60)
        while failed > 5 and tick < min(sample.at, began + 120):
            if tick > window[-1].at and find_jump(list(window), tick):
                return True
            tick += 60
        if failed > 5 and sample.at > began + 120:
            return False
        keep(window, sample._replace(bad=True, good=False))
        if find_jump(list(window), sample.at):
            return True
    return False


if __name__ == "__main__":
    for daily, days in (1, 36_000), (100, 3600), (100_000, 30):
        for failing in 0.001, 0.02, 0.05, 0.1, 0.2:
            late, false = late_outages(daily, failing, 300), false_alerts(daily, failing, days)
            print(
                f"{daily:7,} a day, {failing:5.1%} failing: {1 - late:6.1%} in time, {false:.2f} false a month",
                flush=True,
            )
    for daily, days in (1, 720), (100, 180), (2000, 30):
        print(f"{daily:7,} a day: {false_silences(daily, days):.2f} false silences a month", flush=True)
