"""What happened in a loop, in one sentence."""

from analyzers.error.advice import error_words
from analyzers.evidence import Evidence
from analyzers.evidence.calls.arguments import arguments_of, changed
from analyzers.evidence.calls.failures import failures
from analyzers.loop.series import Series
from analyzers.run import Ending
from analyzers.wording import count, how_often, listing

_MOST_NAMED = 3  # Tools or arguments named in one sentence.
_LONGEST_NAME = 30  # A longer key is data, not a parameter's name.


def what_happened(evidence: Evidence, series: Series) -> str:
    main, every = _tools(evidence, series.main), _tools(evidence, list(series.repeats))
    if len(series.main) == 2 and series.manner in ("read", "redone"):
        return (
            f"At call {min(series.repeats) + 1} it started over, with {count(len(series.repeats), 'call')} to "
            f"{listing(every, _MOST_NAMED)} that it had already made, from call {series.first + 1} on."
        )
    others = [tool for tool in every if tool not in main]
    cycle = f", in a cycle with {listing(others, _MOST_NAMED)}" if others else ""
    to_the_end = evidence.run.ending is Ending.CAPPED and len(evidence.calls) - 1 in series.repeats
    span = (
        f"from call {series.first + 1} until the step limit" if to_the_end else f"starting at call {series.first + 1}"
    )
    return f"{listing(main, _MOST_NAMED)} {_outcome(evidence, series)}{cycle}, {span}."


def varied(evidence: Evidence, series: Series) -> str:
    """The arguments that changed from try to try. Their names come from the tool's schema, unlike their values."""
    arguments = arguments_of(evidence)
    paths = {path for index in series.main[1:] for path in changed(arguments[series.main[0]], arguments[index])}
    names = sorted({path[1:].partition(".")[0] for path in paths})
    if len(names) > _MOST_NAMED or not all(name.isidentifier() and len(name) < _LONGEST_NAME for name in names):
        return "arguments"
    return listing(names)


def _outcome(evidence: Evidence, series: Series) -> str:
    times, failure = how_often(len(series.main)), failures(evidence).get(series.main[-1])
    if series.manner == "unchanged":
        return f"gave the same outcome {times} while the edits kept changing"
    if series.manner == "overlap":
        return f"returned only lines that it had returned before, {how_often(len(series.repeats))}"
    changes = varied(evidence, series)
    if failure:
        despite = f" despite changes to its {changes}" if changes and failure.kind != "unknown-tool" else ""
        return f"failed {times} with {error_words(failure)}{despite}"
    did = {"write": "succeeded", "empty": "found nothing"}.get(series.manner, "gave the same answer")
    return f"{did} {times} " + (f"despite changes to its {changes}" if changes else "with the same arguments")


def _tools(evidence: Evidence, indexes: list[int]) -> list[str]:
    return list(dict.fromkeys(evidence.calls[index].name for index in indexes))
