"""What the benchmarks share."""

import http.client
import importlib
import os
import re
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc

from tests.support.server import Server
from tests.support.shared import SHARED
from tests.support.traffic import agent_run, as_protobuf

SPANS_PER_RUN = 20


@contextmanager
def fresh_server(**options):
    with TemporaryDirectory() as folder, Server(Path(folder), **options) as server:
        yield server


def shared_tool(name):
    """A module of ../shared/tools, or None where that folder is absent."""
    if not (SHARED / "tools").is_dir():
        return None
    sys.path.append(str(SHARED / "tools"))
    return importlib.import_module(name)


def ledger_load(spans, per_request=512):
    """Request bodies of runs with 1.5 KB of JSON in each result. One run in twenty loops."""
    runs = (agent_run(seed, calls=9, lines=20, looping=seed % 20 == 0) for seed in range(spans // SPANS_PER_RUN))
    flat = [span for run in runs for span in run]
    return [as_protobuf(flat[start : start + per_request]) for start in range(0, len(flat), per_request)]


def send(server, bodies, content_type="application/x-protobuf", senders=1):
    headers = {"Content-Type": content_type, "Authorization": server.http.headers.get("Authorization", "")}

    def send_share(share):
        with closing(http.client.HTTPConnection("127.0.0.1", server.http.base_url.port, timeout=120)) as connection:
            for body in share:
                connection.request("POST", "/v1/traces", body, headers)
                response = connection.getresponse()
                reply = response.read()
                assert response.status == 200, reply

    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send_share, (bodies[sender::senders] for sender in range(senders))))


def send_by_grpc(server, bodies):
    with grpc.insecure_channel(server.grpc_address) as channel:
        for body in bodies:
            channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")(body)


def await_reviews(server):
    while server.metric("agentrun_backlog_traces"):
        time.sleep(0.05)


class Usage:
    """`with Usage(server) as used`: the CPU time and peak memory of a server and its workers during the block."""

    def __init__(self, server):
        self._server, self._cpu, self._stop = server, {}, threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.pss = self.rss = 0  # In MiB. The first counts shared pages once.

    def __enter__(self):
        self._sample()
        self._before = sum(self._cpu.values())
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._sample()
        self.cpu = sum(self._cpu.values()) - self._before

    @property
    def memory(self):
        return f"{self.pss:.0f} MiB (RSS {self.rss:.0f})"

    def _watch(self):
        while not self._stop.wait(0.1):
            self._sample()

    def _sample(self):
        sizes = Counter()
        for pid in self._server.process.pid, *self._server.children():
            with suppress(OSError, ValueError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                self._cpu[pid] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
                for name, size in re.findall(
                    r"^(Rss|Pss):\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M
                ):
                    sizes[name] += int(size) / 1024
        self.pss, self.rss = max(self.pss, sizes["Pss"]), max(self.rss, sizes["Rss"])


def seconds_for(work, clock=time.perf_counter):
    began = clock()
    work()
    return clock() - began


def percentile(samples, rank):
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]
