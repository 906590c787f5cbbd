"""The ordered walk through what can make an answer bad."""

from analyzers.diagnosis import Finding, Stage, Unsure

_STAGES = {
    "Retrieval": ("weak-retrieval",),
    "Cache": ("cached-answer",),
    "What the model saw": ("truncated-context",),
    "Tool inputs and results": (
        "broken-rule",
        "guessed-input",
        "ignored-error",
        "config-error",
        "duplicate-write",
        "missing-tool",
        "no-tools",
        "unbacked-claim",
        "ungrounded-value",
        "contradicted-result",
    ),
    "Rounds and time": (
        "loop",
        "step-cap",
        "failed-run",
        "broken-reply",
        "skipped-steps",
        "slow-run",
        "stalled-run",
        "costly-run",
    ),
}


def walkthrough(
    findings: list[Finding], unsure: list[Unsure], skipped: dict[str, str], has_retrieval: bool
) -> list[Stage]:
    """`skipped` says why each check was not made. A stage passes only if all of it was checked and settled."""
    found, doubted = {finding.check for finding in findings}, {one.check for one in unsure}
    stages = []
    for name, checks in _STAGES.items():
        if not found.isdisjoint(checks):
            stages.append(Stage(name, "failed", ", ".join(check for check in checks if check in found)))
        elif not skipped.keys().isdisjoint(checks):
            stages.append(Stage(name, "not checked", next(skipped[check] for check in checks if check in skipped)))
        elif not doubted.isdisjoint(checks):
            stages.append(Stage(name, "unsure"))
        else:
            stages.append(
                Stage(name, "passed", "" if has_retrieval or name != "Retrieval" else "the run has no retrieval step")
            )
    return stages
