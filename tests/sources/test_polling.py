"""What holds for every platform, from its API through to a diagnosis."""

import asyncio
from dataclasses import replace

import pytest

from bot.alerts import expiry
from bot.config import RetentionConfig
from bot.sources.pollers import probe
from bot.store import sources
from tests.support.platforms import KEY, Feed, Langfuse, LangfuseV3, LangSmith, Phoenix, looping_run
from tests.support.polling import Polling

HOUR = 3600
by_time = pytest.mark.parametrize("platform", [Langfuse, LangfuseV3, LangSmith, Phoenix], indirect=True)


@pytest.fixture(params=[Langfuse, LangfuseV3, LangSmith, Phoenix, Feed])
def platform(request):
    with request.param() as stand_in:
        yield stand_in


@pytest.fixture
def bot(tmp_path, platform):
    with Polling(tmp_path, platform.env) as polling:
        yield polling


def add_run(platform, number, end, **options):
    steps = looping_run(number, end, **options)
    platform.steps += steps
    return steps[0].trace


def test_new_runs_are_paged_through_diagnosed_linked_and_stripped(platform, bot):
    platform.page_size = 3
    traces = [add_run(platform, number, bot.now + 10 + number) for number in range(5)]
    bot.poll()
    for trace in traces:
        record = bot.record(trace)
        assert (record.diagnosis.lead.check, record.diagnosis.tool_calls) == ("loop", 4)
        assert record.url == platform.link(trace)
        assert not bot.trace(trace).backfill
        assert "hunter2" not in str(bot.stored(trace))
    assert bot.state.error is None


def test_runs_from_before_the_first_start_are_silent_and_those_from_downtime_are_not(platform, bot):
    old = [add_run(platform, number, bot.now - ago) for number, ago in enumerate([5, 600, 2 * HOUR])]
    bot.poll()
    missed = [add_run(platform, 10 + hours, bot.now + hours * HOUR) for hours in (1, 9, 20)]
    bot.restart(after=21 * HOUR)
    bot.poll()
    assert [bool(bot.trace(trace).backfill) for trace in old + missed] == [True] * 3 + [False] * 3


def test_a_run_is_imported_once(platform, bot):
    trace = add_run(platform, 1, bot.now + 20)
    bot.poll()
    bot.record(trace)
    bot.run(expiry.expire(bot.store, RetentionConfig(), bot.now + 1000 * 24 * HOUR))
    bot.restart()
    bot.poll(12)
    bot.poll(5, after=HOUR)
    assert bot.trace(trace) is None


def test_a_forgotten_run_stays_forgotten_though_it_goes_on(platform, bot):
    *calls, root = looping_run(1, bot.now + 20)
    platform.steps += calls
    bot.poll()
    bot.run(expiry.forget(bot.store, root.trace, bot.now))
    platform.steps.append(root)
    bot.poll(2)
    assert bot.run(bot.pollers.fetch(root.trace)) == []
    assert bot.trace(root.trace) is None


@by_time
@pytest.mark.parametrize(("late", "seconds"), [(15 * 60, 10), (0, 2 * HOUR)])
def test_a_run_that_shows_up_long_after_it_started_is_fetched_whole(platform, bot, late, seconds):
    bot.poll(2, after=1.5 * HOUR)
    trace = add_run(platform, 1, bot.now - late, seconds=seconds)
    bot.poll(10)
    assert len(bot.stored(trace)) == 5


@by_time
def test_a_run_is_stored_while_it_goes_on_and_again_when_it_ends_hours_later(platform, bot):
    *calls, root = looping_run(1, bot.now + 20)
    platform.steps += calls
    bot.poll()
    assert len(bot.stored(root.trace)) == 4
    bot.poll(5, after=HOUR)
    platform.steps.append(replace(root, end=bot.now))
    bot.poll(5, after=HOUR)
    assert len(bot.stored(root.trace)) == 5
    assert bot.write(sources.due, bot.state.name, bot.now + 100 * HOUR, 1) == []


def test_a_run_is_fetched_by_id_however_it_is_typed_and_still_alerts_if_it_is_new(platform, bot):
    trace = add_run(platform, 1, bot.now + 20)
    add_run(platform, 2, bot.now + 20)
    assert bot.run(bot.pollers.fetch(trace.upper().replace("-", ""))) == [trace]
    assert bot.record(trace).url == platform.link(trace)
    assert bot.trace(trace).backfill
    bot.poll()
    assert (bot.trace(trace).backfill, bot.trace(trace).changed) == (False, True)


@pytest.mark.parametrize("unknown", ["f" * 32, "..", "../projects?x=1#", "\ud800", ""])
def test_an_unknown_id_finds_nothing_and_leads_nowhere_else(platform, bot, unknown):
    add_run(platform, 1, bot.now)
    assert bot.run(bot.pollers.fetch(unknown)) == []
    assert not [request for request in platform.requests if "x" in request.query or request.path.endswith("/projects")]


def test_a_backfill_stores_history_and_moves_no_cursor(platform, bot):
    inside, outside = add_run(platform, 1, bot.now - 20 * HOUR), add_run(platform, 2, bot.now - 30 * HOUR)
    shares = []
    bot.run(bot.pollers.backfill(bot.now - 24 * HOUR, bot.now, lambda name, share: shares.append(share)))
    assert bot.trace(inside).backfill
    assert bot.trace(outside) is None
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert bot.write(sources.position, bot.state.name).cursor is None


def test_a_probe_tells_a_good_key_from_a_bad_one(platform, bot):
    add_run(platform, 1, bot.now - 60)
    (good,) = asyncio.run(probe(bot.env))
    (variable,) = [name for name, value in platform.env.items() if value == KEY]
    (bad,) = asyncio.run(probe(bot.env | {variable: "mistyped"}))
    assert (good.ok, good.detail, bad.ok) == (True, "its runs can be read", False)
    assert variable in bad.detail
    assert "mistyped" not in bad.detail


@pytest.mark.parametrize("platform", [Langfuse], indirect=True)
def test_langfuses_root_that_never_ends_leaves_no_run_open(platform, bot):
    *calls, root = looping_run(1, bot.now + 20)
    stand_in = replace(root, id=f"t-{root.trace}", end=None, error=None)
    platform.steps += [*calls, replace(root, parent=stand_in.id), stand_in]
    bot.poll()
    diagnosis = bot.record(root.trace).diagnosis
    assert (diagnosis.agent, diagnosis.ending, diagnosis.tool_calls) == ("ledger", "failed", 4)
    platform.requests.clear()
    bot.poll(3, after=HOUR)
    assert not any(request.get("traceId") for request in platform.requests)
