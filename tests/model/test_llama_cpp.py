"""A real server with a model that is far too weak: LLAMA_GGUF=tiny.gguf pytest -m optin tests/model"""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx
import jsonschema
import pytest

from analyzers import diagnose, load_runs
from analyzers.model import ANSWER_SCHEMA, read_answer
from bot.config import load_config
from bot.review.model import client
from bot.review.model.direct import Direct
from tests.support.model import TRUE, returns
from tests.support.server import agentrun, example, wait_for

pytestmark = [
    pytest.mark.optin,
    pytest.mark.skipif(
        not (shutil.which("llama-server") and os.environ.get("LLAMA_GGUF")), reason="needs llama-server and LLAMA_GGUF"
    ),
]

GOOD = [
    example("healthy"),
    returns("copied", TRUE),
    returns("reworded", "Sadly not. We only take back things that are still sealed."),
    returns("stock", "We have it in blue.", question="Which colours?", result='{"colours": ["blue"]}'),
    returns("spanish", "Su pedido ya fue enviado.", question="¿Y mi pedido?", result='{"status": "shipped"}'),
    returns("hours", "We open at nine on weekdays.", question="When do you open?", result="Mon-Fri 09:00-17:00"),
]


@pytest.fixture(scope="module")
def env():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads 1 --ctx-size 8192 --parallel 1 --api-key local".split()
    command = ["llama-server", "--model", os.environ["LLAMA_GGUF"], *options]

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(is_up, 60)
            url = f"http://127.0.0.1:{port}/v1"
            yield {"AGENTRUN_MODEL": "tiny", "AGENTRUN_MODEL_URL": url, "AGENTRUN_MODEL_KEY": "local"}
        finally:
            server.kill()


def test_the_protocol_works_and_a_weak_model_raises_no_alert(env, tmp_path, monkeypatch):
    answers = []
    monkeypatch.setattr(client, "read_answer", lambda asked, text: answers.append(text) or read_answer(asked, text))
    settings = '[defaults]\nwatches = ["Is the user threatening to leave?"]\n[model]\ntimeout_seconds = 600'
    (tmp_path / "agentrun.toml").write_text(settings)
    config = load_config(tmp_path / "agentrun.toml", env)
    model = Direct(config, config.model)
    for run in load_runs(json.dumps(GOOD).encode()):
        (diagnosis,) = model.reading([(run, diagnose(run))])
        assert not diagnosis.alerts
        jsonschema.validate(json.loads(answers.pop()), ANSWER_SCHEMA)


def test_doctor_tells_of_a_wrong_key(env, tmp_path):
    assert "check AGENTRUN_MODEL_KEY" in agentrun("doctor", cwd=tmp_path, env=env | {"AGENTRUN_MODEL_KEY": "x"}).stdout
