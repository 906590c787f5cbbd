"""Adds the model's opinion to a diagnosis. What a rule found is never changed."""

from msgspec.structs import replace

from analyzers.diagnosis import Diagnosis, Finding, Stage
from analyzers.model.opinion import Evidence, Opinion
from analyzers.model.question import UNSUPPORTED, WATCH
from analyzers.wording import count, prompt_line, quote

_STAGE = "Answer, read by the model"
_UNCHECKED = "the model's checks: "
# For each verdict: what the reply does, and a line for the prompt.
_WORDING = {
    "contradicted": (
        "says otherwise than {source}",
        "Before you answer, compare each statement with {source}. Where they differ, {source} is right.",
    ),
    "unsupported": (
        "states something that none of its sources holds",
        "State only what the tool results and passages say. If they do not say it, say that you do not know.",
    ),
    "not-done": (
        "reports something as done that no call did",
        "Say that something is done only after its tool has reported success.",
    ),
    "hidden-failure": (
        "passes over a failure of {source}",
        "If {source} fails, say so first, and say what is missing from your answer.",
    ),
}


def with_opinion(diagnosis: Diagnosis, opinion: Opinion) -> Diagnosis:
    found = [_unsupported(opinion.faults)] if opinion.faults else []
    found += map(_watch, opinion.watches)
    if any(finding.check == "test-run" for finding in diagnosis.findings):
        found = [replace(finding, severity="note") for finding in found]
    unsure = [one for one in diagnosis.unsure if one not in opinion.settled]
    gaps = []
    if opinion.read_the_replies and not opinion.saw_every_source:
        gaps.append(f"{UNSUPPORTED}: the model saw only part of the sources, so it could not find that one is missing")
    if opinion.discarded:
        gaps.append(f"{_UNCHECKED}discarded {count(opinion.discarded, 'verdict')} that the run did not bear out")
    stages = [
        replace(one, result="passed") if one.result == "unsure" and not unsure else one for one in diagnosis.walkthrough
    ]
    if opinion.read_the_replies:
        stages.append(Stage(_STAGE, "failed" if opinion.faults else "unsure" if gaps or unsure else "passed"))
    return replace(
        diagnosis,
        findings=sorted([*diagnosis.findings, *found], key=lambda finding: finding.severity != "alert"),
        unsure=unsure,
        not_checked=[*_others(diagnosis), *gaps],
        walkthrough=stages,
    )


def left_unchecked(diagnosis: Diagnosis, reason: str) -> Diagnosis:
    return replace(diagnosis, not_checked=[*_others(diagnosis), _UNCHECKED + reason])


def _others(diagnosis: Diagnosis) -> list[str]:
    return [reason for reason in diagnosis.not_checked if not reason.startswith(_UNCHECKED)]


def _unsupported(faults: list[Evidence]) -> Finding:
    first = faults[0]
    what, rule = (text.format(source=first.tool or "its source") for text in _WORDING[first.verdict])
    quotes = [pair for fault in faults[:3] for pair in (("The reply", fault.quote), ("The source", fault.source))]
    return Finding(
        family="hallucination",
        check=UNSUPPORTED,
        cause=first.verdict,
        severity="alert" if first.is_sure else "note",
        first_call=first.call,
        headline="gave an answer that its sources do not bear out",
        summary=f"The checking model {'found' if first.is_sure else 'suspects'} that the reply {what}"
        + (f" at call {first.call}." if first.call and first.tool in what else "."),
        fixes=[
            "Correct the answer if it was sent. The run's report quotes the sentence",
            prompt_line(rule.replace("its source", "the source")),
        ],
        private=[f"{label}: {quote(text, 300)}" for label, text in quotes if text],
        by_model=True,
    )


def _watch(yes: Evidence) -> Finding:
    return Finding(
        family="hallucination",
        check=WATCH,
        cause=yes.verdict,
        severity="alert" if yes.is_sure else "note",
        headline=f'set off the watch "{yes.verdict}"',
        summary=f'The checking model answered {"yes" if yes.is_sure else "perhaps"} to "{yes.verdict}"',
        fixes=["Follow it up. The run's report quotes the words"],
        private=[f"The run: {quote(yes.quote, 300)}"] if yes.quote else [],
        by_model=True,
    )
