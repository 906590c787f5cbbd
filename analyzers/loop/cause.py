"""Why an agent looped."""

import re
from typing import Literal

from msgspec import Struct

from analyzers.evidence import Evidence, signals
from analyzers.evidence.failures import empties, failures
from analyzers.evidence.progress import arguments_of, progress
from analyzers.evidence.turns import asking_turns, final_reply
from analyzers.loop.series import MUCH_LATER, Series
from analyzers.run import UserMessage
from analyzers.wording import count

_SAME_DEPTH_RUNS = 3  # Earlier loops that began within a call of this one before the depth means something.
_DEEP = 5  # A context does not overflow in fewer calls.
_TOKEN_FALL = 0.8  # A model's input only grows, unless something was dropped from it.
_SAMPLE = 60  # Characters by which a text is looked for in the model's input.
_ASKS_FOR_A_FACT = re.compile(r"\W{0,3}(?:what|when|where|which|who|how|is|are|has|have|does|did)\b", re.IGNORECASE)


class Cause(Struct, frozen=True):
    name: Literal["tool", "plan", "memory", "exit"]
    sign: str = ""  # For memory, what shows it.
    done_by: int | None = None  # For exit, the write that had finished the job.


def cause_of(evidence: Evidence, series: Series) -> Cause:
    if series.manner == "unchanged":
        return Cause("plan")
    bad = [index for index in series.repeats if index in failures(evidence) or series.repeats[index].manner == "empty"]
    done_by = _finishing_write(evidence, series)
    if 2 * len(bad) >= len(series.repeats) - 1 and bad:
        return Cause("exit", done_by=done_by) if _only_checks_after(evidence, series, done_by) else Cause("tool")
    if sign := _sign_of_forgetting(evidence, series):
        return Cause("memory", sign)
    if done_by is not None:
        return Cause("exit", done_by=done_by)
    if _was_long_ago(series):
        return Cause("memory")
    return Cause("exit" if _had_the_answer(evidence, series) else "plan")


def _finishing_write(evidence: Evidence, series: Series) -> int | None:
    """The write that the loop repeats, or that was the last useful call before it."""
    writes = (repeat.origin for repeat in series.repeats.values() if repeat.manner == "write")
    start = next(iter(series.repeats))
    before = [index for index in progress(evidence).useful if index < start and index != series.repeats[start].origin]
    written = (index for index in before[-1:] if index not in failures(evidence))
    receipts = (index for index in written if signals.is_receipt(evidence.calls[index].result or ""))
    repeated = next(writes, None)
    if repeated is not None:
        return repeated
    # Useful work after the loop shows that the job had not been done.
    return next(receipts, None) if progress(evidence).useful[-1] < max(series.repeats) else None


def _only_checks_after(evidence: Evidence, series: Series, done_by: int | None) -> bool:
    """Whether the failures and empty results are a side show of going on after the write."""
    if done_by is None:
        return False
    manners = [repeat.manner for repeat in series.repeats.values()]
    return "failed" not in manners or (
        manners.count("write") >= 2
        and series.main[0] not in empties(evidence)
        and 2 * manners.count("failed") < len(manners)
    )


def _sign_of_forgetting(evidence: Evidence, series: Series) -> str:
    asking = asking_turns(evidence)
    index, repeat = next(iter(series.repeats.items()))
    turn, original = asking[index], evidence.calls[repeat.previous]
    if turn and turn.input and not evidence.run.gaps:
        seen = [_letters(message.text) for message in turn.input]
        ids = {message.call_id for message in turn.input}
        if not (
            original.call_id and original.call_id in ids and _holds(seen, original.result or "", 12)
        ) and not _holds(seen, original.result or ""):
            return f"the result of call {repeat.previous + 1} was no longer in the model's input"
        tasks = [
            step.text
            for step in evidence.run.steps
            if isinstance(step, UserMessage) and step.sub_agent == turn.sub_agent
        ]
        if tasks and not any(_holds(seen, task) for task in tasks[:1] + tasks[-1:]):
            return "the task was no longer in the model's input"
    tokens = [
        t.input_tokens
        for t in asking[repeat.origin : index + 1]
        if t and t.input_tokens and turn and (t.sub_agent, t.model) == (turn.sub_agent, turn.model)
    ]
    peak = 0
    for now in tokens:
        if now < _TOKEN_FALL * peak:
            return f"the model's input fell from {peak:,} to {now:,} tokens"
        peak = max(peak, now)
    depth = series.first + 1
    alike = sum(past.loop_start is not None and abs(past.loop_start - depth) <= 1 for past in evidence.history.runs)
    loops = sum(past.loop_start is not None for past in evidence.history.runs)
    if depth >= _DEEP and alike >= _SAME_DEPTH_RUNS and 2 * alike > loops:
        return f"{count(alike, 'earlier loop')} of this agent also began near call {depth}"
    return ""


def _letters(text: str) -> str:
    """Text as it survives a framework's quoting and spacing."""
    return "".join(re.findall(r"[A-Za-z0-9]+", re.sub(r"\\+(?:u[0-9a-f]{4}|[nrt])", "", text)))


def _holds(seen: list[str], text: str, sample: int = _SAMPLE) -> bool:
    start = _letters(text[: 10 * sample])[:sample]
    return any(start in message for message in seen)


def _was_long_ago(series: Series) -> bool:
    redone = [(index, repeat) for index, repeat in series.repeats.items() if repeat.manner == "redone"]
    return (
        2 * len(redone) >= len(series.repeats)
        and any(repeat.gap >= MUCH_LATER for _, repeat in redone)
        or (len(redone) >= 3 and any(repeat.gap >= MUCH_LATER for _, repeat in redone))
    )


def _had_the_answer(evidence: Evidence, series: Series) -> bool:
    """Whether the agent asked the very same thing again although it needed nothing more."""
    if series.manner != "read" or progress(evidence).useful[-1] > min(series.repeats):
        return False
    reply = final_reply(evidence)
    if not reply:
        return len(series.main) > len(series.repeats) and bool(_ASKS_FOR_A_FACT.match(evidence.run.question))
    asked = {word.lower() for word in re.findall(r"\w+", " ".join(arguments_of(evidence)[series.main[0]].values()))}
    found = re.findall(r"\w+(?!\w|[\"']:)", (evidence.calls[series.main[0]].result or "")[:2000].lower())
    said = set(re.findall(r"\w+", reply.lower())) - asked
    return any(word in said for word in found if len(word) > 3 or not word.isalpha())
