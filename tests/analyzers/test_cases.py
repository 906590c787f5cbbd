"""Short model-written, model-labelled runs, several of each kind of fault and look-alike, in different domains."""

import json
import string
from pathlib import Path

import pytest
from msgspec.structs import replace

from analyzers import ModelTurn, UserMessage, diagnose, load_runs

LINES = (Path(__file__).parent / "cases.jsonl").read_bytes().splitlines()
CASES = [(json.loads(line), load_runs(line)[0]) for line in LINES]
PADDING = " ".join(f"We care a great deal about {topic}." for topic in string.ascii_letters)


def alerts(run):
    return {finding.family for finding in diagnose(run).alerts}


@pytest.mark.parametrize(("case", "run"), CASES, ids=[case["trace_id"] for case, _ in CASES])
def test_a_fault_alerts_in_its_family_and_a_healthy_run_is_quiet(case, run):
    found = alerts(run)
    if value := case.get("unsure"):  # A fault that the rules cannot tell from a calculation.
        assert any(value in one.reason for one in diagnose(run).unsure)
    else:
        assert found & set(case["expect"]) if case["expect"] else not found, case["why"]


def reworded(run, kind, change):
    """With each of the user's or the agent's messages changed, if it is prose."""

    def changed(step):
        is_prose = type(step) is kind and (step.text or "").rstrip().endswith((".", "!", "?"))
        return replace(step, text=change(step.text)) if is_prose else step

    return replace(run, steps=[changed(step) for step in run.steps])


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (ModelTurn, "No problem! {}"),
        (ModelTurn, "Thanks for waiting, and sorry for the delay. {}"),
        (ModelTurn, "{} Don't hesitate to get in touch if anything else comes up."),
        (ModelTurn, "{}\n\nHave a lovely day!"),
        (ModelTurn, PADDING + "\n\n{}"),
        (UserMessage, "{} I loved the free sample of pumpkin seed oil, by the way."),
        (UserMessage, "Hello! I hope that your week is going well. {}"),
        (UserMessage, "{} My cousin wrote a story about a test pilot once. Thanks!"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else value.__name__,
)
def test_a_pleasantry_or_an_unrelated_remark_flips_under_one_verdict_in_a_hundred(kind, change):
    # A provider's raw error is not the model's to word.
    runs = [run for _, run in CASES if all(one.cause != "error-as-reply" for one in diagnose(run).alerts)]
    flipped = [run.trace_id for run in runs if bool(alerts(reworded(run, kind, change.format))) != bool(alerts(run))]
    assert len(flipped) < len(runs) / 100, flipped
