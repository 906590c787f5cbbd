"""Times each thing that users call: python -m tests.benchmarks [NAME ...]. Memory is read from Linux's /proc."""

import os
import platform
import sys

from tests.benchmarks import diagnosis, heavy, ingest, queries, responsiveness, secrets


def stored_runs():
    for runs in 1_000, 1_000_000:
        for name, seconds in queries.measure(runs).items():
            yield f"{name}, {runs:,} runs stored", f"{seconds * 1000:.0f} ms"


BENCHMARKS = {
    "start": responsiveness.start,
    "ingest": ingest.rates,
    "growth": ingest.growth,
    "neighbours": heavy.neighbours,
    "history": heavy.history,
    "bare": heavy.bare_clients,
    "expiry": heavy.expiry,
    "upgrade": heavy.upgrade,
    "diagnosis": diagnosis.rates,
    "alert": responsiveness.alert_delay,
    "ack": responsiveness.acknowledgement,
    "queries": stored_runs,
    "secrets": secrets.everything,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark named {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}")
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}")
    for what, figure in BENCHMARKS[name]():
        print(f"  {what:<52} {figure}", flush=True)
