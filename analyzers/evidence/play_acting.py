"""Finds a reply that acts out the use of a tool: a call, a result or an error that exists only as text."""

import re

from analyzers.evidence import Evidence
from analyzers.evidence.english import EXAMPLE, GUESS, stems
from analyzers.evidence.failures import failures
from analyzers.evidence.replies import Reply
from analyzers.evidence.sources import blind_at, sources

_NAME = r"([A-Za-z_][\w.-]{1,60})"
_CALL = re.compile(
    rf"""["'](?:name|tool|tool_name|function|action)["']:\s*["']{_NAME}["'],\s*["'](?:arguments|parameters|args|input|action_input|tool_input)["']"""
    rf"""|<(?:function=|invoke name=["']){_NAME}|(?m:^)Action: ?{_NAME}\s*\nAction Input:"""
)
_MARKUP = re.compile(
    r"<\|?(?:tool_call|tool_use|function_calls?|tool_result|tool_response|function_results?|tool_code|python_tag)\b|\[TOOL_CALLS\]|```tool_"
)
_RESULT = re.compile(
    r"^\W{0,2}(?:Observation|Tool (?:result|output|response)|Function (?:result|output))\W{0,2}:\W{0,3}\s*[\[{]",
    re.MULTILINE,
)
_HINTS = ("<", '":', "':", "Action", "TOOL_", "```tool", "Observation", "Tool ", "Function ")
_ASKS_HOW = re.compile(
    r"\bhow (?:do|to|can|would|should|does)\b|\b(?:example|schema|syntax|format|show me (?:the|a) (?:call|json|request))\b"
)
_ERROR_REPORT = re.compile(
    r"\b(?:returned|returning|responded with|got|getting|received|gave me|threw|failed with|hit|encountered|came back with)"
    r" (?:an? |the |this |following )*(?:(?:http |status |error |code )*([45]\d\d)\b(?= ?(?:error|status|response|[(:]|forbidden|unauth|not found|internal|service|too many|bad |[.,]\s|\.$))"
    r"|(?:\w+ )?error(?: message| saying| that says)?[:,]? ?[\"“'`]([^\"”`\n]{6,200})[\"”'`]"
    r"|[\"“'`]([^\"”`\n]{6,200})[\"”'`] error)"
)


def written_call(evidence: Evidence, reply: Reply) -> str | None:
    """The tool whose call the reply spells out in place of making it, or "" if it has no name."""
    text, run = reply.text, evidence.run
    offered = [tool.name for tool in run.tools or ()]
    name = next(
        (
            name
            for name in offered
            if f"{name}(" in text and re.search(rf"(?m)^\W*(?:\w+\W{{1,3}})?{re.escape(name)}\(.*\)\W*$", text)
        ),
        None,
    )
    if name is None and any(hint in text for hint in _HINTS):
        if found := _CALL.search(text):
            name = found[found.lastindex or 0]
        elif _MARKUP.search(text) or (not evidence.calls and _RESULT.search(text)):
            name = ""
    if (
        name is None
        or name.lower().startswith("final")
        or _ASKS_HOW.search(run.question.lower())
        or EXAMPLE.search(reply.lower)
    ):
        return None
    calls = sources(evidence).calls
    if any(position > reply.position or call.name == name for position, call in calls.items()):
        return None  # It went on to make its calls, or is showing one that it made.
    quoted = not name and sources(evidence).texts.holds((_MARKUP.search(text) or [""])[0].lower(), reply.position)
    return None if quoted else name


def invented_error(evidence: Evidence, reply: Reply) -> range | None:
    """Where the reply's prose reports an error that no source holds."""
    text = reply.lower
    if "error" not in text and not re.search(r" [45]\d\d\b", text):
        return None
    if not (evidence.calls or evidence.run.tools) or blind_at(evidence, reply.position):
        return None
    if any(not failure.text for failure in failures(evidence).values()):
        return None
    for found in _ERROR_REPORT.finditer(text):
        start, end = reply.sentence_at(found.start())
        if GUESS.search(text[start : found.start()]) or re.search(
            r"\b(?:you|when|users?)\b", text[start : found.start()]
        ):
            continue
        said, known = found[found.lastindex or 0], sources(evidence).texts
        words = {word for word in stems(said) if len(word) > 3}
        if found[1]:
            told = known.holds(said, reply.position) or any(f.status is None for f in failures(evidence).values())
        else:
            errors = " ".join(failure.text for failure in failures(evidence).values())
            told = said.strip(" .") in known.before(reply.position) or 2 * len(words & stems(errors)) >= len(words)
        if not told:
            return range(*found.span(found.lastindex or 0))
    return None
