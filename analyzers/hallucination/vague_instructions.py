import re
from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import either
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.text.english import is_english, word_set
from analyzers.evidence.text.patterns import any_of
from analyzers.wording import prompt_line, quote

GOAL = "a specific goal"
_NAMED_INPUTS, _LIMITS, _STOP_CONDITION = "named inputs", "limits of scope", "a stop condition"
_WANDERING = (GOAL, _LIMITS, _STOP_CONDITION)
# By a finding's check and cause, the parts of a prompt that might have prevented it.
_PREVENTED_BY: dict[tuple[str, str | None], tuple[str, ...]] = {
    ("loop", "plan"): _WANDERING,
    ("loop", "exit"): (_STOP_CONDITION,),
    ("slow-run", "too-many-turns"): _WANDERING,
    ("slow-run", "long-plan"): _WANDERING,
    ("guessed-input", None): (_NAMED_INPUTS,),
}
_THOROUGH = 1500  # Characters. A longer prompt says these things in more ways than can be listed.
_FEWEST_MISSING = 2
_FEWEST_OWN_WORDS = 3  # Beyond those of any assistant's prompt, to make a goal specific.
_GENERIC = word_set("""helpful friendly polite useful smart concise assistant agent help helps user users customer
    customers answer question questions your with their them they that what whatever anything everything things stuff
    need needs best please tool tools available task tasks request requests handle assist able have access when needed
    good""")
_INPUTS = any_of(
    r"\b(?:ids?|given|inputs?|provide[sd]?|named?|number|address|e-?mail|date|field|parameter|receive)\b|\w_\w"
    r"|[{<`#@/\d]"
)
_SCOPE = any_of(r"\b(?:only|never|not|don't|no|avoid|scope|limit\w*|at most|except|refuse|decline|restrict\w*)\b")
_STOP = any_of(
    r"\b(?:stop|done|finish\w*|complete[ds]?|until|once|at most|no more than|give up|end|escalate|say so|then (?:reply"
    r"|answer|report))\b"
)


@check("vague-instructions", "hallucination")
def vague_instructions(evidence: Evidence) -> Iterator[Finding]:
    """A note, only beside an alert that a better prompt might have prevented.

    The prompt lacks at least two of a specific goal, named inputs, limits of scope and a stop condition, and one of
    them bears on the alert: a run that wandered or did not stop, a guessed input, or an invented answer. A prompt
    without even a goal becomes the cause of an invented answer, unless there is a likelier one. A failing tool or model
    is not the prompt's fault. Long prompts are left alone, and prompts are read in English only.

    **Fix:** add what is missing.
    """
    if not (wanted := _parts_that_matter(evidence)):
        return
    prompt = evidence.run.instructions and evidence.prompt
    if prompt is None or (prompt and not is_english(prompt)):
        raise NotChecked("the prompt was not recorded" if prompt is None else "the prompt is not in English")
    if len(missing := missing_from(prompt)) < _FEWEST_MISSING or wanted.isdisjoint(missing):
        return
    tools = either([call.name for call in evidence.calls] or [tool.name for tool in evidence.run.tools or ()])
    lines = {
        GOAL: "State the one job that the agent has, and what a good answer holds",
        _NAMED_INPUTS: f"Name the inputs that {tools} should get, and where each comes from",
        _LIMITS: "Say what the agent must not do, and which requests to turn down",
        _STOP_CONDITION: prompt_line("Stop as soon as the request is met. If it cannot be met, say so and stop."),
    }
    yield Finding(
        severity="note",
        headline="has vague instructions",
        summary=f"The prompt leaves the model to guess: it lacks {', '.join(missing[:-1])} and {missing[-1]}.",
        fixes=[lines[part] for part in missing],
        private=[f"The prompt: {quote(prompt, 300)}"],
    )


def _parts_that_matter(evidence: Evidence) -> set[str]:
    alerts = {(finding.check, finding.cause) for finding in evidence.findings if finding.severity == "alert"}
    checks = {finding.check for finding in evidence.findings}
    parts = {part for alert in alerts for part in _PREVENTED_BY.get(alert, ())}
    if "step-cap" in checks and checks.isdisjoint(("loop", "config-error")):
        parts.update(_WANDERING)
    if any(cause == "vague-instructions" for _, cause in alerts):
        parts.add(GOAL)
    return parts


def missing_from(prompt: str) -> list[str]:
    if len(prompt) > _THOROUGH:
        return []
    text = prompt.lower().replace("’", "'")
    present = {
        GOAL: len(set(re.findall(r"\w{4,}", text)) - _GENERIC) >= _FEWEST_OWN_WORDS,
        _NAMED_INPUTS: _INPUTS.search(text),
        _LIMITS: _SCOPE.search(text),
        _STOP_CONDITION: _STOP.search(text),
    }
    return [part for part, found in present.items() if not found]
