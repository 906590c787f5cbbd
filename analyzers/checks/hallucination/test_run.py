from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.lexicon.prompts import MOCK_INPUT
from analyzers.wording import duration


@check("test-run", "hallucination", softens="hallucination")
def test_run(facts: Facts) -> Iterator[Finding]:
    """A note: the run looks like a mock, so this family's other findings are notes too.

    It ended in under 10 ms (`test_run_seconds`), which no model manages, or all that the user said is a placeholder
    such as "test" or "lorem ipsum". A duration of zero means that it is unknown, and a cached answer may rightly be
    that quick.

    **Fix:** judge the agent by a run with a real model and real input.
    """
    if sign := _sign(facts):
        yield Finding(
            severity="note",
            headline="made what looks like a test run",
            summary=f"This looks like a mock: {sign}. Made-up values are to be expected in one.",
            fixes=["Run the agent with a real model and real input before judging its answers"],
        )


def _sign(facts: Facts) -> str | None:
    run = facts.run
    if run.seconds and run.seconds < facts.settings.test_run_seconds and "cached-answer" not in facts.phases:
        return f"it took {duration(run.seconds)}, too short for a model to answer"
    if not run.earlier and MOCK_INPUT.match(facts.request[:2000].strip()):
        return "its input is a placeholder"
    return None
