"""The real process, with a model and Slack on loopback."""

import threading

import pytest

from tests.support.model import FALSE, TRUE, FakeModel, returns, sensible
from tests.support.server import Server, agentrun, checks_in, example, wait_for
from tests.support.slack import Slack, text_of
from tests.support.slack_api import OUTSIDER
from tests.support.slack_people import buttons


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model


def test_rules_do_not_wait_for_it_and_a_crash_neither_loses_the_queue_nor_pays_twice(model, tmp_path):
    thought = threading.Event()
    model.respond = lambda request: thought.wait(30) and sensible(request)
    with Server(tmp_path, model.env()) as server:
        server.send(returns("first", question="Can I return the first?"))
        wait_for(lambda: model.requests)
        server.send([returns("second"), example("loop")])
        wait_for(lambda: "is looping" in server.output)
        server.diagnosis("second")
    thought.set()
    with Server(tmp_path, model.env()) as server:
        wait_for(lambda: checks_in(server.diagnosis("second")) == ["unsupported-answer"])
        assert server.diagnosis("first")["not_checked"][-1] == "the model's checks: it has not read this run"
    assert sum("the first" in text for text in model.seen) == 1


def test_a_member_asks_the_model_and_status_shows_the_spend(model, tmp_path):
    model.respond = lambda _: (503, "")
    with Slack() as slack, Server(tmp_path, slack.env() | model.env()) as server:
        server.send(returns())
        wait_for(lambda: "leaving runs not checked: it answered HTTP 503" in str(slack.messages))
        assert "not checked: it answered HTTP 503" in text_of(slack.command("status").reply())
        report = slack.command("t1").reply()
        assert "Ask the model" not in buttons(slack.command("t1", user=OUTSIDER).reply())
        assert "only to members" in text_of(slack.click(report, "Ask the model", user=OUTSIDER).reply())

        model.respond = sensible
        click = slack.click(report, "Ask the model")
        wait_for(lambda: len(click.replies) == 2)
        assert all(part in text_of(click.reply()) for part in ("checking model found", FALSE[:-1], "Opened items"))
        assert "Ask the model" not in buttons(click.reply())
        assert "return it" not in text_of(slack.command("t1", user=OUTSIDER).reply())
        assert "judge has used 1,000 of today's 500,000 tokens, on 1 run" in text_of(slack.command("status").reply())
        assert not slack.violations


def test_a_backtest_asks_it_and_reuses_what_the_server_paid_for(model, tmp_path):
    with Server(tmp_path) as server:
        server.send([returns(f"unread-{number}") for number in range(4)] + [returns("good", TRUE, "other")])
        server.diagnosis("good")
    with Server(tmp_path, model.env()) as server:
        server.send([returns(f"read-{number}") for number in range(2)])
        wait_for(lambda: all(checks_in(server.diagnosis(f"read-{number}")) for number in range(2)))
    report = agentrun("backtest", cwd=tmp_path, env=model.env()).stdout
    assert "7 runs would have raised 1 incident" in report
    assert "The model was asked about 5 runs, for 5,000 tokens" in report
    assert "shop gave an answer that its sources do not bear out" in report
    assert len(model.requests) == 7
