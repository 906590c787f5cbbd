import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from analyzers import Diagnosis, Run, diagnose
from analyzers.traces import GZIP_MAGIC, BadInput, Runs, Span, TooLarge, decode, inflate, unread_scopes
from analyzers.wording import count
from bot.commands.options import file_config_option
from bot.commands.printing import Totals, as_text, print_problem, print_result, with_progress
from bot.config import Config
from bot.logs import printable, set_up_output
from bot.privacy import scrub, strip_run

SUFFIXES = (".json", ".jsonl", ".ndjson", ".pb", ".binpb", ".gz")
MAX_FILE_BYTES = 256 << 20  # Once inflated. A file is held in memory several times over.
STDIN = Path("-")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True, path_type=Path), metavar="PATH...")
@click.option("--json", "as_json", is_flag=True, help="One JSON diagnosis a line.")
@file_config_option
def check(paths: tuple[Path, ...], as_json: bool, config: Config) -> None:
    """Diagnose files or folders of runs, with no server. They may be gzipped, and `-` is standard input.

    Exits with 0 if there is no alert, 1 if there is one, and 2 if any input is unreadable.
    """
    set_up_output()
    problems: list[str] = []
    files = [file for path in paths for file in _files(path, problems)]
    spans = [span for file in with_progress(files, "Reading") for span in _spans(file, problems)]
    totals = Totals()
    for diagnosis in _diagnoses(with_progress(Runs(spans, problems, prepare=strip_run), "Checking"), config):
        totals.add(diagnosis)
        print_result(json.dumps(msgspec.to_builtins(diagnosis)) if as_json else as_text(diagnosis))
    if totals.runs > 1 and not as_json:
        print_result(str(totals))
    if not totals.runs and not problems:
        click.echo(f"No agent's run is among these {count(len(spans), 'span')}.", err=True)
        for scope, number in unread_scopes(spans).items():
            click.echo(printable(f"{count(number, 'span')} from {scope} could not be read as one."), err=True)
    for problem in problems:
        print_problem(scrub(problem))
    sys.exit(2 if problems else 1 if totals.alerting else 0)


def _diagnoses(runs: Iterator[Run | None], config: Config) -> Iterator[Diagnosis]:
    diagnosed = ((run, diagnose(run, config.for_agent(run.agent, run.environment))) for run in runs if run)
    if not config.model:
        yield from (diagnosis for _, diagnosis in diagnosed)
        return
    from bot.review.model.direct import Direct  # Its HTTP client is slow to import.

    model = Direct(config, config.model)
    yield from model.reading(diagnosed)
    click.echo(model, err=True)


def _files(path: Path, problems: list[str]) -> list[Path]:
    if path == STDIN or not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SUFFIXES and not _is_hidden(file.relative_to(path)) and file.is_file()
    ]
    if not files:
        problems.append(f"{path}: no file in this folder ends in {', '.join(SUFFIXES)}")
    return files


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _spans(file: Path, problems: list[str]) -> Iterator[Span]:
    name = "standard input" if file == STDIN else file
    try:
        decoded = decode(_read(file))
    except OSError as error:
        problems.append(f"{name}: {error.strerror}")
    except BadInput as error:
        problems.append(f"{name}: {error}")
    else:
        problems += (f"{name}: {problem}" for problem in decoded.problems)
        yield from decoded.spans


def _read(file: Path) -> bytes:
    with click.open_file(str(file), "rb") as stream:
        data: bytes = stream.read(MAX_FILE_BYTES + 1)
    if data.startswith(GZIP_MAGIC) and len(data) <= MAX_FILE_BYTES:
        data = inflate(data, MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"over {MAX_FILE_BYTES >> 20} MiB, once inflated; split it into smaller files")
    return data
