import pytest

from analyzers import History, Passage, PastRun, Retrieval, Settings, Tool, diagnose
from tests.support.runs import call, findings, reply, run, timed, user

TOOLS = [Tool("get_workflow_runs"), Tool("get_run_logs"), Tool("get_weather")]
ASK = user("Why is CI failing?")
MADE_UP = reply("Run 5130760280 failed on feat/retry-webhooks after the upgrade to v4.11.3.")


def history(*tool_calls):
    return History([PastRun(at=0, tool_calls=number) for number in tool_calls])


@pytest.mark.parametrize("build", [run, timed])
def test_specifics_without_a_call_alert_once_and_are_listed(build):
    [finding] = diagnose(build(ASK, MADE_UP, tools=TOOLS)).alerts
    assert (finding.check, finding.values) == ("no-tools", ["5130760280", "feat/retry-webhooks", "v4.11.3"])
    assert any("You must call get_workflow_runs" in fix for fix in finding.fixes)


def test_figures_alone_count_when_there_is_a_tool_for_the_very_question():
    built = run(user("What's the weather in Oslo?"), reply("It is 22°C with 65% humidity."), tools=TOOLS)
    assert findings(built, "no-tools")


@pytest.mark.parametrize(
    ("fields", "past", "check"),
    [
        ({}, history(2, 1, 3, 0, 2, 1), "no-tools"),
        ({"tools": []}, history(2, 1, 3, 1, 2), "no-tools"),
        ({"instructions": "Use the tools to diagnose builds."}, History(), "no-tools"),
        ({}, history(2, 0, 0, 0, 2, 1), "ungrounded-value"),
        ({}, history(2, 1), "ungrounded-value"),
    ],
)
def test_where_no_tools_are_listed_the_history_or_the_prompt_may_show_them(fields, past, check):
    assert [finding.check for finding in diagnose(run(ASK, MADE_UP, **fields), Settings(), past).alerts] == [check]


@pytest.mark.parametrize(
    "built",
    [
        run(user("Hi!"), reply("Hello! How can I help?"), tools=TOOLS),
        run(ASK, reply("Which run do you mean? An id looks like 5130760280."), tools=TOOLS),
        run(user("When does water boil?"), reply("At 100°C (212°F), under 101.3 kPa."), tools=TOOLS),
        run(user("What is 15% of $240?"), reply("That is $36, which leaves $204."), tools=TOOLS),
        run(user("Who made Python?"), reply("Guido released 0.9.0 on February 20, 1991."), tools=TOOLS),
        run(
            user("What is a workflow run?"),
            reply("One execution of a workflow. Its logs are kept 90 days."),
            tools=TOOLS,
        ),
        run(ASK, MADE_UP, tools=TOOLS, instructions=f"Known outage: {MADE_UP.text}"),
        run(ASK, MADE_UP, tools=TOOLS, earlier=[user("CI?"), call("get_run_logs", {}, MADE_UP.text)]),
        run(ASK, Retrieval(name="kb", passages=[Passage(MADE_UP.text, 0.9)]), MADE_UP, tools=TOOLS),
    ],
)
def test_an_answer_that_needed_no_tool_stays_quiet(built):
    assert diagnose(built).alerts == []


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("Diagnose failed builds. When you have enough information, answer.", "When you have enough information"),
        ("Diagnose failed builds. First list the runs, then read the logs.", "First list the runs, then read the logs"),
    ],
)
def test_the_prompts_loophole_is_quoted_in_private_only(prompt, words):
    [finding] = findings(run(ASK, MADE_UP, tools=TOOLS, instructions=prompt), "no-tools")
    assert words in finding.private[0]
    assert words not in " ".join([finding.summary, *finding.fixes])


def test_a_run_without_its_reply_is_not_checked():
    assert any("no-tools" in line for line in diagnose(timed(reply(None), tools=TOOLS)).not_checked)


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"])
def test_the_escape_hatch_is_found_in_a_prompt_pasted_from_a_document(space):
    prompt = "When you have enough information, answer.".replace(" ", space)
    steps = user("What shipped?"), reply("Order WEB-48213 shipped on 2026-03-04 with tracking number JD6172818417.")
    (finding,) = findings(run(*steps, instructions=prompt, tools=[Tool("get_order")]), "no-tools")
    assert "escape hatch" in finding.fixes[0]


@pytest.mark.parametrize(
    ("text", "tokens", "alerts"),
    [
        ("Builds 9293961357 and 8364082305 failed.", 600, True),
        ("Builds 9293961357 and 8364082305 failed.", 6000, False),
        ("Build 9293961357 failed.", 600, False),
    ],
)
def test_only_a_short_prompt_that_was_not_recorded_is_ruled_out_as_a_source(text, tokens, alerts):
    steps = user("Why is it red?"), reply(text, input_tokens=tokens)
    assert bool(findings(run(*steps, tools=[Tool("list_builds")], instructions=None, spans=2), "no-tools")) == alerts


def test_a_value_that_the_alert_lists_is_not_also_unsure():
    diagnosis = diagnose(run(ASK, reply(f"{MADE_UP.text} Pipeline #48213 passed."), tools=TOOLS))
    assert "#48213" in diagnosis.lead.values
    assert not diagnosis.unsure
