"""Memory and CPU time of reading a run whose every model call repeats a large history.

python -m tests.benchmarks.long_histories [TURNS]
"""

import base64
import json
import multiprocessing
import random
import resource
import sys
import time
from itertools import product

from msgspec import msgpack

from analyzers import diagnose
from analyzers.traces import Event, Span, build_run, compacted
from tests.traces.builders import answers, asks, says, user


def image(rng):
    url = "data:image/png;base64," + base64.b64encode(rng.randbytes(1_500_000)).decode()
    return [{"type": "text", "text": "What is on this shelf?"}, {"type": "image_url", "image_url": {"url": url}}]


def emoji(rng):
    return "Check this list 🙂 " + " ".join(f"item{rng.randrange(10**5)}" for _ in range(100_000))


def text(value):
    return json.dumps(value, ensure_ascii=False)


def flat(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(f"{prefix}.{name}", item).items()}


def genai(span, given, said):
    span.attributes = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": text([said])}
    span.attributes["gen_ai.input.messages"] = text(given)
    yield span


def openinference(span, given, said):
    span.attributes = {"openinference.span.kind": "LLM", "input.value": text({"messages": given})}
    span.attributes["output.value"] = text({"choices": [{"message": said}]})
    yield span


def langgraph(span, given, said):
    state = {"openinference.span.kind": "CHAIN", "input.value": text({"step": len(given), "messages": given})}
    yield Span(span.trace_id, "node" + span.span_id, span.parent_id, "agent", span.start, span.end, None, state)
    span.parent_id = "node" + span.span_id
    yield from openinference(span, given, said)


def vercel(span, given, said):
    span.attributes = {"ai.operationId": "ai.generateText.doGenerate", "ai.prompt.messages": text(given)}
    span.attributes |= {
        "ai.response.text": said["content"] or "",
        "ai.response.toolCalls": text(said.get("tool_calls")),
    }
    yield span


def flattened(span, given, said):
    span.attributes = {"openinference.span.kind": "LLM"}
    for side, messages in ("input", given), ("output", [said]):
        span.attributes |= flat(f"llm.{side}_messages", [{"message": message} for message in messages])
    yield span


def events(span, given, said):
    span.attributes = {"gen_ai.operation.name": "chat"}
    span.events = [Event(f"gen_ai.{one['role']}.message", span.start, {"gen_ai.event.content": one}) for one in given]
    span.events.append(Event("gen_ai.choice", span.end, {"gen_ai.event.content": {"message": said}}))
    yield span


def records(span, given, said):
    (span,) = events(span, given, said)
    logged, span.events = span.events, []
    yield span
    for number, event in enumerate(logged):
        yield Span(span.trace_id, f"log:{span.span_id}-{number:020}", span.span_id, event.name, events=[event])


FORMS = (genai, openinference, langgraph, vercel, flattened, events, records)


def spans_of(form, opening, turns, one_trace):
    """Each is decoded anew, as from the store. The system prompt changes in length, and so moves all that follows."""
    history = [user(opening)]
    if one_trace:
        yield Span("run", "root", "", "desk", 0, 2 * turns, attributes={"gen_ai.operation.name": "invoke_agent"})
    for turn in range(turns):
        said = asks("read_shelf", f"call-{turn}", shelf=turn) if turn < turns - 1 else says("All shelves are read.")
        given = [{"role": "system", "content": "Shelves done: " + "x" * turn}, *history]
        trace, parent = ("run", "root") if one_trace else (f"trace{turn}", "")
        for span in form(Span(trace, f"s{turn}", parent, "chat", 2 * turn, 2 * turn + 1), given, said):
            span.resource = {"service.name": "desk"}
            yield msgpack.decode(msgpack.encode(span), type=Span)
        history += [said, answers(f"Shelf {turn} holds {turn * 7} boxes of part P-{turn}.", f"call-{turn}")]


def measure(form, opening, turns, one_trace):
    diagnose(build_run(spans_of(form, "Hello", 3, one_trace), quiet=True))
    idle = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    began = time.process_time()
    spans = compacted(spans_of(form, opening(random.Random(0)), turns, one_trace))
    held = time.process_time()
    run = build_run(spans, quiet=True)
    diagnose(run)
    assert len(run.steps) == 2 * turns
    peak = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - idle) / 1024
    print(
        f"{form.__name__:14}{opening.__name__:6}{'one trace' if one_trace else 'a trace a call':15}{peak:4.0f} MiB  "
        f"making and compacting {held - began:5.1f} s  reading and diagnosing {time.process_time() - held:5.1f} s",
        flush=True,
    )


if __name__ == "__main__":
    for form, (opening, one_trace) in product(FORMS, ((image, True), (emoji, False))):
        arguments = form, opening, int(sys.argv[1]) if sys.argv[1:] else 300, one_trace
        process = multiprocessing.Process(target=measure, args=arguments)
        process.start()
        process.join()
