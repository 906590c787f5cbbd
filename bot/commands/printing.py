"""What the commands write to a terminal: diagnoses, problems and progress."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import length_hint
from typing import TypeVar

import click

from analyzers import Diagnosis, Ending
from analyzers.wording import count, duration
from bot.commands.options import Failure
from bot.logs import printable

T = TypeVar("T")

WIDEST = 110
COLOURS = {"alert": "red", "note": "yellow"}
FEWEST_FOR_A_BAR = 20
ERASE_LINE = "\r\x1b[K"


@dataclass
class Totals:
    runs: int = 0
    alerting: int = 0
    without_content: int = 0

    def add(self, diagnosis: Diagnosis) -> None:
        self.runs += 1
        self.alerting += bool(diagnosis.alerts)
        self.without_content += not diagnosis.has_content

    def __str__(self) -> str:
        blind = f", {self.without_content:,} without content" if self.without_content else ""
        return f"{count(self.runs, 'run')}: {self.alerting:,} with an alert{blind}"


def as_text(diagnosis: Diagnosis) -> str:
    return "".join(_paragraphs(diagnosis))


def with_progress(items: Iterable[T], label: str) -> Iterator[T]:
    """The items, with a bar on standard error if that is a terminal."""
    hidden = length_hint(items) < FEWEST_FOR_A_BAR or not sys.stderr.isatty()
    with click.progressbar(items, label=label, show_pos=True, file=sys.stderr, hidden=hidden, width=0) as bar:
        yield from bar


def print_result(text: str) -> None:
    if sys.stdout.isatty() and sys.stderr.isatty():
        click.echo(ERASE_LINE, nl=False, err=True)  # A bar is drawn again below the text.
    try:
        click.echo(text)
    except BrokenPipeError:  # As in `| head`. The exit status still tells of every run.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise Failure(f"standard output: {error.strerror}") from error


def print_problem(problem: str) -> None:
    click.echo(f"Error: {one_line(problem)}", err=True)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _paragraphs(diagnosis: Diagnosis) -> Iterator[str]:
    yield _wrapped(f"{diagnosis.agent}  {diagnosis.trace_id}", bold=True)
    yield _wrapped(_figures(diagnosis), "  ", dim=True)
    for finding in diagnosis.findings:
        name = f"{finding.check} ({finding.cause})" if finding.cause else finding.check
        yield _wrapped(f"{finding.severity.upper()} {name}: {finding.headline}", "  ", fg=COLOURS[finding.severity])
        for paragraph in (finding.summary, *finding.private):
            yield _wrapped(paragraph, "    ")
        for fix in finding.fixes:
            yield _wrapped(fix, "    [ ] ")
    if not diagnosis.findings:
        yield _wrapped("Nothing found.", "  ", fg=None if diagnosis.not_checked or diagnosis.unsure else "green")
    for unsure in diagnosis.unsure:
        yield _wrapped(f"Unsure: {unsure.reason}", "  ", dim=True)
    for reason in diagnosis.not_checked:
        yield _wrapped(f"Not checked: {reason}", "  ", dim=True)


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


def _wrapped(text: str, lead: str = "", *, fg: str | None = None, bold: bool = False, dim: bool = False) -> str:
    wrapper = textwrap.TextWrapper(
        min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return click.style(wrapper.fill(one_line(text)), fg=fg, bold=bold or None, dim=dim or None) + "\n"
