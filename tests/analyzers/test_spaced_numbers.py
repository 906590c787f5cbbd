"""Numbers whose thousands are set apart by spaces."""

import pytest

from tests.support.runs import call, findings, reply, run, user


def flagged(result, answer):
    steps = user("How much is it?"), call("get_invoice", {}, result), reply(answer)
    return [value for finding in findings(run(*steps), "ungrounded-value") for value in finding.values]


@pytest.mark.parametrize("source", [13535.84, "13 535.84", "13 535,84", "13\u00a0535,84", "13\u202f535.84"])
@pytest.mark.parametrize("amount", ["13 535.84 SEK", "€13 535.84", "EUR 13 535,84", "13 535.84 kr", "$13,535.84"])
def test_thousands_may_be_set_apart_by_spaces(source, amount):
    assert flagged({"total": source}, f"The total is {amount}.") == []


def test_a_wrong_amount_with_spaces_is_quoted_whole():
    assert flagged({"total": 535.84}, "The total is 13 535.84 SEK.") == ["13 535.84 SEK"]


def test_columns_of_numbers_are_still_read_one_by_one():
    assert flagged("qty price\n7 535.84", "The price is $535.8.") == []
