"""A pager on loopback. It keeps what it accepts, after giving each of `refusals` once."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "whsec_" + "c2lnbmluZyBzZWNyZXQgZm9yIHRlc3Rz"


class Pager(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.refusals = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def env(self):
        return {
            "PAGERDUTY_ROUTING_KEY": "routing-key",
            "PAGERDUTY_EVENTS_URL": f"{self.url}/v2/enqueue",
            "AGENTRUN_WEBHOOK_URL": f"{self.url}/hook",
            "AGENTRUN_WEBHOOK_SECRET": SECRET,
        }

    @property
    def events(self):
        return [json.loads(body) for path, _, body in self.requests if path == "/v2/enqueue"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.refusals.pop(0) if self.server.refusals else 202
        if status == 202:
            self.server.requests.append((self.path, dict(self.headers), body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
