from collections import defaultdict
from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts
from analyzers.facts.calls import Call
from analyzers.facts.series import wants_so_many
from analyzers.facts.shapes import flatten, records_in
from analyzers.facts.text import DIGIT
from analyzers.lexicon.results import COUNT
from analyzers.wording import how_often, listing, prompt_line


@check("duplicate-write", "error")
def duplicate_write(facts: Facts) -> Iterator[Finding | Unsure]:
    """One request made the same payment, order or message twice.

    Either the same call succeeded twice, or it was sent again after a timeout and a later read shows both (the cause
    is then `retry`). Without such a read, a retry after a timeout is unsure.

    Writes that do not add up are left alone: settings, deletions, a tool marked idempotent, a repeat that got the first
    one's id back, and one that follows an undoing. So are as many copies as the user asked for.

    **Fix:** undo the copy, and give the tool an idempotency key.
    """
    tries = defaultdict(list)
    for call in facts.calls if len(facts.calls) > 1 else ():
        if call.arguments:
            tries[call.exchange, call.request].append(call)
    for calls in tries.values():
        if len(calls) < 2 or not calls[0].adds_up or calls[0].command or _was_undone(facts, calls):
            continue
        done = [call for call in calls if call.worked and call.step.result is not None]
        timed_out = [call for call in calls if call.failure_kind == "timeout"]
        if len(done) > 1 and _are_copies(done) and not wants_so_many(facts.run, len(done), of_things=True):
            yield _finding(done, None, f"{calls[0].name} succeeded {how_often(len(done))} with the same arguments")
        elif done and timed_out and (read := _shows_two(facts, done[0])):
            evidence = f"{calls[0].name} timed out and was sent again, and {read.name} then showed both"
            yield _finding([timed_out[0], done[0]], "retry", evidence)
        elif done and timed_out:
            first = timed_out[0]
            yield Unsure(f"{first.name} timed out at call {first.number} and was sent again. Both may have landed.")


def _was_undone(facts: Facts, calls: list[Call]) -> bool:
    between = facts.calls[calls[0].number : calls[-1].number - 1]
    writes = (call for call in between if call.effect == "writes" and call.worked and call.request != calls[0].request)
    return any(call.action == "remove" or calls[0].action == "create" for call in writes)


def _are_copies(done: list[Call]) -> bool:
    first, second = (call.text.lower() for call in done[:2])
    if first != second:
        return "already" not in second and "duplicate" not in second and COUNT.findall(first) == COUNT.findall(second)
    # The same receipt with an id of its own is the same record. Only a message or a payment is surely made again.
    has_an_id = any(DIGIT.search(word) for word in first.split() if word.strip(".,\"'") not in done[0].given)
    return done[0].action in ("send", "pay") and not has_an_id


def _shows_two(facts: Facts, write: Call) -> Call | None:
    """A later read with two records that hold the same of what was written."""
    written = set(write.arguments.values())
    for read in facts.calls[write.number :]:
        if records := records_in(read.data):
            held = [frozenset(written.intersection(flatten(record).values())) for record in records[:200]]
            has_two = any(values and held.count(values) > 1 for values in held)
        else:
            times = [read.text.count(value) for value in written if value not in read.arguments.values()]
            has_two = max(times, default=0) > 1 and 1 not in times
        if has_two and read.effect != "writes":
            return read
    return None


def _finding(calls: list[Call], cause: str | None, evidence: str) -> Finding:
    tool, numbers = calls[0].name, [call.number for call in calls]
    reason = "A timeout hid that the first try had landed" if cause else "The agent repeated a write that had worked"
    return Finding(
        cause=cause,
        tool=tool,
        first_call=numbers[0],
        calls=numbers,
        headline=f"did the same {tool} {how_often(len(calls))}",
        summary=f"{reason}: {evidence}, at calls {listing([str(number) for number in numbers])}.",
        fixes=[
            "Tell the recipient that the message came more than once"
            if calls[0].action == "send"
            else f"Undo what {tool} made more than once",
            f"Give {tool} an idempotency key, so that a repeat returns the first result",
            prompt_line(
                f"If {tool} times out, check whether it went through before you try again."
                if cause
                else f"Once {tool} has succeeded, never call it again for the same thing."
            ),
        ],
    )
