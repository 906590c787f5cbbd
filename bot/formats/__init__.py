"""Bytes to spans, and spans to a run. Pure: no I/O and no clock."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from analyzers.run import Run
from bot.formats.conversation import instructions_in, steps_in
from bot.formats.errors import BadInput, TooLarge
from bot.formats.messages import read_messages
from bot.formats.payloads import tools_of
from bot.formats.span import Event, Span, merge, normal_id

__all__ = [
    "BadInput",
    "Decoded",
    "Event",
    "Fragment",
    "Span",
    "TooLarge",
    "build_run",
    "decode",
    "decode_document",
    "decode_otlp",
    "dump_run",
    "fragment",
    "join",
    "load_runs",
    "merge",
    "normal_id",
    "read_runs",
]


class Decoded(Struct):
    spans: list[Span] = []
    problems: list[str] = []


class Fragment(Struct):
    trace_id: str
    key: str
    lone: bool
    start: float
    end: float


def decode(data: bytes) -> Decoded:
    try:
        return decode_document(json.loads(data))
    except ValueError:
        try:
            return decode_document([json.loads(line) for line in data.splitlines() if line.strip()])
        except ValueError:
            raise BadInput("not JSON") from None


def decode_document(document: object) -> Decoded:
    spans = []
    for run in document if isinstance(document, list) else [document]:
        if not isinstance(run, dict) or "messages" not in run:
            raise BadInput("no messages")
        trace_id = run.get("trace_id") or hashlib.sha256(json.dumps(run).encode()).hexdigest()[:32]
        spans.append(Span(trace_id, "run", attributes={"agentrun.transcript": run}))
    return Decoded(spans)


def decode_otlp(data: bytes, *, is_json: bool) -> Decoded:
    raise BadInput("OTLP is not read yet")


def build_run(spans: Iterable[Span], *, quiet: bool) -> Run | None:
    span = next(iter(spans))
    run = span.attributes["agentrun.transcript"]
    entries = read_messages(run)
    return Run(
        trace_id=span.trace_id,
        agent=run.get("agent", "agent"),
        steps=steps_in(entries),
        instructions=instructions_in(entries),
        tools=tools_of(run.get("tools")),
    )


def fragment(spans: Iterable[Span], run: Run) -> Fragment | None:
    return None


def join(fragments: Iterable[Fragment]) -> list[list[str]]:
    return [[piece.trace_id] for piece in fragments]


def dump_run(run: Run) -> dict[str, Any]:
    raise BadInput("runs are not exported yet")


def read_runs(spans: Iterable[Span]) -> Iterator[Run]:
    for span in spans:
        if run := build_run([span], quiet=True):
            yield run


def load_runs(data: bytes) -> list[Run]:
    return list(read_runs(decode(data).spans))
