from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.store import agents, lookup, runs
from bot.store.agents import Agent
from tests.support.commands import Office, transcript
from tests.support.slack_incidents import looping

SUPPORT = Agent("support", "", 0)
# On, beside and between the edges of the tallies' slots.
moments = st.sampled_from([0, 1, 899.5, 900, 901, 1799, 1800, 2700, 3000, 9000])
kinds = st.sampled_from(["healthy", "tool", "plan", "deleted"])


@pytest.fixture
def office(tmp_path):
    with Office(tmp_path) as office:
        yield office


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 8), moments, kinds), max_size=20), st.lists(st.tuples(moments, moments)))
def test_a_tally_equals_a_count_of_the_runs_however_they_were_saved_replaced_and_deleted(changes, windows):
    with TemporaryDirectory() as folder, Office(Path(folder)) as office:
        stored = {}
        for run, moment, kind in changes:
            office.now, stored[run] = moment, (moment, kind)
            office.review(None if kind == "healthy" else looping(cause=kind), run=run)
            if kind == "deleted":
                office.do(runs.delete, run)
                del stored[run]
        office.db.execute("update runs set seen_at = seen_at + 900")
        for since, until in windows:
            inside = [kind for moment, kind in stored.values() if since < moment + 900 <= until]
            loops = Counter(kind for kind in inside if kind != "healthy")
            tally = agents.tally(office.db, SUPPORT, since, until)
            assert (tally.runs, tally.loops, tally.tokens) == (len(inside), loops, 1500 * loops.total())
        office.db.execute("delete from runs")
        assert not office.db["tallies"].count


def test_an_absurd_waste_leaves_the_sums_sound_once_it_is_gone(office):
    office.review(looping())
    office.db.execute("insert into runs select 9, " + ", ".join(_absurd_columns(office.db)) + " from runs")
    office.do(runs.delete, 9)
    tally = agents.tally(office.db, SUPPORT, 0, 2 * office.now)
    assert (tally.tokens, tally.seconds, tally.cost) == (1500, 4, pytest.approx(0.01, abs=1e-6))


def _absurd_columns(db):
    return ["1e999" if column.name.startswith("wasted") else column.name for column in db["runs"].columns[1:]]


def test_each_agent_is_known_once_for_each_environment_with_its_last_run(office):
    for agent, environment, ago in ("b", "", 5), ("a", "prod", 9), ("a", "", 1), ("a", "prod", 2):
        office.review(None, agent, environment=environment, ago=ago)
    assert agents.known(office.db) == [
        ("a", "", office.now - 1),
        ("a", "prod", office.now - 2),
        ("b", "", office.now - 5),
    ]


def test_a_search_reaches_past_any_number_of_other_agents_matches(office):
    for number, agent in enumerate(["support"] * 3 + ["other"] * 4):
        office.add(transcript(f"t{number}", agent, bad=0))
    assert [run.diagnosis.trace_id for run, _ in lookup.search(office.db, "parcel", [SUPPORT], 2)] == ["t2", "t1"]


def test_a_request_id_that_was_sent_twice_finds_both_runs_and_a_trace_id_comes_first(office):
    for trace_id in ("first", "second"):
        office.add(transcript(trace_id))
    office.db.execute("update runs set request_id = 'r1'")
    assert [trace.trace_id for trace in lookup.by_id(office.db, "R-1", 5)] == ["second", "first"]
    office.add(transcript("r1"))
    assert [trace.trace_id for trace in lookup.by_id(office.db, "R-1", 5)] == ["r1"]
