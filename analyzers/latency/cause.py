"""Why a run was slow."""

from collections import Counter

from msgspec import Struct

from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.progress.signals import is_receipt
from analyzers.evidence.progress.tracker import progress
from analyzers.evidence.timing import BETWEEN, MODEL, PLANNING, Timing
from analyzers.evidence.waste import waste_of
from analyzers.run import UserMessage
from analyzers.wording import count, duration, prompt_line

_NOTABLE = 0.25  # Of the run's time: mending less would not be felt.
_LONG_ANSWER = 800  # Tokens: a page and a half.
_CHARACTERS_PER_TOKEN = 4


class Slowness(Struct, frozen=True):
    cause: str | None
    summary: str
    fixes: list[str]
    tool: str | None = None
    calls: list[int] = []


def why_slow(evidence: Evidence, time: Timing) -> Slowness:
    part, seconds = next(iter(time.shares.items()))
    if found := _refetching(evidence, time) or _too_many_turns(evidence, time):
        return found
    took = f"{duration(seconds)}, {seconds / time.seconds:.0%} of the run"
    if part == PLANNING:
        fixes = [
            "Scope the instructions: one goal, named inputs and the order of the tools",
            "Plan with a faster model",
        ]
        return Slowness("long-plan", f"Planning took {took}.", fixes)
    if part == MODEL:
        return _slow_model(evidence, took)
    if part == BETWEEN:
        fixes = [
            "Look for queueing, cold starts or back-off sleeps in the agent's own code",
            "Put a span around that work",
        ]
        return Slowness(None, f"The trace shows no step for {took}.", fixes)
    return _slow_tool(evidence, part, took)


def _refetching(evidence: Evidence, time: Timing) -> Slowness | None:
    skipped = {*failures(evidence), *progress(evidence).waits}
    seen, again = set(), []
    for index, (call, arguments) in enumerate(zip(evidence.calls, arguments_of(evidence), strict=True)):
        read = call.name, frozenset(arguments.items()), call.result
        if index not in skipped and call.result and not is_receipt(call.result):
            again += [index] if read in seen else []
            seen.add(read)
    seconds = waste_of(evidence, again).seconds or 0
    if len(again) < 2 or seconds < _NOTABLE * time.seconds:
        return None
    tool = Counter(evidence.calls[index].name for index in again).most_common(1)[0][0]
    return Slowness(
        "refetching",
        f"The agent refetched what it had {len(again)} times, mostly from {tool}, which cost {duration(seconds)}.",
        [
            prompt_line(f"Reuse results you already have. Do not call {tool} twice for the same thing."),
            f"Cache {tool} for the length of a run",
        ],
        tool,
        [index + 1 for index in again],
    )


def _too_many_turns(evidence: Evidence, time: Timing) -> Slowness | None:
    requests = sum(isinstance(step, UserMessage) and not step.sub_agent for step in evidence.run.steps)
    turns = len(evidence.turns) or evidence.run.iterations or 0
    if turns < evidence.settings.many_turns * max(1, requests) or time.longest_step >= _NOTABLE * time.seconds:
        return None
    part, seconds = next(iter(time.shares.items()))
    if part != MODEL and seconds >= (1 - _NOTABLE / 2) * time.seconds:
        return None
    fixes = [
        "Narrow the task, or split it between agents",
        prompt_line("Make independent tool calls together, in one turn."),
    ]
    if evidence.calls:
        tool, times = Counter(call.name for call in evidence.calls).most_common(1)[0]
        fixes += [f"Let {tool} take several items at once: it was called {times} times"] if times > 2 else []
    return Slowness(
        "too-many-turns", f"The run took {turns} model turns, where a well-scoped request takes 2 to 5.", fixes
    )


def _slow_model(evidence: Evidence, took: str) -> Slowness:
    streamed = [turn for turn in evidence.turns if turn.first_token_seconds is not None]
    wait = sum(turn.first_token_seconds or 0 for turn in streamed)
    writing = sum(turn.seconds or 0 for turn in streamed) - wait
    slowest = max(evidence.turns, key=lambda turn: turn.seconds or 0, default=None)
    written = (slowest.output_tokens or len(slowest.text or "") // _CHARACTERS_PER_TOKEN) if slowest else 0
    if slowest and slowest.first_token_seconds is not None:
        is_long = writing > wait
        summary = (
            f"The model took {took}: {duration(wait)} before its first token and {duration(max(0, writing))} after it."
        )
    else:
        is_long = written >= _LONG_ANSWER
        summary = f"The model took {took}" + (
            f", and its slowest turn wrote about {count(written, 'token')}." if written else "."
        )
    if is_long:
        brevity = prompt_line("Answer briefly, in at most 150 words unless asked for more.")
        return Slowness("long-answer", summary, ["Lower max tokens", brevity])
    largest = max((turn.input_tokens or 0 for turn in evidence.turns), default=0)
    size = f", which reached {count(largest, 'token')}" if largest else ""
    fixes = [
        f"Shorten the model's input{size}: fewer retrieved passages and smaller tool results",
        "Try a smaller model or less reasoning effort, and check the provider's status",
    ]
    return Slowness("first-token", summary, fixes)


def _slow_tool(evidence: Evidence, tool: str, took: str) -> Slowness:
    calls = [index for index, call in enumerate(evidence.calls) if call.name == tool]
    if not calls and evidence.retrievals:
        fixes = [f"Have {tool} fetch fewer passages, or filter before it searches", f"Check the index behind {tool}"]
        return Slowness("slow-tool", f"Retrieval by {tool} took {took}.", fixes, tool)
    slowest = max(calls, key=lambda index: evidence.calls[index].seconds or 0)
    summary = f"{tool} took {took}"
    if len(calls) > 1:
        longest = duration(evidence.calls[slowest].seconds or 0)
        summary += f", over {len(calls)} calls; the slowest was call {slowest + 1} at {longest}"
    fixes = [
        f"Narrow what {tool} is asked for: by id, by date or by page",
        f"Give {tool} a timeout, and cache what it returns",
    ]
    return Slowness("slow-tool", f"{summary}.", fixes, tool, [slowest + 1])
