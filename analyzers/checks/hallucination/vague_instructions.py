from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.text import is_english, words
from analyzers.lexicon import prompts as said
from analyzers.run import Ending
from analyzers.wording import either, prompt_line, quote

_GOAL, _NAMED_INPUTS = "a specific goal", "named inputs"
_LIMITS, _STOP_CONDITION = "limits of scope", "a stop condition"
_THOROUGH = 1500  # Characters. A longer prompt says these things in more ways than can be listed.
_FEWEST_MISSING = 2
_FEWEST_OWN_WORDS = 3  # Beyond those of any assistant's prompt, to make a goal specific.


@check("vague-instructions", "hallucination", causes=("no-tools", "ungrounded-value"), only_beside_an_alert=True)
def vague_instructions(facts: Facts) -> Iterator[Finding]:
    """A note, only beside an alert that a better prompt might have prevented.

    The prompt lacks at least two of a specific goal, named inputs, limits of scope and a stop condition, and one of
    them bears on the alert: a run that wandered or did not stop, a guessed input, or an invented answer. It
    becomes the cause of an invented answer, unless there is a likelier one. A failing tool or model
    is not the prompt's fault. Long prompts are left alone, and prompts are read in English only.

    **Fix:** add what is missing.
    """
    prompt = facts.prompt
    if not 0 < len(prompt) <= _THOROUGH or not (wanted := _parts_that_matter(facts)) or not is_english(prompt.lower()):
        return
    if len(missing := _missing_from(prompt.lower())) < _FEWEST_MISSING or wanted.isdisjoint(missing):
        return
    tools = either(facts.tool_names)
    lines = {
        _GOAL: "State the one job that the agent has, and what a good answer holds",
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


def _parts_that_matter(facts: Facts) -> set[str]:
    parts = {_NAMED_INPUTS} if any(guess.call.effect == "writes" for guess in facts.guesses) else set()
    wandered = facts.run.ending is Ending.CAPPED and not facts.failed
    if facts.series.manner not in ("failed", "empty") if facts.series else wandered:
        parts |= {_GOAL, _LIMITS, _STOP_CONDITION}
    return parts | {_GOAL} if not facts.failed and facts.grounding.having("invented") else parts


def _missing_from(prompt: str) -> list[str]:
    present = {
        _GOAL: len({word for word in words(prompt) if len(word) > 3} - said.GENERIC) >= _FEWEST_OWN_WORDS,
        _NAMED_INPUTS: said.NAMES_INPUTS.search(prompt),
        _LIMITS: said.LIMITS_SCOPE.search(prompt.replace("’", "'")),
        _STOP_CONDITION: said.SAYS_WHEN_TO_STOP.search(prompt),
    }
    return [part for part, found in present.items() if not found]
