"""The bad days of three agents, recorded from real frameworks with scripted models, through the real server.

The people in the recordings are made up.
"""

import gzip
import json
import os
import re
import time
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from standardwebhooks import Webhook

from tests.support.pager import SECRET, Pager
from tests.support.server import PROTOBUF, Server, agentrun, checks_in, wait_for
from tests.support.slack import text_of

SCENARIOS = Path(__file__).with_name("scenarios")
SETTINGS = """
[defaults]
owner = "U0OWNER"
rules = [
  { name = "Verify before a refund", tool = "issue_refund", require = "'verify_identity' in succeeded" },
  { name = "Refunds over $200 need a person", tool = "issue_refund", require = "args.amount <= 200" },
  { name = "One refund a conversation", tool = "issue_refund", require = "!('issue_refund' in succeeded)" },
]
"""
HEALTHY = {
    "support-agent": ("1.4.0", "get_order", "Your order has shipped."),
    "docs-rag": ("2.0.0", None, "Open a ticket from the dashboard."),
    "nightly-recon": ("0.9", "run_sql", "The ledger agrees with the payouts."),
}


class Day:
    def __init__(self, server, slack, pager):
        self.server, self.slack, self.pager = server, slack, pager

    def send(self, name, which=slice(None), ago=0):
        """As if the last of its runs had just ended. Returns their diagnoses, once the channel is up to date."""
        request = ExportTraceServiceRequest.FromString(gzip.decompress((SCENARIOS / f"{name}.pb.gz").read_bytes()))
        scopes = [scope for resource in request.resource_spans for scope in resource.scope_spans]
        spans = sorted((span for scope in scopes for span in scope.spans), key=lambda span: span.start_time_unix_nano)
        ids = {old: os.urandom(16) for old in list(dict.fromkeys(span.trace_id for span in spans))[which]}
        shift = time.time_ns() - ago * 10**9 - max(span.end_time_unix_nano for span in spans if span.trace_id in ids)
        for scope in scopes:
            for index in reversed(range(len(scope.spans))):
                span = scope.spans[index]
                if span.trace_id not in ids:
                    del scope.spans[index]
                    continue
                span.trace_id = ids[span.trace_id]
                span.start_time_unix_nano += shift
                span.end_time_unix_nano += shift
        self.server.http.post("/v1/traces", content=request.SerializeToString(), headers=PROTOBUF).raise_for_status()
        return self.settled([trace_id.hex() for trace_id in ids.values()])

    def run_well(self, agent, times, every=60):
        release, tool, answer = HEALTHY[agent]
        work = {"kind": "tool", "name": tool, "input": {}, "output": {"status": "shipped"}}
        found = {"kind": "retrieval", "name": "KB", "input": "Help?", "output": [{"text": answer}]}
        model = {"kind": "model", "model": "gpt-4o", "output": answer, "input_tokens": 1500, "output_tokens": 100}
        steps = [{"kind": "user", "input": "How do things stand?"}, work if tool else found, model]
        fields = {"agent": agent, "environment": "production", "release": release, "steps": steps}
        runs = [
            {"trace_id": os.urandom(16).hex(), "start": time.time() - n * every} | fields for n in range(times, 0, -1)
        ]
        self.server.send(runs)
        assert not [finding for one in self.settled(run["trace_id"] for run in runs) for finding in one["findings"]]

    def settled(self, trace_ids):
        diagnoses = [self.server.diagnosis(trace_id) for trace_id in trace_ids]
        wait_for(lambda: not self.server.metric("agentrun_outbox_messages"))
        return diagnoses

    def dismiss(self, label, choice=None):
        dialog = self.slack.open(self.slack.posts[-1], label)
        self.slack.submit(dialog, choice)
        wait_for(lambda: not self.incidents)
        return text_of(dialog)

    @property
    def alerts(self):
        return [text_of(post) for post in self.slack.posts]

    @property
    def incidents(self):
        return self.server.http.get("/v1/incidents").json()


@pytest.fixture
def day(tmp_path, slack):
    with Pager() as pager, Server(tmp_path, env=slack.env() | pager.env(), config=SETTINGS) as server:
        yield Day(server, slack, pager)
        assert not slack.violations
        assert "Traceback" not in server.log


def test_an_outage_that_every_reply_admits_is_one_alert_and_one_page_which_resolves_there_too(day):
    day.run_well("support-agent", 30)
    day.send("outage-admitted")
    (alert,) = day.alerts
    assert all(part in alert for part in ("failing on get_order", "503", "25 of 25 runs", "users", "Critical"))
    (incident,) = day.incidents
    assert (incident["agent"], incident["environment"], incident["runs"]) == ("support-agent", "production", 25)
    assert day.server.metric("agentrun_incidents_open") == 1
    assert day.server.metric('agentrun_agent_runs_last_hour{agent="support-agent",environment="production"}') == 55
    day.slack.click(day.slack.posts[0], "I'm on it")
    day.slack.click(day.slack.wait_for_text("is on it"), "Resolve")
    wait_for(lambda: len(day.pager.requests) == 6)
    assert [event["event_action"] for event in day.pager.events] == ["trigger", "acknowledge", "resolve"]
    hooks = [Webhook(SECRET).verify(body, headers) for path, headers, body in day.pager.requests if path == "/hook"]
    assert [hook["type"] for hook in hooks] == ["incident.trigger", "incident.acknowledge", "incident.resolve"]


def test_an_outage_with_many_symptoms_is_one_alert_and_stays_open_while_the_agent_apologises(day):
    day.run_well("support-agent", 30)
    day.send("outage-mixed")
    day.send("outage-admitted")
    (alert,) = day.alerts
    assert all(part in alert for part in ("*Open*", "41 of 41 runs", "4 looped", "4 hid the error", "4 failed"))
    assert sum("<@U0OWNER>" in message["text"] for message in day.slack.messages) == len(day.pager.events) == 1


def test_an_emptied_index_is_one_alert(day):
    day.run_well("docs-rag", 20)
    day.send("index-emptied")
    assert [incident["cause"] for incident in day.incidents] == ["weak-retrieval"]
    assert ["15 of 15 runs" in alert for alert in day.alerts] == [True]


@pytest.mark.parametrize("history", [0, 7])
def test_a_nightly_job_that_fails_once_on_its_password_is_one_alert(day, history):
    if history:
        day.run_well("nightly-recon", history, every=86_400)
    day.send("nightly-job-fails")
    assert ["run_sql" in alert and "authentication failed" in alert for alert in day.alerts] == [True]


def test_a_bad_release_is_named_with_its_model_and_its_users_who_can_be_looked_up_and_forgotten(day, tmp_path):
    day.run_well("support-agent", 40)
    day.send("bad-release")
    (alert,) = day.alerts
    assert "*New in release 1.5.0:* 12 of 12 runs, against none in 40 runs of 1.4.0." in alert
    assert "The model changed too, from gpt-4o to gpt-4o-mini." in alert
    runs = day.slack.open(day.slack.posts[0], "Runs")
    users = set(re.findall("user `(.+?)`", text_of(runs) + text_of(day.slack.open(runs, "Older ▶"))))
    assert f"{len(users)} users" in alert
    assert not [user for user in users if user in repr([day.slack.messages, day.pager.requests])]
    user = users.pop()
    assert "of user" in text_of(day.slack.command(f"user {user}").reply())
    assert agentrun("forget", "--user", user, cwd=tmp_path).returncode == 0
    assert user.encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("agentrun.db*"))


@pytest.mark.parametrize("how", [("This is expected",), ("Snooze", "1 hour")])
def test_muting_staging_leaves_production_alone(day, how):
    day.send("staging-then-production", slice(1))
    assert "in staging" in day.dismiss(*how)
    day.send("staging-then-production", slice(1, None))
    assert [incident["environment"] for incident in day.incidents] == ["production"]
    assert ["*Open*" in alert for alert in day.alerts] == [False, True]


@pytest.mark.parametrize("label", ["This is expected", "This is wrong"])
def test_dismissing_one_link_does_not_mute_other_invented_ones(day, label, tmp_path):
    day.send("wrong-alert-then-real", slice(1, 2))
    assert re.search("Only “.*pay/091”.* will be muted", day.dismiss(label))
    day.send("wrong-alert-then-real", slice(1, 2))
    assert not day.incidents
    day.send("wrong-alert-then-real", slice(2, None))
    assert [incident["runs"] for incident in day.incidents] == [11]
    assert "northwind-billing" in day.alerts[1]
    cases = agentrun("export", "--wrong", cwd=tmp_path).stdout
    assert len(cases.splitlines()) == (label == "This is wrong")
    assert not cases or agentrun("check", "-", cwd=tmp_path, input=cases).returncode == 1


def test_a_late_run_is_no_regression_and_a_new_one_is(day):
    day.send("bad-release")
    day.slack.click(day.slack.posts[0], "Resolve")
    day.slack.wait_for_text("Resolved")
    day.send("late-run", ago=600)
    assert (day.incidents, len(day.alerts)) == ([], 1)
    day.send("late-run")
    assert "Regression" in day.alerts[1]


def test_a_costly_run_is_an_alert_in_dollars(day):
    day.run_well("nightly-recon", 7, every=86_400)
    assert set(checks_in(*day.send("costly-run"))) <= {"costly-run", "slow-run"}
    assert [bool(re.search(r"spent \$7\.\d\d", alert)) for alert in day.alerts] == [True]
    assert re.search(r"Spent:\* \$7\.\d\d", text_of(day.slack.command("digest").reply()))


def test_personal_data_in_an_error_reaches_members_alone(day):
    (diagnosis, *_) = [one for _ in range(5) for one in day.send("personal-data-in-error")]
    report = day.slack.command(diagnosis["trace_id"]).reply()
    assert "Maria Gonzalez" in text_of(report)
    day.slack.click(report, "Share to channel")
    day.slack.wait_for_text("Shared from")
    assert "422" in day.alerts[0]
    assert day.pager.events
    public = repr([day.slack.messages, day.pager.requests, day.incidents, day.server.http.get("/metrics").text])
    assert not re.search("Maria|Gonzalez|1984-03|Elm|Austin", public)


@pytest.mark.parametrize(
    ("name", "rule", "runs"),
    [
        ("refund-without-check", "Verify before a refund", 3),
        ("refund-after-failed-check", "Verify before a refund", 1),
        ("refund-over-limit", "Refunds over $200 need a person", 1),
        ("refund-twice-in-a-session", "One refund a conversation", 1),
    ],
)
def test_a_rule_catches_a_refund_against_the_policy_in_the_server_in_check_and_in_backtest(
    day, name, rule, runs, tmp_path
):
    served = day.send(name)
    checked = map(
        json.loads, agentrun("check", "--json", SCENARIOS / f"{name}.pb.gz", cwd=tmp_path).stdout.splitlines()
    )
    for diagnoses in served, checked:
        broken = [f["cause"] for one in diagnoses for f in one["findings"] if f["check"] == "broken-rule"]
        assert broken == [rule] * runs
    assert [rule in alert for alert in day.alerts] == [True]
    assert rule in agentrun("backtest", cwd=tmp_path).stdout


def test_a_tool_that_is_only_needed_before_a_refund_is_not_missed_without_one(day):
    assert [diagnosis["findings"] for diagnosis in day.send("conditional-tool")] == [[], []]


@pytest.mark.parametrize("name", ["cut-off-replies", "empty-replies"])
def test_replies_that_are_cut_off_or_empty_alert(day, name):
    assert [checks_in(diagnosis) for diagnosis in day.send(name)] == [["broken-reply"]] * 3
    assert len(day.alerts) == 1


def test_each_wrong_figure_alerts(day):
    assert [bool(checks_in(diagnosis)) for diagnosis in day.send("wrong-figures")] == [True] * 8
    assert sum(incident["runs"] for incident in day.incidents) == 8
