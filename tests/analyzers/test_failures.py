import json

import pytest

from analyzers import call_statuses, diagnose
from analyzers.facts import Facts
from tests.support.runs import call, run

TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    go()\nKeyError: 'region'"


def failure_of(result, arguments=None, **fields):
    return Facts(run(call("tool", arguments, result, **fields))).calls[0].failure


def printed_by_mcp(text, is_error=False):
    return f"meta=None content=[TextContent(type='text', text={text!r}, annotations=None)] isError={is_error}"


@pytest.mark.parametrize(
    ("result", "words", "status", "kind"),
    [
        ({"error": "no such board"}, "no such board", None, "not-found"),
        ({"error": {"code": 403, "message": "needs repo:write"}}, "needs repo:write", 403, "permission"),
        ("{'ok': False, 'error': 'invalid_auth'}", "invalid_auth", None, "auth"),
        ({"success": False, "reason": "card declined", "order": 7}, "card declined", None, "refused"),
        ({"status": 503, "body": "upstream connect error"}, "upstream connect error", 503, "unavailable"),
        ({"statusCode": 429, "message": "Slow down"}, "Slow down", 429, "rate-limit"),
        ({"status": "error", "message": "Unknown field 'mail'"}, "Unknown field 'mail'", None, "input"),
        ({"errors": [{"message": "Bad cursor"}], "data": None}, "Bad cursor", None, "other"),
        ({"isError": True, "content": [{"type": "text", "text": "disk is full"}]}, "disk is full", None, "other"),
        ({"content": [{"type": "text", "text": "Error: 401"}], "isError": False}, "401", 401, "auth"),
        ({"detail": "Not Found"}, "Not Found", None, "not-found"),
        ({"exit_code": 2, "stdout": "", "stderr": "ls: bad option"}, "ls: bad option", None, "other"),
        ([{"errorCode": "INVALID_FIELD", "message": "No such column"}], "INVALID_FIELD: No such column", None, "input"),
        ({"results": [{"source": "a.pdf", "success": False, "error": "locked"}]}, "locked", None, "other"),
        (printed_by_mcp("quota used up", is_error=True), "quota used up", None, "other"),
        (printed_by_mcp(json.dumps({"error": "it's gone"})), "it's gone", None, "other"),
        (TRACEBACK, "KeyError: 'region'", None, "other"),
        ("loading\n" * 200 + TRACEBACK, "KeyError: 'region'", None, "other"),
        ("TypeError: x is undefined\n    at run (a.js:3:1)", "TypeError: x is undefined", None, "other"),
        ("Error: getaddrinfo ENOTFOUND acme.example", "getaddrinfo ENOTFOUND acme.example", None, "address"),
        ("HTTP 502 Bad Gateway", "HTTP 502 Bad Gateway", 502, "unavailable"),
        ("404 Not Found", "404 Not Found", 404, "not-found"),
        ("Request failed with status code 400", "Request failed with status code 400", 400, "input"),
        ("Error: timed out after 500 ms", "timed out after 500 ms", None, "timeout"),
        ("Error: total is 450, but 500 was paid", "total is 450, but 500 was paid", None, "other"),
        ("Error: Unexpected token < in JSON", "Unexpected token < in JSON", None, "other"),
        ("Error: the token has expired", "the token has expired", None, "auth"),
        ("Error: invalid page token", "invalid page token", None, "input"),
        ("Unknown tool: fetch_page", "Unknown tool: fetch_page", None, "unknown-tool"),
    ],
)
def test_an_error_is_read_for_its_words_status_and_kind(result, words, status, kind):
    failure = failure_of(result)
    assert (failure.text, failure.status, failure.kind) == (words, status, kind)
    assert failure.transient == (kind in ("rate-limit", "timeout", "unavailable"))


@pytest.mark.parametrize(
    "result",
    [
        "Access denied.",
        "Sorry, I can't do that for this account.",
        "Patient not found",
        "Unauthorized",
        "The date must be in the future.",
        "Orders that have shipped cannot be cancelled.",
        "bash: jq: command not found",
        "cat: notes.txt: No such file or directory",
        "fatal: not a git repository",
        'ERROR:  relation "usr" does not exist\nLINE 1: select * from usr',
        "Error executing tool lookup: boom",
        "SQL error: near FROM",
        "<error>Nothing to click</error>",
        "<tool_use_error>String to replace is not in the file</tool_use_error>",
        "An error occurred while running the tool. Please try again.",
        "1 validation error for book\ndate\n  Field required",
        "Command lookup returned: Error: list index out of range",
        "Fehler: Kunde unbekannt",
        "Rate limit exceeded, retry in 20s",
        "Payment was declined.",
        "410 Gone",
        "remote: no access for bot.\nfatal: unable to push",
        "net::ERR_NAME_NOT_RESOLVED at https://a.example",
        "npm ERR! code E404",
        "That slot is no longer available.",
        "I'm sorry, that calendar is private.",
        "Invalid quantity: 0",
        {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "diagnostics": "bad date"}]},
        '{"error": "the reply was cut off he',
    ],
)
def test_a_failure_in_plain_words_is_one(result):
    assert failure_of(result)


@pytest.mark.parametrize(
    "result",
    [
        {"errors": 0, "warnings": 2},
        {"error": None, "data": [1]},
        {"error": "", "result": "done"},
        {"error": False},
        {"errors": [], "valid": True},
        {"service": "api", "errors": [{"message": "timeout", "count": 3}]},
        {"id": 7, "branch": "main", "commit": "ab12", "status": "failed", "error": "lint"},
        {"build": 12, "status": "failed"},
        {"level": "error", "message": "connection refused"},
        {"room": "Oak", "code": 412},
        {"title": "Login timed out", "description": "Error: 500 on submit"},
        {"data": {"user": {"id": 1}}, "errors": [{"message": "avatar is missing"}]},
        {"exit_code": 0, "stdout": "fine", "stderr": ""},
        {"exit_code": 0, "stdout": "3 files", "stderr": "warning: config not found"},
        {"status": 200, "body": "Error: is a word that this page explains"},
        [{"timestamp": "12:00", "error": "disk full"}],
        "2026-01-03 10:00:01 ERROR connection refused\n2026-01-03 10:00:02 INFO retrying",
        "[ERROR] 2026-01-03 10:00:01 connection refused",
        "ERROR: disk full\nINFO: cleaning up\nINFO: done",
        f"2026-01-03 10:00:01 worker crashed\n{TRACEBACK}",
        "Error handling in Go: a guide to wrapping errors",
        "Error rate: 0.2%",
        "Errors: 0",
        "Invalid rows: 0",
        {"resourceType": "OperationOutcome", "issue": [{"severity": "information"}]},
        "Failed: 0, Passed: 12",
        "Build finished with 0 errors",
        "Returns must be made within 30 days.",
        "Photo ID is required for pickup.",
        "Usage: 71% of 200 GB",
        "404 items are in stock",
        "Failure to pay within 30 days adds a fee of 2%. " * 6,
        "Errors in billing are refunded within a week.",
        "Unknown",
        printed_by_mcp("Error rates by region"),
    ],
)
def test_a_result_that_only_mentions_trouble_is_no_failure(result):
    assert failure_of(result) is None


def test_what_a_search_or_a_log_returns_is_not_the_tool_refusing():
    assert failure_of("Pets are not allowed in the cabin.", {"query": "pets"}) is None
    assert failure_of("ERROR: disk full\nERROR: disk full\nERROR: giving up", {"path": "/var/app.log"}) is None
    assert failure_of("Error: permission denied", {"path": "/var/app.log"})


@pytest.mark.parametrize(
    "result",
    ["", [], {}, "null", "No results found.", "0 rows", "Found 0 matches", "(0 rows)", {"items": [], "total": 0},
     "{'hits': []}", {"query": "x", "results": []}, {"message": "No tickets found"}, {"columns": ["a"], "rows": []},
     {"found": False}, {"resourceType": "Bundle", "id": "b1", "type": "searchset", "total": 0}],
)  # fmt: skip
def test_an_empty_result_is_no_failure(result):
    assert call_statuses(run(call("tool", {}, result))) == ["empty"]


def test_a_marked_call_takes_its_words_from_the_result_when_the_mark_has_none():
    assert failure_of("the board is archived", error="").text == "the board is archived"
    assert failure_of({"error": "403 Forbidden"}, error="TOOL_ERROR").status == 403
    assert failure_of(None, error=TRACEBACK).text == "KeyError: 'region'"


def test_each_call_has_a_status():
    calls = [call("a", {}, {"id": 1, "tags": []}), call("b", {}, "HTTP 403"), call("c", error=""), call("d", {})]
    assert call_statuses(run(calls)) == ["ok", "403", "error", "unknown"]


@pytest.mark.parametrize(
    "result",
    [
        "Saved. It cannot be edited after today.",
        "Board deleted. This action cannot be undone.",
        "Updated. It is no longer available to customers.",
        {"error": {"code": 0, "message": ""}},
        "Ticket(id=7, title='Login page not found', owner='Dana')",
        "<ticket><id>7</id><subject>Access denied for new hire</subject></ticket>",
        "ID: 7, Summary: Checkout timed out",
    ],
)
def test_a_receipt_or_a_record_in_gloomy_words_is_no_failure(result):
    assert failure_of(result) is None


@pytest.mark.parametrize(
    "result",
    [
        "connect ECONNREFUSED 10.0.0.4:5432",
        "HTTPSConnectionPool(host='acme.example', port=443): Max retries exceeded with url: /v1/boards",
        "Client error '401 Unauthorized' for url 'https://acme.example'",
        "timeout of 5000ms exceeded",
        "Bad credentials",
        "Gateway Timeout",
        "You exceeded your current quota, please check your plan.",
        '<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>',
        "status: error\nmessage: boom",
        '```json\n{"error": "boom"}\n```',
        {"result": {"error": "boom"}},
    ],
)
def test_what_common_clients_and_services_say_is_a_failure(result):
    assert failure_of(result)


@pytest.mark.parametrize(
    "result", ["Network error rates are normal", "status: error\nhost: db1", {"result": {"error": None}}]
)
def test_their_lookalikes_are_not(result):
    assert failure_of(result) is None


def test_reading_a_python_literal_prints_no_warning(recwarn):
    assert diagnose(run(call("read", {}, r"{'error': 'no such path C:\data'}"))).failed_tool_calls == 1
    assert not recwarn


@pytest.mark.parametrize(
    ("tool", "result", "status"),
    [
        ("reject_claim", {"status": "rejected"}, "ok"),
        ("denyRequest", "The request was denied.", "ok"),
        ("reject_claim", "Access denied.", "error"),
        ("submit_claim", {"status": "rejected"}, "error"),
        ("save", 'Warning: field "x" is not supported and was ignored. Saved.', "ok"),
    ],
)
def test_a_refusal_that_was_asked_for_and_a_warning_are_no_failures(tool, result, status):
    assert call_statuses(run(call(tool, {"id": "7"}, result))) == [status]
