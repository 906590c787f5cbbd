"""`agentrun doctor` and `agentrun manifest`."""

import os
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from click.testing import CliRunner

from bot.alerts import sender
from bot.cli import main
from bot.slack.probe import SCOPES
from bot.store import outbox
from tests.support.server import clean_env, wait_for
from tests.support.shared import ROOT
from tests.support.slack import Slack
from tests.support.slack_api import BOT_TOKEN, CHANNEL
from tests.support.slack_incidents import Desk, looping


@pytest.fixture
def slack():
    with Slack() as slack:
        yield slack


@pytest.fixture
def doctor(tmp_path, monkeypatch, slack):
    monkeypatch.chdir(tmp_path)

    def run(**changes):
        with monkeypatch.context() as patch:
            for name in set(os.environ) - set(clean_env()):
                patch.delenv(name)
            return CliRunner().invoke(main, ["doctor"], env=slack.env() | changes, catch_exceptions=False)

    return run


def test_a_sound_set_up_passes_and_nothing_is_posted_or_created(doctor, slack, tmp_path):
    result = doctor(AGENTRUN_CHANNEL="#alerts")
    assert (result.exit_code, [line[0] for line in result.output.splitlines()]) == (0, ["✓"] * 4)
    assert not slack.messages
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "status", "advice"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, 1, "✗ SLACK_BOT_TOKEN – invalid_auth. Reinstall"),
        ({"SLACK_APP_TOKEN": BOT_TOKEN}, 1, "connections:write"),
        ({"AGENTRUN_CHANNEL": "alrets"}, 1, "✗ Channel alrets – channel_not_found. Check its spelling"),
        ({"SLACK_API_URL": "http://127.0.0.1:9/api/"}, 1, "Check the network"),
        ({"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": "s"}, 1, "✗ AGENTRUN_TOKEN"),
        ({"PHOENIX_COLLECTOR_ENDPOINT": "http://127.0.0.1:9"}, 1, "✗ Phoenix"),
        ({"SLACK_APP_TOKEN": ""}, 0, "buttons and /agentrun do not work"),
        ({"SLACK_BOT_TOKEN": ""}, 0, "alerts print in the terminal"),
    ],
)
def test_doctor_names_a_wrong_setting_and_how_to_mend_it(doctor, changes, status, advice):
    result = doctor(**changes)
    assert result.exit_code == status
    assert advice in result.output
    assert "xoxb-" not in result.output


@pytest.mark.parametrize("scope", ["chat:write", "channels:read"])
def test_doctor_finds_a_missing_scope_and_a_channel_that_the_bot_is_not_in(doctor, slack, scope):
    slack.scopes.remove(scope)
    slack.joined.remove(CHANNEL)
    output = doctor().output
    assert f"✗ Scope {scope} – missing" in output
    assert "not_in_channel. Type `/invite @agentrun`" in output


def test_doctor_shows_an_error_that_only_posting_brings_out(doctor, slack, tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", 0.005)
    slack.fail("chat.postMessage", "restricted_action", times=9)
    with Desk(tmp_path, slack) as desk, desk.sending():
        desk.review(looping())
        wait_for(lambda: outbox.waiting(desk.db).blocked)
    assert f"✗ Messages waiting for {CHANNEL} – the last attempt got restricted_action. Ask" in doctor().output


def manifest_in_link(*args):
    link = urlsplit(CliRunner().invoke(main, ["manifest", *args]).stdout.strip())
    assert link[:3] == ("https", "api.slack.com", "/apps")
    return yaml.safe_load(parse_qs(link.query)["manifest_yaml"][0])


def test_the_link_carries_the_manifest_whose_scopes_doctor_and_the_docs_know():
    manifest = manifest_in_link()
    assert manifest == yaml.safe_load((ROOT / "manifest.yml").read_text())
    assert manifest["settings"]["socket_mode_enabled"]
    assert manifest["oauth_config"]["scopes"]["bot"] == list(SCOPES)
    assert all(f"`{scope}`" in (ROOT / "docs/slack.md").read_text() for scope in SCOPES)


def test_with_a_public_address_the_manifest_is_for_http():
    manifest = manifest_in_link("--url", "https://bot.example/")
    assert not manifest["settings"]["socket_mode_enabled"]
    urls = {manifest["settings"]["interactivity"]["request_url"], manifest["features"]["slash_commands"][0]["url"]}
    assert urls == {"https://bot.example/slack/events"}
    assert CliRunner().invoke(main, ["manifest", "--url", "bot.example"]).exit_code == 2
