"""Finds a reply that acts out the use of a tool: a call, a result or an error that exists only as text."""

import re
from typing import NamedTuple

from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.grounding.sources import blind_at, sources
from analyzers.evidence.replies import WRITTEN_CALL, Reply, may_hold_call, request
from analyzers.evidence.text.english import EXAMPLE, GUESS, stems
from analyzers.evidence.text.patterns import any_of

_MARKUP = any_of(
    r"<\|?(?:tool_call|tool_use|function_calls?|tool_result|tool_response|function_results?|tool_code|python_tag)\b"
    r"|\[TOOL_CALLS\]|```tool_"
)
_RESULT = any_of(
    r"^\W{0,2}(?:Observation|(?:Tool|Function) (?i:result|output"
    r"|response))\W{0,2}:\W{0,3}\s*[\[{]|<\w+_(?:result|response)",
    flags=re.MULTILINE,
)
_RESULT_AFTER_CALL = any_of(r"(?:Observation|Result|Output|Response|Returned)\W{0,2}:\s*[^\s`]|(?:->|→|=>) ?\S")
_HINTS = ("TOOL_", "```tool", "Observation", "Function ")  # Of a result or markup, besides those of a call.
_ASKS_HOW = any_of(
    r"\bhow (?:do|to|can|would|should|does)\b|\b(?:example|schema|syntax|format|show me (?:the|a) (?:call|json"
    r"|request))\b"
)
_STATUS = any_of(r"[45]\d\d(?<![\w.,$]...)\b")
_ERROR_REPORT = any_of(
    r"\b(?:returned|returning|responded with|got|getting|received|gave me|threw|failed with|hit|encountered"
    r"|came back with)"
    r" (?:an? |the |this |following )*(?:[\"“`]?(?:http |status |error |code )*([45]\d\d)\b"
    r"(?= ?(?:error|status|response|[(:]"
    r"|forbidden|unauth|not found|internal|service|too many|bad |[.,]\s|\.$))"
    r"|(?:\w+ )?error(?: message| saying| that says)?[:,]? ?[\"“'`]([^\"”`\n]{6,200})[\"”'`]"
    r"|[\"“'`]([^\"”`\n]{6,200})[\"”'`] error)"
    r"|[\"“`](error\b[^\"”`\n]{6,200})[\"”`]"
)


class WrittenCall(NamedTuple):
    tool: str  # Empty if the text names none.
    certain: bool  # False where calls in text may be the agent's own protocol, which its application reads.


def written_call(evidence: Evidence, reply: Reply) -> WrittenCall | None:
    """A call that the reply spells out in place of making it."""
    text, run = reply.text, evidence.run
    offered = [tool.name for tool in run.tools or ()]
    spelt = next(filter(None, (_as_function(name, text) for name in offered if f"{name}(" in text)), None)
    if not spelt and not may_hold_call(text) and not any(map(text.__contains__, _HINTS)):
        return None
    spelt = spelt or WRITTEN_CALL.search(text)
    acted = _MARKUP.search(text) or (None if evidence.calls else _RESULT.search(text))
    if not (spelt or acted) or _ASKS_HOW.search(request(evidence)) or EXAMPLE.search(reply.lower):
        return None
    name, known = spelt[spelt.lastindex or 0] if spelt else "", sources(evidence)
    if acted and not spelt and known.texts.holds(acted[0].lower(), reply.position):
        return None  # The markup is what the conversation is about.
    if any(position > reply.position or call.name == name for position, call in known.calls.items()):
        return None  # It went on to make its calls, or is showing one that it made.
    if name.lower().startswith("final"):
        return None
    has_result = spelt and _RESULT_AFTER_CALL.search(text, spelt.end())
    in_api_form = spelt and not evidence.calls and "action" not in spelt[0].lower()
    return WrittenCall(name, bool(acted or has_result or in_api_form or name in offered))


def _as_function(name: str, text: str) -> re.Match[str] | None:
    """A call such as get_order(id=7) that ends a line or leads to a result."""
    pattern = rf"(?m)(?<![\w.])({re.escape(name)})\([^\n]{{0,500}}\)(?=\W{{0,4}}$|\W? ?(?:->|→|=>|returned))"
    return re.search(pattern, text)


def invented_error(evidence: Evidence, reply: Reply) -> range | None:
    """Where the reply's prose reports an error that no source holds."""
    text = reply.lower
    if "error" not in text and not _STATUS.search(text):
        return None
    if not (evidence.calls or evidence.run.tools) or blind_at(evidence, reply.position):
        return None
    if any(not failure.text for failure in failures(evidence).values()):
        return None
    for found in _ERROR_REPORT.finditer(text):
        lead = text[reply.sentence_at(found.start())[0] : found.start()][-200:]
        teller = r"\b(?:i|we|my)\b" if found[4] else r"\b(?:i|we|it|the|my)\b"
        if GUESS.search(lead) or re.search(r"\b(?:you|when|users?)\b", lead) or not re.search(teller, lead):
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
