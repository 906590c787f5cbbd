from tests.support.server import agentrun
from tests.support.slack import Slack


def test_the_demo_shows_one_alert_for_each_story_and_touches_nothing(tmp_path):
    with Slack() as slack:
        result = agentrun("demo", cwd=tmp_path, env=slack.env())
    assert (result.returncode, result.stderr, slack.calls, list(tmp_path.iterdir())) == (0, "", [], [])
    _, *stories, incidents = result.stdout.split("── ")
    told = "is looping", "as if book_appointment had worked", "failing on track_parcel", "New in release 1.5.0"
    for story, words in zip(stories, told, strict=True):
        assert (story.count("Suspected cause"), words in story) == (1, True)
    assert "4 open incidents" in incidents
