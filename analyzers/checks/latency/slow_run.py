from collections.abc import Iterator
from statistics import quantiles

from analyzers.checks.check import check
from analyzers.checks.latency.cause import why_slow
from analyzers.diagnosis import Finding
from analyzers.facts import Facts, NotChecked
from analyzers.history import History
from analyzers.wording import duration

_CLOSE_RUNS = 10  # Slow runs further apart than this, in runs
_CLOSE_SECONDS = 6 * 3600  # or in time, are the ordinary tail and not an incident.
_LEAST_EXCESS = 2.0  # Seconds over the usual time that nobody notices, however quick the agent is.
_FEWEST_RUNS = 8  # Quartiles of fewer say little.
_TIMES_USUAL = 2  # A very steady agent is not slow at a few percent more.
_FAR_OUT = 3  # Tukey's fence for far outliers, in interquartile ranges.
_NEWEST = 10  # Left out of the tail, so that a fresh slowdown does not excuse itself.


@check("slow-run", "latency")
def slow_run(facts: Facts) -> Iterator[Finding]:
    """The run broke the agent's `budget_seconds`, or took far longer than its recent runs.

    Far longer means at least twice the median and well outside the usual spread. Until there are eight runs to
    compare with, it means over `slow_seconds`. One slow run is a note. A broken budget alerts, and so do
    `slow_runs` slow runs close together. Parallel calls count once, a sub-agent's time goes to its own steps, and
    waiting for a person does not count.

    | Cause | Sign | Fix |
    |---|---|---|
    | `slow-tool` | One tool or retriever takes the largest share | Narrow its input |
    | `too-many-turns` | `many_turns` or more for one request | Narrow the task |
    | `refetching` | The same reads recur | Tell the agent to reuse results |
    | `long-plan` | Planning takes the largest share | Scope the instructions |
    | `first-token` | The model is slow to begin | Shorten its input, or use a smaller one |
    | `long-answer` | The model writes for long | Lower max tokens, and ask for brevity |
    """
    time, settings = facts.timing, facts.settings
    if time is None:
        raise NotChecked("the trace has no times")
    took = duration(time.seconds)
    if settings.budget_seconds and time.seconds > settings.budget_seconds:
        alert, headline = True, "is over its time budget"
        measure = f"The run took {took} against a budget of {duration(settings.budget_seconds)}."
    elif against := _yardstick(facts, time.seconds):
        recent = _slow_runs_lately(facts) + 1
        alert, headline = recent >= settings.slow_runs, "is running slowly"
        measure = f"The run took {took}, {against}."
        measure += f" That makes {recent} slow runs close together." if recent > 1 else ""
    else:
        return
    why = why_slow(facts, time)
    yield Finding(
        cause=why.cause,
        severity="alert" if alert else "note",
        tool=why.tool,
        first_call=min(why.calls, default=None),
        calls=why.calls,
        headline=headline,
        summary=f"{why.summary} {measure}",
        fixes=why.fixes,
    )


def _yardstick(facts: Facts, seconds: float) -> str:
    """What the run is slow against, if it is."""
    if seconds > _LEAST_EXCESS and (past := _baseline(facts.history)):
        usual, limit = past
        return f"where this agent usually takes {duration(usual)}" if seconds > limit else ""
    limit = facts.settings.slow_seconds
    return f"over the {duration(limit)} allowed until this agent has a history" if seconds > limit else ""


def _slow_runs_lately(facts: Facts) -> int:
    history, slow, unbroken = facts.history, 0, True
    for past in reversed(history.runs[-max(_CLOSE_RUNS, facts.settings.slow_runs) :]):
        unbroken = unbroken and past.slow  # An agent that runs once a day can be slow three times running.
        slow += past.slow and (unbroken or history.now - past.at <= _CLOSE_SECONDS)
    return slow


def _baseline(history: History) -> tuple[float, float] | None:
    """How long the agent's runs usually take, and how long is too long."""
    times = [past.seconds for past in history.runs if past.seconds]
    if len(times) < _FEWEST_RUNS:
        return None
    lower, usual, upper = quantiles(times, n=4, method="inclusive")
    limit = max(upper + _FAR_OUT * (upper - lower), _TIMES_USUAL * usual, usual + _LEAST_EXCESS)
    if len(settled := times[:-_NEWEST]) >= 2 * _NEWEST:
        # An agent that has always had one long job in ten is not slow when the next one comes.
        limit = max(limit, 1.5 * quantiles(settled, n=10, method="inclusive")[-1])
    return usual, limit
