from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import either, quoted
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words
from analyzers.evidence import Evidence
from analyzers.evidence.calls.actions import is_write, subject_of, tool_action
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.grounding.guesses import Guess, guesses
from analyzers.evidence.grounding.sources import blind_at
from analyzers.evidence.text.english import stems
from analyzers.wording import prompt_line


@check("guessed-input", "error")
def guessed_input(evidence: Evidence) -> Iterator[Finding]:
    """A call used a placeholder, or an id, address, path, amount or option that came from nowhere.

    It is an alert when a write accepted the value, since something may now have happened to the wrong record or
    person. Otherwise it is a note.

    Values from the prompt, the user, a tool's schema or an earlier result are left alone, as are amounts that follow
    from those, search terms, names for new things, and paths that turned out to exist.

    **Fix:** put the literal value in the prompt, or name the lookup that finds it.
    """
    by_tool: dict[str, list[Guess]] = {}
    for guess in guesses(evidence):
        by_tool.setdefault(evidence.calls[guess.call].name, []).append(guess)
    for tool, guessed in by_tool.items():
        accepted = [guess for guess in guessed if _was_accepted(evidence, guess)]
        yield _finding(evidence, tool, accepted or guessed, bool(accepted))
    if evidence.calls and not by_tool:
        if all(call.arguments is None for call in evidence.calls):
            raise NotChecked("the arguments were not recorded")
        if reason := blind_at(evidence, evidence.positions[-1]):
            raise NotChecked(reason)


def _was_accepted(evidence: Evidence, guess: Guess) -> bool:
    call = evidence.calls[guess.call]
    return is_write(evidence, call) and call.result is not None and guess.call not in failures(evidence)


def _finding(evidence: Evidence, tool: str, guessed: list[Guess], accepted: bool) -> Finding:
    first = guessed[0]
    values = list(dict.fromkeys(guess.value for guess in guessed))
    field = first.field if first.field.isidentifier() else "input"
    if accepted:
        went = "The write was accepted, so it may have reached the wrong record or person."
    elif failure := failures(evidence).get(first.call):
        went = f"It failed with {error_words(failure)}."
    elif first.call in empties(evidence):
        went = "It found nothing, which proves nothing."
    else:
        went = "Its answer may be about the wrong record."
    made = "left a placeholder" if first.sort == "placeholder" else "guessed"
    return Finding(
        severity="alert" if accepted else "note",
        tool=tool,
        first_call=first.call + 1,
        calls=sorted({guess.call + 1 for guess in guessed}),
        values=values,
        headline=f"called {tool} with a made-up {field}",
        summary=f"The model {made} where it lacked the {field}: from call {first.call + 1}, {tool} got "
        f"{quoted(values)}. {went}",
        fixes=[
            *([f"Check what {tool} did with {quoted(values[:2])}, and undo it if it is wrong"] if accepted else []),
            _prompt_line(evidence, tool, field, first),
            f"Have {tool} reject a {field} that does not exist"
            if accepted
            else f"If {field} is always the same, put its literal value in the prompt",
        ],
    )


def _prompt_line(evidence: Evidence, tool: str, field: str, guess: Guess) -> str:
    if guess.sort == "option":
        return f"List the allowed values of {field} in the description and schema of {tool}"
    names = [*(offered.name for offered in evidence.run.tools or ()), *(call.name for call in evidence.calls)]
    wanted = stems(field.replace("_", " ")) | ({"email", "conta", "user", "direc"} if "@" in guess.value else set())
    lookups = [
        name
        for name in names
        if name != tool and tool_action(evidence, name) == "read" and subject_of(evidence, name) & wanted
    ]
    lookups.sort(key=lambda name: "addre" not in subject_of(evidence, name))
    how = f"Get it from {either(lookups[:1])}" if lookups else "Take it from the user or from a tool result"
    return prompt_line(f"Never guess the {field} for {tool}. {how}; if it is not there, ask.")
