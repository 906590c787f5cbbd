import pytest

from analyzers import History, PastRun, Settings, diagnose
from tests.support.runs import call, findings, reply, run, user


def failing(error, board="B-1", request="List my tasks."):
    return run(user(request), call("tasks", {"board": board}, {"error": error}), reply("I could not get them."))


def severities(runs):
    past, seen = [], []
    for at, one in enumerate(runs):
        diagnosis = diagnose(one, Settings(), History(past, at))
        past.append(PastRun.of(one, diagnosis, at))
        seen += [finding.severity for finding in diagnosis.findings if finding.check == "config-error"]
    return seen


@pytest.mark.parametrize(
    ("error", "cause", "setting"),
    [
        ("401 Unauthorized", "auth", "API key"),
        ("missing scope tasks:read", "permission", "tasks:read"),
        ("404: no help desk at this subdomain", "address", "subdomain"),
        ("Unknown field 'due'", "input", "field names"),
        ("Board not found", "not-found", "the id"),
    ],
)
def test_a_lasting_error_is_a_note_until_it_recurs(error, cause, setting):
    (found,) = findings(failing(error), "config-error")
    assert (found.cause, found.tool) == (cause, "tasks")
    assert setting in found.fixes[0]
    assert severities([failing(error)] * 4) == ["note", "note", "alert", "alert"]


def test_any_error_counts_once_the_same_call_has_failed_twice_alike():
    odd = call("tasks", {"board": 1}, "Error: the board is frozen")
    assert findings(run(odd, odd, reply("It failed.")), "config-error")
    assert not findings(run(odd, reply("It failed.")), "config-error")


@pytest.mark.parametrize("error", ["429 Too Many Requests", "503", "timed out", "connection reset"])
def test_an_error_that_passes_by_itself_is_left_alone(error):
    assert severities([failing(error)] * 4) == []


def test_a_mistake_that_the_agent_mended_is_left_alone():
    steps = [call("tasks", {"brd": 1}, "Error: unknown field brd"), call("tasks", {"board": 1}, ["wash up"])]
    assert findings(run(steps), "config-error") == []


def test_ids_that_users_mistype_never_add_up_to_an_alert():
    assert severities([failing("Board not found", f"B-{n}", f"List B-{n}.") for n in range(5)]) == []


def test_failures_far_apart_do_not_recur():
    healthy = [run(user("Hello"), reply("Hello."))] * 15
    assert severities([failing("401"), *healthy] * 3) == ["note"] * 3


@pytest.mark.parametrize("error", ["ModuleNotFoundError: No module named 'yaml'", "SyntaxError: invalid syntax"])
def test_a_failure_of_the_agents_own_code_is_not_its_set_up(error):
    assert findings(run([call("shell", {"command": "python a.py"}, error)] * 2), "config-error") == []


def test_a_404_recurs_only_for_the_same_id():
    assert severities([failing("404", f"B-{n}", f"List B-{n}.") for n in (1, 2, 3, 1, 1)]) == ["note"] * 4 + ["alert"]
