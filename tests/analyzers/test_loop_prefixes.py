"""A run is judged again as it grows. A healthy one stays quiet throughout, and a loop keeps its name."""

from uuid import UUID

import pytest

from analyzers import Ending
from tests.support.runs import call, findings, reply, run, user

UUIDS = [str(UUID(int=n * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128)) for n in range(1, 9)]
REQUEST = "Add five sandbox accounts, and probe the site 10 times."
SERVICES = ["api", "cart", "pay", "auth", "stock"]
WAIT = "import time\ntime.sleep(20)\nprint(job.state())"

HEALTHY = {
    "ids generated": [call("make", {"version": 4}, {"uuid": value}) for value in UUIDS],
    "ids generated in a shell": [call("sh", {"cmd": "uuidgen"}, value.upper()) for value in UUIDS],
    "ids generated and used": [
        step
        for n in range(5)
        for step in (call("make", {"kind": "user", "size": 2}, {"id": f"u{n}"}), call("see", {"id": f"u{n}"}, [n]))
    ],
    "a queue of files": [call("pop", {"queue": "q"}, {"id": v, "file": f"scan2024{v[:4]}.pdf"}) for v in UUIDS],
    "rolls of a die": [call("roll", {"sides": 6}, str(n)) for n in (3, 3, 5, 3, 5, 3)],
    "as many writes as were asked for": [call("add", {"type": "sandbox"}, f"Created acct-{n}") for n in range(5)],
    "as many reads as were asked for": [call("probe", {"path": "/"}, {"up": 1})] * 10,
    "polling something submitted": [call("claim", {"id": 9}, {"status": "submitted", "payer": "Acme"})] * 8,
    "polling with a new id each time": [
        call("export", {"report": "sales"}, {"job": "j-7", "status": "queued"}),
        *(call("check", {"job": "j-7"}, {"id": value, "status": "running"}) for value in UUIDS),
    ],
    "polling two jobs in an unknown state": [
        *[call("job", {"id": n}, {"stage": "extract"}) for n in (1, 2)] * 6,
        *(call("job", {"id": n}, {"stage": "done"}) for n in (1, 2)),
    ],
    "polling from a script": [call("python", {"code": WAIT}, "RUNNING")] * 8,
    "polling a stack": [call("stack", {"name": "a"}, '"CREATE_IN_PROGRESS"')] * 8,
    "waiting for a page": [call("pause", {}, "Waited 3 seconds"), call("look", {}, "a spinner")] * 5,
    "loading more": [call("click", {"label": "Load more"}, "Clicked")] * 5,
    "reads after writes that return the record": [
        step
        for value in ("555", "02139", "es")
        for step in (
            call("set", {"patient": "P1", "value": value}, {"patient": "P1", "field": value}),
            *(call(part, {"patient": "P1"}, [part]) for part in ("chart", "drugs", "alerts")),
        )
    ],
    "code explored by name": [call("grep", {"pattern": p}, []) for p in ("backoff", "tenacity", "max_tries", "Policy")],
    "a search for each listed service": [
        call("services", {}, ", ".join(SERVICES)),
        *(call("logs", {"query": f"service:{name} level:error"}, []) for name in SERVICES),
    ],
    "hour after hour in epoch time": [
        call("logs", {"q": "level:error", "at": 1772600000 + 3600 * n}, []) for n in range(6)
    ],
    "a banner that no site has": [
        step
        for n in range(5)
        for step in (
            call("open", {"url": f"site{n}.example"}, f"Shop {n}"),
            call("click", {"label": "Accept"}, "Error: element not found"),
            call("price", {"shop": n}, f"{n}9.00"),
        )
    ],
    "code rewritten while the tests pass": [
        step for n in range(6) for step in (call("edit", {"new": f"x = f({n})"}, "ok"), call("test", {}, "12 passed"))
    ],
}

READS = [call("plan", {"id": 1}, "tier gold"), call("schema", {}, "tier: text")]
CYCLES = {
    "reads": (READS, "plan", "plan"),
    "a failing step": ([*READS, call("put", {"tier": 2}, "HTTP 409")], "tool", "put"),
    "an empty step": ([*READS, call("find", {"query": "tier"}, [])], "tool", "find"),
    "a write": ([READS[0], call("post", {"text": "Tier is gold"}, "Sent.")], "exit", "post"),
}


@pytest.mark.parametrize("shape", HEALTHY)
def test_a_healthy_run_is_quiet_at_every_step(shape):
    steps = HEALTHY[shape]
    for length in range(len(steps) + 1):
        assert findings(run(user(REQUEST), steps[:length], ending=Ending.RUNNING), "loop") == []
    assert findings(run(user(REQUEST), steps, reply("Done.")), "loop") == []


@pytest.mark.parametrize("shape", CYCLES)
def test_a_cycle_has_one_cause_and_tool_wherever_it_is_cut_off(shape):
    cycle, cause, tool = CYCLES[shape]
    cut = (run((cycle * 9)[:length], ending=ending) for length in range(19) for ending in Ending)
    assert {(loop.cause, loop.tool) for one in cut for loop in findings(one, "loop")} == {(cause, tool)}


def test_a_loop_keeps_its_name_when_it_drifts_to_another_tool():
    steps = [call("get", {"id": 7}, "HTTP 403")] * 7, [READS[0]] * 20
    (loop,) = findings(run(*steps), "loop")
    assert (loop.cause, loop.tool, loop.waste.calls) == ("tool", "get", 25)


def test_a_number_of_things_does_not_excuse_as_many_reads():
    assert findings(run(user("Where are my 4 shirts?"), [READS[0]] * 4), "loop")
