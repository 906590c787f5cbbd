"""The modal that walks a run call by call, a page at a time."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from analyzers import (
    Diagnosis,
    Ending,
    Finding,
    Handoff,
    ModelTurn,
    Phase,
    Retrieval,
    Run,
    ToolCall,
    UserMessage,
    call_statuses,
)
from analyzers.run import Step
from analyzers.wording import count, duration
from bot.slack.blocks import Block, actions, button, divider, modal, section, small_print
from bot.slack.messages.verdict import ENDINGS, one_line, verdict
from bot.slack.text import clip, literal

TITLE = "Steps of this run"
TURN_PAGE = "steps_page"
PAGE_STEPS = 12
EXCERPT_LIMIT = 600
# Masking reads all that it is given, and a result can be megabytes. This is still far past where an excerpt ends.
MASKED_CHARACTERS = 10 * EXCERPT_LIMIT

_PHASES = {"plan": "Made a plan", "cached-answer": "Answered from the cache", "forced-answer": "Was made to answer"}
_MARKS = {"ok": "✅", "empty": "⚪", "unknown": "❓"}


class StepRow(NamedTuple):
    step: Step
    call: int = 0  # Its number, if it is a tool call.
    status: str = ""
    position: int = -1  # In the run's steps.
    earlier: bool = False  # It belongs to an earlier turn of the conversation.


def steps_view(run: Run, diagnosis: Diagnosis, shown_id: str, *, refusal: str, start: int | None = None) -> Block:
    """From the row `start`, or else from the trouble. With a `refusal`, which says why, it shows no content."""
    earlier = [StepRow(step, earlier=True) for step in run.earlier if _has_news(step)]
    rows = [*earlier, *_rows(run)]
    trouble = _trouble(rows, next(iter(diagnosis.findings), None))
    # One step ahead of the trouble shows what led to it.
    opening = max((trouble or 0) - 1, len(earlier)) if len(rows) - len(earlier) > PAGE_STEPS else len(earlier)
    opening = min(opening, max(len(rows) - PAGE_STEPS, 0)) if opening == len(earlier) else opening
    start = max(0, min(opening if start is None else start, len(rows) - 1))
    page = range(start, min(start + PAGE_STEPS, len(rows)))
    calls = [rows[index].call for index in page if rows[index].call]
    total = sum(1 for row in rows if row.call)
    place = f"Calls {calls[0]:,}–{calls[-1]:,} of {total:,}" if 0 < len(calls) < total else count(total, "tool call")
    asked = start and not refusal and " ".join(run.question[:MASKED_CHARACTERS].split())
    last = len(rows) - PAGE_STEPS if page.stop < len(rows) else start
    jumps = {"Earlier turns" if earlier else "First": 0, "Trouble": opening if trouble else start, "Last": last}
    return modal(
        TITLE,
        section(f"*{one_line(verdict(diagnosis.without_content() if refusal else diagnosis), 200)}*"),
        small_print(place + (f" · Asked: {asked}" if asked else ""), 250),
        small_print(f"🔒 {refusal}") if refusal else None,
        _pager(shown_id, page, len(rows), jumps),
        divider(),
        *(_step(rows[index], troubled=index == trouble, show_content=not refusal) for index in page),
        _ending(diagnosis.ending, "" if refusal else run.error) if page.stop == len(rows) else None,
        _pager(shown_id, page, len(rows), {}),
    )


def read_page(value: str) -> tuple[str, int]:
    """From a paging button's value: the trace id, and the row to start at."""
    start, _, trace_id = value.partition(" ")
    return trace_id, int(start)


def _rows(run: Run) -> Iterator[StepRow]:
    numbered = enumerate(call_statuses(run), 1)
    for position, step in enumerate(run.steps):
        if isinstance(step, ToolCall):
            yield StepRow(step, *next(numbered))
        elif _has_news(step):
            yield StepRow(step, position=position)


def _has_news(step: Step) -> bool:
    """A turn that only asks for a call says nothing that the call does not."""
    return not (isinstance(step, ModelTurn) and step.calls_tools and not step.text and step.error is None)


def _trouble(rows: list[StepRow], finding: Finding | None) -> int | None:
    """Where a finding begins, if it begins at any one step."""
    if not finding:
        return None
    if first_call := finding.first_call or min(finding.calls, default=None):
        return next((index for index, row in enumerate(rows) if row.call == first_call), None)
    turns = {index: row.step for index, row in enumerate(rows) if isinstance(row.step, ModelTurn) and not row.earlier}
    if finding.family != "hallucination":
        return max((index for index, turn in turns.items() if turn.error is not None), default=None)
    return next((index for index in turns if rows[index].position == finding.step), max(turns, default=None))


def _pager(shown_id: str, page: range, rows: int, jumps: dict[str, int]) -> Block | None:
    turns = {"◀ Earlier": max(page.start - PAGE_STEPS, 0), "Later ▶": page.stop if page.stop < rows else page.start}
    starts = turns | {label: start for label, start in jumps.items() if start not in (*page, *turns.values())}
    return actions(
        *(
            button(label, f"{TURN_PAGE}_{label.strip('◀▶ ').lower().replace(' ', '_')}", f"{start} {shown_id}")
            for label, start in starts.items()
            if start != page.start
        )
    )


def _step(row: StepRow, *, troubled: bool, show_content: bool) -> list[Block]:
    step = row.step
    heading, contents = _describe(row)
    facts = [
        heading,
        clip(duration(step.seconds), 12) if step.seconds else "",
        step.sub_agent and f"in {one_line(step.sub_agent, 60)}",
        "earlier turn" if row.earlier else "",
    ]
    pointer = "👇 *The trouble begins here*\n" if troubled else ""
    return [section(pointer + " · ".join(filter(None, facts))), *_excerpts(contents if show_content else [])]


def _ending(ending: Ending, error: str) -> list[Block]:
    return [section(f"🏁 *{ENDINGS[ending]}*"), *_excerpts([error])]


def _excerpts(texts: list[str | None]) -> list[Block]:
    """As plain text, so that what the agent sent and got is shown character for character."""
    excerpts = [literal(text[:MASKED_CHARACTERS], EXCERPT_LIMIT).strip() for text in texts if text]
    return [small_print("\n".join(excerpts))] if any(excerpts) else []


def _describe(row: StepRow) -> tuple[str, list[str | None]]:
    """A heading that holds no content, as mrkdwn, and the content."""
    match step := row.step:
        case ToolCall():
            heading = f"{_MARKS.get(row.status, '❌')} *{row.call}. {one_line(step.name, 80)}* · {row.status}"
            heading = f"🔧 *{one_line(step.name, 80)}*" if row.earlier else heading
            outcome = dict.fromkeys(filter(None, [step.error, step.result]))
            return heading, [_arguments(step.arguments), *(f"→ {text}" for text in outcome)]
        case UserMessage():
            return "👤 *Task handed on*" if step.sub_agent else "👤 *User*", [step.text]
        case ModelTurn() if step.error is not None:
            return "❌ *Model call failed*", [step.error]
        case ModelTurn():
            return "💭 *Model*" if step.calls_tools else "💬 *Reply*", [step.text]
        case Handoff():
            return f"🤝 *Handed off* to {one_line(step.target, 60)}", []
        case Retrieval():
            found = "" if step.passages is None else f" · {count(len(step.passages), 'passage')}"
            scores = [passage.score for passage in step.passages or () if passage.score is not None]
            best = f", best score {max(scores):.2g}" if scores else ""
            first = [f"→ {passage.text}" for passage in (step.passages or ())[:1]]
            return f"🔎 *{one_line(step.name, 80) or 'Retrieval'}*{found}{best}", [step.query, *first]
    assert isinstance(step, Phase)
    return f"⚙️ *{_PHASES[step.kind]}*", []


def _arguments(arguments: Any) -> str:
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {_spelled(value)}" for name, value in arguments.items())
    return "" if arguments is None else _spelled(arguments)


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False, default=str)
