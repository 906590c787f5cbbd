from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.loop.advice import explain
from analyzers.checks.loop.cause import cause_of
from analyzers.checks.remedies import due_to
from analyzers.diagnosis import Finding, Waste
from analyzers.facts import Facts, NotChecked
from analyzers.facts.calls import Call
from analyzers.facts.progress import is_recorded
from analyzers.facts.series import Series
from analyzers.facts.talk_loops import idle_handoffs, repeated_phrase, repeated_replies
from analyzers.facts.timing import waste_of, waste_of_turns
from analyzers.wording import how_often, listing, prompt_line, quote

_SHOWN = 3  # Tries whose arguments the private view shows.


@check("loop", "loop", while_running=True, explains=("config-error", "ignored-error"))
def loop(facts: Facts) -> Iterator[Finding]:
    """Three or more calls brought no new information and did no new work (`loop_calls`).

    That covers the same failure under slightly changed inputs, a search reworded to no effect, a cycle of calls, a
    write repeated with only its ids or times changing, edits that leave the test output as it was, a file read
    again at shifted offsets, a page that comes back the same but for a counter or a clock, and two actions that undo
    each other. A loop needs no tool: agents hand a task back and forth, one reply comes a third time to no effect, or a
    reply decays into one phrase.

    The finding names the call where the series begins and what it wasted, even if the
    agent later moved on. Where an innocent reading is about as likely, twice as many calls are needed. A run that is
    still going is reported as soon as it plainly loops. The cause and tool are those of the first few repeats.

    Paging, batches, parallel calls, polling, one or two retries, mending one validation error after another, edits
    that change the test results, appending chunks, reading again after a write, repeating a step for a new request,
    making as many copies as the user asked for, different commands that succeed in silence, scrolling or stepping
    towards a goal, and handing off each of several items in turn are left alone.

    | Cause | Sign | Fix |
    |---|---|---|
    | `tool` | The repeated calls fail or find nothing | Mend the error, cap retries, and say when to give up |
    | `plan` | The calls work and lead nowhere | Forbid rewordings, bound the search, and allow "not found" |
    | `memory` | Old work is redone, or has left the model's input | Keep a record of findings in the context |
    | `exit` | The write had succeeded, or the answer was in hand | Say what "done" means, and cap the steps |
    | `handoff` | Agents pass the task on and none works on it | Give it one owner, and cap hand-offs |

    Falling input tokens also point to `memory`, and so do loops of one agent that keep starting at the same depth.
    """
    needed = facts.settings.loop_calls
    if finding := _of_handoffs(facts) or (facts.series and _of_calls(facts, facts.series)) or _of_text(facts):
        yield finding
    elif len(facts.calls) > needed and sum(not is_recorded(call) for call in facts.calls) >= needed:
        raise NotChecked("tool results were not recorded")


def _of_calls(facts: Facts, series: Series) -> Finding:
    cause, tool = cause_of(facts, series), series.main[0].name
    summary, fixes = explain(facts, series, cause)
    wasted = [repeat.call for repeat in series.repeats]
    finding = Finding(
        cause=cause.name,
        tool=tool,
        first_call=series.first.number,
        calls=sorted({call.number for call in (series.first, series.main[0], *wasted)}),
        headline=f"is looping on {tool}",
        summary=summary,
        fixes=fixes,
        private=[f"Call {call.number} was given {quote(_arguments(call))}" for call in series.main[:_SHOWN]],
        waste=waste_of(wasted, facts.calls),
    )
    return due_to(series.main[-1].failure, finding)


def _arguments(call: Call) -> str:
    return ", ".join(f"{path}={value}" if path else value for path, value in sorted(call.request[1])) or "no arguments"


def _of_handoffs(facts: Facts) -> Finding | None:
    targets = idle_handoffs(facts.run, facts.calls)
    agents = list(dict.fromkeys(targets))
    if len(agents) < 2 or len(targets) - len(agents) < facts.settings.loop_calls:
        return None
    return Finding(
        cause="handoff",
        headline="is handing a task back and forth",
        summary=f"No agent takes the task as its own. It was handed on {how_often(len(targets))} in a row, between "
        f"{listing(agents, _SHOWN)}, with no work in between.",
        fixes=[
            f"Name in both prompts which of {listing(agents, _SHOWN)} owns this kind of request",
            prompt_line("Never hand a task back to the agent that gave it to you. Do it, or say that you cannot."),
            "Cap hand-offs at 3 in code, and bring in a person at the cap",
        ],
        waste=Waste(calls=len(targets) - len(agents)),
    )


def _of_text(facts: Facts) -> Finding | None:
    for reply in facts.replies:
        if decay := repeated_phrase(reply.text):
            return Finding(
                cause="plan",
                headline="repeats one phrase without end",
                summary=f"The model's output broke down: its reply ends in one phrase, {how_often(decay[1])} over.",
                fixes=[
                    "Set a frequency or repetition penalty, or raise a temperature of zero a little",
                    "On a self-hosted model, check the chat template and the stop tokens",
                    "Stop the stream in code when a phrase repeats, and ask again",
                ],
                private=[f"The phrase: {quote(decay[0])}"],
            )
    if not facts.replies or not (turns := repeated_replies(facts.run, facts.settings.loop_calls)):
        return None
    text, times = turns[0].text or "", how_often(len(turns))
    if "?" in text:
        cause, summary = "plan", f"The agent does not take in the answer: it asked the same question {times}."
        fixes = [
            "Check that the user's answers reach the model, and in a form that it accepts",
            prompt_line("Never ask the same question more than twice. Then say what is wrong, or bring in a person."),
        ]
    elif any(call.effect == "writes" and call.worked for call in facts.calls[-1:]):
        cause, summary = "exit", f"The work was done and nothing ended the run: the same reply came {times}."
        fixes = [
            "End the run in code when a reply repeats",
            "Check that the stop condition matches what the agents say",
        ]
    else:
        cause, summary = "plan", f"The agent talks and does not act: the same reply came {times}, with no call between."
        fixes = [
            "If it should have acted, require a tool call in code (tool_choice), and check that its tools are attached",
            "End the run in code, or bring in a person, when a reply comes a third time",
        ]
    return Finding(
        cause=cause,
        headline="keeps giving the same reply",
        summary=summary,
        fixes=fixes,
        private=[f"The reply: {quote(text, 300)}"],
        waste=waste_of_turns(turns[1:], []),
    )
