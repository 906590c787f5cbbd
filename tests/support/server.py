"""The real `agentrun` command, as a process."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx

from tests.support.shared import ROOT
from tests.support.traffic import as_protobuf

AGENTRUN = str(Path(sys.executable).with_name("agentrun"))
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def example(name, **changes):
    """One of the demo's runs."""
    (path,) = (ROOT / "bot/examples").glob(f"*-{name}.json")
    return json.loads(path.read_text()) | changes


def checks_in(diagnosis):
    return [finding["check"] for finding in diagnosis["findings"] if finding["severity"] == "alert"]


def clean_env(**extra):
    """Nothing of the developer's own set-up, and a Slack that is nowhere unless a test provides one."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
    return kept | {"SLACK_API_URL": "http://127.0.0.1:9/api/"} | extra


def agentrun(*args, cwd, env=None, prefix=(), **options):
    command = [*prefix, AGENTRUN, *map(str, args)]
    return subprocess.run(
        command, cwd=cwd, env=clean_env(**env or {}), capture_output=True, text=True, timeout=120, **options
    )


def wait_for(condition, seconds=30):
    """The condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


class Server:
    """`with Server(tmp_path, env={...}, config="toml") as server`. Servers in one folder share a database."""

    def __init__(
        self, folder, env=None, config=None, name="server", prefix=(), arguments=("--grpc-port", "0"), **options
    ):
        self.folder = folder
        self.db = folder / "agentrun.db"
        self.env = clean_env(**env or {})
        self._stdout, self._stderr = folder / f"{name}.out", folder / f"{name}.log"
        self._command = [*prefix, AGENTRUN, "serve", "--port", "0", *arguments]
        self._options = options
        if config is not None:
            (folder / "agentrun.toml").write_text(config)

    def launch(self):
        with self._stdout.open("a") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self.env, stdout=stdout, stderr=stderr, **self._options
            )

    def start(self):
        self.launch()
        self.url = wait_for(self._address)
        token = self.env.get("AGENTRUN_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
        return self

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        status = self.process.wait(30)
        self.http.close()
        return status

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def grpc_address(self):
        return re.search(r"gRPC at (\S+)\.", self.log)[1]

    @property
    def output(self):
        return self._stdout.read_text()

    @property
    def log(self):
        return self._stderr.read_text()

    def children(self):
        """The ids of the processes that it has started. Needs Linux."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        with suppress(OSError):
            return [int(pid) for path in lists for pid in path.read_text().split()]
        return []

    def workers(self):
        with suppress(OSError):
            return [pid for pid in self.children() if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        return []

    def send(self, run):
        self.http.post("/v1/runs", json=run).raise_for_status()

    def export(self, spans):
        """Post spans as an OTLP exporter would, and return the response."""
        return self.http.post("/v1/traces", content=as_protobuf(spans), headers=PROTOBUF)

    def diagnosis(self, trace_id, seconds=30):
        path = f"/v1/runs/{trace_id}"
        return wait_for(lambda: (reply := self.http.get(path)).status_code == 200 and reply.json(), seconds)

    def query(self, sql):
        with closing(sqlite3.connect(self.db)) as connection:
            return connection.execute(sql).fetchall()

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.http.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else None

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"Listening on (http://\S+)\. ", self.log)
        return found and found[1]
