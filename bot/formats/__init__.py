"""Reads agents' traces, in two pure stages.

`decoders` turns bytes into spans, kept whole in their sender's vocabulary. `assembly` turns one run's spans into a
Run, with `dialects` to say what each span means. Transcripts and lists of steps are read by `documents`.
"""

from bot.formats.assembly import build_run
from bot.formats.decoders import decode, decode_document, decode_otlp
from bot.formats.decoders.batch import Decoded
from bot.formats.documents.dump import dump_run
from bot.formats.errors import BadInput, TooLarge
from bot.formats.joining import Fragment, fragment, join
from bot.formats.runs import load_runs, read_runs
from bot.formats.span import Event, Span, by_trace, merge, normal_id

__all__ = [
    "BadInput",
    "Decoded",
    "Event",
    "Fragment",
    "Span",
    "TooLarge",
    "build_run",
    "by_trace",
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
