"""Spans stored, stripped of secrets and diagnosed, through the real server."""

import signal
import time

from tests.benchmarks.harness import (
    Usage,
    await_reviews,
    fresh_server,
    ledger_load,
    send,
    send_by_grpc,
    shared_tool,
)
from tests.support.traffic import agent_run, as_protobuf, to_json

SPANS = 20_000
SMALL_BATCH = 10


def rates():
    if prose := shared_tool("otlp_load"):

        def prose_load(spans, per_request=512):
            prose.SPANS_PER_REQUEST = per_request
            return [body for _, body in prose.build_requests(spans)]

        yield from _load("prose", prose_load)
    yield from _load("ledger", ledger_load)


def _load(name, build):
    bodies = build(SPANS)
    floor = shared_tool("ingest_floor")
    if floor:
        yield f"{name}: floor", f"{SPANS / sorted(floor.seconds_to_store(bodies) for _ in range(5))[2]:,.0f} spans/s"
    yield f"{name}: {SPANS:,} spans", _measure(SPANS, bodies)
    yield f"{name}: {10 * SPANS:,} spans", _measure(10 * SPANS, build(10 * SPANS))
    yield f"{name}: as JSON", _measure(SPANS, [*map(to_json, bodies)], content_type="application/json")
    yield f"{name}: over gRPC", _measure(SPANS, bodies, send_by_grpc)
    yield f"{name}: 50 senders, {SMALL_BATCH} spans a request", _measure(SPANS, build(SPANS, SMALL_BATCH), senders=50)


def _measure(spans, bodies, send=send, **how):
    """From the first byte sent until no span awaits its review."""
    with fresh_server() as server:
        with Usage(server) as used:
            began = time.perf_counter()
            send(server, bodies, **how)
            stored = spans / (time.perf_counter() - began)
            await_reviews(server)
            rate = spans / (time.perf_counter() - began)
        server.stop(signal.SIGTERM)
        each = f"{used.cpu / spans * 1e6:.0f} CPU µs and {server.db.stat().st_size / spans:,.0f} bytes a span"
        return f"{rate:,.0f} spans/s ({stored:,.0f} stored), {each}, {used.memory}"


def growth():
    """The server's CPU time for one run that arrives in 60 requests over 6 s, beside that for 60 empty requests."""
    for looping in False, True:
        for calls in 30, 300, 3000:
            spans = agent_run(calls, calls=calls, looping=looping)
            size = len(spans) // 60
            with fresh_server() as server:
                _trickle(server, [as_protobuf(agent_run("warm-up", calls=5, looping=looping))])
                idle = _trickle(server, [b""] * 10) * 6
                busy = _trickle(server, [as_protobuf(spans[at : at + size]) for at in range(0, len(spans), size)])
            yield (
                f"{'looping' if looping else 'healthy'} run of {calls:,} calls, arriving",
                f"{busy:.2f} s ({idle:.2f} s for empty requests)",
            )


def _trickle(server, bodies):
    with Usage(server) as used:
        for body in bodies:
            send(server, [body])
            time.sleep(0.1)
        await_reviews(server)
    return used.cpu
