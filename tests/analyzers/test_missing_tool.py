import pytest

from analyzers import Ending, Retrieval, Settings, Tool
from tests.support.runs import call, findings, reply, run, user

TOOLS = [Tool("get_order"), Tool("check_stock"), Tool("search")]
REQUIRED = Settings(required_tools=("check_stock",))


def missing(instructions, *steps, settings=Settings(), **fields):  # noqa: B008
    one = run(
        user("Hi"),
        call("get_order", {}, "an order"),
        *steps,
        reply("Hi."),
        instructions=instructions,
        **{"tools": TOOLS, **fields},
    )
    return [(found.tool, found.cause, found.severity) for found in findings(one, "missing-tool", settings)]


@pytest.mark.parametrize(
    ("instructions", "tool", "cause"),
    [
        ("Always call check_stock before you answer.", "check_stock", "never-called"),
        ("First use the `search` tool. Then reply.", "search", "never-called"),
        ("Verify availability with check_stock.", "check_stock", "never-called"),
        ("Use send_email to confirm the order.", "send_email", "not-attached"),
        ("When a refund is due, call issueRefund.", "issueRefund", "not-attached"),
    ],
)
def test_a_tool_that_the_instructions_call_for_is_a_note(instructions, tool, cause):
    assert missing(instructions) == [(tool, cause, "note")]


@pytest.mark.parametrize(
    "instructions",
    [
        "You have these tools: get_order, check_stock, search.",
        "Tools:\n- check_stock: says what is left",
        "Call check_stock only if the user asks about stock.",
        "You can use check_stock.",
        "Never call delete_order.",
        "Use order_id to find the order. Use plain words. Call get_order first.",
        "Use search terms that the user gave.",
    ],
)
def test_a_tool_that_is_listed_forbidden_or_optional_is_not_missed(instructions):
    assert missing(instructions) == []


def test_a_required_tool_alerts():
    assert missing("", settings=REQUIRED) == [("check_stock", "never-called", "alert")]
    assert missing("", settings=REQUIRED, tools=TOOLS[:1]) == [("check_stock", "not-attached", "alert")]


def test_a_required_tool_is_not_missed_if_it_ran_in_any_form_or_the_run_was_cut_short():
    assert missing("", call("check_stock", {}, "3"), settings=REQUIRED) == []
    assert missing("", Retrieval(name="check_stock"), settings=REQUIRED) == []
    assert missing("", settings=REQUIRED, earlier=[call("check_stock", {}, "3")]) == []
    assert missing("", settings=REQUIRED, ending=Ending.PAUSED) == []


def test_a_call_to_a_tool_that_does_not_exist_suggests_the_one_that_was_meant():
    (found,) = findings(
        run(call("get_orders", {}, "Unknown tool: get_orders"), reply("No luck."), tools=TOOLS), "missing-tool"
    )
    assert (found.cause, found.severity, found.calls) == ("unknown", "note", [1])
    assert "meant get_order," in found.fixes[0]


def test_a_prompt_may_leave_out_the_prefix_of_a_tools_name():
    steps = user("Is it in?"), call("mcp__shop__check_stock", {}, "3 left"), reply("Yes.")
    built = run(*steps, instructions="Always call check_stock.", tools=[Tool("mcp__shop__check_stock")])
    assert findings(built, "missing-tool") == []
