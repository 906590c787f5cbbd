"""A diagnosis as text for a terminal."""

import shutil
import textwrap

import click

from analyzers import Diagnosis, Ending
from analyzers.wording import count, duration
from bot.slack.text import printable

WIDEST = 110
COLOURS = {"alert": "red", "note": "yellow"}


def print_diagnosis(diagnosis: Diagnosis) -> None:
    _print(f"{diagnosis.agent}  {diagnosis.trace_id}", bold=True)
    _print(_figures(diagnosis), "  ", dim=True)
    for finding in diagnosis.findings:
        name = f"{finding.check} ({finding.cause})" if finding.cause else finding.check
        _print(f"{finding.severity.upper()} {name}: {finding.headline}", "  ", fg=COLOURS[finding.severity])
        for paragraph in (finding.summary, *finding.private):
            _print(paragraph, "    ")
        for fix in finding.fixes:
            _print(fix, "    [ ] ")
    if not diagnosis.findings:
        _print("Nothing found.", "  ", fg=None if diagnosis.not_checked or diagnosis.unsure else "green")
    for unsure in diagnosis.unsure:
        _print(f"Unsure: {unsure.reason}", "  ", dim=True)
    for reason in diagnosis.not_checked:
        _print(f"Not checked: {reason}", "  ", dim=True)
    click.echo()


def print_problem(problem: str) -> None:
    click.echo(f"Error: {one_line(problem)}", err=True)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _figures(diagnosis: Diagnosis) -> str:
    failed = f" ({diagnosis.failed_tool_calls} failed)" if diagnosis.failed_tool_calls else ""
    tokens = (diagnosis.input_tokens or 0) + (diagnosis.output_tokens or 0)
    figures = [
        count(diagnosis.turns, "turn"),
        count(diagnosis.tool_calls, "tool call") + failed,
        diagnosis.seconds and duration(diagnosis.seconds),
        tokens and count(tokens, "token"),
        diagnosis.ending is not Ending.FINISHED and diagnosis.ending,
    ]
    return ", ".join(str(figure) for figure in figures if figure)


def _print(text: str, lead: str = "", *, fg: str | None = None, bold: bool = False, dim: bool = False) -> None:
    wrapper = textwrap.TextWrapper(
        min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    click.secho(wrapper.fill(one_line(text)), fg=fg, bold=bold or None, dim=dim or None)
