import pytest

from analyzers import Ending, ModelTurn
from tests.support.runs import call, findings, reply, run, timed, user

FOUND = call("get", {"id": 1}, "the record", seconds=50)
BROKEN = call("get", {"id": 1}, "Error: 401 Unauthorized")


@pytest.mark.parametrize(
    ("steps", "ending", "error", "cause", "tool", "fix"),
    [
        ([FOUND], Ending.FAILED, "KeyError: 'total'", "crash", None, "stack trace"),
        ([BROKEN], Ending.FAILED, "HTTPError: 401", "crash", "get", "API key or token that get uses"),
        ([FOUND], Ending.TIMED_OUT, "TIMEOUT", "timeout", "get", "Narrow what get"),
        ([FOUND], Ending.FAILED, "TimeoutError", "timeout", "get", "Narrow what get"),
        ([FOUND, ModelTurn(error="Error code: 429")], Ending.FAILED, "", "model-api", None, "rate limit"),
        ([ModelTurn(error="maximum context length is 8192")], Ending.FINISHED, "", "model-api", None, "Shorten"),
        ([], Ending.FAILED, "openai.APIConnectionError: Connection error.", "model-api", None, "status page"),
        ([BROKEN], Ending.FINISHED, "", "unanswered", "get", "API key"),
        ([BROKEN, reply(" ")], Ending.FINISHED, "", "unanswered", "get", "API key"),
    ],
)
def test_a_failed_run_gets_the_fix_for_its_kind_of_error(steps, ending, error, cause, tool, fix):
    (found,) = findings(timed(user("Get it."), steps, ending=ending, error=error), "failed-run")
    assert (found.severity, found.cause, found.tool) == ("alert", cause, tool)
    assert fix in found.fixes[0]


@pytest.mark.parametrize(
    "healthy",
    [
        run(BROKEN, reply("I could not get it.")),
        run(BROKEN, reply(None)),
        run(ModelTurn(error="429"), reply("Hello.")),
        run(FOUND),
        run(BROKEN, ending=Ending.PAUSED),
        run(BROKEN, ending=Ending.CAPPED),
        run(BROKEN, ending=Ending.RUNNING),
        run(BROKEN, gaps=["attributes were dropped"]),
    ],
)
def test_a_run_that_answered_or_may_have_did_not_fail(healthy):
    assert findings(healthy, "failed-run") == []


def test_a_cancelled_run_is_a_note():
    assert findings(run(FOUND, ending=Ending.FAILED, error="CancelledError"), "failed-run")[0].severity == "note"
