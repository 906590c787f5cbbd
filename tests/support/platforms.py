"""Loopback stand-ins for the platforms that are polled. Each serves the same made-up steps in its own API's form."""

import json
import threading
import uuid
from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "plain-words-that-no-rule-would-catch"
PROJECT = "7d0c5b0e-3c51-4b0a-9a57-0d6f6f1f2a11"
WORKSPACE = "0b9f6f52-6a0e-4f3e-8d0b-5a1c2f7e9c22"


@dataclass
class Step:
    trace: str
    id: str
    parent: str | None
    kind: str
    name: str
    start: float
    end: float | None
    input: dict
    output: dict | None
    error: str | None = None


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None

    def get(self, name, default=None):
        return self.query.get(name, [default])[0]


def looping_run(number, end, *, seconds=10, calls=4):
    """The steps of a run whose tool is refused each time, in its last moments. The root is last."""
    trace = str(uuid.UUID(int=0xABC << 112 | number << 32))
    arguments = {"invoice": "INV-1041", "password": "hunter2-x"}
    steps = [
        Step(
            trace, f"{trace[:-4]}{n + 1:04}", trace, "tool", "get_invoice", at, at + 0.05, arguments, None, "403 denied"
        )
        for n in range(calls)
        for at in [end - (calls - n) / 10]
    ]
    question = {"input": "What do we owe on INV-1041?"}
    return [*steps, Step(trace, trace, None, "chain", "ledger", end - seconds, end, question, None, "Gave up")]


def iso(seconds):
    return seconds and datetime.fromtimestamp(seconds, UTC).isoformat()


def started_between(steps, since, until):
    since, until = (datetime.fromisoformat(at).timestamp() for at in (since or iso(1), until or iso(2**33)))
    return [step for step in steps if since <= step.start < until]


class StandIn:
    """`interfere(request)` may give a (status, headers, body) to answer with instead."""

    credentials = ("authorization", f"Bearer {KEY}")

    def __init__(self):
        self.steps, self.requests = [], []
        self.page_size = 1000
        self.interfere = lambda request: None
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(
                    self.command,
                    url.path,
                    parse_qs(url.query),
                    headers,
                    json.loads(body) if body.startswith((b"{", b"[")) else None,
                )
                status, headers, reply = stand_in.handle(request)
                reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in (
                    {"Content-Type": "application/json", "Content-Length": len(reply)} | headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(reply)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def handle(self, request):
        self.requests.append(request)
        if reply := self.interfere(request):
            return reply
        if request.headers.get(self.credentials[0]) != self.credentials[1]:
            return 401, {}, {"error": f"bad key in {request.headers}"}
        document = self.answer(request)
        return (404, {}, {}) if document is None else (200, {}, document)

    def page(self, steps, cursor, limit):
        first = int(cursor or 0)
        last = first + min(int(limit), self.page_size)
        newest_first = sorted(steps, key=lambda step: -step.start)
        return newest_first[first:last], str(last) if last < len(steps) else None


class Langfuse(StandIn):
    credentials = ("authorization", "Basic " + b64encode(f"public:{KEY}".encode()).decode())

    @property
    def env(self):
        return {"LANGFUSE_BASE_URL": self.url, "LANGFUSE_PUBLIC_KEY": "public", "LANGFUSE_SECRET_KEY": KEY}

    def link(self, trace):
        return f"{self.url}/project/{PROJECT}/traces/{trace}"

    def answer(self, request):
        if request.path != "/api/public/v2/observations":
            return None
        steps = started_between(self.steps, request.get("fromStartTime"), request.get("toStartTime"))
        for condition in json.loads(request.get("filter", "[]")):
            assert (condition["type"], condition["column"], condition["operator"]) == (
                "stringOptions",
                "traceId",
                "any of",
            )
            steps = [step for step in steps if step.trace in condition["value"]]
        steps = [step for step in steps if request.get("traceId") in (None, step.trace)]
        steps = [step for step in steps if not (step.parent and request.get("isRootObservation") == "true")]
        steps, cursor = self.page(steps, request.get("cursor"), request.get("limit", 50))
        groups = request.get("fields", "core,basic").split(",")
        return {
            "data": [self.observation(step, groups) for step in steps],
            "meta": {"cursor": cursor} if cursor else {},
        }

    def observation(self, step, groups, spell=json.dumps):
        fields = {"id": step.id, "traceId": step.trace, "projectId": PROJECT, "parentObservationId": step.parent}
        fields |= {
            "type": "TOOL" if step.kind == "tool" else "AGENT",
            "startTime": iso(step.start),
            "endTime": iso(step.end),
        }
        if "basic" in groups:
            fields |= {"name": step.name, "level": "ERROR" if step.error else "DEFAULT", "statusMessage": step.error}
        if "io" in groups:
            fields |= {"input": spell(step.input), "output": step.output and spell(step.output)}
        return fields


class LangfuseV3(Langfuse):
    def answer(self, request):
        if request.path.startswith("/api/public/traces/"):
            return self.trace(
                request.path.rpartition("/")[2], lambda step: self.observation(step, ["basic", "io"], dict)
            )
        if request.path != "/api/public/traces":
            return None
        firsts = {step.trace: step for step in sorted(self.steps, key=lambda step: -step.start)}
        listed = started_between(firsts.values(), request.get("fromTimestamp"), request.get("toTimestamp"))
        size = min(int(request.get("limit")), self.page_size)
        steps, _ = self.page(listed, (int(request.get("page")) - 1) * size, size)
        traces = [self.trace(step.trace, lambda step: step.id) for step in steps]
        return {"data": traces, "meta": {"page": int(request.get("page")), "totalPages": -(-len(listed) // size)}}

    def trace(self, trace, show):
        if steps := [step for step in self.steps if step.trace == trace]:
            start, end = min(step.start for step in steps), max(step.end or step.start for step in steps)
            return {
                "id": trace,
                "timestamp": iso(start),
                "latency": end - start,
                "observations": list(map(show, steps)),
            }
        return None


class LangSmith(StandIn):
    credentials = ("x-api-key", KEY)

    @property
    def env(self):
        return {"LANGSMITH_ENDPOINT": self.url, "LANGSMITH_API_KEY": KEY, "LANGSMITH_PROJECT": "ledger"}

    def link(self, trace):
        return f"{self.url}/o/{WORKSPACE}/projects/p/{PROJECT}/r/{trace}"

    def answer(self, request):
        if request.path == "/api/v1/sessions":
            project = {"id": PROJECT, "tenant_id": WORKSPACE, "name": "ledger", "reference_dataset_id": None}
            return [project] if request.get("name") == "ledger" or request.get("id") == PROJECT else []
        if request.path == "/api/v1/sessions/resolutions":
            address = request.get("kind"), request.get("id"), request.get("environment")
            return {"session_id": PROJECT} if address == ("AGENT", "ledger-agent", "STAGING") else None
        if request.path == "/api/v2/runs/query" and request.body["project_ids"] == [PROJECT]:
            body = request.body
            steps = started_between(self.steps, body["min_start_time"], body["max_start_time"])
            steps = [step for step in steps if not (step.parent and body.get("is_root"))]
            return self.runs(steps, body.get("cursor"), body["page_size"], body["selects"])
        steps = [step for step in self.steps if request.path == f"/api/v2/traces/{step.trace}/runs"]
        if steps and request.get("project_id") == PROJECT:
            return self.runs(steps, request.get("cursor"), request.get("page_size"), request.query["selects"])
        return None

    def runs(self, steps, cursor, limit, selects):
        steps, cursor = self.page(steps, cursor, limit)
        items = [{key: value for key, value in self.run(step).items() if key.upper() in selects} for step in steps]
        return {"items": items, "next_cursor": cursor}

    def run(self, step):
        status = "PENDING" if step.end is None else "ERROR" if step.error else "SUCCESS"
        fields = {"id": step.id, "trace_id": step.trace, "parent_run_ids": [step.parent] if step.parent else []}
        fields |= {"name": step.name, "run_type": step.kind.upper(), "status": status, "error": step.error}
        return fields | {
            "start_time": iso(step.start),
            "end_time": iso(step.end),
            "inputs": step.input,
            "outputs": step.output,
        }


class Phoenix(StandIn):
    @property
    def env(self):
        return {"PHOENIX_COLLECTOR_ENDPOINT": f"{self.url}/v1/traces", "PHOENIX_API_KEY": KEY}

    def link(self, trace):
        return f"{self.url}/redirects/traces/{trace}"

    def answer(self, request):
        if request.path != "/v1/projects/default/spans":
            return None
        steps = started_between(self.steps, request.get("start_time"), request.get("end_time"))
        steps = [step for step in steps if step.trace in request.query.get("trace_id", [step.trace])]
        steps = [step for step in steps if not (step.parent and request.get("parent_id") == "null")]
        steps, cursor = self.page(steps, request.get("cursor"), request.get("limit"))
        return {"data": list(map(self.span, steps)), "next_cursor": cursor}

    def span(self, step):
        fields = {"name": step.name, "context": {"trace_id": step.trace, "span_id": step.id}, "parent_id": step.parent}
        fields |= {
            "span_kind": "TOOL" if step.parent else "AGENT",
            "start_time": iso(step.start),
            "end_time": iso(step.end),
        }
        fields |= {"status_code": "ERROR" if step.error else "OK", "status_message": step.error or "", "events": []}
        return fields | {"attributes": {"input.value": json.dumps(step.input)}}


class Feed(Phoenix):
    """Any format would do."""

    @property
    def env(self):
        return {"AGENTRUN_POLL_URL": f"{self.url}/runs?recent=1", "AGENTRUN_POLL_TOKEN": KEY}

    def link(self, trace):
        return ""

    def answer(self, request):
        return list(map(self.span, self.steps))

    def handle(self, request):
        status, headers, reply = super().handle(request)
        first = int(request.get("from", 0))
        if isinstance(reply, list) and len(reply) > first + self.page_size:
            headers = {"Link": f'<?from={first + self.page_size}>; rel="next"'}
        return status, headers, reply[first : first + self.page_size] if isinstance(reply, list) else reply
