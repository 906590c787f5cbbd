from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts


@check("cached-answer", "hallucination", causes=("no-tools", "ungrounded-value"))
def cached_answer(facts: Facts) -> Iterator[Finding]:
    """A note: the reply came from the platform's cache (an `answer.cached` span), not from a fresh run.

    It may be stale, and changes to tools or data cannot have affected it. A model provider's prompt cache is something
    else, and is left alone. This becomes the cause of an invented answer in the same run.

    **Fix:** edit the agent or clear its cache, then ask again.
    """
    if "cached-answer" in facts.phases:
        yield Finding(
            severity="note",
            headline="answered from its cache",
            summary="The reply was stored by an earlier run, so it may be out of date.",
            fixes=["Clear the agent's answer cache, or edit the agent so that it is dropped, then ask again"],
        )
