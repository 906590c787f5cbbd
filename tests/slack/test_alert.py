import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzers import Diagnosis, Ending, Finding
from analyzers.diagnosis import CallGroup
from bot.alerts.announce import Alert, Reply
from bot.slack.blocks import open_trace_button
from bot.slack.flatten import as_text
from bot.slack.messages.alert import alert_message
from bot.slack.messages.checklist import checklist
from bot.slack.messages.mutes import mutes_message, unmuted_message
from bot.slack.messages.reply import reply_message
from bot.slack.render import notice_message
from bot.slack.text import clip_markup, code, escape, literal
from bot.store.incidents import Incident, State
from bot.store.outbox import Notice
from bot.store.runs import RunRecord
from tests.support.slack import text_of
from tests.support.slack_incidents import OWNER, Desk, looping
from tests.support.slack_limits import live_syntax, message_error

PIECES = [
    *("<!here>", "<!channel>", "<@U0EVE>", "<#C0X>", "<https://x.example|bank>", "https://x.example/a", "x.example"),
    *(
        "@here",
        "*",
        "`",
        "```",
        "_",
        "~",
        "&",
        "<",
        ">",
        "\n",
        " ",
        "\x00",
        "\x1b[2J",
        "\ud83d",
        "\u202e",
        "😀",
        "word",
    ),
]
texts = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(PIECES), max_size=4),
    st.sampled_from([1, 400]),
)
numbers = st.sampled_from([0, 1, 7, 2**63])
moments = st.sampled_from([0.0, 1_800_000_000.0])


def many(strategy):
    return st.builds(
        lambda items, times: items * times, st.lists(strategy, min_size=1, max_size=3), st.sampled_from([1, 30])
    )


findings = st.builds(
    Finding,
    headline=texts,
    summary=texts,
    first_call=numbers,
    fixes=st.builds(lambda text, times: [f"{n}{text}" for n in range(times)], texts, st.sampled_from([0, 2, 30])),
)
diagnoses = st.builds(
    Diagnosis,
    trace_id=texts,
    agent=texts,
    ending=st.sampled_from(Ending),
    findings=many(findings),
    outline=many(st.builds(CallGroup, numbers, numbers, texts, texts, st.floats(0))),
)
records = st.builds(RunRecord, numbers, texts, texts, moments, diagnoses)
incidents = st.builds(
    Incident,
    **dict.fromkeys(("channel", "agent", "check", "cause", "tool", "environment", "headline"), texts),
    **dict.fromkeys(("first_at", "last_at", "state_at", "until", "regressed_from"), moments),
    **dict.fromkeys(("wasted_tokens", "wasted_seconds", "wasted_cost"), st.floats(0)),
    family=st.just("loop"),
    runs=numbers,
    state=st.sampled_from(State),
    state_by=st.just("U0MEMBER"),
    owner=st.just(OWNER),
)


@settings(max_examples=40)
@given(many(incidents), records, texts)
def test_every_message_keeps_slacks_limits_and_its_text_stays_text(incidents, run, text):
    for message in (
        alert_message(Alert(incidents, run)),
        alert_message(Alert(incidents, None)),
        reply_message(Reply("joined", incidents[0], run)),
        mutes_message(incidents),
        unmuted_message(incidents[0]),
        notice_message(Notice(text)),
    ):
        for payload in vars(message), {"text": message.fallback or "-"}:
            assert message_error(payload, update=True) is None
            assert set(live_syntax(payload)) <= {"<@U0MEMBER>", f"<@{OWNER}>"}
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", as_text(message.blocks))


def test_the_alert_says_what_broke_why_and_what_to_do(tmp_path, snapshot):
    with Desk(tmp_path) as desk:
        desk.now = 1_800_000_000
        for _ in range(14):
            desk.review(looping(), "owned-support", url="https://traces.example/1", environment="production")
            desk.now += 60
        (alert,) = desk.alerts()
    assert json.dumps(alert, indent=1, ensure_ascii=False) == snapshot
    assert alert["text"].endswith(f"<@{OWNER}>")
    assert "Ada Lovelace" not in repr(alert)


def test_personal_data_is_masked_even_where_a_limit_would_cut_it(tmp_path):
    address = "ada.lovelace@example.com"
    with Desk(tmp_path) as desk:
        desk.review(looping(address, summary=f"It said “no {address}”", fixes=["x" * 60 + f" {address}"]), address)
        desk.review(looping(f"a long name for {address}"), environment=address)
        assert "lovelace" not in repr(desk.alerts())


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("get_order mcp__files__read orders:read a@b", "get_order mcp__files__read orders:read a@b"),
        ("*bold* _slanted_ ~struck~ `code`", "∗bold∗ ˍslantedˍ ∼struck∼ ˋcodeˋ"),
        ("> 1 < 2 & <!here>", "&gt; 1 &lt; 2 &amp; ‹!here&gt;"),
        ("@here :fire:", "@\u2060here :\u2060fire:"),
    ],
)
def test_escaping_disarms_markup_and_leaves_names_alone(text, markup):
    assert escape(text) == markup


def test_clipping_leaves_no_half_of_an_entity_or_mention():
    assert clip_markup("ab &amp; cd", 7) == "ab …"
    assert clip_markup("ab <@U0MEMBER>", 9) == "ab …"
    assert code("a`b\nc") == "`aˋb c`"
    assert literal("abcdef", 4) == "abc…"


@pytest.mark.parametrize(
    "url",
    ["", "javascript:alert(1)", "slack://open", "//x.example", "https://", "https://a b", "https://u:p@x.example/"],
)
def test_open_trace_goes_only_to_a_web_address(url):
    assert open_trace_button(url) is None
    assert open_trace_button("HTTP://localhost:6006/t?id=1#a")["url"] == "HTTP://localhost:6006/t?id=1#a"


def test_a_long_fix_is_shown_whole_and_in_order():
    fixes = ["Short", "Add to the prompt: " + "stop and report it. " * 3, "Then: " + "word " * 60, "Last"]
    shown = text_of({"blocks": checklist(1, fixes, [])})
    assert shown.split() == " ".join(["*Fix*", *fixes]).split()
    assert "Add to the prompt:\n" in shown
