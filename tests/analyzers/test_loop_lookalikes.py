"""Healthy runs that repeat themselves."""

import pytest

from analyzers import Ending
from tests.support.runs import call, findings, parallel, reply, run, timed, user

IDS = [f"A-{n}" for n in range(101, 109)]
LISTING = call("list", {}, IDS)
CITIES = ["Oslo", "Lima", "New York", "Cairo", "Perth"]
REQUEST = f"Handle apples, pears, plums, figs and limes for {', '.join(CITIES)}."
MENU = "Products: " + " ".join(f"/item/{i}" for i in IDS)
LINES = [f"{n}: value_{n} = {n * 3}" for n in range(600)]
QUIET = "The command finished and printed nothing. The working directory is still /srv/app, on branch main."


def poll(waiting, done, times=8):
    return [[call("job", {"id": "j1"}, waiting)] * times, call("job", {"id": "j1"}, done)]


HEALTHY = {
    "paging": [call("list", {"page": n}, {"items": [n * 2, n * 2 + 1], "next": n + 1}) for n in range(12)],
    "paging without arguments": [call("next", {}, [{"id": n, "name": f"row {n}"}]) for n in range(12)],
    "paging through a file": [call("read", {"offset": n}, "\n".join(LINES[n : n + 50])) for n in range(0, 500, 50)],
    "paging with overlap": [call("read", {"offset": n}, "\n".join(LINES[n : n + 50])) for n in range(0, 100, 10)],
    "pages that differ only in a heading": [
        call("read", {"page": n}, f"Page {n}\n" + "\n".join(f"clause {c} applies here" for c in "abcdefgh"))
        for n in range(8)
    ],
    "a batch of writes": [LISTING, [call("close", {"id": i}, "ok") for i in IDS]],
    "a batch with a long receipt": [call("sh", {"cmd": f"mkdir build/{d}"}, QUIET) for d in "abcdefgh"],
    "a batch of silent commands": [call("sh", {"cmd": f"touch part{n}"}, "") for n in range(8)],
    "a batch with silent objects": [
        call("sh", {"cmd": f"touch part{n}"}, {"stdout": "", "stderr": "", "exit_code": 0, "files": []})
        for n in range(8)
    ],
    "a batch of SQL writes": [
        call("sql", {"query": f"INSERT INTO t VALUES ({n})"}, "1 row affected") for n in range(8)
    ],
    "SQL statements that return no rows": [call("sql", {"query": f"CREATE TABLE t{n} (id int)"}, []) for n in range(8)],
    "SQL checks that each count none": [
        call("sql", {"query": f"SELECT count(*) FROM orders WHERE {c} IS NULL"}, [{"count": 0}])
        for c in ("email", "total", "city", "status", "created")
    ],
    "a batch with the same answer": [call("weather", {"city": c}, "sunny") for c in CITIES],
    "a batch with the same long answer": [
        LISTING,
        [call("terms", {"id": i}, "Standard terms apply. " * 9) for i in IDS],
    ],
    "a batch of unlisted hosts, all well": [
        call(
            "ping",
            {"host": f"web-{n}"},
            {"healthy": True, "checks": ["disk", "memory", "network"], "version": "4.2.0", "zone": "eu-west"},
        )
        for n in range(6)
    ],
    "a batch that finds nothing": [LISTING, [call("notes", {"id": i}, []) for i in IDS]],
    "a batch of searches for names": [call("find", {"query": f"{c} office strike"}, "No results") for c in CITIES],
    "a batch of searches for listed words": [
        call("find", {"query": f"recall of {f}"}, []) for f in ("apples", "pears", "plums", "figs", "limes")
    ],
    "a batch whose items fail alike": [LISTING, [call("get", {"id": i}, f"Error: {i} not found") for i in IDS]],
    "a batch in which each item is retried twice": [LISTING, [[call("get", {"id": i}, "HTTP 503")] * 3 for i in IDS]],
    "a batch retried in a second pass": [LISTING, [call("get", {"id": i}, "HTTP 503") for i in IDS] * 2],
    "a rate limit now and then": [
        [call("get", {"n": n}, "429 Too Many Requests"), call("get", {"n": n}, f"record {n}")] for n in range(10)
    ],
    "a look before each write": [
        LISTING,
        [[call("find", {"id": i}, []), call("add", {"id": i}, "Created")] for i in IDS],
    ],
    "day after day with nothing on": [call("agenda", {"day": f"2026-03-0{d}"}, []) for d in range(1, 8)],
    "a queue drained": [call("purge", {"max": 100}, f"Deleted 100 rows, {n}00 remaining") for n in range(6, 0, -1)],
    "a queue taken item by item": [
        [call("pop", {"queue": "q"}, {"id": f"m{n}"}), call("ack", {"id": f"m{n}"}, "ok")] for n in range(6)
    ],
    "a counter": [call("add", {"sku": "x"}, f"Added. The cart has {n} items.") for n in range(1, 6)],
    "samples of a metric": [call("cpu", {"host": "a"}, {"cpu": n}) for n in (41, 44, 39, 52, 47)],
    "samples of a latency": [call("ping", {"host": "a"}, f"{n} ms") for n in (41, 44, 39, 52, 47)],
    "parallel searches": [parallel(*(call("find", {"query": f"leave policy {w}"}, []) for w in "abcdef"))],
    "parallel calls retried": [parallel(*(call("get", {"n": n}, "Error: locked") for n in range(5)))] * 2,
    "parallel copies": [parallel(*[call("draw", {"size": 1}, "ok")] * 5)],
    "polling": poll({"status": "pending"}, {"status": "done"}),
    "polling in plain text": poll("The export is still running.", "Export ready: a.csv"),
    "polling a Python object": poll("{'state': 'IN_PROGRESS'}", "{'state': 'SUCCEEDED'}"),
    "polling a flag": poll({"done": False}, {"done": True}),
    "polling a table": poll(
        "NAME   READY  STATUS\nweb-1  0/1    Pending", "NAME   READY  STATUS\nweb-1  1/1    Running"
    ),
    "polling in another language": poll({"estado": "en curso"}, {"estado": "listo"}, times=5),
    "polling an empty inbox": poll([], ["your code is 4411"], times=5),
    "polling through an error": poll("Error 409: the report is not ready", "the report"),
    "polling that the agent gives up": [call("job", {"id": "j1"}, {"status": "queued"})] * 15,
    "polling with progress": [call("job", {"id": "j1"}, {"id": "j1", "percent": n}) for n in range(0, 100, 10)],
    "polling with pauses": [call("job", {"id": "j1"}, {"replicas": 2}), call("pause", {"seconds": 30}, "ok")] * 8,
    "polling with the log": [call("job", {"id": 1}, {"status": "running"}), call("log", {"id": 1}, "step 1 of 3")] * 8,
    "waiting for a server to come up": [
        [call("sh", {"cmd": "curl localhost"}, "Connection refused"), call("sh", {"cmd": "sleep 5"}, "")] * 5,
        call("sh", {"cmd": "curl localhost"}, "hello"),
    ],
    "two retries": [[call("get", {"id": 7}, "Error: timed out")] * 3, call("get", {"id": 7}, "the record")],
    "another validation error each time": [
        call(
            "book",
            dict.fromkeys(["a", "b", "c", "d", "e", "f"][:n], 1),
            f"1 validation error for book\n{f}\n  Field required",
        )
        for n, f in enumerate(["date", "name", "room", "guests", "email", "phone"])
    ],
    "errors that name the value being mended": [
        call("book", {"field": f, "value": "x"}, {"error": f"{f} is invalid: {why}"})
        for f, why in (("date", "use ISO"), ("name", "too short"), ("room", "unknown"), ("email", "no @"))
    ],
    "edits while the tests change": [
        [call("edit", {"new": f"v{n}"}, "ok"), call("test", {}, f"{n} failed, {9 - n} passed in 0.4s")]
        for n in range(6, 0, -1)
    ],
    "edits while the tests stay green": [
        [call("edit", {"path": "a.py", "content": f"v{n}"}, "ok"), call("test", {}, "12 passed, 0 failed")]
        for n in range(9)
    ],
    "chunks appended": [call("append", {"path": "a.md", "text": f"Part {n} of the report."}, "ok") for n in range(9)],
    "chunks appended under any name": [call("put", {"data": f"chunk {n}"}, {"ok": True}) for n in range(9)],
    "a read after each write": [
        [call("set", {"key": f"k{n}"}, {"ok": True}), call("health", {"app": "a"}, {"replicas": 3})] for n in range(9)
    ],
    "a read after each write that returns the record": [
        [
            call("tag", {"id": 1, "tag": f"tag{n}"}, {"id": 1, "tag": f"tag{n}"}),
            call("get", {"id": 1}, {"id": 1, "name": "Ada"}),
        ]
        for n in range(6)
    ],
    "source that mentions errors, read between edits": [
        [
            call("read", {"path": "base.py"}, "try:\n    go()\nexcept KeyError:\n    raise"),
            call("edit", {"path": f"m{n}.py"}, "ok"),
        ]
        for n in range(6)
    ],
    "back to the list between items": [
        [call("open", {"url": "/all"}, MENU), [call("open", {"url": f"/item/{i}/{t}"}, f"{t} of {i}") for t in "abcde"]]
        for i in IDS
    ],
    "next, then look": [
        [call("click", {"label": "Next"}, "Clicked"), call("look", {}, f"Slide {n}")] for n in range(9)
    ],
    "a key pressed several times": [call("key", {"key": "ArrowDown"}, "ok")] * 5,
    "a form filled in": [
        call(
            "fill",
            {"field": f, "value": v},
            "Sign-up form with name, email, phone, city and country fields, and a button below.",
        )
        for f, v in (("name", "Ada"), ("email", "a@b.example"), ("phone", "555"), ("city", "Bonn"), ("country", "DE"))
    ],
    "thinking aloud": [
        call("think", {"thought": f"Step {n}"}, "Noted. Carry on with the task. " * 4) for n in range(9)
    ],
    "the same step for each new question": [[call("get", {"id": 7}, "the record"), reply("Here."), user("And now?")]]
    * 6,
    "each sub-agent reading the same guide": [
        [user(f"Cover {c}", sub_agent="scout"), call("guide", {"id": 1}, "the guide", sub_agent="scout")]
        for c in CITIES
    ],
    "parallel sub-agents reading the same guide": [
        [user(f"Cover {c}", sub_agent="scout") for c in CITIES],
        [call("guide", {"id": 1}, "the guide", sub_agent="scout")] * 5,
    ],
    "numbered hosts with nothing to show": [call("alerts", {"host": f"web-{n}"}, []) for n in range(9)],
    "regions with nothing to show": [
        call("alerts", {"region": r}, []) for r in ("us-east", "us-west", "eu-west", "eu-north", "ap-south")
    ],
    "listed namespaces with nothing to show": [
        call("sh", {"cmd": "spaces"}, "alpha\nbeta\ngamma\ndelta\nomega"),
        [
            call("sh", {"cmd": f"pods -n {n}"}, f"No resources found in {n}.")
            for n in ("alpha", "beta", "gamma", "delta", "omega")
        ],
    ],
    "SQL that narrows down": [
        call(
            "sql", {"query": f"SELECT * FROM t WHERE c{n} > 1"}, [{"row": r, "note": "some text"} for r in range(n, 20)]
        )
        for n in range(6)
    ],
    "one bad value mended after another": [
        call("add", dict(zip("abcd", [*["fine"] * n, *IDS[n:4]], strict=True)), f"Error: invalid value {IDS[n]}")
        for n in range(4)
    ],
    "a clean status after each commit": [
        [
            call("sh", {"cmd": f"git commit f{n}"}, f"[main a{n}] step"),
            call("sh", {"cmd": "git status"}, "nothing to commit"),
        ]
        for n in range(6)
    ],
    "a look around between jobs": [
        [
            call("sh", {"cmd": "ls"}, "a b"),
            call("now", {"tz": "UTC"}, {"the_time": f"2026-01-01T10:0{n}:00Z"}),
            [call("get", {"n": f"{n}.{k}"}, f"text {n}.{k}") for k in range(5)],
        ]
        for n in range(5)
    ],
    "a cursor that the server keeps": [
        call("next", {"cursor": "c"}, {"id": n, "title": f"Item {n}"}) for n in range(6)
    ],
    "polling under any key": [call("job", {"id": 1}, {"approval": "pending"})] * 9,
    "polling a person": [call("job", {"id": 1}, "Awaiting approval from finance")] * 9,
}


@pytest.mark.parametrize("ending", [Ending.FINISHED, Ending.RUNNING])
@pytest.mark.parametrize("build", [run, timed])
@pytest.mark.parametrize("shape", HEALTHY)
def test_a_look_alike_is_no_loop(shape, build, ending):
    assert findings(build(user(REQUEST), HEALTHY[shape], ending=ending), "loop") == []


@pytest.mark.parametrize(("answer", "loops"), [("The export has not started yet.", 0), ("It is at noon.", 1)])
def test_an_unusual_state_was_a_poll_if_the_reply_says_that_it_is_waiting(answer, loops):
    polls = [call("get_job", {"id": "J-7"}, {"id": "J-7", "state": "scheduled"})] * 6
    assert len(findings(run(user("Export it."), polls, reply(answer)), "loop")) == loops


def test_a_tool_that_acts_and_says_nothing_has_not_failed_to_find_anything():
    moves = [
        call("arm", {"pose": f"raise the {joint} a little"}, "") for joint in ("wrist", "elbow", "hand", "base", "tip")
    ]
    assert not findings(run(user("Reach the shelf."), moves, reply("There.")), "loop")


@pytest.mark.parametrize("answer", [{"done": False}, "The export is not ready yet.", {"status": "under review"}])
def test_polls_that_never_get_another_answer_are_waiting(answer):
    polls = [call("get_export", {"id": 7}, answer)] * 6
    assert findings(run(user("Fetch the export."), polls, reply("Nothing so far.")), "loop") == []
