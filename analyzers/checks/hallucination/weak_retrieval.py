from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts, NotChecked
from analyzers.wording import prompt_line, quote


@check("weak-retrieval", "hallucination", causes=("no-tools", "ungrounded-value"))
def weak_retrieval(facts: Facts) -> Iterator[Finding]:
    """A note: retrieval found nothing, or nothing that scored well, so the model had little to answer from.

    The bar is 0.30 (`min_retrieval_score`), or 0.50 for an agent with tools (`min_retrieval_score_with_tools`). One
    good retrieval in the run is enough. Passages without a score, or scored on a scale other than 0 to 1, count as
    good. This becomes the cause of an invented answer in the same run.

    **Fix:** add the missing passage to the knowledge base, in the user's wording.
    """
    if not (retrievals := facts.retrievals):
        return
    settings = facts.settings
    has_tools = facts.run.tools or facts.calls
    bar = settings.min_retrieval_score_with_tools if has_tools else settings.min_retrieval_score
    scores = [passage.score for retrieval in retrievals for passage in retrieval.passages or ()]
    if any(score is None or score >= bar for score in scores):
        return
    if any(retrieval.passages is None for retrieval in retrievals):
        raise NotChecked("the retrieved passages were not recorded")
    best = max((score for score in scores if score is not None), default=None)
    if best is not None and best < 0:
        return
    last = retrievals[-1]
    found = "found nothing" if best is None else f"scored {best:.2f} at best, under the {bar:.2f} of a good match"
    yield Finding(
        severity="note",
        tool=last.name,
        headline="had no good passage to answer from",
        summary=f"The knowledge base may not cover this question: {last.name} {found}.",
        fixes=[
            f"Add a passage that answers this question, in the user's wording, to what {last.name} searches",
            prompt_line("If the passages do not answer the question, say so. Do not answer from memory."),
        ],
        private=[f"The query: {quote(last.query)}"] if last.query else [],
    )
