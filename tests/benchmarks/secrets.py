"""Stripping secrets in this process, and `agentrun check` on runs that hold many."""

import base64
import json
import random
import resource
import subprocess
import time
import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from analyzers.traces import Span, decode
from bot.privacy import strip_secrets
from tests.benchmarks.harness import ledger_load, seconds_for, shared_tool
from tests.support.server import AGENTRUN, clean_env, example
from tests.support.traffic import GOODS, TOWNS

MB = 10**6
SALT = b"0123456789abcdef"
TURNS_PER_REQUEST = 5
LINES = {
    "access log": '10.0.{n}.7 - - [04/Jan/2027:10:00:00 +0000] "GET /v1/items?page={n}&token={key} HTTP/1.1" 200 512',
    "Bearer headers": "2027-01-04T10:00:00Z DEBUG request {n} to /v1/items with Authorization: Bearer {key}",
    "api_key in JSON lines": '{{"time": "2027-01-04T10:00:00Z", "path": "/v1/items/{n}", "api_key": "{key}"}}',
}


def clean():
    loads = {"ledger": ledger_load(10_000)}
    if prose := shared_tool("otlp_load"):
        loads["prose"] = [body for _, body in prose.build_requests(10_000)]
    for name, bodies in loads.items():
        seconds = min(sum(_cpu_seconds(decode(body).spans) for body in bodies) for _ in range(5))
        yield f"{name}, no secrets", f"{seconds / 10_000 * 1e6:.1f} µs a span"


def dense(sizes=(5, 50)):
    for size in sizes:
        for name, line in LINES.items():
            yield f"{size} MB of {name}", _one_request(_result(_log(line, size * MB)))
        yield (
            f"{size} MB of access log in JSON",
            _one_request(_result(json.dumps({"stdout": _log(LINES["access log"], size * MB)}))),
        )


def repeated(sizes=((200, 1), (300, 2))):
    for turns, image in sizes:
        for layout in _one_string, _flattened:
            for keys in 0, 10:
                seconds = sent = 0
                for spans in _requests(turns, image * MB, keys, layout):
                    seconds += _cpu_seconds(spans)
                    sent += sum(len(text) for span in spans for text in span.attributes.values())
                name = f"{turns} turns, {image} MB image, {keys} keys a turn, {layout.__name__[1:].replace('_', ' ')}"
                yield name, f"{seconds:.2f} CPU s for {sent / MB:,.0f} MB"


def memory():
    for keys in 0, 10:
        spans = next(_requests(30, 2 * MB, keys, _one_string, per_request=30))
        yield f"60 MB of history, {keys} keys a turn", _extra_memory(spans)
    rows = (_log("{n},Bilbao,copper wire,{n}.50", 20 * MB, seed) for seed in range(3))
    yield "60 MB in three tables", _extra_memory([span for table in rows for span in _result(table)])
    yield "5 MB of access log", _extra_memory(_result(_log(LINES["access log"], 5 * MB)))


def check(sizes=(5_000, 50_000)):
    for runs in sizes:
        with TemporaryDirectory() as folder:
            write_runs(file := Path(folder, "runs.jsonl"), runs)
            before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            with subprocess.Popen(
                [AGENTRUN, "check", "--json", file], env=clean_env(), stdout=subprocess.PIPE
            ) as child:
                moments = [time.perf_counter() - began for _ in child.stdout]
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert len(moments) == runs
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        yield f"`agentrun check` on {runs:,} runs", f"{seconds:.1f} CPU s; first result after {moments[0]:.1f} s"


def write_runs(file, runs):
    """One run in fifty has read a log with 200 tokens."""
    with file.open("w") as stream:
        for number in range(runs):
            run = example("loop" if number % 20 == 0 else "healthy", trace_id=f"run-{number}")
            if number % 50 == 0:
                run["metadata"] = {"log": _log(LINES["access log"], 25_000, number)}
            print(json.dumps(run), file=stream)


def everything():
    for benchmark in clean, dense, repeated, memory, check:
        yield from benchmark()


def _log(line, size, seed=0):
    rng = random.Random(seed)
    count = size // len(line.format(n=100, key="0" * 32) + "\n")
    return "\n".join(line.format(n=rng.randrange(100, 250), key=rng.randbytes(16).hex()) for _ in range(count))


def _result(text):
    return [Span("trace", "tool", attributes={"gen_ai.tool.call.result": text})]


def _requests(turns, image_bytes, keys, layout, per_request=TURNS_PER_REQUEST):
    """Model spans that each repeat a history, which opens with an image and gains 2 KB a turn."""
    rng = random.Random(0)
    image = base64.b64encode(rng.randbytes(image_bytes * 3 // 4)).decode()
    history, spans = [{"role": "user", "content": f"data:image/png;base64,{image}"}], []
    for turn in range(turns):
        spans.append(Span("trace", str(turn), attributes=layout(history)))
        found = "".join(f"\nkey {n}: token={rng.randbytes(16).hex()}" for n in range(keys))
        history.append({"role": "assistant", "content": f"Reading page {turn}."})
        history.append({"role": "tool", "content": " ".join(rng.choices(GOODS + TOWNS, k=220)) + found})
        if len(spans) == per_request:
            yield spans
            spans = []


def _one_string(history):
    return {"gen_ai.input.messages": json.dumps(history)}


def _flattened(history):
    return {
        f"llm.input_messages.{number}.message.{key}": text.encode().decode()  # A copy, as a decoder makes.
        for number, message in enumerate(history)
        for key, text in message.items()
    }


def _cpu_seconds(spans):
    return seconds_for(partial(strip_secrets, spans, SALT), time.process_time)


def _one_request(spans):
    return f"{_cpu_seconds(spans):.2f} CPU s"


def _extra_memory(spans):
    tracemalloc.start()
    stripped = strip_secrets(spans, SALT)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del stripped
    return f"{(peak - kept) / MB:.1f} MB at the peak, beyond {kept / MB:.1f} MB of changed text"
