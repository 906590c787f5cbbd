"""The ways in which a search says that it found nothing."""

import pytest

from analyzers import call_statuses
from tests.support.runs import call, run


def status_of(result):
    return call_statuses(run(call("search", {"query": "falcon"}, result)))[0]


@pytest.mark.parametrize(
    "result",
    [
        "Couldn't find any orders.",
        "Found 0 orders",
        'There are no orders for "falcon".',
        'Your search for "falcon" returned no results.',
        '🔍 No results for "falcon"',
        "<results/>",
        {"query": "falcon", "results": [], "total": 0, "page": 1, "per_page": 20},
        {"data": [], "meta": {"total": 0}},
    ],
)
def test_finding_nothing_is_neither_a_failure_nor_a_result(result):
    assert status_of(result) == "empty"


@pytest.mark.parametrize("result", ["Found 10 orders", {"results": [7], "page": 1}, "<results>7</results>"])
def test_a_result_is_not_empty(result):
    assert status_of(result) == "ok"
