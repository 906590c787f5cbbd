import re
from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.diagnosis import Finding
from analyzers.facts import Facts, NotChecked
from analyzers.facts.calls import Call
from analyzers.facts.sources import shown
from analyzers.facts.text import VAST
from analyzers.run import UserMessage
from analyzers.wording import count, prompt_line

_SHORTEST_CUT = 500  # Characters. No platform cuts a result that is shorter.
_KEPT = 0.95  # Of its letters and digits, the share that a result keeps through mere reformatting.
_NOT_CONTENT = re.compile(r"\\u[0-9a-f]{4}|\\[nt]|[\W_]+")
_MARKED_CUT = re.compile(r"(?:\.\.\.|…|[\[(<])\s?(?:\w+ ){0,3}truncated\b[^\n]{0,80}\W*$")


@check("truncated-context", "hallucination", causes=("no-tools", "ungrounded-value"))
def truncated_context(facts: Facts) -> Iterator[Finding]:
    """A note: the model saw only part of a tool's result, or of the conversation.

    The longest result is compared with the next turn's input, and any result may end in a mark that it was truncated.
    The user's first message is sought in the last turn's input. A result that was only reformatted is left alone. This
    becomes the cause of an invented answer in the same run.

    **Fix:** have the tool return compact, relevant fields, and summarise old turns instead of dropping them.
    """
    long = [call for call in facts.calls if len(call.step.result or "") > _SHORTEST_CUT and not call.failure]
    # Reading a turn's input is costly, and a limit on length cuts the longest result if it cuts any.
    longest = max(long, key=lambda call: len(call.text), default=None)
    cuts = (_cut_result(call, shown(call, facts.run) if call is longest else None) for call in long)
    if finding := next(filter(None, cuts), None) or _cut_history(facts):
        yield finding
    elif long and all(turn.input is None for turn in facts.turns) and facts.run.spans:
        raise NotChecked("the model's input was not recorded")


def _cut_result(call: Call, seen: str | None) -> Finding | None:
    tool, result = call.name, call.step.result or ""
    if seen is not None and len(seen) < len(result) and _lost_content(seen, result):
        extent = f"{len(seen):,} of the {len(result):,} characters that {tool} returned"
    elif "truncated" in (end := result[-150:].lower()) and _MARKED_CUT.search(end):
        extent = f"the first {len(result):,} characters of what {tool} returned"
    else:
        return None
    return Finding(
        severity="note",
        tool=tool,
        first_call=call.number,
        calls=[call.number],
        headline=f"saw only part of what {tool} returned",
        summary=f"A result was cut short: at call {call.number} the model got only {extent}.",
        fixes=[
            f"Have {tool} return only the fields that are needed, the most relevant first, or a page at a time",
            prompt_line(f"If the result of {tool} is cut off, ask for less at a time. Do not guess the rest."),
        ],
    )


def _lost_content(seen: str, result: str) -> bool:
    kept, returned = (len(_NOT_CONTENT.sub("", text)) for text in (seen, result[: 2 * len(seen) + VAST]))
    return kept < _KEPT * returned


def _cut_history(facts: Facts) -> Finding | None:
    run = facts.run
    if run.gaps or not facts.replies or not (messages := (last := facts.replies[-1]).turn.input):
        return None
    steps = (*run.earlier, *run.steps[: last.position])
    said = [step.text.strip()[:60] for step in steps if isinstance(step, UserMessage) and not step.sub_agent]
    kept = "\n".join(message.text for message in messages if message.role != "tool")
    # The oldest go first. A later one that is missing was reworded by the application.
    if not said or said[0] in kept or not any(message.role == "assistant" for message in messages):
        return None
    return Finding(
        severity="note",
        headline="saw only the end of the conversation",
        summary=f"The history was cut short: the model answered from {count(len(messages), 'message')}, and the "
        "user's first was not among them.",
        fixes=[
            "Pin the original request, and summarise old turns instead of dropping them",
            "Keep more messages of history",
        ],
    )
