"""Reads agents' traces, in two pure stages.

`decoders` turns bytes into spans, kept whole in their sender's vocabulary. `assembly` turns one run's spans into a
Run, with `dialects` to say what each span means. Transcripts and lists of steps are read by `documents`.
"""

from analyzers.traces.assembly import build_run
from analyzers.traces.assembly.header import sender_and_session
from analyzers.traces.compact import compacted
from analyzers.traces.decoders import decode, decode_document, decode_otlp
from analyzers.traces.decoders.batch import Decoded
from analyzers.traces.dialects import unread_scopes
from analyzers.traces.documents.dump import dump_run
from analyzers.traces.joining import Chain, Fragment, Link, fragment, join, link_of
from analyzers.traces.limits import GZIP_MAGIC, BadInput, TooLarge, inflate
from analyzers.traces.runs import Runs, load_runs, read_runs
from analyzers.traces.span import Event, Span, by_trace, merge, normal_id

__all__ = [
    "GZIP_MAGIC",
    "BadInput",
    "Chain",
    "Decoded",
    "Event",
    "Fragment",
    "Link",
    "Runs",
    "Span",
    "TooLarge",
    "build_run",
    "by_trace",
    "compacted",
    "decode",
    "decode_document",
    "decode_otlp",
    "dump_run",
    "fragment",
    "inflate",
    "join",
    "link_of",
    "load_runs",
    "merge",
    "normal_id",
    "read_runs",
    "sender_and_session",
    "unread_scopes",
]
