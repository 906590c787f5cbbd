"""Recorded runs, each a list of requests or files as bytes."""

import gzip

from analyzers import diagnose
from analyzers.traces import decode, read_runs
from tests.support.shared import ROOT

# A scripted order desk on each stack, without stack traces, host attributes and the frameworks' own prompts.
STACKS = {path.name.removesuffix(".jsonl.gz"): path for path in sorted((ROOT / "tests/traces/stacks").iterdir())}


def requests_in(path):
    if path.is_dir():
        return [file.read_bytes() for file in sorted(path.rglob("*.*"))]
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.splitlines() if path in STACKS.values() else [data]


def spans_in(requests):
    return [span for request in requests for span in decode(request).spans]


def runs_in(path):
    return list(read_runs(spans_in(requests_in(path))))


def alerts_of(runs):
    return {finding.family for run in runs for finding in diagnose(run).alerts}
