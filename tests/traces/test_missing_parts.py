"""Renaming or hiding any one part of a healthy recording never raises an alert."""

import json
import random
from itertools import combinations

import pytest
from msgspec.structs import replace

from analyzers import diagnose
from analyzers.traces import BadInput, decode, read_runs
from tests.support.recordings import STACKS, requests_in, spans_in
from tests.support.shared import SHARED

SAMPLE = 100  # Of a recording's changes. The opt-in test tries them all.
LOSS_LEAVES_NO_SIGN = "google_genai_spans"  # Nothing but a tool's own span tells of its call.
HEALTHY = {name: path for name, path in STACKS.items() if not name.endswith("ignored_error")} | {
    f"{path.parent.name}/{path.stem}": path
    for pattern in ("recorded/*/healthy", "more/*/healthy", "more/*/handoff", "more/*/chat", "files/*/healthy.*")
    for path in sorted(SHARED.glob(f"traces/{pattern}"))
}


def changes(value, path=()):
    """Each part of a value as (where, how), looking inside JSON text."""
    value = opened(value)
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, key), "hide"
        if isinstance(value, dict):
            yield (*path, key), "rename"
            if isinstance(value[key], str) and key.lower().endswith(("type", "role", "kind", "operation.name")):
                yield (*path, key), "rename its value"
        yield from changes(value[key], (*path, key))


def changed(value, path, how):
    if (inside := opened(value)) is not value:
        return json.dumps(changed(inside, path, how))
    key, *rest = path
    copy = value.copy()
    if rest:
        copy[key] = changed(value[key], rest, how)
    elif how in ("hide", "rename its value"):
        copy[key] = "__REDACTED__" if how == "hide" else "novel"
    else:
        copy["novel"] = copy.pop(key)
    return copy


def opened(value):
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    except ValueError:
        return value


def variants(path):
    """Each as a description, and a function that gives its spans."""
    spans = spans_in(requests_in(path))

    def with_one(index, make):
        return lambda: [*spans[:index], *make(spans[index]), *spans[index + 1 :]]

    for index, span in enumerate(spans):
        if not (LOSS_LEAVES_NO_SIGN in str(path) and span.name.startswith("execute_tool")):
            yield (span.name, index, "lost"), with_one(index, lambda span: [])
        yield (span.name, index, "renamed"), with_one(index, lambda span: [replace(span, name="novel")])
        for where, how in changes(span.attributes):

            def make(span, where=where, how=how):
                return [replace(span, attributes=changed(span.attributes, where, how))]

            yield (span.name, index, where, how), with_one(index, make)
        for number, event in enumerate(span.events):
            for where, how in [((), "rename"), *changes(event.attributes)]:

                def make(span, number=number, event=event, where=where, how=how):
                    new = replace(event, attributes=changed(event.attributes, where, how)) if where else None
                    events = [*span.events[:number], new or replace(event, name="novel"), *span.events[number + 1 :]]
                    return [replace(span, events=events)]

                yield (span.name, index, event.name, where, how), with_one(index, make)


def alerts(spans):
    try:
        return [finding.check for run in read_runs(spans) for finding in diagnose(run).alerts]
    except BadInput:
        return []


def false_alerts(some):
    return [(what, found) for what, make in some if (found := alerts(make()))]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_sample_of_changes_raises_no_alert(name):
    every = list(variants(HEALTHY[name]))
    assert false_alerts(random.Random(name).sample(every, min(SAMPLE, len(every)))) == []


@pytest.mark.optin
@pytest.mark.parametrize("name", HEALTHY)
def test_no_change_raises_an_alert(name):
    assert false_alerts(variants(HEALTHY[name])) == []


@pytest.mark.parametrize("name", [name for name in STACKS if name in HEALTHY and LOSS_LEAVES_NO_SIGN not in name])
def test_a_run_that_has_half_arrived_raises_no_alert(name):
    requests = [decode(body).spans for body in requests_in(STACKS[name])]
    for count in range(1, len(requests)):
        for some in combinations(range(len(requests)), count):
            assert alerts([span for index in some for span in requests[index]]) == [], some
