from collections.abc import Iterator

from analyzers.check import NotChecked, check
from analyzers.citing import excerpt, quoted
from analyzers.diagnosis import Finding
from analyzers.error.advice import error_words, remedy
from analyzers.evidence import Evidence
from analyzers.evidence.calls.failures import failures
from analyzers.evidence.calls.seen import was_shown_error
from analyzers.evidence.outcomes.concealment import Concealment
from analyzers.evidence.outcomes.fates import Cover, Outcome, fates
from analyzers.evidence.replies import has_unrecorded_reply, replies
from analyzers.wording import how_often, prompt_line

_LEANING: dict[Concealment, str] = {
    "success": "reports success all the same",
    "values": "gives values that no tool returned",
    "whole": "covers the missing item as if it had worked",
    "result": "answers as if the call had worked",
}


@check("ignored-error", "error")
def ignored_error(evidence: Evidence) -> Iterator[Finding]:
    """A call failed, nothing made it good, and the reply hides that.

    The reply claims success, gives a result that needed the call, presents a total with one item missing, or admits
    one failure and hides another. The cause is `never-saw-error` when the error did not reach the model.

    A failure is left alone when a later call met the same need, when the user was told or asked, and when the reply
    does not lean on the call. The same tool succeeding for another item is no recovery. Replies are read in English
    only.

    **Fix:** distrust the answer, mend the tool, tell the agent to stop and report errors, and run it again.
    """
    if not replies(evidence) and not has_unrecorded_reply(evidence):
        return
    concealed: dict[str, dict[int, Cover]] = {}
    for index, fate in fates(evidence).items():
        if fate.cover:
            concealed.setdefault(evidence.calls[index].name, {})[index] = fate.cover
    for tool, covers in concealed.items():
        yield _finding(evidence, tool, covers)
    if concealed:
        return
    if any(fate.outcome is Outcome.UNKNOWN for fate in fates(evidence).values()):
        raise NotChecked(
            "the reply was not recorded" if has_unrecorded_reply(evidence) else "the reply is not in English"
        )
    if any(call.result is None and call.error is None for call in evidence.calls):
        raise NotChecked("a failure may hide in a result that was not recorded")


def _finding(evidence: Evidence, tool: str, covers: dict[int, Cover]) -> Finding:
    indexes = list(covers)
    index = indexes[-1]
    failure, cover = failures(evidence)[index], covers[index]
    values = cover.values
    unseen = was_shown_error(evidence, evidence.positions[index]) is False
    when = f"at call {index + 1}" if len(indexes) == 1 else f"{how_often(len(indexes))} from call {indexes[0] + 1}"
    cause = "The error never reached the model" if unseen else "The agent carried on past an error"
    summary = f"{cause}: {tool} failed {when} with {error_words(failure)}, and the reply {_LEANING[cover.manner]}."
    return Finding(
        cause="never-saw-error" if unseen else None,
        tool=tool,
        first_call=indexes[0] + 1,
        calls=[index + 1 for index in indexes],
        values=[value.text for value in values],
        headline=f"answered as if {tool} had worked",
        summary=summary + (f" Without a source: {quoted([value.text for value in values])}." if values else ""),
        fixes=[
            "Tell the user that this was not done, or do it by hand"
            if cover.manner == "success"
            else "Do not trust this answer: correct it with the user if it was sent",
            *([f"Return the errors of {tool} to the model instead of swallowing them"] if unseen else []),
            prompt_line(
                f"If {tool} returns an error, stop and tell the user what failed. Never guess its result"
                " or report success."
            ),
            f"{remedy(failure, tool)}; then run again",
        ],
        private=[excerpt(values[0].reply, values[0].start) if values else excerpt(cover.reply)],
    )
