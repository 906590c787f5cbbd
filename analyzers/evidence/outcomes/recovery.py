"""Whether the need behind a failed call was met by a later one."""

import re
from bisect import bisect_right

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, is_write, subject_of
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.sources import sources
from analyzers.evidence.text.english import stems

_LOOKAHEAD = 30  # Later successes to compare a failure with, besides any exact repeat.
_LONGEST_ITEM = 80  # A longer argument is a query or a text, and names no item.
_RESULT_HEAD, _COMMAND_HEAD = 2000, 300  # Characters that say what a result or a command is about.


@once
def recoveries(evidence: Evidence) -> dict[int, int]:
    """For each failed call that was made good, the call that did it. Both by their index in `evidence.calls`."""
    failed, calls = failures(evidence), evidence.calls
    if not failed:
        return {}
    arguments = arguments_of(evidence)
    worked = [index for index in range(len(calls)) if index not in failed]
    repeats: dict[tuple[str, frozenset[tuple[str, str]]], int] = {}
    found: dict[int, int] = {}
    judged: dict[tuple[object, ...], int | None] = {}  # A call that fails over and over is made good by the same one.
    for index in reversed(range(len(calls))):
        key = calls[index].name, frozenset(arguments[index].items())
        if index not in failed:
            repeats[key] = index
            continue
        start = bisect_right(worked, index)
        case = key, start, failed[index].kind
        if case not in judged:
            later = (other for other in worked[start : start + _LOOKAHEAD] if _meets_need(evidence, index, other))
            judged[case] = next(later, repeats.get(key))
        if (by := judged[case]) is not None:
            found[index] = by
    return found


def items_of(evidence: Evidence, index: int) -> set[str]:
    """The arguments that could name what a call was about, in lower case."""
    values = arguments_of(evidence)[index].values()
    return {value.lower().lstrip("#") for value in values if 2 < len(value) <= _LONGEST_ITEM} - {"true", "false"}


def _meets_need(evidence: Evidence, index: int, other: int) -> bool:
    call, later = evidence.calls[index], evidence.calls[other]
    if later.name == call.name:
        return not is_other_item(evidence, index, other) and _is_same_command(evidence, index, other)
    if failures(evidence)[index].kind == "unknown-tool":
        return (action_of(evidence, call) == "read") == (action_of(evidence, later) == "read") or action_of(
            evidence, call
        ) == "unknown"
    if action_of(evidence, call) not in ("read", "unknown") and action_of(evidence, later) == "read":
        return False
    arguments = arguments_of(evidence)
    given = " ".join(arguments[other].values()).lower()
    items = items_of(evidence, index)
    if items and not any(item in given for item in items):
        return False
    subject = subject_of(evidence, call.name)
    if action_of(evidence, call) == "read":
        # Writing about a thing is not finding it out.
        given = ("" if is_write(evidence, later) else given) + (later.result or "")[:_RESULT_HEAD]
    elif action_of(evidence, later) == "unknown":
        return bool(items)
    elif "send" in (action_of(evidence, call), action_of(evidence, later)):
        return action_of(evidence, call) == action_of(evidence, later)
    return bool(subject & (subject_of(evidence, later.name) | stems(given)))


def is_other_item(evidence: Evidence, index: int, other: int) -> bool:
    """Whether two calls of one tool are about different things, rather than two tries at one."""
    before, after = arguments_of(evidence)[index], arguments_of(evidence)[other]
    pairs = [(before[path].lower(), new.lower()) for path, new in after.items() if before.get(path, new) != new]
    swapped = [(old, new) for old, new in pairs if len(old) <= _LONGEST_ITEM and not _is_respelling(old, new)]
    if not swapped:
        return False
    first, second = evidence.calls[index], evidence.calls[other]
    if first.turn is not None and first.turn == second.turn:
        return True
    if failures(evidence)[index].transient:  # Nothing was wrong with the input, so a new input is a new item.
        return any(
            old.count(" ") < 3 and not (old.isdigit() and len(old) < 3 and len(before) > 1) for old, _ in swapped
        )
    known, position = sources(evidence), evidence.positions[index]
    same_record = any(
        after.get(path) == value and re.search(r"\d{3}", value) and path.endswith("id")
        for path, value in before.items()
    )
    for old, new in swapped:
        origins = known.find(old, position), known.find(new, position)
        if None not in origins and (not same_record or (origins[0] == origins[1] and origins[0] not in known.calls)):
            return True
    return False


def _is_respelling(old: str, new: str) -> bool:
    old, new = (re.sub(r"[\W_]", "", value) for value in (old, new))
    return (old in new or new in old) and re.findall(r"\d+", old) == re.findall(r"\d+", new)


def _is_same_command(evidence: Evidence, index: int, other: int) -> bool:
    """A shell or a dispatcher can do anything, so there two calls must be alike to meet one need."""
    if action_of(evidence, evidence.calls[index]) != "unknown":
        return action_of(evidence, evidence.calls[index]) == action_of(evidence, evidence.calls[other])
    old, new = (stems(" ".join(arguments_of(evidence)[call].values())[:_COMMAND_HEAD]) for call in (index, other))
    return 2 * len(old & new) >= len(old)
