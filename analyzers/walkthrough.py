"""The ordered walk through what can make an answer bad."""

from analyzers.diagnosis import Stage
from analyzers.evidence import Evidence

_STAGES = {
    "Retrieval": ("weak-retrieval",),
    "Cache": ("cached-answer",),
    "What the model saw": ("truncated-context",),
    "Tool inputs and results": (
        "guessed-input",
        "ignored-error",
        "config-error",
        "missing-tool",
        "no-tools",
        "unbacked-claim",
        "ungrounded-value",
    ),
    "Rounds and time": ("loop", "step-cap", "failed-run", "skipped-steps", "slow-run", "stalled-run"),
}


def walkthrough(evidence: Evidence, skipped: dict[str, str]) -> list[Stage]:
    """`skipped` says why each check was not made. A stage passes only if all of it was checked."""
    found = {finding.check for finding in evidence.findings}
    stages = []
    for name, checks in _STAGES.items():
        if not found.isdisjoint(checks):
            stages.append(Stage(name, "failed", ", ".join(check for check in checks if check in found)))
        elif not skipped.keys().isdisjoint(checks):
            stages.append(Stage(name, "not checked", next(skipped[check] for check in checks if check in skipped)))
        elif name == "Retrieval" and not evidence.retrievals:
            stages.append(Stage(name, "passed", "the run has no retrieval step"))
        else:
            stages.append(Stage(name, "passed"))
    return stages
