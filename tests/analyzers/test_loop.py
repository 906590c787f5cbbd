"""Runs that loop, in each shape, with the cause and the call where the series begins."""

import pytest

from tests.support.runs import call, findings, parallel, reply, run, timed, user

SOURCE = [f"{n}: total_{n} = weigh(parcel_{n * 7})" for n in range(1, 301)]
DOCS = [{"title": f"Guide to {topic}", "snippet": f"All about {topic} and more"} for topic in ("tax", "fees", "visas")]
WORDINGS = ["parental leave policy", "policy on parental leave", "parental leave rules", "leave for new parents"]
INVITES = [call("mail", {"to": name, "body": "Do come"}, "Sent.") for name in ("Ann", "Bo", "Cy")]
RED = "FAILED tests/test_tax.py::test_rounding - assert 3 == 4\n1 failed, 11 passed in {}s"


def page(start, lines=60):
    return f"({start} lines above)\n" + "\n".join(SOURCE[start : start + lines])


def edit(n):
    return call("edit", {"path": "tax.py", "new": f"return round(x, {n})"}, "Edited tax.py")


def fresh(count, start=0):
    return [
        call("read", {"path": f"doc{n}.md"}, f"Chapter {n} is about topic {n * n}") for n in range(start, start + count)
    ]


LOOPS = {
    "the same failure": ("tool", 1, [call("get", {"id": 7}, {"error": "403 missing scope"})] * 4),
    "a failure marked only on the span": ("tool", 1, [call("get", {"id": 7}, error="")] * 4),
    "an outage retried": ("tool", 1, [call("get", {"id": 7}, "503 Service Unavailable")] * 5),
    "a failure with a new request id": (
        "tool",
        1,
        [call("get", {"id": 7}, {"error": "boom", "request_id": f"r-{n}a{n}"}) for n in range(4)],
    ),
    "an id spelled in many ways": (
        "tool",
        1,
        [call("get", {"id": i}, f"Error: invoice {i} not found") for i in ("INV-77", "inv-77", "INV77", "77")],
    ),
    "ids guessed one after another": ("tool", 1, [call("get", {"id": n}, "404 Not Found") for n in range(5001, 5006)]),
    "paths guessed": (
        "tool",
        1,
        [
            call("sh", {"cmd": f"cat {p}"}, f"cat: {p}: No such file or directory")
            for p in ("config.yml", "./config.yml", "conf/config.yml", "/etc/config.yaml")
        ],
    ),
    "SQL that keeps the bad column": (
        "tool",
        1,
        [
            call("sql", {"query": f"SELECT revenue FROM sales {tail}"}, 'ERROR: column "revenue" does not exist')
            for tail in ("", "LIMIT 10", "s", "WHERE year = 2025")
        ],
    ),
    "a selector that is not there": (
        "tool",
        1,
        [
            call("click", {"selector": s}, f"TimeoutError: waiting for {s} exceeded 30000ms")
            for s in ("#submit", "button#submit", ".submit", "button.submit-btn")
        ],
    ),
    "tools that do not exist": (
        "tool",
        1,
        [call(n, {}, f"Unknown tool: {n}") for n in ("now", "clock", "time", "date")],
    ),
    "a failure with thinking between": (
        "tool",
        1,
        [
            [call("get", {"id": 7}, "Error: locked"), call("think", {"thought": f"Try {n} may work"}, "")]
            for n in range(4)
        ],
    ),
    "a reworded search that finds nothing": ("tool", 1, [call("find", {"query": q}, []) for q in WORDINGS]),
    "an empty result that echoes the query": (
        "tool",
        1,
        [call("find", {"q": q}, f"No results for '{q}'") for q in WORDINGS],
    ),
    "a blank search result": ("tool", 1, [call("find", {"query": q}, "") for q in WORDINGS]),
    "a date range widened to no effect": (
        "tool",
        1,
        [call("mail", {"since": f"2026-0{m}-01", "until": "2026-09-01"}, []) for m in (8, 6, 4, 1)],
    ),
    "a reworded search that finds the same": ("plan", 1, [call("find", {"query": q}, DOCS) for q in WORDINGS]),
    "the same short hit": ("plan", 1, [call("find", {"query": q}, ["handbook.pdf"]) for q in WORDINGS]),
    "hits that mention something sent": (
        "plan",
        1,
        [call("find", {"query": q}, "Forms are sent to HR, and leave is recorded there.") for q in WORDINGS],
    ),
    "the same hits beside the query": (
        "plan",
        1,
        [call("find", {"query": q}, {"query": q, "hits": DOCS}) for q in WORDINGS],
    ),
    "the same hits in another order": (
        "plan",
        1,
        [
            call("find", {"query": q}, [DOCS[i] for i in order])
            for q, order in zip(WORDINGS, ((0, 1, 2), (2, 1, 0), (1, 0, 2), (0, 2, 1)), strict=True)
        ],
    ),
    "the same hits with other scores": (
        "plan",
        1,
        [call("find", {"query": q}, [{**d, "score": 0.61 + n / 100} for d in DOCS]) for n, q in enumerate(WORDINGS)],
    ),
    "a page number that is ignored": ("plan", 1, [call("list", {"page": n}, DOCS) for n in range(1, 6)]),
    "a cycle of two": ("plan", 1, [call("plan", {"id": 1}, "tier gold"), call("fees", {"tier": "gold"}, "2%")] * 3),
    "a cycle of three": ("plan", 1, [call(n, {"id": 1}, f"the {n} record") for n in ("abc", "def", "ghi")] * 3),
    "a cycle of parallel calls": ("plan", 1, [parallel(call("a", {"x": 1}, "one"), call("b", {"x": 1}, "two"))] * 3),
    "two pages back and forth": (
        "plan",
        1,
        [call("click", {"text": "Pricing"}, "Pricing page. " * 40), call("click", {"text": "Home"}, "Home page. " * 50)]
        * 3,
    ),
    "a file paged at shifted offsets": (
        "plan",
        1,
        [call("read", {"path": "a.py", "offset": n}, page(n)) for n in (0, 60, 120, 10, 70, 115, 30)],
    ),
    "shifted ranges in a shell": (
        "plan",
        1,
        [call("sh", {"cmd": f"sed -n {n},{n + 60}p a.py"}, "\n".join(SOURCE[n : n + 60])) for n in (0, 60, 5, 50, 20)],
    ),
    "shifted offsets in JSON": (
        "plan",
        1,
        [
            call("read", {"offset": n}, {"offset": n, "content": "\n".join(SOURCE[n : n + 50])})
            for n in (0, 50, 10, 40, 25)
        ],
    ),
    "shifted offsets in running text": (
        "plan",
        1,
        [call("read", {"offset": n}, ". ".join(SOURCE)[n : n + 900]) for n in (0, 900, 100, 750, 420)],
    ),
    "edits that leave the tests as they were": (
        "plan",
        2,
        [[edit(n), call("test", {}, RED.format(f"0.{n}1"))] for n in range(4)],
    ),
    "edits that leave the exit code as it was": (
        "plan",
        2,
        [[edit(n), call("sh", {"cmd": "make test"}, {"exit_code": 1, "stdout": RED.format(n)})] for n in range(4)],
    ),
    "edits that leave a count of failures": (
        "plan",
        2,
        [[edit(n), call("test", {}, {"passed": 11, "failed": 1, "duration": n + 0.5})] for n in range(4)],
    ),
    "edits that leave the output as it was": (
        "plan",
        2,
        [[edit(n), call("sh", {"cmd": "python demo.py"}, "expected 4, got 3")] for n in range(5)],
    ),
    "the same write": ("exit", 1, [call("mail", {"to": "a@b.example", "body": "Hi"}, "Sent.")] * 4),
    "a write that is queued each time": (
        "exit",
        1,
        [call("sms", {"to": "+1555", "body": "Hi"}, {"sid": f"SM{n}f", "status": "queued"}) for n in range(4)],
    ),
    "a write with new ids": (
        "exit",
        1,
        [
            call("open", {"name": "VPN"}, {"id": f"T-{n}", "name": "VPN", "created_at": f"2026-01-02T10:00:0{n}Z"})
            for n in range(4)
        ],
    ),
    "a write whose id comes last": (
        "exit",
        1,
        [call("open", {"name": "VPN"}, {"ok": True, "ticket": 98 + n}) for n in range(4)],
    ),
    "a write with ids of letters": (
        "exit",
        1,
        [call("pay", {"sum": 5}, {"status": "succeeded", "charge_id": f"ch_{c * 6}"}) for c in "abcd"],
    ),
    "a write with new process ids": (
        "exit",
        1,
        [call("sh", {"cmd": "npm start &"}, f"Server listening on port 3000 (pid {4100 + n})") for n in range(4)],
    ),
    "a job number from the shell": (
        "exit",
        1,
        [call("sh", {"cmd": "serve &"}, f"[{n}] {4100 + n}") for n in range(1, 5)],
    ),
    "checks after the write": (
        "exit",
        2,
        [call("move", {"id": 3}, "Ticket updated"), [call("get", {"id": 3}, {"id": 3, "state": "closed"})] * 4],
    ),
    "circling before it moved on": ("tool", 2, [fresh(1), [call("get", {"id": 7}, "Error: bad id")] * 4, fresh(8, 1)]),
    "writes redone much later": ("memory", 1, [INVITES, fresh(4), INVITES]),
    "a failure with a harness's nudge between": ("tool", 2, [call("get", {"id": 7}, "HTTP 403"), user("Go on.")] * 5),
    "work redone much later": ("memory", 1, [fresh(9), fresh(3)]),
    "one thing fetched again and again": (
        "memory",
        1,
        [[call("profile", {"id": "c-1"}, "Ada, gold tier"), fresh(5, 5 * n)] for n in range(4)],
    ),
    "a wait that the error counts down": (
        "tool",
        1,
        [call("get", {"id": 7}, {"error": "rate_limited", "retry_after": n}) for n in (30, 28, 25, 21)],
    ),
    "one name sought in SQL in many ways": (
        "tool",
        1,
        [
            call("db", {"statement": f"SELECT * FROM orders WHERE {w}"}, [])
            for w in ("customer='Acme'", "lower(customer)='acme'", "name LIKE '%Acme%'", "customer ILIKE 'acme%'")
        ],
    ),
    "a search under any argument name": (
        "plan",
        1,
        [
            call("kb", {"input": q}, {"passages": ["Offices open at 9."]})
            for q in ("how long is leave", "how long leave lasts", "how long is the leave", "leave is how long")
        ],
    ),
    "an id respelled against an answer in another language": (
        "tool",
        1,
        [call("get", {"nr": n}, "Bestellung nicht gefunden") for n in ("A-17", "A17", "a-17", "#A-17")],
    ),
    "a write that returns a link": (
        "exit",
        1,
        [call("new", {"name": "X"}, f"https://git.example/issues/{n}") for n in range(40, 44)],
    ),
    "a write with new times": ("exit", 1, [call("put", {"k": "a"}, f"Saved at 10:00:0{n}") for n in range(4)]),
    "a write whose link holds its id": (
        "exit",
        1,
        [call("add", {"name": "X"}, {"id": f"e{n}", "link": f"/?id=e{n}", "etag": f"c0ffee{n}{n}"}) for n in range(4)],
    ),
    "a failure with an unlabelled id": ("tool", 1, [call("get", {}, f"HTTP 403 (c0ffee{n}{n})") for n in range(4)]),
    "other code, the same exception": (
        "tool",
        1,
        [
            call("py", {"code": f"f({n})"}, f"Traceback (most recent call last):\n <c{n}>\nKeyError: 1")
            for n in range(4)
        ],
    ),
    "a query that borrows from its hits": (
        "plan",
        1,
        [call("find", {"query": f"rules {w}"}, [*DOCS, "of 2023"]) for w in ("at work", "2023", "here", "for staff")],
    ),
    "one-word queries that find nothing": (
        "tool",
        1,
        [call("find", {"query": q}, []) for q in ("onboarding", "orientation", "induction", "welcome")],
    ),
    "a write that returns only a random id": (
        "exit",
        1,
        [call("add", {"name": "X"}, {"id": f"{n}f" * 16}) for n in range(4)],
    ),
    "restarts that mend nothing": (
        "plan",
        1,
        [call("restart", {"app": "a"}, "Restarted"), call("probe", {"app": "a"}, {"healthy": False})] * 4,
    ),
    "a file viewer moved back over old lines": (
        "plan",
        1,
        [
            call("sh", {"cmd": f"goto {n}"}, page(n) + f"\n({240 - n} lines below)\n(file a.py)\n(in /srv)\n$>")
            for n in (0, 60, 120, 10, 70, 30)
        ],
    ),
}


@pytest.mark.parametrize("build", [run, timed])
@pytest.mark.parametrize("shape", LOOPS)
def test_a_loop_is_found_with_its_cause_and_first_call(shape, build):
    cause, first_call, steps = LOOPS[shape]
    found = findings(build(user("Please sort out the parental leave request."), steps, reply("I stopped.")), "loop")
    assert [(loop.cause, loop.first_call, loop.severity) for loop in found] == [(cause, first_call, "alert")]


@pytest.mark.parametrize(
    "record",
    ["id: {}\nowner: Dana\ntitle: Review", "Note(id='{}', owner='Dana', title='Review')", "<id>{}</id>Dana Review"],
)
def test_a_write_that_comes_back_under_a_new_id_each_time_is_a_loop_in_any_notation(record):
    writes = [call("add_note", {"owner": "Dana", "title": "Review"}, record.format(f"N-{n}")) for n in range(5)]
    assert findings(run(user("Add a note for Dana."), writes, reply("Done.")), "loop")
