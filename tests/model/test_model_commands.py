"""The call, through `check` and `doctor`."""

import asyncio
import json
import time

import pytest

from analyzers import diagnose, load_runs
from bot.config import ConfigError, load_config
from bot.review.model.client import Model
from bot.review.model.questions import question_about
from tests.support.model import FALSE, TRUE, FakeModel, answer, claim, returns, sensible
from tests.support.server import agentrun, checks_in

KEY = "sk-ant-api03-" + "Qw7Zx9Lm2Pv4Rt6Yb8Nc1Hd3Jf5Kg0Ae" * 3
REFUSALS = {
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    "max_completion_tokens": '{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}',
    "response_format": "This model does not support the type json_schema",
}


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model


def check(folder, env, *runs, settings=""):
    (folder / "agentrun.toml").write_text(settings)
    result = agentrun("check", "--json", "-", cwd=folder, env=env, input="\n".join(map(json.dumps, runs)))
    return [json.loads(line) for line in result.stdout.splitlines()], result


def ask(env, times=1, seconds=5):
    config = load_config(env=env)
    (run,) = load_runs(json.dumps(returns()).encode())
    client, question = Model(config.model, seconds), question_about(run, diagnose(run), config)
    return [asyncio.run(client.ask(question)) for _ in range(times)][-1]


def test_check_alerts_on_what_the_model_shows_and_says_what_it_spent(model, tmp_path):
    (false, true), result = check(tmp_path, model.env(), returns("a"), returns("b", TRUE))
    assert (checks_in(false), true["findings"], true["unsure"]) == (["unsupported-answer"], [], [])
    assert (result.returncode, result.stderr) == (1, "The model read 2 runs, for 2,000 tokens.\n")


def test_it_is_off_without_both_variables_and_borrows_no_key(model):
    others = {"OPENAI_API_KEY": "other", "OPENAI_BASE_URL": model.url, "AGENTRUN_TOKEN": "ours"}
    assert not load_config(env=others | {"AGENTRUN_MODEL": "judge"}).model
    assert not load_config(env=others | {"AGENTRUN_MODEL_URL": model.url}).model
    ask(others | model.env())
    ask(model.env() | {"AGENTRUN_MODEL_KEY": "mine", "AGENTRUN_MODEL_URL": f"{model.url}/?api-version=1"})
    assert [headers.get("Authorization") for headers in model.headers] == [None, "Bearer mine"]
    assert model.paths == ["/v1/chat/completions", "/v1/chat/completions?api-version=1"]


@pytest.mark.parametrize(
    "bad", [{"AGENTRUN_MODEL_URL": "localhost"}, {"AGENTRUN_MODEL_URL": "http://[::1"}, {"AGENTRUN_MODEL_KEY": "a\nb"}]
)
def test_a_wrong_variable_is_named(model, bad):
    with pytest.raises(ConfigError, match=next(iter(bad))):
        load_config(env=model.env() | bad)


def test_what_leaves_is_stripped_and_masked_and_nothing_of_hidden_agents(model, tmp_path):
    settings = '[[agents]]\nname = "clinic"\nshow_content = false\n[[agents]]\nname = "legal"\nask_model = false'
    personal = returns("a", question=f"I am ada@example.org, my key is {KEY}", user_id="user-ada")
    check(tmp_path, model.env(), personal, returns("b", agent="clinic"), returns("c", agent="legal"), settings=settings)
    (sent,) = map(json.dumps, model.requests)
    assert [part for part in ("ada@", KEY[10:30], "user-ada", "[email:", "[secret:") if part in sent] == [
        "[email:",
        "[secret:",
    ]


def test_a_run_always_makes_the_same_request(model, tmp_path):
    personal = returns(question=f"Tell ada@example.org, bo@example.org and ada@example.org of [id:1234] and {KEY}")
    for _ in range(2):
        check(tmp_path, model.env(), personal)
    assert model.requests[0] == model.requests[1]
    assert "[email:x1], [email:x2] and [email:x1] of [id:1234] and [secret:x3]" in model.seen[0]


def test_watches_come_from_the_settings(model, tmp_path):
    leaving = returns(reply=TRUE, question="Take it back or I am cancelling.")
    (diagnosis,), _ = check(tmp_path, model.env(), leaving, settings='[defaults]\nwatches = ["Will they leave?"]')
    assert checks_in(diagnosis) == ["watch"]
    assert "2. Will they leave?" in model.requests[0]["messages"][0]["content"]


def test_check_stops_at_a_budget_that_was_set(model, tmp_path):
    runs = [returns(f"t{number}") for number in range(9)]
    diagnoses, _ = check(tmp_path, model.env(), *runs, settings="[model]\ndaily_tokens = 1000")
    assert len(model.requests) == 1
    assert "`daily_tokens` is spent" in diagnoses[-1]["not_checked"][-1]


def test_check_waits_out_a_rate_limit_and_gives_up_on_a_model_that_is_down(model, tmp_path):
    model.respond = lambda request: (429, "", ("Retry-After", "1")) if len(model.requests) == 1 else sensible(request)
    assert checks_in(check(tmp_path, model.env(), returns())[0][0]) == ["unsupported-answer"]
    model.respond = lambda _: (503, "")
    diagnoses, result = check(tmp_path, model.env(), *(returns(f"t{number}") for number in range(50)))
    assert {diagnosis["not_checked"][-1] for diagnosis in diagnoses} == {"the model's checks: it answered HTTP 503"}
    assert len(model.requests) < 30
    assert (result.returncode, "left 50 not checked" in result.stderr) == (0, True)


def test_an_option_that_the_server_refuses_is_left_out_from_then_on(model):
    model.respond = lambda request: next(((400, REFUSALS[key]) for key in request if key in REFUSALS), None) or answer()
    assert ask(model.env(), times=2).opinion
    assert len(model.requests) == len(REFUSALS) + 2
    assert set(model.requests[-1]) == {"model", "messages", "max_tokens"}


@pytest.mark.parametrize(
    ("response", "trouble", "is_down"),
    [
        ((401, f"Incorrect key {KEY}"), "check AGENTRUN_MODEL_KEY", True),
        ((307, "", ("Location", "/elsewhere")), "HTTP 307", True),
        ((400, "max_completion_tokens is too large for the context length"), "HTTP 400", False),
        ((200, "<html>"), "not of the form", False),
        ((200, '{"choices": []}'), "not of the form", False),
        ((200, '{"choices": [{"message": {"content": null}}]}'), "not of the form", False),
        (answer(claim(source="Pigs fly")), "none of its verdicts", False),
        ("la " * 1_000_000, "not of the form", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_trouble_is_told_in_our_own_words(model, response, trouble, is_down):
    model.respond = lambda _: response
    outcome = ask(model.env())
    assert (outcome.opinion, outcome.is_down, len(model.requests)) == (None, is_down, 1)
    assert trouble in outcome.trouble
    assert KEY not in outcome.trouble


def test_a_slow_answer_may_have_been_paid_for_but_a_closed_port_was_not(model):
    model.respond = lambda _: time.sleep(1) or answer()
    slow = ask(model.env(), seconds=0.4)
    assert (slow.trouble, slow.tokens > 0, slow.is_down) == ("it gave no answer within 0.4 s", True, False)
    with FakeModel() as gone:
        pass
    assert ask(gone.env())[1:4] == (0, "it cannot be reached; check AGENTRUN_MODEL_URL", True)


@pytest.mark.parametrize(
    ("respond", "line"),
    [
        (sensible, "✓ Model judge – told a false reply from a true one"),
        (lambda _: answer(), "✗ Model judge – it answers, but missed a plainly false reply"),
        (
            lambda request: answer(claim(FALSE if FALSE in str(request) else TRUE)),
            "✗ Model judge – it answers, but faulted a true reply",
        ),
        (lambda _: (404, ""), "✗ Model judge – it answered HTTP 404 (check AGENTRUN_MODEL and AGENTRUN_MODEL_URL)"),
    ],
)
def test_doctor_tries_the_model(model, tmp_path, respond, line):
    model.respond = respond
    assert line in agentrun("doctor", cwd=tmp_path, env=model.env()).stdout


def test_doctor_tells_of_half_a_set_up(tmp_path):
    assert "needs both" in agentrun("doctor", cwd=tmp_path, env={"AGENTRUN_MODEL": "judge"}).stdout
