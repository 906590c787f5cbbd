import re
import time

import pytest

from analyzers.traces import Span
from bot.alerts import states
from bot.slack import answers
from bot.store import Unavailable, counters, outbox, retention, reviews
from bot.store.incidents import State, open_incidents
from bot.store.runs import Version
from tests.support.commands import TRACE, content_in, listening, transcript
from tests.support.pipeline import add_spans
from tests.support.slack import text_of
from tests.support.slack_api import MEMBER, OTHER_CHANNEL, OUTSIDER
from tests.support.slack_incidents import DAY, looping
from tests.support.slack_people import buttons

UUID = "4f2a9c1e-7b3d-4a5f-8e6c-0d1b2a394857"
CHILD = "9d8c7b6a-1111-4222-8333-a44444444444"
LANGSMITH = "https://smith.langchain.com/o/0aa1/projects/p/7bb2"
LOOPING = "support is looping on track_parcel"


@pytest.fixture
def office(tmp_path):
    with listening(tmp_path) as office:
        yield office


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with listening(tmp_path_factory.mktemp("stocked")) as office:
        record = office.add(transcript(url="https://traces.example/t/1"))
        office.db.execute("update runs set request_id = 'req_42'")
        office.do(add_spans, [Span("stray-copy", CHILD.upper())], office.now)
        office.do(reviews.mark_reviewed, reviews.find(office.db, "stray-copy"), record.id, None)
        office.add(transcript("4f2b0000", bad=0, question="Which sweets are in stock? Mail ada@example.org"))
        yield office


@pytest.mark.parametrize(
    "text",
    [
        *(TRACE, TRACE.upper(), UUID, f"`{UUID}`", f"&lt;{TRACE}&gt;", f"<{TRACE}>", f"*{TRACE}*.", f"0x{TRACE}"),
        *(f"/agentrun {TRACE}", "4f2a", "`4F2A9C1E-7`", "REQ_42", "stray-copy", "stray"),
        f"<https://cloud.langfuse.com/project/p1/traces/{TRACE}?observation=ab12&amp;timestamp=2027-01-02>",
        f"<https://cloud.langfuse.com/project/p1/traces?view=1&amp;peek={TRACE}|this trace>",
        f"https://cloud.langfuse.com/project/p1/observations?peek=ab12&traceId={TRACE}",
        f"`{LANGSMITH}/r/{UUID}?poll=true`",
        f"{LANGSMITH}/r/{CHILD}",
        f"{LANGSMITH}/r/00000000?trace_id={UUID}",
        f"<{LANGSMITH}?timeModel=%7B%7D&amp;peek={CHILD}>",
        f"look at http://localhost:6006/projects/UHJvamVjdDox/traces/{TRACE}?selectedSpanNodeId=U3Bhbjo3.",
        f"<http://localhost:6006/projects/UHJvamVjdDox/spans/{TRACE}>",
    ],
)
def test_a_run_is_found_however_its_id_is_given(stocked, text):
    assert LOOPING in stocked.ask(text)
    assert not stocked.fetched


def test_a_report_has_the_cause_the_fixes_the_signals_and_the_walk_through_in_order(stocked):
    reply = stocked.slack.command(TRACE).reply()
    text = text_of(reply)
    parts = [LOOPING, "7 tool calls, 6 failed", "Zelda", "Suspected cause", "parcels:read", "*Fix*", "Spans"]
    parts += ["Iterations", "Duration", "Sourced specifics", "Retrieval", "Cache", "What the model saw", "Tool inputs"]
    parts += ["Rounds and time: failed", "Where the time went", "*Not checked*"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert buttons(reply) == ["Show steps", "Open trace", "Share to channel"]


def test_a_run_that_was_not_checked_in_full_does_not_read_as_healthy(stocked):
    reply = stocked.slack.command("4f2b0000").reply()
    assert "not everything could be checked" in reply["text"]
    assert "⚪ Rounds and time: not checked" in text_of(reply)
    assert "what is left is the model" not in text_of(reply)


def test_an_ambiguous_prefix_offers_each_run(stocked):
    reply = stocked.slack.command("4f2").reply()
    assert "2 runs match" in text_of(reply)
    assert not content_in(reply)
    assert LOOPING in text_of(stocked.slack.click(reply, "Report").reply())


@pytest.mark.parametrize("text", ["", "help", " HELP "])
def test_help_lists_every_subcommand(stocked, text):
    shown = stocked.ask(text)
    assert all(f"/agentrun {name}" in shown for name in ("search", "agent", "digest", "mutes", "status"))


def test_search_finds_a_run_by_all_of_the_words_and_masks_what_it_quotes(stocked):
    reply = stocked.slack.command("search SWEET <mailto:ada@example.org|ada@example.org>").reply()
    assert "4f2b0000" in text_of(reply)
    assert "Which sweets are in stock?" in text_of(reply)
    assert "ada@" not in str(reply)
    assert "No run was found" in stocked.ask("search sweets parcel")
    assert "Give some words" in stocked.ask("search")


@pytest.mark.parametrize(
    "words", ['"parcel', "parcel*", "(parcel)", "-parcel", "parcel \0", "parcel ' ; --", "^parcel"]
)
def test_punctuation_in_a_search_is_no_syntax(stocked, words):
    assert TRACE in stocked.ask(f"search {words}")


@pytest.mark.parametrize("words", ["parcel OR sweets", "text:parcel", "parc*", "NEAR(parcel order)", "%", "\ud800"])
def test_operators_in_a_search_are_only_words(stocked, words):
    assert "No run was found" in stocked.ask(f"search {words}")


def test_agent_shows_health_and_bad_runs(stocked):
    text = stocked.ask("agent SUPP")
    assert "2 runs, 1 with an alert" in text
    assert "Open incidents" in text
    assert TRACE in text
    assert "4f2b0000" not in text


def test_an_unknown_agent_gets_the_known_ones(stocked):
    assert "No agent is named “biling”" in stocked.ask("agent biling")
    assert "*support*: 2 runs" in stocked.ask("agent biling")
    assert "*support*: 2 runs" in stocked.ask("agent")


def test_an_unknown_id_is_fetched_from_the_sources_but_its_link_never_is(office):
    office.remote[UUID] = transcript(UUID)
    assert LOOPING in office.ask(f"<{office.slack.url}/api/bait/r/{UUID}>")
    assert "No run was found" in office.ask(f"{office.slack.url}/api/4")
    assert office.fetched == [UUID, "4"]
    assert not office.slack.calls_of("4")


@pytest.mark.parametrize("text", ["deadbeef", "%", "-", "' or 1=1 --", "http://[", "\ud800", "<!channel> " * 400])
def test_an_unknown_id_gets_advice(office, text):
    office.add(transcript())
    assert "/agentrun search" in office.ask(text)


def test_a_misspelt_subcommand_gets_a_suggestion(office):
    assert "Did you mean `/agentrun status`?" in office.ask("staus")


def test_a_run_that_waits_for_its_review_can_be_tried_again(office):
    office.receive(transcript())
    reply = office.slack.command(TRACE).reply()
    assert "not diagnosed yet" in text_of(reply)
    office.add(transcript())
    assert LOOPING in text_of(office.slack.click(reply, "Try again").reply())


def test_a_trace_that_was_set_aside_says_so_here_and_in_the_status(office):
    office.receive(transcript())
    office.do(reviews.mark_reviewed, reviews.get(office.db, 1), None, None, set_aside="reading it raised KeyError")
    assert "set aside, since reading it raised KeyError. Nothing in it has been checked" in office.ask(TRACE)
    assert "Set aside without a review: 1 trace" in office.ask("status")


def test_an_expired_run_keeps_its_diagnosis_and_loses_its_content(office):
    office.add(transcript())
    office.do(retention.expire_content, time.time())
    reply = office.slack.command(TRACE).reply()
    assert LOOPING in text_of(reply)
    assert "expired after 14 days" in text_of(reply)
    assert not content_in(reply)
    assert "Show steps" not in buttons(reply)


def test_sharing_posts_one_summary_without_content_to_the_agents_channel(office):
    office.add(transcript(agent="payouts"))
    reply = office.slack.command(TRACE).reply()
    clicks = [office.slack.click(reply, "Share to channel") for _ in range(3)]
    assert sorted("already" in click.reply()["text"] for click in clicks) == [False, True, True]
    office.add(transcript(agent="payouts", bad=7))
    assert "already" in office.slack.click(reply, "Share to channel").reply()["text"]
    office.send_all()
    (shared,) = [post for post in office.slack.posts if post["text"].startswith("Shared")]
    assert shared["channel"] == OTHER_CHANNEL
    assert "payouts is looping on track_parcel" in text_of(shared)
    assert not content_in(shared)


def test_status_shows_incidents_backlog_and_the_last_run(office):
    assert "none yet" in office.ask("status")
    office.add(transcript())
    office.receive(transcript("waiting"))
    text = office.ask("status")
    assert all(part in text for part in ("1 open incident", LOOPING, "by support", "1 trace to diagnose, 1 message"))


def test_status_names_an_ai_library_whose_spans_were_dropped_for_a_day(office):
    office.do(counters.note_unread, {"old.agents": 1}, time.time() - 2 * DAY)
    office.do(counters.note_unread, {"crewai.flows": 3}, time.time())
    assert "3 spans from crewai.flows" in office.ask("status")
    assert "old.agents" not in office.ask("status")


def test_mutes_lists_what_is_snoozed(office):
    assert "Nothing is muted" in office.ask("mutes")
    office.review(looping())
    office.do(states.change, open_incidents(office.db)[0].message, State.SNOOZED, MEMBER, office.now, DAY)
    assert "Snoozed" in office.ask("mutes")


def test_the_digest_on_request_covers_the_last_day_of_every_channel_and_posts_nothing(office):
    office.review(looping(), "support", ago=DAY - 120)
    office.review(looping(), "payouts")
    office.review(looping(), "retired", ago=DAY)
    text = office.ask("digest", channel="D0DIRECT")
    assert "2 agents looped" in text
    assert "*Went silent:* retired" in text
    assert not office.rows("digest")


def test_rejected_blocks_are_sent_again_as_plain_text(office):
    office.review(looping())
    office.slack.fail("response_url", "invalid_blocks")
    reply = office.slack.command("digest").reply()
    assert "blocks" not in reply
    assert "Looped in 1 of 1 run" in reply["text"]
    assert "Looping runs: " in reply["text"]


def test_the_acknowledgement_does_not_wait_for_the_answer(office):
    office.add(transcript())
    office.slack.fail("conversations.members", delay=0.5, takes_effect=True)
    sent = office.slack.command(TRACE)
    assert (sent.ack, sent.replies) == ({}, [])
    assert LOOPING in text_of(sent.reply())


def test_a_failure_still_gets_an_answer(office, monkeypatch):
    def raising(error):
        def work(*_):
            raise error

        return work

    office.add(transcript())
    report = office.slack.command(TRACE).reply()
    monkeypatch.setattr(answers, "ids_in", raising(RuntimeError("Zelda")))
    monkeypatch.setattr(outbox, "claim_share", raising(Unavailable("locked")))
    assert office.ask(TRACE) == "Something went wrong inside agentrun, and its log says what. Please try again."
    assert "locked or full" in office.slack.click(report, "share").reply()["text"]


@pytest.mark.parametrize(
    ("said", "found", "missed"),
    [
        ("你好" * 150 + "我的订单A17什么时候退款", "退款 a17", "退单"),
        ("請求書の金額が違います", "金額", "額金"),
        ("환불을 요청합니다", "환불", "결제"),
    ],
    ids=["Chinese", "Japanese", "Korean"],
)
def test_search_finds_words_that_are_not_set_apart(office, said, found, missed):
    office.add(transcript(question=said))
    assert said[-10:] in office.ask(f"search {found}")
    assert said[:10] in office.ask(TRACE)
    assert "No run was found" in office.ask(f"search {missed}")


@pytest.mark.parametrize("private", ["ada@example.org", "ghp_" + "a1B2c3" * 6])
def test_a_trace_id_or_link_with_private_data_stays_out_of_slack_and_the_run_can_still_be_reached(office, private):
    slack = office.slack
    office.add(transcript(f"{private}/1", good=20, url="https://traces.example/?user=ada%40example.org"))
    office.send_all()
    assert "/agentrun run#1" in text_of(slack.posts[0])
    assert "Open trace" not in buttons(slack.posts[0])
    slack.click(slack.posts[0], "Show steps")
    assert "Marzipan" in text_of(slack.wait_for_views(1)[0])
    assert LOOPING in text_of(slack.click(slack.command("digest").reply(), "Example").reply())
    assert "on its way" in text_of(slack.click(slack.command("run#1").reply(), "Share to channel").reply())
    assert all("run#1" in office.ask(text) for text in ("search parcel", "agent support"))
    office.send_all()
    assert private not in str(slack.calls)


def test_members_look_up_a_user_or_a_conversation(office):
    for number, (user, session) in enumerate([("ada", "s1"), ("ada", "s1"), ("ada", "s2"), ("bob", "s3")]):
        office.add(transcript(f"turn{number}", bad=0, question=f"Question {number}", user_id=user, session_id=session))
    assert re.findall("`turn(.)`", office.ask("user ada")) == ["2", "1", "0"]
    assert re.findall("`turn(.)`", office.ask("session `s1`")) == ["0", "1"]
    assert "No run was found" in office.ask("user ada", user=OUTSIDER)
    assert "ada" not in office.ask("turn0", user=OUTSIDER)
    steps = text_of(office.slack.open(office.slack.command("turn1").reply(), "Show steps"))
    assert re.search("earlier turn\nQuestion 0.+Question 1", steps, re.DOTALL)


def test_incidents_and_the_digest_take_an_agent_and_the_digest_a_period(office):
    office.review(looping(), "billing", ago=3 * DAY)
    office.review(looping("get_bill"), "support")
    assert "2 open incidents" in office.ask("incidents")
    assert "support" not in office.ask("incidents billing")
    assert "1 run by 1 agent" in office.ask("digest")
    assert "2 runs by 2 agents" in office.ask("digest 7d")
    for command in "digest week billing", "digest billing 4d":
        assert "1 run by 1 agent" in (text := office.ask(command))
        assert "support" not in text


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("incidnets", "Did you mean `/agentrun incidents`"),
        ("frobnicate", "`/agentrun help`"),
        ("digest fortnight", "neither an agent's name nor a period"),
        ("digest 999d", "only 90 days"),
        ("incidents nobody", "No agent is named"),
        ("status now", "takes nothing after it"),
        ("user", "`/agentrun user ID`"),
    ],
)
def test_an_unknown_subcommand_or_argument_gets_a_hint(office, typed, hint):
    assert hint in office.ask(typed)


def test_an_agents_latest_releases_are_compared(office):
    office.run(8, version=Version("1.9.0", "large"), cost=0.02)
    office.run(3, version=Version("1.10.0", "small"), cost=0.001)
    office.run(1, finding=looping(), status="empty", version=Version("1.10.0", "small"), cost=0.001)
    assert (
        "• 1.10.0: 1 of 4 runs had trouble (25%) · small · $0.0010 a run\n"
        "• 1.9.0: 0 of 8 runs had trouble (0%) · large · $0.0200 a run"
    ) in office.ask("agent support")
