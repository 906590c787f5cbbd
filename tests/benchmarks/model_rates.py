"""How often the model's mistakes open an incident in a healthy agent, and how soon real trouble does.

python -m tests.benchmarks.model_rates
"""

import random
import statistics
from collections import deque
from itertools import islice, takewhile

from bot.alerts.jumps import find_excess, find_jump
from bot.alerts.rates import MODEL_DOUBT_SHARE, MODEL_FALSE_SHARE, SURGE_HISTORY
from bot.config import DAY
from bot.store.rates import WINDOW
from tests.benchmarks.rates import keep, runs


def of_alerts(window, usual=None):
    return find_excess(list(window), MODEL_FALSE_SHARE)


def of_notes(window, usual=None):
    return find_excess(list(window), MODEL_DOUBT_SHARE) and find_jump(list(window), window[-1].at, usual, SURGE_HISTORY)


def false_incidents(judge, daily, flagged, months, seed=1):
    """A month. After each, someone presses Resolve."""
    window, opened, usual = deque(maxlen=WINDOW), 0, None
    for sample in takewhile(lambda one: one.at < months * 30 * DAY, runs(random.Random(seed), daily, flagged, 0)):
        keep(window, sample)
        if sample.bad and (jump := judge(window, usual)):
            opened, usual = opened + 1, jump.usual
            window.clear()
    return opened / months


def runs_until_incident(flagged, trials, seed=1):
    """The median, for an agent that was healthy until then."""
    rng, needed = random.Random(seed), []
    for _ in range(trials):
        window = deque(islice(runs(rng, 200, MODEL_FALSE_SHARE, 0), WINDOW), maxlen=WINDOW)
        for number, sample in enumerate(runs(rng, 200, flagged, window[-1].at), 1):
            keep(window, sample)
            if sample.bad and of_alerts(window):
                needed.append(number)
                break
    return statistics.median(needed)


if __name__ == "__main__":
    for judge, flagged in (
        (of_alerts, MODEL_FALSE_SHARE),
        (of_alerts, 1.5 * MODEL_FALSE_SHARE),
        (of_notes, MODEL_DOUBT_SHARE),
    ):
        monthly = [
            false_incidents(judge, daily, flagged, months) for daily, months in ((10, 240), (200, 24), (2000, 6))
        ]
        print(f"{judge.__name__} at {flagged:.0%}, 10, 200 and 2,000 read a day:", *(f"{one:.2f}" for one in monthly))
    for flagged in 0.4, 0.6, 0.8:
        print(f"{flagged:.0%} flagged: an incident after {runs_until_incident(flagged, 100):.0f} runs")
