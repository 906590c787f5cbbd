"""How long an agent's runs usually take."""

from statistics import quantiles

from msgspec import Struct

from analyzers.history import History

LEAST_EXCESS = 2.0  # Seconds over the usual time that nobody notices, however quick the agent is.
_FEWEST_RUNS = 8  # Quartiles of fewer say little.
_TIMES_USUAL = 2  # A very steady agent is not slow at a few percent more.
_FAR_OUT = 3  # Tukey's fence for far outliers, in interquartile ranges.
_NEWEST = 10  # Left out of the tail, so that a fresh slowdown does not excuse itself.


class Baseline(Struct, frozen=True):
    usual: float
    limit: float


def baseline(history: History) -> Baseline | None:
    times = [past.seconds for past in history.runs if past.seconds]
    if len(times) < _FEWEST_RUNS:
        return None
    lower, usual, upper = quantiles(times, n=4, method="inclusive")
    limit = max(upper + _FAR_OUT * (upper - lower), _TIMES_USUAL * usual, usual + LEAST_EXCESS)
    if len(settled := times[:-_NEWEST]) >= 2 * _NEWEST:
        # An agent that has always had one long job in ten is not slow when the next one comes.
        limit = max(limit, 1.5 * quantiles(settled, n=10, method="inclusive")[-1])
    return Baseline(usual, limit)
