from analyzers.latency.slow_run import slow_run
from analyzers.latency.stalled_run import stalled_run

CHECKS = (slow_run, stalled_run)
