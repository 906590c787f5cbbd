import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rapidfuzz import process

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.effects import named_action
from analyzers.facts.text import name_words
from analyzers.lexicon.prompts import CALLS_FOR, LEAVES_OPEN
from analyzers.lexicon.replies import NEGATION, SUPPOSITION
from analyzers.run import Ending, Handoff, Retrieval, ToolCall
from analyzers.traces.conversation import is_answer_tool
from analyzers.wording import how_often, prompt_line

_MOST_REPORTED = 3  # A model that invents one tool often invents a dozen.
_WANTED_BY = {True: "This agent requires", False: "The instructions call for"}
_NEAR_NAME = 75  # Percent alike at which another tool is probably the one meant.
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_BEFORE_ANSWERING = re.compile(r"before (?:you )?(?:answer|repl|respond|anything)")
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]")


@check("missing-tool", "error")
def missing_tool(facts: Facts) -> Iterator[Finding]:
    """A tool that should have been used was not, or the model called one that does not exist.

    The cause is `not-attached` (the instructions call for a tool that the model was not given), `never-called` or
    `unknown`. It is a note, unless the tool is one of the agent's `required_tools`, which are matched by their exact
    names. Attach the tool, describe it in the prompt's words, and tell the agent to use it.

    Tools that the instructions only list, forbid, or ask for under a condition are not expected to be called. The
    instructions are read in English.
    """
    unknown = _unknown(facts)
    for tool in list(unknown)[:_MOST_REPORTED]:
        yield _does_not_exist(facts, tool, unknown[tool])
    run, required = facts.run, facts.settings.required_tools
    offered = None if run.tools is None else frozenset(tool.name for tool in run.tools)
    wanted = {**_called_for(facts.prompt, offered), **dict.fromkeys(required, True)}
    if not wanted:
        return
    used = {step.name for step in (*run.earlier, *run.steps) if isinstance(step, ToolCall | Retrieval)}
    # Work that another agent took on is recorded under that agent's name, and an answer handed in as the reply.
    agents = {name_words(step.target if isinstance(step, Handoff) else step.sub_agent) for step in run.steps} - {()}
    for tool in wanted:
        is_delegate = any(name_words(tool)[-len(agent) :] == agent for agent in agents)
        may_have_run = tool not in required and (agents or _is_in(tool, used))
        if tool in used or is_delegate or is_answer_tool(tool) or may_have_run:
            continue
        if offered is not None and tool not in offered and (tool in required or not _is_in(tool, offered)):
            yield _not_attached(tool, offered, tool in required)
        elif wanted[tool] and run.ending is Ending.FINISHED:  # A run that was cut short may not have got that far.
            facts.need_whole_trace()
            yield _never_called(tool, tool in required)


def _is_in(tool: str, names: Iterable[str]) -> bool:
    """A prompt may leave out the prefix that a framework puts before a tool's name."""
    return any(name.endswith((f".{tool}", f"_{tool}", f"/{tool}", f"-{tool}")) for name in names)


def _unknown(facts: Facts) -> dict[str, list[int]]:
    unknown: dict[str, list[int]] = {}
    for call in facts.failed:
        if call.failure and not call.tool:
            is_unlisted = facts.run.tools and not call.step.sub_agent and call.name in call.failure.text
            if call.failure.kind == "unknown-tool" or is_unlisted:
                unknown.setdefault(call.name, []).append(call.number)
    return unknown


@lru_cache(maxsize=32)  # An agent's instructions seldom change.
def _called_for(instructions: str, offered: frozenset[str] | None) -> dict[str, bool]:
    """The tools that the instructions tell the agent to use, and whether they do so without a condition."""
    wanted: dict[str, bool] = {}
    for sentence in _SENTENCE.split(instructions):
        for found in CALLS_FOR.finditer(sentence[:1000]):
            lower = found.string.lower()
            if _is_a_tool(found, offered or frozenset()) and not NEGATION.search(lower, 0, found.start()):
                # "Before you answer" comes in every run, and "before a refund" only in some.
                is_open = LEAVES_OPEN.search(lower) or SUPPOSITION.search(_BEFORE_ANSWERING.sub("", lower))
                wanted[found["name"]] = wanted.get(found["name"], False) or not is_open
    return wanted


def _is_a_tool(found: re.Match[str], offered: frozenset[str]) -> bool:
    name = found["name"]
    if not _IDENTIFIER.search(name):
        return name in offered and bool(found["marked"] or "`" in found[0])
    is_called = found["marked"] or found["verb"].lower() in ("call", "invoke")
    return name in offered or bool(is_called) or named_action(name) != "unknown"


def _nearest(tool: str, offered: frozenset[str]) -> str | None:
    match = process.extractOne(tool, sorted(offered), score_cutoff=_NEAR_NAME)
    return match[0] if match else None


def _does_not_exist(facts: Facts, tool: str, calls: list[int]) -> Finding:
    near = _nearest(tool, frozenset(offer.name for offer in facts.run.tools or ()))
    return Finding(
        cause="unknown",
        severity="alert" if tool in facts.settings.required_tools else "note",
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
