from analyzers import Settings, ToolCall, diagnose
from analyzers.minimal import minimise
from tests.support.runs import call, parallel, reply, run, user

USEFUL = [call("read", {"n": n}, f"chapter {n}") for n in range(150)]


def calls(one):
    return [step.name for step in one.steps if isinstance(step, ToolCall)]


def test_a_long_run_is_cut_to_the_calls_that_make_its_loop():
    stuck = parallel(call("get", {"id": 1}, "HTTP 403"), call("clock", {}, None))
    whole = run(user("Get it."), USEFUL, [stuck] * 20, USEFUL[:1], reply("I could not."))
    small = minimise(whole, Settings())
    assert calls(small) == ["get"] * 4
    assert len(small.steps) == 8
    assert (diagnose(small).lead.check, diagnose(small).lead.cause) == ("loop", "tool")
    assert len(calls(whole)) == 191


def test_the_source_of_a_sound_value_stays():
    answer = reply("Order WEB-88213 has shipped, and its tracking number is JD9935512207.")
    whole = run(user("Where is my order?"), USEFUL[:5], call("orders", {}, {"id": "WEB-88213"}), answer)
    small = minimise(whole)
    assert diagnose(small).lead.values == diagnose(whole).lead.values == ["JD9935512207"]
    assert calls(small) == ["orders"]


def test_a_run_without_a_finding_stays_whole():
    healthy = run(user("Read on."), USEFUL[:3], reply("That is all."))
    assert minimise(healthy) == healthy
