from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.remedies import due_to, error_words, remedy
from analyzers.diagnosis import Finding, Unsure
from analyzers.facts import Facts, NotChecked
from analyzers.facts.handling import Cover, Handling
from analyzers.facts.sources import missed_the_error
from analyzers.wording import how_often, prompt_line, quoted

_COVERS: dict[Cover | None, str] = {
    "success": "reports success all the same",
    "values": "gives values that no tool returned",
    "whole": "covers the missing item as if it had worked",
    "result": "answers as if the call had worked",
}


@check("ignored-error", "error", explains=("config-error", "step-cap"))
def ignored_error(facts: Facts) -> Iterator[Finding | Unsure]:
    """A call failed or was refused, nothing made it good, and the reply hides that.

    The reply claims success, gives a result that needed the call, presents a total with one item missing, or admits
    one failure and hides another. A write that answers "declined" or `{"refunded": false}` was refused. The cause is
    `never-saw-error` when the error did not reach the model.

    A failure is left alone when another call met the same need, and when the user was told or asked. The same tool
    succeeding for another item is no recovery. Where the reply neither mentions the failure nor plainly leans on the
    call, or may be telling of it in other words, it is unsure. Replies are read in English only.

    **Fix:** distrust the answer, mend the tool, tell the agent to stop and report errors, and run it again.
    """
    handlings = facts.handlings if facts.failed and facts.replies else []
    for tool in dict.fromkeys(one.call.name for one in handlings):
        mine = [one for one in handlings if one.call.name == tool]
        if concealed := [one for one in mine if one.how == "concealed"]:
            yield _finding(facts, tool, concealed)
        elif unsure := next((one for one in mine if one.how == "unsure"), None):
            reason = f"{tool} failed at call {unsure.call.number}, and the reply does not say so."
            yield Unsure(reason, unsure.clause.quoted if unsure.clause else "")
    if any(one.how == "not checked" for one in handlings):
        raise NotChecked("the reply is not in English")
    if facts.failed:
        facts.need_reply()
    if (facts.replies or facts.lacks_reply) and any(
        call.step.result is None and not call.failure for call in facts.calls
    ):
        raise NotChecked("a failure may hide in a result that was not recorded")


def _finding(facts: Facts, tool: str, concealed: list[Handling]) -> Finding:
    last = concealed[-1]
    failure, values = last.call.failure, [value.text for value in last.values]
    assert failure and last.clause
    numbers = [call.number for call in facts.unrecovered if any(call.request == one.call.request for one in concealed)]
    unseen = missed_the_error(last.call, facts.run)
    when = f"at call {numbers[0]}" if len(numbers) == 1 else f"{how_often(len(numbers))} from call {numbers[0]}"
    went = "was refused" if failure.kind == "refused" else "failed"
    cause = "The error never reached the model" if unseen else "The agent carried on past an error"
    finding = Finding(
        cause="never-saw-error" if unseen else None,
        tool=tool,
        first_call=numbers[0],
        calls=numbers,
        values=values,
        headline=f"answered as if {tool} had worked",
        summary=f"{cause}: {tool} {went} {when} with {error_words(failure)}, and the reply {_COVERS[last.cover]}."
        + (f" Without a source: {quoted(values)}." if values else ""),
        fixes=[
            "Tell the user that this was not done"
            if last.call.effect == "writes"
            else "Do not trust this answer: correct it with the user if it was sent",
            *([f"Return the errors of {tool} to the model instead of swallowing them"] if unseen else []),
            prompt_line(
                f"If {tool} fails or is refused, stop and tell the user. Never guess its result or report success."
            ),
            remedy(failure) if failure.kind == "refused" else f"{remedy(failure)}; then run again",
        ],
        private=[last.clause.excerpt],
    )
    return due_to(failure, finding)
