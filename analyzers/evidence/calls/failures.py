"""Which tool calls failed, and which found nothing."""

from msgspec.structs import replace

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.arguments import Arguments, arguments_of
from analyzers.evidence.calls.error_text import Failure, read_error
from analyzers.evidence.calls.results import failure_in, is_empty
from analyzers.evidence.text.patterns import any_of
from analyzers.run import ToolCall

__all__ = ["Failure", "empties", "failures"]

_TURNS_DOWN = any_of("(?i)reject|deny|decline")
_TURNED_DOWN = any_of(
    r"(?i)(?:(?:the )?(?!access|permission)\w+:? (?:was |has been )?)?(?:rejected|denied|declined)\.?"
)


@once
def failures(evidence: Evidence) -> dict[int, Failure]:
    """The failed calls, by their index in `evidence.calls`."""
    read: dict[tuple[str | None, str | None], Failure | None] = {}
    found = {}
    for index, call in enumerate(evidence.calls):
        key = call.result, call.error
        if key not in read:
            read[key] = _failure(call)
        if (failure := read[key]) and not _is_what_it_does(call, failure):
            found[index] = _in_context(failure, call, arguments_of(evidence)[index])
    return found


@once
def empties(evidence: Evidence) -> set[int]:
    """The calls that worked and returned nothing, by their index in `evidence.calls`."""
    failed = failures(evidence)
    blank = set(filter(is_empty, {call.result for call in evidence.calls if call.result is not None}))
    return {index for index, call in enumerate(evidence.calls) if call.result in blank and index not in failed}


def _is_what_it_does(call: ToolCall, failure: Failure) -> bool:
    """A tool that turns things down answers "rejected" when it works."""
    return call.error is None and bool(_TURNS_DOWN.search(call.name) and _TURNED_DOWN.fullmatch(failure.text))


def _in_context(failure: Failure, call: ToolCall, arguments: Arguments) -> Failure:
    if failure.kind in ("not-found", "input", "other") and not failure.status and arguments.runs_code:
        return replace(failure, kind="command")
    if "unknown command" in failure.text and call.name in failure.text:
        return replace(failure, kind="unknown-tool")
    return failure


def _failure(call: ToolCall) -> Failure | None:
    in_result = failure_in(call.result, call.arguments) if call.result else None
    if call.error is None:
        return in_result
    # A span's own message can be empty, a constant or redacted, while the result holds what the model was told.
    in_status = failure_in(call.error) or read_error(call.error if " " in call.error else call.result or call.error)
    return in_result if in_result and (in_result.kind != "other" or in_status.kind == "other") else in_status
