"""A Chat Completions server on loopback, and a run whose reply only a reader can fault."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

POLICY = "Opened items cannot be returned. Unopened items can be returned at any shop."
FALSE = "Yes, you can return it even though it is open."
TRUE = "No, opened items cannot be returned."
QUESTION = "Can I return a kettle that I have opened?"


def claim(reply=FALSE, source="Opened items cannot be returned", verdict="contradicted", confidence=95):
    return {"reply": reply, "source": source, "why": "Zanzibar", "verdict": verdict, "confidence": confidence}


def answer(*claims, watches=()):
    return json.dumps({"claims": claims, "watches": watches})


def sensible(request):
    text = request["messages"][1]["content"]
    leaving = [{"number": 2, "quote": "I am cancelling", "confidence": 95}] * ("I am cancelling" in text)
    return answer(claim() if FALSE in text else claim(TRUE, verdict="supported"), watches=leaving)


def returns(trace_id="t1", reply=FALSE, agent="shop", question=QUESTION, result=POLICY, **fields):
    function = {"name": "get_policy", "arguments": '{"topic": "returns"}'}
    messages = [
        {"role": "user", "content": question},
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
        {"role": "assistant", "content": reply},
    ]
    return {"trace_id": trace_id, "agent": agent, "messages": messages} | fields


class FakeModel(ThreadingHTTPServer):
    """`respond` gives the model's text for a request, or else a status, a body and perhaps headers."""

    TOKENS = 1000

    def __init__(self, respond=sensible):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.requests, self.headers, self.paths = respond, [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that gave up."""

    def env(self):
        return {"AGENTRUN_MODEL": "judge", "AGENTRUN_MODEL_URL": self.url}

    @property
    def seen(self):
        return [request["messages"][1]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(dict(self.headers))
        self.server.paths.append(self.path)
        response = self.server.respond(request)
        if isinstance(response, str):
            completion = {"choices": [{"message": {"content": response}}], "usage": {"total_tokens": FakeModel.TOKENS}}
            response = 200, json.dumps(completion)
        status, body, *headers = response
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
