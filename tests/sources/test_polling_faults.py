"""The shared engine against a source that fails, limits or misleads."""

import asyncio
import gzip
import logging
import sqlite3
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from bot.config import Config, ConfigError
from bot.sources.pollers import Pollers, api
from bot.store import Store, Unavailable, sources, spans
from tests.support.pipeline import WORKERS
from tests.support.platforms import KEY, Feed, Langfuse, LangSmith, Phoenix, looping_run
from tests.support.polling import Polling
from tests.support.server import Server, wait_for


@pytest.fixture
def platform(request):
    with getattr(request, "param", Phoenix)() as stand_in:
        yield stand_in


@pytest.fixture
def bot(tmp_path, platform):
    with Polling(tmp_path, platform.env) as polling:
        platform.steps += looping_run(1, polling.now + 20)
        polling.first = platform.steps[0].trace
        yield polling


def is_fetch(request):
    return "trace_id" in request.query


@pytest.mark.parametrize("affected", [lambda request: True, is_fetch], ids=["everything", "fetches"])
def test_an_outage_is_announced_once_and_so_is_its_end_and_nothing_is_lost(platform, bot, affected):
    platform.interfere = lambda request: affected(request) and (500, {}, b"")
    bot.poll(2)
    assert bot.notices == []
    bot.poll(3)
    bot.restart()
    bot.poll(3)
    assert len(bot.notices) == 1
    assert "HTTP 500" in bot.state.error
    platform.interfere = lambda request: None
    bot.poll(8)
    assert [b"recovered" in notice for notice in bot.notices] == [False, True]
    assert bot.state.error is None
    assert len(bot.stored(bot.first)) == 5
    assert not bot.trace(bot.first).backfill


def test_a_trace_that_cannot_be_fetched_holds_up_no_other(platform, bot):
    platform.interfere = lambda request: bot.first in request.query.get("trace_id", []) and (500, {}, b"")
    platform.steps += looping_run(2, bot.now + 21)
    bot.poll(20)
    assert len(bot.stored(platform.steps[-1].trace)) == 5
    assert bot.state.error is None


def test_the_cursor_stays_when_the_spans_cannot_be_stored(bot, monkeypatch):
    def full_disk(*args, **kwargs):
        sqlite3.connect("/no/such/folder/file")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(spans, "add", full_disk)
        bot.poll(after=3600)
    assert bot.write(sources.position, "Phoenix").cursor is None
    bot.poll()
    assert len(bot.stored(bot.first)) == 5


@pytest.mark.parametrize("asked", [lambda: "0.3", lambda: formatdate(time.time() + 1.3, usegmt=True)])
def test_retry_after_is_obeyed(platform, bot, asked):
    times = []

    def limit_once(request):
        times.append(time.monotonic())
        return len(times) == 1 and (429, {"Retry-After": asked()}, b"")

    platform.interfere = limit_once
    bot.poll()
    assert times[1] - times[0] >= 0.25
    assert bot.stored(bot.first)


def test_waits_double_while_a_source_fails(tmp_path, platform):
    times = []
    platform.interfere = lambda request: times.append(time.monotonic()) or (502, {}, b"")

    async def until_four_tries(pollers):
        stop = asyncio.Event()
        running = asyncio.create_task(pollers.run(stop))
        await asyncio.to_thread(wait_for, lambda: len(times) >= 4)
        stop.set()
        await running

    with Polling(tmp_path, platform.env | {"AGENTRUN_POLL_SECONDS": "0.03"}) as bot:
        bot.run(until_four_tries(bot.pollers))
    assert all(times[n] - times[n - 1] >= 0.03 * 2**n for n in (1, 2, 3))


def test_requests_beyond_the_burst_wait_their_turn(tmp_path, platform):
    with Polling(tmp_path, platform.env | {"AGENTRUN_POLL_REQUESTS_PER_MINUTE": "1200"}) as bot:
        started = time.monotonic()
        bot.poll(12)
        assert len(platform.requests) <= api.BURST + 20 * (time.monotonic() - started)


@pytest.mark.parametrize("platform", [Langfuse], indirect=True)
def test_many_runs_cost_few_requests_and_an_empty_page_is_not_the_end(platform, bot):
    bot.poll()
    platform.requests.clear()
    platform.interfere = lambda request: not request.get("cursor") and (200, {}, {"data": [], "meta": {"cursor": "0"}})
    platform.steps += [step for number in range(2, 42) for step in looping_run(number, bot.now + 20)]
    bot.poll()
    assert all(bot.trace(step.trace) for step in platform.steps)
    assert len(platform.requests) == 2 * 3


def test_a_page_that_is_too_large_is_asked_for_in_smaller_parts(platform, bot, monkeypatch):
    monkeypatch.setattr(api, "MAX_BODY_BYTES", 1000)
    bot.poll()
    assert len(bot.stored(bot.first)) == 5


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ((200, {}, b"<html>Sign in</html>"), "not valid JSON"),
        ((200, {}, {"data": "none"}), "no list of `data`"),
        ((200, {}, {"data": [], "next_cursor": "again"}), "pages never end"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2 << 20))), "over 1 MiB"),
        ((200, {"Content-Encoding": "gzip, gzip"}, b""), "encoding"),
        ((200, {"Content-Length": 99}, b"{"), "connection failed"),
        ((403, {}, {"error": f"{KEY} may not read"}), "PHOENIX_API_KEY"),
    ],
)
def test_a_bad_reply_becomes_a_clear_error_with_no_key_in_it(platform, bot, reply, error, monkeypatch, caplog):
    monkeypatch.setattr(api, "MAX_BODY_BYTES", 1 << 20)
    caplog.set_level(logging.DEBUG, "bot")
    platform.interfere = lambda request: reply
    bot.poll()
    assert error in bot.state.error
    assert KEY not in bot.state.error + caplog.text


def test_odd_items_in_a_listing_are_passed_over(platform, bot):
    odd = [None, 7, {}, {"context": {"trace_id": "\ud800"}}, {"context": {"trace_id": "x" * 999}, "end_time": []}]
    items = [*odd, *map(platform.span, platform.steps)]
    platform.interfere = lambda request: not is_fetch(request) and (200, {}, {"data": items})
    bot.poll()
    assert (len(bot.stored(bot.first)), bot.state.error) == (5, None)


@pytest.mark.parametrize("platform", [Feed], indirect=True)
@pytest.mark.parametrize(("status", "header", "value"), [(302, "Location", "{}/"), (200, "Link", '<{}/>; rel="next"')])
def test_another_host_is_never_called(platform, bot, status, header, value):
    with Feed() as other:
        platform.interfere = lambda request: (status, {header: value.format(other.url)}, b"[]")
        bot.poll()
    assert other.requests == []
    assert bot.state.error


@pytest.mark.parametrize("platform", [Feed], indirect=True)
def test_a_run_that_appears_at_an_address_later_alerts_even_with_no_times(platform, bot):
    listed = [{"trace_id": "early", "messages": [{"role": "user", "content": "Hello"}]}]
    platform.interfere = lambda request: (200, {}, listed)
    bot.poll()
    listed.append(listed[0] | {"trace_id": "later"})
    bot.poll()
    assert [bool(bot.trace(trace).backfill) for trace in ("early", "later")] == [True, False]


@pytest.mark.parametrize("platform", [LangSmith], indirect=True)
def test_another_project_starts_afresh(platform, bot):
    bot.poll()
    bot.env["LANGSMITH_PROJECT"] = "other"
    bot.restart()
    assert bot.write(sources.position, "LangSmith").cursor is None
    bot.poll()
    assert "check LANGSMITH_PROJECT" in bot.state.error


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"LANGFUSE_PUBLIC_KEY": KEY}, "LANGFUSE_SECRET_KEY"),
        ({"PHOENIX_API_KEY": KEY}, "PHOENIX_ENDPOINT"),
        ({"AGENTRUN_POLL_TOKEN": KEY}, "AGENTRUN_POLL_URL"),
        ({"AGENTRUN_POLL_URL": f"file:///{KEY}"}, "AGENTRUN_POLL_URL"),
        ({"LANGCHAIN_API_KEY": f"{KEY}\nmore"}, "LANGCHAIN_API_KEY"),
        ({"PHOENIX_ENDPOINT": "http://127.0.0.1:9", "PHOENIX_CLIENT_HEADERS": KEY}, "PHOENIX_CLIENT_HEADERS"),
        ({"LANGSMITH_API_KEY": KEY, "LANGSMITH_AGENT_ID": "desk"}, "LANGSMITH_AGENT_ENVIRONMENT"),
        ({"AGENTRUN_POLL_SECONDS": "0"}, "AGENTRUN_POLL_SECONDS"),
    ],
)
def test_a_wrong_variable_is_named_and_its_value_is_not(tmp_path, env, named):
    with Store(tmp_path / "db") as store, pytest.raises(ConfigError, match=named) as raised:
        Pollers(store, Config(), WORKERS, env)
    assert KEY not in str(raised.value)


def test_httpx_is_not_imported_until_a_source_is_asked():
    check = "import sys, bot.sources.pollers; assert 'httpx' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("platform", [Langfuse], indirect=True)
def test_the_server_alerts_on_a_polled_run_and_not_on_history(tmp_path, platform):
    platform.steps += looping_run(1, time.time() - 600)
    platform.steps[-1].name = "older-agent"
    env = platform.env | {"AGENTRUN_POLL_SECONDS": "0.2", "AGENTRUN_POLL_REQUESTS_PER_MINUTE": "6000"}
    with Server(tmp_path, env) as server:
        assert server.diagnosis(platform.steps[0].trace)["agent"] == "older-agent"
        platform.steps += looping_run(2, time.time())
        wait_for(lambda: "get_invoice" in server.output)
    assert "older-agent" not in server.output
    assert KEY not in server.log
