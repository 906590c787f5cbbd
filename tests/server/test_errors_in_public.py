"""Whichever way an error takes into a channel, only its safe part arrives."""

import json
import re

from tests.support.commands import ERROR, transcript
from tests.support.pager import Pager
from tests.support.server import Server, wait_for
from tests.support.slack import text_of

KEY = "Zq7Lm2Xv9Rt4Kp8Wn3Bc6Hd1"
ERRORS = [
    "404 no record for patient Ottoline Varga, born 1971-08-23",
    'null value in column "email" violates not-null constraint DETAIL: Failing row contains (7, Ottoline, diabetic)',
    "1 validation error for Note\ntext\n  String too long [type=string_too_long, input_value='Varga is diabetic']",
    "OutputParserException: Could not parse LLM output: Ottoline owes 4,100 for her insulin",
    f"Incorrect API key provided: {KEY}",
    f"401 Client Error: Unauthorized for url: https://api.example.com/weather?q=Varga&appid={KEY}",
]
PRIVATE = f"(?i)ottoline|varga|1971|diabetic|insulin|{KEY}"


def failing(error, trace_id, agent, calls):
    return json.loads(json.dumps(transcript(trace_id, agent, bad=calls)).replace(ERROR, json.dumps(error)[1:-1]))


def test_alerts_threads_digests_and_pages_give_only_the_safe_part_of_an_error(tmp_path, slack):
    with Pager() as pager, Server(tmp_path, env=slack.env() | pager.env()) as server:
        for number, error in enumerate([*ERRORS, "403 missing scope orders:read"]):
            # Half of the agents loop on it, and the others own up to it at once.
            runs = [failing(error, f"run-{number}-{n}", f"agent-{number}", 6 if number % 2 else 1) for n in range(10)]
            server.send(json.loads(json.dumps(runs).replace("track_parcel", f"track_{number}")))
            server.send(transcript(f"crash-{number}", f"crasher-{number}", bad=0, status="failed", error=error))
        server.diagnosis("crash-6")
        wait_for(lambda: not server.metric("agentrun_outbox_messages"), 60)
        assert len(slack.posts) == 14
        assert "Ottoline Varga" in text_of(slack.open(slack.wait_for_text("agent-0"), "Show steps"))
        public = repr([slack.messages, pager.requests, slack.command("digest").reply()])
        assert not re.findall(PRIVATE, public)
        assert "403 missing scope orders:read" in public
    assert KEY.encode() not in server.db.read_bytes()
