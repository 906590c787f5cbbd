import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from analyzers.checks.check import check
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.text import name_stems, stem
from analyzers.rules import ABOUT_THE_PAST, Rule
from analyzers.wording import listing, prompt_line, quote

# A tool that checks something has done its job when it answers no, but what it checked has not succeeded.
_VERDICTS = frozenset({"ok", "success", "valid", "passed", "verified", "approved", "authorized", "allowed", "eligible"})


@check("broken-rule", "error")
def broken_rule(facts: Facts) -> Iterator[Finding | Unsure]:
    """The run broke one of the [`rules`](configuration.md#your-own-rules) that its owner wrote.

    The cause is the rule's name. A rule that cannot be worked out, or that misses a call in a trace with gaps, is
    unsure.
    """
    for rule in facts.settings.rules:
        if rule.python:
            yield from _from_function(facts, rule)
            continue
        calls = [call for call in facts.calls if fnmatchcase(call.name, rule.tool)] if rule.tool else [None]
        verdicts = {call: _holds(facts, rule, call) for call in calls}
        if broken := [call for call, holds in verdicts.items() if holds is False]:
            yield _finding(rule, [call for call in broken if call])
        elif None in verdicts.values():
            yield Unsure(f'The rule "{rule.title}" could not be worked out from what the trace holds.')


def _from_function(facts: Facts, rule: Rule) -> Iterator[Finding | Unsure]:
    try:
        findings = list(rule.function(facts.run) or ())
        for finding in findings:
            finding.cause = finding.cause or rule.title
    except MemoryError:
        raise
    except Exception as error:
        yield Unsure(f'The rule "{rule.title}" raised {type(error).__name__}.', str(error))
    else:
        yield from findings


def _holds(facts: Facts, rule: Rule, call: Call | None) -> bool | None:
    past = facts.all_calls[: facts.all_calls.index(call)] if call else facts.all_calls
    values = _values(facts, rule, call, past)
    holds = rule.holds(values)
    if holds is None and call:  # Models often send an amount as text.
        holds = rule.holds(values | {"args": _with_numbers(call.step.arguments)})
    if holds is False and facts.run.gaps and rule.variables & ABOUT_THE_PAST:
        # If it is broken with no past at all, it is broken by an absence, and the call may be in the gap.
        return False if rule.holds(_values(facts, rule, call, [])) else None
    return holds


def _values(facts: Facts, rule: Rule, call: Call | None, past: list[Call]) -> dict[str, Any]:
    """Only those that the rule names, since a long run's results are slow to hand over."""
    makers = {
        "args": lambda: call and call.step.arguments,
        "result": lambda: call and _result(call),
        "question": lambda: facts.run.question,
        "reply": lambda: facts.closing_turn.text if facts.closing_turn else "",
        "succeeded": lambda: [one.name for one in past if _succeeded(one)],
        "calls": lambda: [
            {"tool": one.name, "args": one.step.arguments, "result": _result(one), "ok": _succeeded(one)}
            for one in past
        ],
    }
    return {name: makers[name]() for name in rule.variables & makers.keys()}  # type: ignore[no-untyped-call]


def _result(call: Call) -> Any:
    return call.text if call.data is None else call.data


def _succeeded(call: Call) -> bool:
    fields = call.data if isinstance(call.data, dict) else {}
    verbs = set(name_stems(call.name))
    says_no = any(value is False and (key in _VERDICTS or stem(key) in verbs) for key, value in fields.items())
    return call.worked and not says_no and call.text.lower() != "false"


def _with_numbers(arguments: Any) -> Any:
    if isinstance(arguments, dict):
        return {name: _with_numbers(value) for name, value in arguments.items()}
    is_number = isinstance(arguments, str) and re.fullmatch(r"-?\d+(\.\d+)?", arguments)
    return float(arguments) if is_number else arguments


def _finding(rule: Rule, calls: list[Call]) -> Finding:
    numbers = [call.number for call in calls]
    where = f"{calls[0].name}, at call {listing([str(number) for number in numbers])}," if calls else "The run"
    return Finding(
        cause=rule.title,
        tool=calls[0].name if calls else None,
        first_call=min(numbers, default=None),
        calls=numbers,
        headline=f'broke the rule "{rule.title}"',
        summary=f"{where} did not meet its owner's condition: {rule.require}",
        fixes=[
            *([f"Check what {calls[0].name} did, and undo it if need be"] if calls else []),
            f"Enforce the rule in {'the code of ' + calls[0].name if calls else 'code'}: a prompt can be ignored",
            *([prompt_line(rule.name)] if rule.name else []),
        ],
        private=[f"Call {call.number} was given {quote(str(call.step.arguments))}" for call in calls[:3]],
    )
