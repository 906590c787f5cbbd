import re
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import process

from analyzers.check import check
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import failures
from analyzers.run import Ending, Retrieval, ToolCall
from analyzers.wording import how_often, prompt_line

_MOST_REPORTED = 3  # A model that invents one tool often invents a dozen.
_WANTED_BY = {True: "This agent requires", False: "The instructions call for"}
_NEAR_NAME = 75  # Percent alike at which another tool is probably the one meant.
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_CALLS_FOR = re.compile(
    r"\b(?P<verb>call(?:ing)?|invoke|use|using|run|with|via)\s(?:the\s)?(?:tool\s)?[`\"'*]{0,2}"
    r"(?P<name>[a-z][\w-]{1,60}(?:\.\w{1,60})?)[`\"'*]{0,2}(?P<marked>\(|\s(?:tool|function)\b)?",
    re.IGNORECASE,
)
_FORBIDS = re.compile(r"\b(?:not|never|avoid|without|instead|rather)\b|n't", re.IGNORECASE)
_LEAVES_OPEN = re.compile(
    r"\b(?:if|when|whenever|unless|may|can|could|only|optional\w*|needed|necessary|available|example)\b", re.IGNORECASE
)
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]")
_ACTION = re.compile(
    r"get|list|search|find|look|fetch|read|query|check|create|add|send|post|update|delete|run|verify|book|cancel|log"
)


@check("missing-tool", "error")
def missing_tool(evidence: Evidence) -> Iterator[Finding]:
    """A tool that should have been used was not, or the model called one that does not exist.

    The cause is `not-attached` (the instructions call for a tool that the model was not given), `never-called` or
    `unknown`. It is a note, unless the tool is one of the agent's `required_tools`. Attach the tool, describe it in
    the prompt's words, and tell the agent to use it.

    Tools that the instructions only list, forbid, or ask for under a condition are not expected to be called. The
    instructions are read in English.
    """
    unknown = _unknown(evidence)
    for tool in list(unknown)[:_MOST_REPORTED]:
        yield _does_not_exist(evidence, tool, unknown[tool])
    run, required = evidence.run, evidence.settings.required_tools
    offered = None if run.tools is None else frozenset(tool.name for tool in run.tools)
    wanted = {**_called_for(evidence.prompt, offered), **dict.fromkeys(required, True)}
    if not wanted:
        return
    used = {step.name for step in (*run.earlier, *run.steps) if isinstance(step, ToolCall | Retrieval)}
    delegates = {step.sub_agent.lower() for step in run.steps if step.sub_agent}
    # Hand-offs and final answers are not recorded as calls, and a run that was cut short may not have got that far.
    for tool in [tool for tool in wanted if not any(name.endswith(tool) for name in used) and "final" not in tool]:
        if offered is not None and not any(name.endswith(tool) for name in offered):
            yield _not_attached(tool, offered, tool in required)
        elif (
            wanted[tool] and run.ending is Ending.FINISHED and not _may_be_a_hand_off(tool, delegates, tool in required)
        ):
            yield _never_called(tool, tool in required)


def _may_be_a_hand_off(tool: str, delegates: set[str], required: bool) -> bool:
    return any(name in tool.lower() or tool.lower() in name for name in delegates) if required else bool(delegates)


def _unknown(evidence: Evidence) -> dict[str, list[int]]:
    offered = {tool.name for tool in evidence.run.tools or ()}
    unknown: dict[str, list[int]] = {}
    for index, failure in failures(evidence).items():
        call = evidence.calls[index]
        if call.name not in offered and (
            failure.kind == "unknown-tool" or (offered and not call.sub_agent and call.name in failure.text)
        ):
            unknown.setdefault(call.name, []).append(index + 1)
    return unknown


@lru_cache(maxsize=32)  # An agent's instructions seldom change.
def _called_for(instructions: str, offered: frozenset[str] | None) -> dict[str, bool]:
    """The tools that the instructions tell the agent to use, and whether they do so without a condition."""
    wanted: dict[str, bool] = {}
    for sentence in _SENTENCE.split(instructions):
        for found in _CALLS_FOR.finditer(sentence[:1000]):
            if _is_a_tool(found, offered or frozenset()) and not _FORBIDS.search(sentence, 0, found.start()):
                wanted[found["name"]] = wanted.get(found["name"], False) or not _LEAVES_OPEN.search(sentence[:1000])
    return wanted


def _is_a_tool(found: re.Match[str], offered: frozenset[str]) -> bool:
    name = found["name"]
    if not _IDENTIFIER.search(name):
        return name in offered and bool(found["marked"] or "`" in found[0])
    return name in offered or bool(
        found["marked"] or found["verb"].lower() in ("call", "invoke") or _ACTION.match(name)
    )


def _nearest(tool: str, offered: frozenset[str]) -> str | None:
    match = process.extractOne(tool, sorted(offered), score_cutoff=_NEAR_NAME)
    return match[0] if match else None


def _does_not_exist(evidence: Evidence, tool: str, calls: list[int]) -> Finding:
    near = _nearest(tool, frozenset(offer.name for offer in evidence.run.tools or ()))
    return Finding(
        cause="unknown",
        severity="alert" if tool in evidence.settings.required_tools else "note",
        tool=tool,
        first_call=calls[0],
        calls=calls,
        headline=f"called {tool}, which does not exist",
        summary=f"The model called {tool} {how_often(len(calls))}, from call {calls[0]}, but has no such tool.",
        fixes=[
            f"If it meant {near}, use that exact name in the prompt"
            if near
            else f"Attach {tool}, if the agent needs it",
            prompt_line("Use only the tools you were given. If none fits, say so and stop."),
        ],
    )


def _not_attached(tool: str, offered: frozenset[str], required: bool) -> Finding:
    near = _nearest(tool, offered)
    return Finding(
        cause="not-attached",
        severity="alert" if required else "note",
        tool=tool,
        headline=f"was not given {tool}",
        summary=f"{_WANTED_BY[required]} {tool}, but the model was not offered it.",
        fixes=[
            f"Attach {tool} to the agent",
            f"If {near} is meant, use that exact name" if near else f"Or stop asking for {tool}",
        ],
    )


def _never_called(tool: str, required: bool) -> Finding:
    return Finding(
        cause="never-called",
        severity="alert" if required else "note",
        tool=tool,
        headline=f"never called {tool}",
        summary=f"{_WANTED_BY[required]} {tool}, and the run ended without calling it.",
        fixes=[
            prompt_line(f"You must call {tool} before you answer."),
            f"Check that {tool} is attached, and describe it in the words that the prompt uses",
        ],
    )
