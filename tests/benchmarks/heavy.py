"""Heavy runs through the real server: what they cost, and what others wait meanwhile."""

import itertools
import resource
import signal
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from analyzers.traces import decode
from bot.store.database import connect, prepare, transaction
from tests.benchmarks.harness import Usage, await_reviews, fresh_server, seconds_for, send
from tests.support.heavy import access_log, csv_of, long_run, with_result
from tests.support.pipeline import add_spans
from tests.support.released import write_released_database
from tests.support.server import Server, wait_for
from tests.support.traffic import agent_run, as_protobuf, trace_id_of

MB = 1_000_000
# A span holds 32 MiB at most, so ten times such a load is ten such runs at once.
SCALES = 1, 10


@contextmanager
def neighbour(server):
    """Another service sends a looping run five times a second. Gives its longest waits for a 200 and a diagnosis."""
    stop, waits = threading.Event(), {"sent": 0, "diagnosed": 0}

    def keep_sending():
        for seed in itertools.count():
            spans, began = agent_run(f"neighbour {seed}", calls=5, looping=True), time.perf_counter()
            send(server, [as_protobuf(spans)])
            waits["sent"] = max(waits["sent"], time.perf_counter() - began)
            server.diagnosis(trace_id_of(spans), 600)
            waits["diagnosed"] = max(waits["diagnosed"], time.perf_counter() - began)
            if stop.wait(0.2):
                return

    thread = threading.Thread(target=keep_sending)
    thread.start()
    try:
        yield lambda: f"others wait {waits['sent']:.2f} s for a 200, {waits['diagnosed']:.2f} s for a diagnosis"
    finally:
        stop.set()
        thread.join()


def insist(server, body):
    """As a Collector would."""
    while (
        server.http.post("/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"}).status_code
        == 503
    ):
        time.sleep(0.5)


def neighbours():
    for name, result in ("20 MB of CSV", csv_of(20 * MB)), ("5 MB of log with tokens", access_log(5 * MB)):
        with fresh_server() as server:
            body = as_protobuf(with_result(0, result))
            with Usage(server) as used:
                send(server, [body])
        yield f"{name}: until the 200", f"{used.cpu:.1f} CPU s"
        for scale in SCALES:
            runs = [with_result(seed, f"{seed}{result}") for seed in range(scale)]
            with fresh_server() as server, neighbour(server) as waits, Usage(server) as used:
                senders = [threading.Thread(target=insist, args=(server, as_protobuf(run))) for run in runs]
                for sender in senders:
                    sender.start()
                for sender, run in zip(senders, runs, strict=True):
                    sender.join()
                    server.diagnosis(trace_id_of(run), 600)
            yield f"{name}, {scale} at once", f"{waits()}; {used.cpu:.1f} CPU s, {used.memory}"


def history():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)

    loads = (200, 1, 5, False), (200, 1, 5, True), (300, 2, 5, False), (300, 2, 25, False), (2000, 1, 5, False)
    for turns, image, per_request, bare in loads:
        with fresh_server(preexec_fn=limit) as server:
            spans = long_run(0, turns, image * MB, bare=bare)
            with Usage(server) as used:
                while batch := list(itertools.islice(spans, per_request * (1 if bare else 2))):
                    send(server, [as_protobuf(last := batch)])
                calls = server.diagnosis(last[-1].trace_id.hex(), 600)["tool_calls"]
            assert calls == turns - 1, calls
            server.stop(signal.SIGTERM)
            yield (
                f"{turns:,} turns, {image} MB image, {per_request} a request{', bare client' if bare else ''}",
                f"{server.db.stat().st_size / 2**20:.1f} MiB on disk, {used.cpu:.1f} CPU s, {used.memory}",
            )


@contextmanager
def restarted(runs, ago=60):
    """A server that finds these runs stored, and not yet reviewed."""
    with TemporaryDirectory() as folder:
        prepare(path := Path(folder, "agentrun.db"))
        with connect(path) as db, transaction(db):
            for span in itertools.chain.from_iterable(runs):
                add_spans(db, decode(as_protobuf([span])).spans, time.time() - ago)
        with Server(Path(folder)) as server:
            yield server


def bare_clients():
    def cost(runs, expected):
        with restarted(runs) as server:
            with Usage(server) as used:
                await_reviews(server)
            with connect(server.db) as db:
                return f"{used.cpu:.1f} CPU s, {db['runs'].count:,} runs of {expected:,}"

    for turns in 50, 100, 200, 2000:
        sent = sum(span.ByteSize() for span in long_run(0, turns, bare=True)) / MB
        yield f"one run of {turns:,} traces, {sent:,.0f} MB", cost([long_run(0, turns, bare=True)], 1)
    for scale in SCALES:
        seeds = range(1000 * scale)
        yield (
            f"{len(seeds):,} runs, different questions",
            cost((long_run(n, 2, bare=True, question=f"Find {n}") for n in seeds), len(seeds)),
        )
        yield (
            f"{len(seeds):,} runs, the same question and call",
            cost((long_run(n, 2, bare=True) for n in seeds), len(seeds)),
        )
        one_by_one = (long_run(n, 2, bare=True, call_ids=False, ago=5 * (len(seeds) - n)) for n in seeds)
        yield f"{len(seeds):,} runs, and the same call id", cost(one_by_one, len(seeds))


def expiry():
    table = csv_of(5 * MB)
    for scale in SCALES:
        with TemporaryDirectory() as folder:
            with Server(Path(folder)) as server:
                for seed in range(100 * scale):
                    insist(server, as_protobuf(with_result(seed, table.replace(",", f",{seed}"), "It is attached.")))
                await_reviews(server)
                server.stop(signal.SIGTERM)
            before = server.db.stat().st_size
            with connect(server.db) as db:
                db.execute("update traces set arrived_at = arrived_at - 20 * 86400")
            with Server(Path(folder)) as server, neighbour(server) as waits, Usage(server) as used:
                took = seconds_for(
                    lambda db=server.db, most=before / 20: wait_for(lambda: db.stat().st_size < most, 900)
                )
            yield f"{100 * scale:,} runs, {before >> 20:,} MiB, expire", f"{took:.0f} s; {waits()}; {used.memory}"


def upgrade():
    for runs in 100_000, 1_000_000:
        with TemporaryDirectory() as folder:
            write_released_database(path := Path(folder, "agentrun.db"), runs)
            size, began, waits = path.stat().st_size, time.perf_counter(), []
            with Server(Path(folder)) as server, Usage(server) as used:
                for seed in itertools.count():
                    waits.append(seconds_for(partial(send, server, [as_protobuf(spans := agent_run(seed))])))
                    if "upgraded" not in server.http.get("/healthz").text:
                        break
                    time.sleep(0.2)
                server.diagnosis(trace_id_of(spans), 600)
                took = time.perf_counter() - began
            yield f"{runs:,} runs, {size >> 20:,} MiB", f"{took:.0f} s; senders wait {max(waits):.2f} s; {used.memory}"
