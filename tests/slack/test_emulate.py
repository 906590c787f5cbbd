"""Posting, editing, threading and searching against someone else's reading of Slack. See docs/slack.md."""

import json
import shutil
import socket
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest
from slack_sdk import WebClient

from bot.alerts import states
from bot.store import outbox
from bot.store.incidents import State
from tests.support.server import clean_env, wait_for
from tests.support.slack import text_of
from tests.support.slack_api import BOT_TOKEN, MEMBER, SCOPES
from tests.support.slack_incidents import Desk, looping

pytestmark = [pytest.mark.optin, pytest.mark.skipif(not shutil.which("emulate"), reason="emulate is not on the PATH")]

SEED = {
    "strict_scopes": True,
    "users": [{"name": "agentrun"}],
    "channels": [{"name": "alerts"}],
    "tokens": [{"token": BOT_TOKEN, "user": "agentrun", "scopes": SCOPES}],
}


@pytest.fixture
def emulator(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    (tmp_path / "seed.json").write_text(json.dumps({"slack": SEED}))
    command = f"emulate start --service slack --host 127.0.0.1 --port {port} --base-url {url} --seed seed.json"
    client = WebClient(BOT_TOKEN, base_url=f"{url}/api/", retry_handlers=[])

    def channel():
        with suppress(OSError):
            return next(found["id"] for found in client.conversations_list()["channels"] if found["name"] == "alerts")

    with subprocess.Popen(command.split(), cwd=tmp_path, env=clean_env(), stdout=subprocess.DEVNULL) as process:
        try:
            yield SimpleNamespace(url=url, client=client, channel=wait_for(channel))
        finally:
            process.kill()


def test_an_incident_is_one_message_that_is_edited_and_threaded(tmp_path, emulator, monkeypatch):
    monkeypatch.setattr(outbox, "COUNT_EDIT_SECONDS", 0)
    with Desk(tmp_path, emulator, "alerts") as desk:
        desk.review(looping())
        desk.send_all()
        for _ in range(11):
            desk.review(looping())
        desk.do(states.change, 1, State.RESOLVED, MEMBER, desk.now)
        desk.send_all()
    (post,) = emulator.client.conversations_history(channel=emulator.channel)["messages"]
    assert f"*Resolved* by <@{MEMBER}> · 12 runs" in text_of(post)
    _, reply = emulator.client.conversations_replies(channel=emulator.channel, ts=post["ts"])["messages"]
    assert "10 runs so far" in text_of(reply)


def test_a_post_whose_answer_was_lost_is_found_and_not_sent_again(tmp_path, emulator):
    with Desk(tmp_path, emulator, "alerts") as desk:
        desk.review(looping())
        desk.send_all()
        desk.db["outbox"].update(1, {"ts": None, "channel_id": None, "due_at": desk.now, "unsure_since": desk.now})
        desk.db["channels"].delete("alerts")
        desk.send_all()
        (post,) = emulator.client.conversations_history(channel=emulator.channel)["messages"]
        assert desk.rows("alert")[0]["ts"] == post["ts"]
