import pytest

from analyzers import Ending, History, PastRun, Settings
from tests.support.runs import call, findings, reply, run, user

ROOTED, ROOTLESS = [PastRun(at=0)] * 3, [PastRun(at=0, has_root=False)] * 3


def stalled(*steps, past=ROOTED, **fields):
    fields = {"ending": Ending.RUNNING, "has_root": False, "silent_seconds": 8000, **fields}
    return findings(run(user("Go on."), call("a", {}, "x"), *steps, **fields), "stalled-run", Settings(), History(past))


def test_a_run_that_fell_silent_alerts_and_names_the_call_that_never_returned():
    assert [(found.severity, found.tool) for found in stalled(call("export", {}))] == [("alert", "export")]


def test_a_root_that_is_still_open_needs_no_history():
    assert stalled(past=[], has_root=True)


def test_a_run_that_answered_and_lost_its_end_is_a_note():
    assert stalled(reply("Done."))[0].severity == "note"


@pytest.mark.parametrize(
    "change", [{"silent_seconds": 3600}, {"past": ROOTLESS}, {"past": []}, {"ending": Ending.PAUSED}]
)
def test_a_slow_step_a_sender_without_roots_and_a_pause_are_no_stall(change):
    assert stalled(**change) == []
