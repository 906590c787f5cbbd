from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts
from analyzers.facts.contradictions import Contradiction, contradictions
from analyzers.facts.replies import AgentReply
from analyzers.lexicon.replies import SMALL_TALK
from analyzers.wording import prompt_line, quote

# What the result said, and a line for the prompt.
_CAUSES = {
    "verdict": (
        "reports success, but the last word of {source} was a failure",
        "Report the last result of {source} as it is. If anything failed, say that first.",
    ),
    "count": ("counts {told}, but {source} gave {given}", "Take every count from {source}. Never estimate one."),
    "rows": ("lists results, but {source} found nothing", "If {source} finds nothing, say so. Never fill in results."),
    "flag": (
        "says {told}, which {source} gave as false",
        "State only what {source} gives. A field that is false is not a yes.",
    ),
    "figure": (
        "says {told}, where {source} gave {given}",
        "Copy every figure exactly from {source}, even where you remember another.",
    ),
}


@check("contradicted-result", "hallucination")
def contradicted_result(facts: Facts) -> Iterator[Finding | Unsure]:
    """The reply says otherwise than a result that it rests on.

    | Cause | Sign |
    |---|---|
    | `verdict` | "All tests pass" or "it is live", when the last result on that reports a failure |
    | `count` | Another count than the query gave or the list holds |
    | `rows` | A count, a table or a list of names, when nothing came back |
    | `flag` | It says that something holds, and the result has that field as false |
    | `figure` | Another figure for the same thing: 30 days told as 90 |

    A reply that mentions the failure is left alone, as is a figure that follows from the sources. Other prose cannot
    be compared by a rule, so a reply that has any is unsure. Replies are read in English only.

    **Fix:** correct the answer, and have the agent quote the result that it reports.
    """
    facts.need_reply()
    if not facts.replies or not (facts.calls or facts.retrievals):
        return
    compared = contradictions(facts.replies, facts.calls, facts.claims, facts.grounding, facts.sources)
    if found := next(filter(None, compared), None):
        yield _finding(found)
    elif prose := _uncompared(facts, facts.replies[-1]):
        yield Unsure("The reply's prose was not compared with its sources.", prose)


def _uncompared(facts: Facts, reply: AgentReply) -> str | None:
    """The first statement that holds no value or deed that was compared."""
    compared = [one.value.start for one in facts.grounding.values if one.value.reply is reply]
    compared += [claim.clause.start for claim in facts.claims if claim.clause.reply is reply]
    for start, end in reply.sentences():
        sentence = reply.prose[start:end].strip()
        is_a_statement = sentence.count(" ") > 1 and sentence[-1] not in "?:" and not SMALL_TALK.match(sentence.lower())
        if is_a_statement and not any(start <= at < end for at in compared):
            return sentence[:300]
    return None


def _finding(found: Contradiction) -> Finding:
    call = found.call if found.call and found.call.position >= 0 else None
    source = call.name if call else "its source"
    what, rule = _CAUSES[found.cause]
    what = what.format(source=source, told=quote(found.told), given=quote(found.given))
    return Finding(
        cause=found.cause,
        tool=call.name if call else None,
        first_call=call.number if call else None,
        values=[found.told] if found.told else [],
        headline=f"said otherwise than {source}",
        summary=f"The model misreported a result: the reply {what}" + (f" at call {call.number}." if call else "."),
        fixes=[
            "Correct the answer with the user if it was sent",
            prompt_line(rule.format(source=call.name if call else "the passages")),
            *(
                [f"Have {source} return the count itself"]
                if found.cause == "count" and found.given not in found.source
                else []
            ),
        ],
        step=found.clause.reply.position,
        private=[found.clause.excerpt, f"The result: {quote(found.source, 300)}"],
    )
