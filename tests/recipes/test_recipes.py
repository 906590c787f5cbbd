"""Follows each recipe in docs/frameworks.md from a fresh environment, against the real server and a scripted model.

The file in `agents` that has a section's name is the user's own agent. Its first line says what that needs installed.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.recipes.model import Model
from tests.recipes.page import Recipe, recipes
from tests.support.server import Server, checks_in, clean_env, wait_for

HERE = Path(__file__).parent
AGENTS = {path.stem: path for path in sorted((HERE / "agents").iterdir()) if path.is_file()}
RECIPES = recipes()
TOKEN = "open-sesame-1234"
GRPC = "export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4317 OTEL_EXPORTER_OTLP_PROTOCOL=grpc"
UV = Path(sys.executable).with_name("uv")
NO_AGENT = {"connecting_a_framework", "python", "node", "an_opentelemetry_collector", "what_has_been_tried"}

NOWHERE = "http://127.0.0.1:9"
# The frameworks' own telemetry is off, and whatever else they would fetch goes to a closed port.
OFFLINE = {
    **dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), NOWHERE),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
    **dict.fromkeys(("DO_NOT_TRACK", "MASTRA_TELEMETRY_DISABLED", "HF_HUB_OFFLINE", "NODE_USE_ENV_PROXY"), "1"),
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1"),
    **dict.fromkeys(("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_TRACKING", "CREWAI_TESTING"), "true"),
    **dict.fromkeys(("MLFLOW_DISABLE_TELEMETRY", "LITELLM_LOCAL_MODEL_COST_MAP", "AWS_EC2_METADATA_DISABLED"), "true"),
    **dict.fromkeys(("AGNO_TELEMETRY", "HAYSTACK_TELEMETRY_ENABLED", "CREWAI_TRACING_ENABLED"), "false"),
}
KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


def bash(lines, folder, env):
    script = "\n".join(["set -e", *lines])
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-5000:]
    return done.stderr


def follow(recipe, source, suffix, folder, server, model_url=NOWHERE):
    """Returns what the agent printed to standard error."""

    def addressed(text):
        return text.replace("http://127.0.0.1:4318", server.url).replace("127.0.0.1:4317", server.grpc_address)

    needs = source.partition("\n")[0].lstrip("#/ ")
    fresh = [
        f"{UV} venv -q --allow-existing -p {sys.executable}",
        f'pip() {{ {UV} pip "$@"; }}',
        "echo {} > package.json",
    ]
    bash([*fresh, needs, *recipe.shell(installs=True)], folder, os.environ | {"VIRTUAL_ENV": str(folder / ".venv")})
    (folder / f"agent{suffix}").write_text(addressed(recipe.code("python", "js")) + source)
    for helper in HERE.glob("desk.*"):
        shutil.copy(helper, folder)

    env = clean_env(HOME=str(folder), AGENTRUN_TOKEN=TOKEN, **OFFLINE) | dict.fromkeys(KEYS, "scripted")
    env |= dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{model_url}/v1")
    env |= dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL"), model_url)
    lines = [". .venv/bin/activate", *map(addressed, recipe.shell(installs=False))]
    if "agent.py" not in lines[-1]:
        lines.append("python agent.py" if suffix == ".py" else "node agent.mjs")
    return bash(lines, folder, env)


def diagnoses(server):
    with closing(sqlite3.connect(server.db)) as db:
        trace_ids = [trace_id for (trace_id,) in db.execute("select trace_id from runs order by seen_at")]
    replies = (server.http.get(f"/v1/runs/{trace_id}") for trace_id in trace_ids)
    return [reply.json() for reply in replies if reply.status_code == 200]


def test_every_recipe_has_an_agent():
    assert AGENTS.keys() == RECIPES.keys() - NO_AGENT


@pytest.mark.optin
@pytest.mark.parametrize("name", [*AGENTS, "vercel_ai_sdk_7 over gRPC"])
def test_a_recipe_alerts_on_a_concealed_failure_and_not_on_a_healthy_run(name, tmp_path):
    name, _, over_grpc = name.partition(" ")
    recipe, agent = Recipe(RECIPES[name].blocks + [("sh", GRPC)] * bool(over_grpc)), AGENTS[name]
    with Model() as model, Server(tmp_path, env={"AGENTRUN_TOKEN": TOKEN}) as server:
        printed = follow(recipe, agent.read_text(), agent.suffix, tmp_path, server, model.url)
        wait_for(lambda: not server.metric("agentrun_backlog_traces"))
        found = sorted(
            (checks_in(one)[:1], one["turns"], one["tool_calls"], one["agent"].replace("_", "-"))
            for one in diagnoses(server)
        )
    assert found == [([], 2, 1, "support-agent"), (["ignored-error"], 2, 1, "support-agent")], printed
    assert "export" not in printed.lower()


@pytest.mark.optin
def test_no_span_is_lost_when_many_long_runs_end_together(tmp_path):
    source = """# true
for number in range(720):
    trace.get_tracer("load").start_span("step", attributes={"input.value": f"{number} " + "word " * 100_000}).end()
"""
    with Server(tmp_path, env={"AGENTRUN_TOKEN": TOKEN}) as server:
        follow(RECIPES["python"], source, ".py", tmp_path, server)
        assert server.metric("agentrun_spans_received_total") == 720
