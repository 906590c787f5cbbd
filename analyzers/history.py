"""What the checks remember of an agent's earlier runs."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from analyzers.diagnosis import Diagnosis
from analyzers.run import Run

HISTORY_RUNS = 100


class PastRun(Struct, frozen=True, omit_defaults=True, gc=False):
    """Stored with every run, so it is small and holds no content."""

    at: float
    seconds: float | None = None
    tool_calls: int = 0
    has_root: bool = True
    slow: bool = False
    loop_start: int | None = None
    config_errors: tuple[str, ...] = ()
    tokens: int = 0

    @classmethod
    def of(cls, run: Run, diagnosis: Diagnosis, at: float) -> Self:
        findings = diagnosis.findings
        return cls(
            at=at,
            seconds=None if diagnosis.seconds is None else diagnosis.seconds - diagnosis.waiting_seconds,
            tool_calls=diagnosis.tool_calls,
            has_root=run.has_root,
            slow=any(finding.check == "slow-run" for finding in findings),
            loop_start=next((finding.first_call for finding in findings if finding.check == "loop"), None),
            config_errors=tuple(finding.signature for finding in findings if finding.check == "config-error"),
            tokens=min((diagnosis.input_tokens or 0) + (diagnosis.output_tokens or 0), 10**12),
        )


class History(Struct, frozen=True):
    runs: Sequence[PastRun] = ()  # The agent's last `HISTORY_RUNS` ended runs, oldest first, without this one.
    now: float = 0  # On the clock of `PastRun.at`.
