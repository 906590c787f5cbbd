import re
from collections.abc import Iterator

from analyzers.check import check
from analyzers.diagnosis import Finding
from analyzers.evidence import Evidence
from analyzers.evidence.replies import request
from analyzers.evidence.text.patterns import any_of
from analyzers.wording import duration

_FILLER = r"(?:test(?:ing)?|sample|example|dummy|mock|placeholder|foo|bar|baz|asdf\w*|qwerty|string|todo|xxx+)"
_PLACEHOLDER = any_of(
    rf"(?:this is (?:just |only )?a )?{_FILLER}(?:[\W_]{{0,3}}(?:{_FILLER}|input|message|query|prompt|question|run"
    rf"|text|data|value|\d{{1,3}})){{0,4}}\W{{0,3}}"
    r"|lorem ipsum.*|\{\{?[\w. ]+\}\}?|\$\{[\w.]+\}|[<\[][\w ]*(?:input|message|query|prompt|question|here"
    r"|placeholder)[>\]]"
    r"|your (?:\w+ ){1,2}(?:goes )?here\W?",
    flags=re.DOTALL,
)


@check("test-run", "hallucination")
def test_run(evidence: Evidence) -> Iterator[Finding]:
    """A note: the run looks like a mock, so this family's other findings are notes too.

    It ended in under 10 ms (`test_run_seconds`), which no model manages, or all that the user said is a placeholder
    such as "test" or "lorem ipsum". A duration of zero means that it is unknown, and a cached answer may rightly be
    that quick.

    **Fix:** judge the agent by a run with a real model and real input.
    """
    if sign := _sign(evidence):
        for finding in evidence.findings:
            if finding.family == "hallucination":
                finding.severity = "note"
        yield Finding(
            severity="note",
            headline="made what looks like a test run",
            summary=f"This looks like a mock: {sign}. Made-up values are to be expected in one.",
            fixes=["Run the agent with a real model and real input before judging its answers"],
        )


def _sign(evidence: Evidence) -> str | None:
    run = evidence.run
    if run.seconds and run.seconds < evidence.settings.test_run_seconds and "cached-answer" not in evidence.phases:
        return f"it took {duration(run.seconds)}, too short for a model to answer"
    if not run.earlier and _PLACEHOLDER.fullmatch(request(evidence)[:2000].strip()):
        return "its input is a placeholder"
    return None
