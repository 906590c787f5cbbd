"""Why a run was slow."""

from collections import Counter

from msgspec import Struct

from analyzers.facts import Facts
from analyzers.facts.timing import BETWEEN, MODEL, PLANNING, Timing, waste_of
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


def why_slow(facts: Facts, time: Timing) -> Slowness:
    part, seconds = next(iter(time.shares.items()))
    if found := _refetching(facts, time) or _too_many_turns(facts, time):
        return found
    took = f"{duration(seconds)}, {seconds / time.seconds:.0%} of the run"
    if part == PLANNING:
        fixes = [
            "Scope the instructions: one goal, named inputs and the order of the tools",
            "Plan with a faster model",
        ]
        return Slowness("long-plan", f"Planning took {took}.", fixes)
    if part == MODEL:
        return _slow_model(facts, took)
    if part == BETWEEN:
        fixes = [
            "Look for queueing, cold starts or back-off sleeps in the agent's own code",
            "Put a span around that work",
        ]
        return Slowness(None, f"The trace shows no step for {took}.", fixes)
    return _slow_tool(facts, part, took)


def _refetching(facts: Facts, time: Timing) -> Slowness | None:
    seen, again, waits = set(), [], set(facts.progress.waits)
    for call in facts.calls:
        if call.text and not call.failure and call.effect != "writes" and call not in waits:
            again += [call] if (call.request, call.text) in seen else []
            seen.add((call.request, call.text))
    seconds = waste_of(again, facts.calls).seconds or 0
    if len(again) < 2 or seconds < _NOTABLE * time.seconds:
        return None
    tool = Counter(call.name for call in again).most_common(1)[0][0]
    return Slowness(
        "refetching",
        f"The agent refetched what it had {len(again)} times, mostly from {tool}, which cost {duration(seconds)}.",
        [
            prompt_line(f"Reuse results you already have. Do not call {tool} twice for the same thing."),
            f"Cache {tool} for the length of a run",
        ],
        tool,
        [call.number for call in again],
    )


def _too_many_turns(facts: Facts, time: Timing) -> Slowness | None:
    requests = sum(isinstance(step, UserMessage) and not step.sub_agent for step in facts.run.steps)
    turns = len(facts.turns) or facts.run.iterations or 0
    if turns < facts.settings.many_turns * max(1, requests) or time.longest_step >= _NOTABLE * time.seconds:
        return None
    part, seconds = next(iter(time.shares.items()))
    if part != MODEL and seconds >= (1 - _NOTABLE / 2) * time.seconds:
        return None
    fixes = [
        "Narrow the task, or split it between agents",
        prompt_line("Make independent tool calls together, in one turn."),
    ]
    if facts.calls:
        tool, times = Counter(call.name for call in facts.calls).most_common(1)[0]
        fixes += [f"Let {tool} take several items at once: it was called {times} times"] if times > 2 else []
    return Slowness(
        "too-many-turns", f"The run took {turns} model turns, where a well-scoped request takes 2 to 5.", fixes
    )


def _slow_model(facts: Facts, took: str) -> Slowness:
    streamed = [turn for turn in facts.turns if turn.first_token_seconds is not None]
    wait = sum(turn.first_token_seconds or 0 for turn in streamed)
    writing = sum(turn.seconds or 0 for turn in streamed) - wait
    slowest = max(facts.turns, key=lambda turn: turn.seconds or 0, default=None)
    written = (slowest.output_tokens or len(slowest.text or "") // _CHARACTERS_PER_TOKEN) if slowest else 0
    if slowest and slowest.first_token_seconds is not None:
        is_long = writing > wait
        detail = f": {duration(wait)} before its first token and {duration(max(0, writing))} after it"
    else:
        is_long = written >= _LONG_ANSWER
        detail = f", and its slowest turn wrote about {count(written, 'token')}" if written else ""
    summary = f"The model took {took}{detail}."
    if is_long:
        brevity = prompt_line("Answer briefly, in at most 150 words unless asked for more.")
        return Slowness("long-answer", summary, ["Lower max tokens", brevity])
    largest = max((turn.input_tokens or 0 for turn in facts.turns), default=0)
    size = f", which reached {count(largest, 'token')}" if largest else ""
    fixes = [
        f"Shorten the model's input{size}: fewer retrieved passages and smaller tool results",
        "Try a smaller model or less reasoning effort, and check the provider's status",
    ]
    return Slowness("first-token", summary, fixes)


def _slow_tool(facts: Facts, tool: str, took: str) -> Slowness:
    calls = [call for call in facts.calls if call.name == tool]
    if not calls and facts.retrievals:
        fixes = [f"Have {tool} fetch fewer passages, or filter before it searches", f"Check the index behind {tool}"]
        return Slowness("slow-tool", f"Retrieval by {tool} took {took}.", fixes, tool)
    slowest = max(calls, key=lambda call: call.step.seconds or 0)
    summary = f"{tool} took {took}"
    if len(calls) > 1:
        longest = duration(slowest.step.seconds or 0)
        summary += f", over {len(calls)} calls; the slowest was call {slowest.number} at {longest}"
    fixes = [
        f"Narrow what {tool} is asked for: by id, by date or by page",
        f"Give {tool} a timeout, and cache what it returns",
    ]
    return Slowness("slow-tool", f"{summary}.", fixes, tool, [slowest.number])
