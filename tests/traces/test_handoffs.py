import pytest

from analyzers.run import Handoff
from analyzers.traces import dump_run
from tests.traces.builders import agent, answers, asks, calls, load, model, run_of, says, span, user


def handoffs(run):
    return [(step.source, step.target) for step in run.steps if isinstance(step, Handoff)]


@pytest.mark.parametrize(
    ("request_", "target"),
    [
        (asks("transfer_to_billing"), "billing"),
        (asks("transfer_back_to_supervisor"), "supervisor"),
        (asks("transfer_to_billing_agent", invoice="A-1"), "billing_agent"),
        (asks("transfer_to_agent", agent_name="billing"), "billing"),
        (asks("handoff", to_agent="billing", reason="an invoice"), "billing"),
        (asks("transfer_to_human_agents", summary="an invoice"), None),
        (asks("transfer_to_agent"), None),
        (asks("transfer_to_savings", amount=50), None),
    ],
)
def test_only_a_transfer_to_another_agent_is_a_handoff(request_, target):
    run = load({"messages": [user("Hi"), request_ | {"name": "desk"}, answers("ok"), says("Hello")]})
    assert handoffs(run) == handoffs(load(dump_run(run))) == ([("desk", target)] if target else [])
    assert len(calls(run)) == (target is None)


def test_a_transfer_that_failed_is_a_failed_call():
    run = load({"steps": [{"kind": "tool", "name": "transfer_to_billing", "error": "no such agent"}]})
    assert (handoffs(run), [call.error for call in calls(run)]) == ([], ["no such agent"])


def test_a_handoff_span_answers_the_request_whatever_its_tool_is_called():
    root = span("workflow", 0, 5)
    desk, billing = agent("desk", 0, 2, parent=root), agent("billing", 2, 4, parent=root)
    history = [user("Hi"), asks("ask_billing"), answers("ok")]
    run = run_of(
        root,
        desk,
        model(0, 1, history[:1], history[1], parent=desk),
        span("handoff to billing", 1, 2, parent=desk, attributes={"openinference.span.kind": "TOOL"}),
        billing,
        model(2, 3, history, says("Hello"), parent=billing),
    )
    assert (handoffs(run), calls(run)) == ([("desk", "billing")], [])
