import re
import time

import pytest

from analyzers import Diagnosis, Finding, Passage, Phase, Retrieval
from bot.slack.listeners import replying
from bot.slack.messages.steps import steps_view
from bot.store import retention
from tests.support.commands import TRACE, listening, transcript
from tests.support.runs import call, reply, run, turn, user
from tests.support.slack import text_of
from tests.support.slack_people import buttons


@pytest.fixture
def office(tmp_path):
    with listening(tmp_path) as office:
        yield office


def press(office, surface, label):
    views = len(office.slack.views)
    office.slack.click(surface, label)
    return office.slack.wait_for_views(views + 1)[views]


def alert_of(office, **shape):
    office.add(transcript(**shape))
    return office.alerts()[0] | {"ts": "1.0"}


def calls_in(view):
    return [int(number) for number in re.findall(r"\*(\d+)\. ", text_of(view))]


def test_a_short_run_is_one_page_with_its_trouble_marked(office):
    view = press(office, alert_of(office), "Show steps")
    assert calls_in(view) == [1, 2, 3, 4, 5, 6, 7]
    assert "The trouble begins here*\n❌ *2. track_parcel* · 403\norder: ZQ-77120" in text_of(view)
    assert not buttons(view)


def test_a_long_run_opens_where_the_trouble_begins_and_pages_through_every_call(office):
    opened = press(office, alert_of(office, good=40, bad=30), "Show steps")
    assert calls_in(opened)[:2] == [40, 41]
    assert calls_in(press(office, opened, "◀ Earlier"))[-1] == 39
    assert calls_in(press(office, opened, "Last"))[-1] == 70
    view = press(office, opened, "First")
    assert press(office, view, "Trouble")["blocks"] == opened["blocks"]
    calls = calls_in(view)
    while "Later ▶" in buttons(view):
        view = press(office, view, "Later ▶")
        calls += calls_in(view)
    assert calls == list(range(1, 71))
    assert view["id"] == opened["id"]


def test_a_page_that_is_slow_to_build_opens_at_once_and_is_filled_in(office, monkeypatch):
    monkeypatch.setattr(replying, "OPEN_SECONDS", 0.01)
    office.slack.fail("conversations.members", delay=0.2, takes_effect=True)
    office.slack.click(alert_of(office), "Show steps")
    waiting, filled = office.slack.wait_for_views(2)
    assert "Reading" in text_of(waiting)
    assert filled["id"] == waiting["id"]
    assert len(calls_in(filled)) == 7


def test_a_run_that_has_expired_or_is_gone_says_so(office):
    alert = alert_of(office)
    office.do(retention.expire_content, time.time())
    assert "expired after 14 days" in text_of(press(office, alert, "Show steps"))
    office.do(retention.discard_run, 1)
    assert "has been deleted" in text_of(press(office, alert, "Show steps"))


def test_a_run_that_cannot_be_read_says_so(office):
    office.add(transcript())
    report = office.slack.command(TRACE).reply()
    office.db.execute("update spans set body = x'00'")
    assert "went wrong" in text_of(press(office, report, "Show steps"))


@pytest.mark.parametrize(
    ("evidence", "reply_text"),
    [
        ({"family": "hallucination", "step": 19}, "It is ticket T-900."),
        ({"family": "hallucination"}, "It is ticket T-1900."),
        ({"family": "latency"}, None),
    ],
)
def test_a_finding_about_an_answer_opens_at_that_reply_and_one_about_the_whole_run_at_none(evidence, reply_text):
    talk = [[user(f"Question {number}"), reply(f"It is ticket T-{number}00.")] for number in range(20)]
    diagnosis = Diagnosis(trace_id="t", agent="a", findings=[Finding(headline="h", summary="s", **evidence)])
    text = text_of(steps_view(run(talk, user("Thanks")), diagnosis, "run#1", refusal=""))
    assert re.findall("The trouble begins here.\n.*Reply.\n(.*)", text) == ([reply_text] if reply_text else [])
    assert ("ticket T-000" in text) is (reply_text is None)


def test_every_kind_of_step_is_shown_masked_or_without_its_content():
    mail = "ada@example.org"
    every = run(
        user(f"secret {mail}"),
        Retrieval(name="rag", query="secret", passages=[Passage(f"secret {mail}", 0.25)]),
        Phase(kind="plan"),
        user("secret", sub_agent="clerk"),
        turn("secret"),
        call("send", {"to": mail, "body": "secret\n415-555-2671"}, {"sent": f"secret\n415-555-2671\n{mail}"}),
        turn(error="secret"),
        error="secret",
    )
    diagnosis = Diagnosis(trace_id="t", agent="a")
    shown, hidden = (text_of(steps_view(every, diagnosis, "run#1", refusal=refusal)) for refusal in ("", "No."))
    assert (shown.count("secret"), hidden.count("secret")) == (9, 0)
    assert "ada@" not in shown
    assert "555-2671" not in shown
    assert all(part in hidden for part in ("best score 0.25", "Made a plan", "in clerk", "Model call failed"))
