import subprocess
import sys

import pytest

from tests.support import server as process
from tests.support.shared import ROOT


@pytest.mark.optin
def test_the_wheel_works_outside_the_checkout(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", *tmp_path.glob("*.whl")], check=True)
    monkeypatch.setattr(process, "AGENTRUN", str(tmp_path / "venv/bin/agentrun"))

    assert "is looping on fetch_invoice" in process.agentrun("demo", cwd=tmp_path).stdout
    assert "manifest_yaml=" in process.agentrun("manifest", cwd=tmp_path).stdout
    with process.Server(tmp_path) as server:
        server.send(process.example("loop", trace_id="packaged"))
        assert process.checks_in(server.diagnosis("packaged"))[0] == "loop"
