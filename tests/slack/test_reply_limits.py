"""Every reply to /agentrun, and the digest and the steps, stays inside Slack's limits and stays text."""

from collections import Counter

from hypothesis import example, given, settings
from hypothesis import strategies as st

from analyzers import Diagnosis, Ending, Finding, Passage, Retrieval
from analyzers.diagnosis import CallGroup, Stage, TimeShare, Waste
from bot.alerts.announce import SUMMARY_ROWS, Summary
from bot.alerts.digest import DETAILED_LOOPERS, NAMED_INCIDENTS, Day, Digest, Example, Looper
from bot.slack.membership import UNCONFIRMED
from bot.slack.messages import agent, lookup
from bot.slack.messages.digest import FAMILIES, digest_message
from bot.slack.messages.incidents import incidents_message, summary_message
from bot.slack.messages.report import report_message, shared_message
from bot.slack.messages.status import Status, status_message
from bot.slack.messages.steps import steps_view
from bot.store import outbox
from bot.store.agents import Agent, Tally
from bot.store.cases import Score
from bot.store.incidents import Incident
from bot.store.reviews import Backlog, Trace
from bot.store.runs import RunRecord
from bot.store.sources import SourceState
from bot.store.versions import Release
from tests.support.runs import call, reply, run, user
from tests.support.slack_limits import live_syntax, message_error, view_error

NOW = 1_800_000_000
ODD = [
    "<!channel>",
    "<@U1>",
    "<https://a.example|b>",
    "@here",
    "&",
    "`",
    "```",
    "*",
    "\n",
    "\ud800",
    "\0",
    "🙂",
    " ",
    "a.io",
]
pieces = st.lists(st.sampled_from(ODD) | st.text(max_size=5), max_size=4).map("".join)
texts = st.builds(lambda piece, times: piece * times, pieces, st.sampled_from([1, 30, 400]))
sizes = st.sampled_from([0, 1, 3, 30])
figures = st.sampled_from([None, 0, 0.04, 7, 10**12, 1e300])


def for_any_input(test):
    worst = example(text="w" * 4000, size=30, figure=1e300)(example(text="&" * 900, size=30, figure=7)(test))
    return settings(max_examples=12)(given(text=texts, size=sizes, figure=figures)(worst))


def check(*messages):
    for message in messages:
        for payload in (vars(message), {"text": message.fallback}):
            assert not message_error(payload)
            assert not live_syntax(payload)


def record_of(text, size, figure):
    few, number = min(size, 6), int(figure or 0)
    parts = {"headline": text, "summary": text, "fixes": [text] * few, "private": [text] * few}
    finding = Finding(**parts, first_call=size, waste=Waste(size, figure, number, figure))
    diagnosis = Diagnosis(
        trace_id=text[:256],
        agent=text,
        findings=[finding] * size,
        not_checked=[text] * size,
        ending=list(Ending)[size % len(Ending)],
        iterations=number,
        seconds=figure,
        waiting_seconds=figure or 0,
        input_tokens=number,
        cost=figure,
        outline=[CallGroup(1, size, text, "error", figure)] * few,
        walkthrough=[Stage("Tool inputs and results", "not checked", text)] * 5,
        time_split=[TimeShare(text, figure or 0)] * size,
    )
    return RunRecord(1, text, f"https://traces.example/{text}", NOW, diagnosis, NOW, text, text)


def tally_of(size, figure):
    runs, waste = size * 10**6, figure or 0
    notes = Counter({f"check-{number}": runs for number in range(size)})
    return Tally(
        5 * runs, runs, +Counter(dict.fromkeys(FAMILIES, runs)), notes, +Counter(tool=size), waste, waste, waste, waste
    )


def incidents_of(text, size):
    names = dict.fromkeys(("channel", "agent", "check", "cause", "tool", "headline", "environment"), text)
    return [Incident(**names, family="loop", first_at=NOW, last_at=NOW, state_at=NOW, runs=10**9)] * size


@for_any_input
def test_a_report_and_its_shared_summary(text, size, figure):
    record = record_of(text, size, figure)
    reports = [report_message(record, refusal=why, question=text, has_steps=True) for why in ("", UNCONFIRMED)]
    check(*reports, shared_message(record))


@for_any_input
def test_the_steps(text, size, figure):
    steps = [call(text, {text: [text]}, text, figure, error=f"!{text}", sub_agent=text)] * size
    retrieval = Retrieval(name=text, query=text, passages=[Passage(text, figure)])
    huge, diagnosis = (
        run(user(text), retrieval, steps, reply(text), error=text),
        record_of(text, size, figure).diagnosis,
    )
    for start in (None, 0, 10**9):
        view = steps_view(huge, diagnosis, diagnosis.trace_id, refusal="", start=start)
        assert not view_error(view)
        assert not live_syntax(view)


@for_any_input
def test_the_digest(text, size, figure):
    tally, incidents, names = tally_of(size, figure), incidents_of(text, size), [f"{n}{text}" for n in range(size)]
    digest = Digest(
        since=0,
        until=NOW,
        active=dict.fromkeys(names, tally),
        loopers=[Looper(text, tally, tally, text, text, text, text[:256])] * min(size, DETAILED_LOOPERS),
        week=[Day(label, size, size) for label in "MTWRFSU"],
        silent=names,
        held=incidents,
        regressions=incidents,
        set_aside=size,
        open_incidents=incidents[:NAMED_INCIDENTS],
        open_count=size,
        examples=dict.fromkeys(FAMILIES, Example(text[:256], text, text)),
    )
    check(digest_message(digest))


@for_any_input
def test_the_lists_and_the_status(text, size, figure):
    record, tally, incidents = record_of(text, size, figure), tally_of(size, figure), incidents_of(text, size)
    one, trace = Agent(text, text, NOW), Trace(1, text[:256], None, NOW, None, True, False, None, None, *[0] * 11)
    health = agent.AgentHealth(
        one, tally, tally, tally, figure, [record] * size, [Release(text, text, 9, size % 9, figure)] * 3
    )
    source = SourceState(text, NOW, text)
    outgoing = outbox.Unsent(size, 5, {f"{number}{text}": text for number in range(size)})
    check(
        lookup.help_message(),
        lookup.unknown_message(text, meant="status", summary_days=90, failing=[text] * size),
        lookup.undiagnosed_message(trace),
        lookup.ambiguous_message(text, [record, trace] * size),
        lookup.search_message(text, [(record, text)] * size, "Kept for 14 days."),
        agent.agent_message([health] * 4, ["", "", "", UNCONFIRMED], incidents),
        agent.agents_message(text, {Agent(text, text, number): tally for number in range(size)}),
        status_message(
            Status(
                incidents,
                [source] * size,
                Backlog(size, size, size),
                outgoing,
                one,
                {text: size},
                [Score(text, 99, 1)] * size,
            )
        ),
        lookup.persons_message("user", text, [record] * size, "Kept for 14 days."),
        lookup.usage_message("digest", text),
        incidents_message(incidents, size),
        summary_message(Summary(1, {text: size}, incidents[:SUMMARY_ROWS])),
    )
