"""Everything that is known of one run, for the person who asked; and its summary, for a channel."""

import math
from collections.abc import Iterator, Sequence

from analyzers import Diagnosis, Finding
from analyzers.wording import count, duration, quote
from bot.slack.blocks import (
    Block,
    SlackMessage,
    actions,
    button,
    context,
    divider,
    fields,
    header,
    message,
    open_trace_button,
    paragraph,
    section,
    show_steps_button,
    small_print,
)
from bot.slack.flatten import as_markup
from bot.slack.messages.controls import run_buttons
from bot.slack.messages.evidence import ICONS, cause, command_for, outline, title
from bot.slack.messages.figures import amounts, percent
from bot.slack.messages.verdict import ENDINGS, one_line, verdict, whereabouts
from bot.slack.text import clip, clip_markup, escape, when
from bot.store.runs import RunRecord

SHARE, ASK_MODEL = "share", "ask_model"

# Slack takes 50 blocks and about 13,000 characters. These are what is left for the findings after the first.
OTHER_FINDINGS = 8
OTHER_FINDINGS_LIMIT = 4000
TIME_ROWS = 5
BAR_WIDTH = 10

_MARKS = {"passed": "✅", "failed": "❌", "unsure": "❔", "not checked": "⚪"}
_ONLY_THE_MODEL = "If the answer is bad all the same, what is left is the model: try another, or a lower temperature."


def report_message(
    record: RunRecord, *, refusal: str, question: str, has_steps: bool, caveat: str = "", can_ask: bool = False
) -> SlackMessage:
    """With a `refusal`, which says why, it shows no content."""
    diagnosis = record.diagnosis.without_content() if refusal else record.diagnosis
    lead = diagnosis.lead
    return message(
        verdict(diagnosis),
        header(verdict(diagnosis)),
        context(f"{whereabouts(record, show_content=not refusal)}\n{_summary(diagnosis)}"),
        small_print(f"🔒 {refusal}") if refusal else None,
        small_print(f"⚠️ {caveat}") if caveat else None,
        paragraph(f"Asked: {' '.join(question.split())}", 300) if question and not refusal else None,
        *([cause(lead), outline(diagnosis, lead), _details(lead, 900), _fixes(lead.fixes)] if lead else []),
        actions(
            show_steps_button(record.shown_id) if has_steps else None,
            open_trace_button(record.url),
            button("Share to channel", SHARE, record.shown_id),
            button("Ask the model", ASK_MODEL, record.shown_id) if can_ask else None,
        ),
        *_other_findings(diagnosis),
        divider(),
        _signals(diagnosis),
        _walkthrough(diagnosis),
        _time(diagnosis),
        _unsure(diagnosis),
        _not_checked(diagnosis),
    )


def shared_message(record: RunRecord) -> SlackMessage:
    diagnosis = record.diagnosis.without_content()
    lead = diagnosis.lead
    return message(
        f"Shared: {verdict(diagnosis)}",
        section(f"*{one_line(verdict(diagnosis), 200)}*"),
        context(f"{when(record.seen_at)} · {_summary(diagnosis)}"),
        *([cause(lead), outline(diagnosis, lead), _fixes(lead.fixes[:1])] if lead else []),
        _not_checked(diagnosis),
        actions(*run_buttons(record)),
        context(f"Shared from {command_for(record)}"),
    )


def _summary(diagnosis: Diagnosis) -> str:
    failed = f", {diagnosis.failed_tool_calls:,} failed" if diagnosis.failed_tool_calls else ""
    tokens = (diagnosis.input_tokens or 0) + (diagnosis.output_tokens or 0)
    parts = [
        ENDINGS[diagnosis.ending],
        count(diagnosis.turns, "turn"),
        count(diagnosis.tool_calls, "tool call") + failed,
        amounts(tokens, None, diagnosis.cost),
    ]
    return " · ".join(filter(None, parts))


def _details(finding: Finding, limit: int) -> Block | None:
    waste = finding.waste and amounts(finding.waste.tokens, finding.waste.seconds, finding.waste.cost)
    lines = [f"Wasted: {waste}", *finding.private] if waste else finding.private
    return small_print("\n".join(lines), limit) if lines else None


def _fixes(fixes: Sequence[str]) -> list[Block]:
    """As plain text, which keeps every character of a line that is to be pasted into a prompt."""
    return [section("*Fix*"), paragraph("\n".join(_numbered(fixes)), 1800)] if fixes else []


def _numbered(fixes: Sequence[str]) -> list[str]:
    return [f"{number}. {fix}" for number, fix in enumerate(fixes, 1)]


def _other_findings(diagnosis: Diagnosis) -> Iterator[Block]:
    """In full while there is room, and then by their headlines. A fix is given once."""
    lead = diagnosis.lead
    findings, given = (diagnosis.findings[1:], {*lead.fixes}) if lead else (diagnosis.findings, set())
    room = OTHER_FINDINGS_LIMIT
    for index, finding in enumerate(findings):
        icon, label = (ICONS[finding.family], "Also") if finding.severity == "alert" else ("📝", "Note")
        fixes = _numbered([fix for fix in finding.fixes if fix not in given])
        given.update(finding.fixes)
        heading = section(f"{icon} *{label}: {one_line(title(diagnosis.agent, finding.headline), 200)}*")
        blocks = [heading, paragraph("\n".join([finding.summary, *fixes]), 1800), _details(finding, 600)]
        present = [block for block in blocks if block]
        room -= len(as_markup(present))
        if room < 0 or index == OTHER_FINDINGS:
            rest = findings[index:]
            headlines = "; ".join(dict.fromkeys(one.headline for one in rest))
            yield small_print(f"{count(len(rest), 'more finding')}: it {headlines}.", 500)
            return
        yield from present


def _signals(diagnosis: Diagnosis) -> Block:
    iterations = f"{diagnosis.turns:,}" if diagnosis.turns else "not recorded"
    if diagnosis.iterations not in (None, diagnosis.turns):
        iterations = f"{diagnosis.iterations:,} reported, {diagnosis.turns:,} traced"
    if diagnosis.specifics is None:
        sourced = "not checked"
    else:
        sourced = f"{diagnosis.sourced_specifics} of {diagnosis.specifics}" if diagnosis.specifics else "none given"
    signals = {
        "Spans": f"{diagnosis.spans:,}" if diagnosis.spans else "not recorded",
        "Iterations": iterations,
        "Duration": "not recorded" if diagnosis.seconds is None else duration(diagnosis.seconds),
        "Sourced specifics": sourced,
    }
    return fields(*(f"*{name}*\n{clip(value, 50)}" for name, value in signals.items()))


def _walkthrough(diagnosis: Diagnosis) -> Block | None:
    lines = [
        f"{_MARKS[stage.result]} {stage.name}: {stage.result}" + (stage.detail and f" ({escape(stage.detail, 120)})")
        for stage in diagnosis.walkthrough
    ]
    if not diagnosis.findings and all(stage.result in ("passed", "unsure") for stage in diagnosis.walkthrough):
        lines.append(_ONLY_THE_MODEL)
    return section("\n".join(["*Walk-through*", *lines])) if diagnosis.walkthrough else None


def _time(diagnosis: Diagnosis) -> Block:
    shares = [(share.name, share.seconds) for share in diagnosis.time_split]
    whole = sum(seconds for _, seconds in shares)
    if not 0 < whole < math.inf:
        return section("*Where the time went*\nNot known: the trace does not time its steps.")
    if len(shares) > TIME_ROWS:
        rest = shares[TIME_ROWS - 1 :]
        shares[TIME_ROWS - 1 :] = [(f"{len(rest):,} others", sum(seconds for _, seconds in rest))]
    lines = [
        f"`{('█' * round(BAR_WIDTH * seconds / whole)).ljust(BAR_WIDTH, '░')}` {one_line(name, 40)}: "
        f"{clip(duration(seconds), 12)}, {percent(seconds, whole)}"
        for name, seconds in shares
    ]
    if diagnosis.waiting_seconds:
        lines.append(f"Besides {clip(duration(diagnosis.waiting_seconds), 12)} of waiting for a person.")
    return section("\n".join(["*Where the time went*", *lines]))


def _unsure(diagnosis: Diagnosis) -> Block | None:
    lines = [
        f"• {one_line(one.reason, 200)}" + (one.quote and f" {one_line(quote(one.quote, 120), 130)}")
        for one in diagnosis.unsure
    ]
    return section(clip_markup("\n".join(["*Unsure*", *lines]), 1500)) if lines else None


def _not_checked(diagnosis: Diagnosis) -> Block | None:
    lines = [f"• {one_line(reason, 300)}" for reason in diagnosis.not_checked]
    return section(clip_markup("\n".join(["*Not checked*", *lines]), 1000)) if lines else None
