from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.remedies import error_words
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts, NotChecked
from analyzers.facts.effects import subject_of, tool_action
from analyzers.facts.guesses import Guess
from analyzers.facts.text import name_words, stems_of
from analyzers.wording import either, prompt_line, quote, quoted

_ACCEPTED = ("ok", "empty", "pending")


@check("guessed-input", "error")
def guessed_input(facts: Facts) -> Iterator[Finding | Unsure]:
    """A call used a placeholder, or an id, address, path, amount or option that came from nowhere.

    It is an alert when a write accepted the value, since something may now have happened to the wrong record or
    person. Otherwise it is a note.

    Values from the prompt, the user, a tool's schema or an earlier result are left alone, as are amounts that follow
    from those, search terms, names for new things, and paths that turned out to exist. An amount that may have been
    worked out in several steps is unsure.

    **Fix:** put the literal value in the prompt, or name the lookup that finds it.
    """
    by_tool: dict[str, list[Guess]] = {}
    for guess in facts.guesses:
        if guess.sort == "unexplained amount":
            given = f"{guess.call.name} was given {quote(guess.value)} at call {guess.call.number}"
            yield Unsure(f"{given}, which no source holds. It may have been calculated.")
        else:
            by_tool.setdefault(guess.call.name, []).append(guess)
    for tool, guessed in by_tool.items():
        accepted = [one for one in guessed if one.call.effect == "writes" and one.call.outcome in _ACCEPTED]
        yield _finding(facts, tool, accepted or guessed, bool(accepted))
    if facts.calls and not by_tool:
        if all(call.step.arguments is None for call in facts.calls):
            raise NotChecked("the arguments were not recorded")
        if reason := facts.sources.blindness(facts.calls[-1].position):
            raise NotChecked(reason)


def _finding(facts: Facts, tool: str, guessed: list[Guess], accepted: bool) -> Finding:
    first = guessed[0]
    values = list(dict.fromkeys(guess.value for guess in guessed))
    field = first.field if first.field.isidentifier() else "input"
    if accepted:
        went = "The write was accepted, so it may have reached the wrong record or person."
    elif failure := first.call.failure:
        went = f"It failed with {error_words(failure)}."
    elif first.call.is_empty:
        went = "It found nothing, which proves nothing."
    else:
        went = "Its answer may be about the wrong record."
    guard = f"Have {tool} reject any {field} that it does not know"
    if first.sort == "amount":
        guard = f"Have a person confirm the {field} before {tool} runs"
    made = "left a placeholder" if first.sort == "placeholder" else "guessed"
    return Finding(
        severity="alert" if accepted else "note",
        tool=tool,
        first_call=first.call.number,
        calls=sorted({guess.call.number for guess in guessed}),
        values=values,
        headline=f"called {tool} with a made-up {field}" if field[-1] != "s" else f"called {tool} with made-up {field}",
        summary=f"The model {made} where it lacked the {field}: from call {first.call.number}, {tool} got "
        f"{quoted(values)}. {went}",
        fixes=[
            *([f"Check what {tool} did with {quoted(values[:2])}, and undo it if it is wrong"] if accepted else []),
            _prompt_line(facts, tool, field, first),
            guard if accepted else f"If {field} is always the same, put its literal value in the prompt",
        ],
    )


def _prompt_line(facts: Facts, tool: str, field: str, guess: Guess) -> str:
    if guess.sort == "option":
        return f"List the allowed values of {field} in the description and schema of {tool}"
    names = [*(offered.name for offered in facts.run.tools or ()), *(call.name for call in facts.calls)]
    wanted = stems_of([*name_words(field), *(("address", "contact", "user") if "@" in guess.value else ())])
    lookups = [name for name in names if name != tool and tool_action(name, "") == "read" and subject_of(name) & wanted]
    # A lookup by id needs the very thing that is missing.
    lookups.sort(key=lambda name: (name_words(name)[-1:] == ("id",), -len(subject_of(name) & wanted)))
    how = f"Get it from {either(lookups[:1])}" if lookups else "Take it from the user or from a tool result"
    return prompt_line(f"Never guess the {field} for {tool}. {how}; if it is not there, ask.")
