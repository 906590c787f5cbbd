from collections.abc import Iterator
from statistics import median, quantiles

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts, NotChecked
from analyzers.facts.timing import total
from analyzers.wording import count, prompt_line

_FEWEST_RUNS = 3
_NOTE_TIMES, _ALERT_TIMES = 5, 25  # Its usual tokens.
_TIMES_LARGE = 5  # An agent whose runs vary widely must also be this far past its large ones.
_LEAST_DOLLARS, _LEAST_TOKENS = 1, 500_000  # Less is not worth an interruption.


@check("costly-run", "latency", while_running=True)
def costly_run(facts: Facts) -> Iterator[Finding]:
    """The run broke the agent's `budget_tokens` or `budget_dollars`, or used many times its usual tokens.

    A broken budget alerts, even while the run goes on. Without one, five times the median of three or more recent runs
    is a note. It alerts at 25 times, if that is also five times the agent's large runs and comes to a dollar or half a
    million tokens. The finding says what used them. See [prices](configuration.md#prices).

    | Cause | Sign | Fix |
    |---|---|---|
    | `too-many-turns` | `many_turns` or more, each of which reads the history again | Return less, or cap the turns |
    | `large-input` | A few turns with much to read | Shorten the prompt and the results |
    | `long-answer` | More written than read | Lower max tokens |
    """
    settings = facts.settings
    read = sum(turn.input_tokens or 0 for turn in facts.turns)
    written = sum(turn.output_tokens or 0 for turn in facts.turns)
    tokens, cost = read + written, total(turn.cost for turn in facts.turns)
    if settings.budget_dollars and cost is not None and cost > settings.budget_dollars:
        yield _finding(facts, read, written, cost, f"against a budget of {_dollars(settings.budget_dollars)}")
    elif settings.budget_tokens and tokens > settings.budget_tokens:
        yield _finding(facts, read, written, cost, f"against a budget of {settings.budget_tokens:,} tokens")
    elif facts.turns and ((settings.budget_dollars and cost is None) or (settings.budget_tokens and not tokens)):
        raise NotChecked("the trace gives no tokens, or its model has no price")
    elif len(past := [run.tokens for run in facts.history.runs if run.tokens]) >= _FEWEST_RUNS:
        usual = median(past)
        if tokens >= _NOTE_TIMES * usual and tokens > (large := quantiles(past, n=10, method="inclusive")[-1]):
            finding = _finding(facts, read, written, cost, f"where {usual:,.0f} tokens is usual")
            is_far = tokens >= max(_ALERT_TIMES * usual, _TIMES_LARGE * large)
            matters = tokens >= _LEAST_TOKENS or (cost or 0) >= _LEAST_DOLLARS
            has_a_budget = settings.budget_dollars or settings.budget_tokens
            finding.severity = "alert" if is_far and matters and not has_a_budget else "note"
            yield finding


def _finding(facts: Facts, read: int, written: int, cost: float | None, against: str) -> Finding:
    turns, names = len(facts.turns), [call.name for call in facts.calls]
    busiest = max(dict.fromkeys(names), key=names.count, default="")
    if written > read:
        cause, why = "long-answer", f"The model wrote {written:,} tokens."
        fixes = ["Lower max tokens", prompt_line("Keep the answer short.")]
    elif turns >= facts.settings.many_turns:
        cause, why = "too-many-turns", f"{count(turns, 'turn')} each read the growing history again"
        why += f", with {count(names.count(busiest), 'call')} of {busiest}." if busiest else "."
        fixes = [f"Have {busiest} do the whole job in one call, and return less"] if busiest else []
        fixes += ["Drop or summarise old results", "Cap the turns and tokens of a run in code"]
    else:
        cause, why = "large-input", f"One turn read {max(turn.input_tokens or 0 for turn in facts.turns):,} tokens."
        fixes = ["Return only the fields and rows that the model needs", "Shorten the prompt, or cache it"]
    used = f"{read + written:,} tokens"
    return Finding(
        cause=cause,
        headline=f"spent {_dollars(cost) if cost else used} on one run",
        summary=f"{why} The run used {used}{f' ({_dollars(cost)})' if cost else ''}, {against}.",
        fixes=fixes,
    )


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"
