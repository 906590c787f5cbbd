"""Runs that arrive whole: transcripts and plain lists of steps."""

from typing import Any

from analyzers.run import Run
from analyzers.traces.documents.steps import read_steps
from analyzers.traces.documents.transcript import check_transcript, is_transcript, read_transcript


def check_document(record: dict[str, Any]) -> Run:
    """Raises whatever `read_document` would, more cheaply. The run may lack its steps."""
    return check_transcript(record) if is_transcript(record) else read_steps(record)


def read_document(record: dict[str, Any]) -> Run:
    """Raises BadInput, naming the field."""
    run = read_transcript(record) if is_transcript(record) else read_steps(record)
    if run.start is None:
        run.start = min((step.start for step in run.steps if step.start is not None), default=None)
    if run.end is None:
        run.end = max((step.end for step in run.steps if step.end is not None), default=None)
    return run
