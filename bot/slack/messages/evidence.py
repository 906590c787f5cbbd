"""The parts of a message that tell of one bad run. None of them shows a prompt, argument, result or answer."""

from analyzers import Diagnosis, Finding
from analyzers.wording import duration
from bot.config import FAILING_TOOL, SILENT_AGENT, SURGE
from bot.slack.blocks import Block, paragraph, section
from bot.slack.text import clip, code, escape, literal, preformatted
from bot.store.incidents import Incident
from bot.store.runs import RunRecord

ICONS = {"loop": "🔁", "error": "🚨", "hallucination": "👻", "latency": "🐢"}
_CHECK_ICONS = {"costly-run": "💸", FAILING_TOOL: "🔌", SURGE: "📈", SILENT_AGENT: "🔇"}
AGENT_LIMIT = 60
SUMMARY_LIMIT = 1200
MAX_OUTLINE_ROWS = 8
# A phone shows about 38 characters of a code block's line.
TOOL_LIMIT = 24


def icon_of(incident: Incident) -> str:
    return _CHECK_ICONS.get(incident.check) or ICONS[incident.family]


def title(agent: str, headline: str) -> str:
    return f"{literal(agent, AGENT_LIMIT)} {headline}"


def cause(finding: Finding, whose: str = "") -> list[Block]:
    label = "*Suspected cause*" + (whose and f" in {escape(whose, AGENT_LIMIT)}")
    return [section(label), paragraph(finding.summary, SUMMARY_LIMIT)]


def outline(diagnosis: Diagnosis, finding: Finding) -> Block | None:
    """The calls around the trouble, marked where it begins. An arrow would be wider than a column in some fonts."""
    rows = [
        (
            ("» " if finding.first_call and group.first <= finding.first_call <= group.last else "  ")
            + (f"{group.first}–{group.last}" if group.last > group.first else str(group.first)),
            literal(" ".join(group.tool.split()), TOOL_LIMIT)
            + (f" ×{group.last - group.first + 1}" if group.last > group.first else ""),
            clip(group.status, 8),
            "" if group.seconds is None else clip(duration(group.seconds), 12),
        )
        for group in diagnosis.outline[:MAX_OUTLINE_ROWS]
    ]
    if not rows:
        return None
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows)
    return section(preformatted("\n".join(lines), 1000))


def command_for(run: RunRecord) -> str:
    return code(f"/agentrun {run.shown_id}")
