from tests.support.server import agentrun
from tests.support.slack import Slack


def test_the_demo_shows_four_alerts_a_reply_and_the_digest_and_touches_nothing(tmp_path):
    with Slack() as slack:
        result = agentrun("demo", cwd=tmp_path, env=slack.env())
    assert (result.returncode, result.stderr, slack.calls, list(tmp_path.iterdir())) == (0, "", [], [])
    _, alerts, reply, digest = result.stdout.split("── ")
    assert alerts.count("Suspected cause") == 4
    for agent in "billing-agent", "clinic-scheduler", "release-reporter", "sales-analyst":
        assert agent in alerts
    assert "Walk-through" in reply
    assert "Looped in 1 of 2 runs" in digest
