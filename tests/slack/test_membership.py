import pytest

from bot.slack import membership
from tests.support.commands import CONTENT, TRACE, content_in, listening, transcript
from tests.support.slack import text_of
from tests.support.slack_api import CHANNEL, MEMBER, OTHER_CHANNEL, OUTSIDER

MEMBERS = "conversations.members"


@pytest.fixture
def office(tmp_path):
    with listening(tmp_path) as office:
        yield office


def seen_by(office, user, agent="support"):
    """Everything that each route shows of the one stored run."""
    slack, opened = office.slack, len(office.slack.views)
    routes = {text: slack.command(text, user=user).reply() for text in (TRACE, f"agent {agent}", "digest", "status")}
    routes["search"] = slack.command("search parcel", user=user).reply()
    routes["button"] = slack.click(routes["digest"], "Example", user=user).reply()
    slack.click(routes[TRACE], "Show steps", user=user)
    routes["modal"] = slack.wait_for_views(opened + 1)[-1]
    slack.click(routes["modal"], "Later ▶", user=user)
    routes["page"] = slack.wait_for_views(opened + 2)[-1]
    return routes


def test_a_member_sees_content(office):
    office.add(transcript(bad=12))
    routes = seen_by(office, MEMBER)
    assert content_in(routes) == list(CONTENT)
    assert all(content_in(routes[route]) for route in (TRACE, "search", "button", "modal", "page"))


@pytest.mark.parametrize(
    ("agent", "user", "slack_error", "why"),
    [
        ("support", OUTSIDER, None, "only to members"),
        ("payouts", MEMBER, None, "only to members"),
        ("clinic", MEMBER, None, "show_content is off"),
        ("support", MEMBER, "missing_scope", "did not confirm"),
    ],
)
def test_anyone_else_gets_the_diagnosis_without_content_on_every_route(office, agent, user, slack_error, why):
    office.slack.members[OTHER_CHANNEL] = ["U0SOMEONE"]
    if slack_error:
        office.slack.fail(MEMBERS, slack_error, times=100)
    office.add(transcript(agent=agent, bad=12))
    routes = seen_by(office, user, agent)
    assert not content_in(routes)
    assert TRACE not in str(routes["search"])
    for route in (TRACE, f"agent {agent}", "button", "modal", "page"):
        assert "is looping on track_parcel" in text_of(routes[route])
        assert why in text_of(routes[route])


def test_a_search_tells_an_outsider_the_same_whether_or_not_it_matches(office):
    office.add(transcript())
    assert office.ask("search zelda", user=OUTSIDER) == office.ask("search nobody", user=OUTSIDER)


def test_a_member_on_a_later_page_of_the_list_is_found(office):
    office.slack.members[CHANNEL] = [*(f"U{number}" for number in range(450)), MEMBER]
    office.add(transcript())
    assert "Zelda" in office.ask(TRACE)
    assert len(office.slack.calls_of(MEMBERS)) == 3


def test_leaving_the_channel_hides_the_very_next_page(office):
    office.add(transcript(bad=12))
    office.slack.click(office.slack.command(TRACE).reply(), "Show steps")
    (view,) = office.slack.wait_for_views(1)
    office.slack.members[CHANNEL] = []
    office.slack.click(view, "Later ▶")
    assert content_in(view)
    assert not content_in(office.slack.wait_for_views(2)[-1])


def test_a_slack_that_hangs_hides_content(office, monkeypatch):
    monkeypatch.setattr(membership, "LOOK_UP_SECONDS", 0.05)
    office.slack.fail(MEMBERS, delay=1, takes_effect=True)
    office.add(transcript())
    assert "did not confirm" in office.ask(TRACE)


def test_a_channel_that_is_configured_by_name_is_looked_up(tmp_path):
    with listening(tmp_path, channel="alerts") as office:
        office.add(transcript())
        assert "Zelda" in office.ask(TRACE)
        assert "Zelda" not in office.ask(TRACE, user=OUTSIDER)


@pytest.mark.parametrize(("name", "is_shown"), [("alerts", True), ("random", False)])
def test_without_a_list_of_channels_the_one_typed_in_gives_its_own_id(tmp_path, name, is_shown):
    with listening(tmp_path, channel="alerts") as office:
        office.slack.fail("users.conversations", "missing_scope", times=4)
        office.add(transcript())
        sent = office.slack.command(TRACE)
        assert not content_in(sent.reply())
        sent.replies.clear()
        sent.payload["channel_name"] = name
        assert bool(content_in(office.slack.deliver(sent).reply())) is is_shown
