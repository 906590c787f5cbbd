"""`analyzers.diagnose` in this process, and `agentrun check` on large input."""

import gzip
import time
from functools import partial
from importlib.util import find_spec

from analyzers import diagnose
from analyzers.traces import load_runs
from tests.benchmarks.harness import seconds_for
from tests.support.server import agentrun
from tests.support.shared import ROOT, SHARED
from tests.support.traffic import agent_run, as_protobuf

CORPUS = sorted(SHARED.glob("corpus/*.jsonl.gz"))


def rates():
    if CORPUS:
        runs = [run for file in CORPUS for run in load_runs(gzip.decompress(file.read_bytes()))]
        seconds = seconds_for(lambda: [diagnose(run) for run in runs], time.process_time)
        yield f"corpus of {len(runs):,} runs", f"{len(runs) / seconds:,.0f} runs a CPU second"
        if find_spec("dunetrace"):
            from tests.benchmarks.dunetrace_yardstick import runs_a_second

            yield "the same by dunetrace's detectors", f"{runs_a_second(runs):,.0f} runs a CPU second"
        yield (
            "the same by `agentrun check --json`",
            f"{seconds_for(lambda: agentrun('check', '--json', *CORPUS, cwd=ROOT)):.1f} s",
        )
    for looping in False, True:
        for calls in 30, 300, 3000:
            bodies = [as_protobuf(agent_run(seed, calls=calls, looping=looping)) for seed in range(5)]
            seconds = min(seconds_for(partial(_read_and_diagnose, body), time.process_time) for body in bodies)
            yield f"{'looping' if looping else 'healthy'} run of {calls:,} calls, whole", f"{seconds * 1000:.1f} ms"


def _read_and_diagnose(body):
    return [diagnose(run) for run in load_runs(body)]
