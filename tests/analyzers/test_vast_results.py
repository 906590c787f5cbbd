"""A result too long to take apart is still a source, and still compared."""

import json

import pytest

from analyzers import diagnose
from analyzers.facts.text import VAST
from tests.support.runs import call, findings, reply, run, user

ROWS = "".join(f"row,{1000 + number % 50}.25\n" for number in range(VAST // 10))
FILE = f"{ROWS}ORD-5512094,03/05/2026 9:47 pm,48213.50,7731.4862,991200,0.0731,69999.7\n{ROWS}"


def answered(text):
    return diagnose(run(user("What is in the export?"), call("read_file", {"path": "out.csv"}, FILE), reply(text)))


@pytest.mark.parametrize(
    "value",
    ["ORD-5512094", "$48,213.50", "€48.213,50", "$7,731.49", "$9,912.00", "$70,000", "March 5, 2026", "21:47"],
)
def test_a_value_in_the_middle_of_a_vast_result_is_sourced_in_any_usual_spelling(value):
    found = answered(f"Your order has {value} on it.")
    assert (found.specifics, found.sourced_specifics, found.findings) == (1, 1, [])


@pytest.mark.parametrize("value", ["$41,000,123.75", "$2,049.50", "June 17, 2026"])
def test_what_may_follow_from_a_vast_result_is_unsure(value):
    found = answered(f"Your order has {value} on it.")
    assert (found.sourced_specifics, found.findings) == (0, [])
    assert [one.check for one in found.unsure if value in one.reason] == ["ungrounded-value"]


def test_an_id_that_a_vast_result_lacks_is_made_up():
    assert answered("Your order is ORD-7700311.").lead.values == ["ORD-7700311"]


def test_a_failure_beside_a_vast_output_is_seen():
    result = json.dumps({"stdout": json.dumps([{"id": 1}] * VAST), "stderr": "out of disk", "exit_code": 2})
    assert diagnose(run(call("shell", {"command": "./export"}, result))).failed_tool_calls == 1


@pytest.mark.parametrize(("template", "loops"), [("{rows}at 10:00:0{n}", True), ("{rows}{n} jobs left\n{rows}", False)])
def test_vast_results_are_the_same_only_if_nothing_new_is_in_them(template, loops):
    calls = [call("read_file", {"path": "out.csv"}, template.format(rows=ROWS, n=n)) for n in range(5)]
    assert bool(findings(run(user("Watch it."), calls), "loop")) == loops


def test_a_diagnosis_says_when_it_left_values_unread():
    prices = " ".join(f"${number}.10" for number in range(1, 1100))
    found = diagnose(run(user("List the prices."), call("get_prices", {}, prices), reply(f"{prices} ORD-7700311")))
    assert "ungrounded-value: only 1,000 of the replies' values were read" in found.not_checked
    assert found.specifics is None


def test_a_vast_question_is_a_source_throughout_and_a_vast_reply_is_said_to_be_read_in_part():
    found = diagnose(run(user(f"Which order is this?\n{FILE}"), reply(f"ORD-5512094.\n{'No more. ' * VAST}")))
    assert [finding.check for finding in found.findings if finding.family != "loop"] == []
    assert "ungrounded-value: only 1 of the replies' values were read" in found.not_checked


@pytest.mark.parametrize(
    "told", ["$48,213.50", "$48,214", "$482.14", "about $48,000", "$48.2k", "$48,213.60", "$48,300"]
)
def test_a_vast_result_holds_the_same_amounts_as_a_short_one(told):
    def is_sourced(result):
        return diagnose(run(user("Sum?"), call("get_sum", {}, result), reply(f"It is {told}."))).sourced_specifics

    assert is_sourced(f"{'no figure here ' * VAST}48 213,50") == is_sourced("48 213,50")
