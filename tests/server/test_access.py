import pytest

from tests.support.server import Server, agentrun, example

ROUTES = [("POST", "/v1/runs"), ("POST", "/v1/traces"), ("GET", "/v1/runs/abc")]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded"), env={"AGENTRUN_TOKEN": "open-sesame"}) as server:
        yield server


@pytest.mark.parametrize(("method", "path"), ROUTES)
@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer open", b"Basic open-sesame", b"Bearer \xff\xfe"])
def test_v1_needs_the_token(guarded, method, path, header):
    assert guarded.http.request(method, path, headers={"Authorization": header}).status_code == 401


def test_with_the_token_a_proxy_is_welcome(guarded):
    headers = {"X-Forwarded-For": "127.0.0.2", "Host": "agentrun.example"}
    assert guarded.http.post("/v1/runs", json=example("healthy"), headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/healthz", "/metrics"])
def test_health_needs_no_token(guarded, path):
    assert guarded.http.get(path, headers={"Authorization": ""}).status_code == 200


@pytest.mark.parametrize(("method", "path"), ROUTES)
@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "127.0.0.2"},
        {"Forwarded": "for=127.0.0.2"},
        {"Origin": "https://page.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example:4318"},
    ],
    ids=str,
)
def test_without_a_token_proxies_and_web_pages_are_refused(server, method, path, headers):
    response = server.http.request(method, path, headers=headers)
    assert response.status_code == 403
    assert "AGENTRUN_TOKEN" in response.text


def test_nodes_fetch_is_no_web_page(server):
    headers = {"Sec-Fetch-Mode": "cors", "Host": "localhost:4318"}
    assert server.http.post("/v1/runs", json=example("healthy"), headers=headers).status_code == 200


@pytest.mark.parametrize(("host", "env"), [("0.0.0.0", {}), ("", {}), ("127.0.0.1", {"SLACK_SIGNING_SECRET": "s"})])
def test_an_exposed_server_will_not_start_without_a_token(tmp_path, host, env):
    result = agentrun("serve", "--host", host, "--port", 0, cwd=tmp_path, env=env)
    assert result.returncode == 2
    assert "AGENTRUN_TOKEN" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_is_named(server, tmp_path):
    result = agentrun("serve", "--port", server.http.base_url.port, cwd=tmp_path)
    assert result.returncode == 2
    assert f"cannot listen on 127.0.0.1:{server.http.base_url.port}" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_wrong_setting_stops_start_up(tmp_path):
    (tmp_path / "agentrun.toml").write_text("[defaults]\nloop_call = 4")
    result = agentrun("serve", "--port", 0, cwd=tmp_path)
    assert result.returncode == 2
    assert "`loop_call`" in result.stderr
