"""format-1.db.gz was written by release 0.1.0, at `WRITTEN_AT`.

Each of its agents looped on a tool that answered 403, in production, and is named for what became of its alert.
"""

import gzip
import json
from pathlib import Path

import pytest

from bot.store import incidents, lookup, runs
from bot.store.agents import Agent
from tests.support.commands import Office, transcript
from tests.support.slack import Slack, text_of
from tests.support.slack_api import CHANNEL

WRITTEN_AT = 1_780_000_000


@pytest.fixture
def office(tmp_path):
    (tmp_path / "agentrun.db").write_bytes(gzip.decompress(Path(__file__).with_name("format-1.db.gz").read_bytes()))
    with Slack() as slack, Office(tmp_path, slack) as office:
        office.now = WRITTEN_AT + 60
        posted = [row["ts"] for row in office.rows("alert") if row["ts"]]
        slack.messages += [{"channel": CHANNEL, "ts": ts, "text": "Posted before the upgrade"} for ts in posted]
        yield office
        assert not slack.violations


def loop_again(office, agent):
    run = transcript(f"{agent}-2", agent, environment="production")
    office.add(json.loads(json.dumps(run).replace("track_parcel", f"track_{agent}")))


def test_its_runs_and_their_content_are_all_there(office):
    assert (
        office.db["runs"].count
        == len(lookup.search(office.db, "parcel", [Agent("waiting", "production")], 99)) + 4
        == 14
    )
    assert runs.spans_of(office.db, runs.find(office.db, "waiting-0").id)
    assert "Zelda Quimby, born" in " ".join(runs.find(office.db, "waiting-0").diagnosis.lead.private)


def test_what_waited_is_sent_with_only_the_safe_part_of_its_errors(office):
    office.send_all()
    for part in "waiting is looping on track_parcel", "10 runs so far", "A notice that waited", "5 agents looped":
        office.slack.wait_for_text(part, seconds=0)
    assert "403 Forbidden" in text_of(office.slack.wait_for_text("10 of 10 runs", seconds=0))
    assert not [word for word in ("Zelda", "Quimby", "1984-03") if word in repr(office.slack.messages)]


def test_its_incidents_and_mutes_carry_on(office):
    office.send_all()
    before = len(office.slack.messages)
    office.wait(60)
    for agent in "posted", "snoozed", "expected", "resolved":
        loop_again(office, agent)
    office.send_all()
    assert {one.agent: one.runs for one in incidents.open_incidents(office.db)} == {
        "posted": 2,
        "waiting": 10,
        "resolved": 1,
    }
    assert [(one.agent, one.runs) for one in incidents.muted(office.db, office.now)] == [
        ("snoozed", 2),
        ("expected", 2),
    ]
    assert "2 of 2 runs" in text_of(office.slack.messages[0])
    assert ["Regression: resolved" in message["text"] for message in office.slack.messages[before:]] == [True]
