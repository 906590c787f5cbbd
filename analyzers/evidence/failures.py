"""Which tool calls failed."""

from msgspec import Struct

from analyzers.evidence import Evidence, once


class Failure(Struct, frozen=True):
    text: str  # The error's own words, without traceback or envelope.
    status: int | None = None  # HTTP status
    transient: bool = False  # Trying again may help.


@once
def failures(evidence: Evidence) -> dict[int, Failure]:
    """The failed calls, by their index in `evidence.calls`."""
    return {index: Failure(call.error) for index, call in enumerate(evidence.calls) if call.error is not None}
