import pytest

from analyzers import History, PastRun, Settings, diagnose
from analyzers.prices import Price
from tests.support.runs import call, findings, reply, run, turn, user


def using(tokens, model="gpt-4o", **fields):
    return run(user("Go"), reply("Done.", model=model, input_tokens=tokens, output_tokens=100, **fields))


def after(*tokens):
    return History([PastRun(0, tokens=used) for used in tokens])


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-4o-2024-08-06", "openai/gpt-4o", "openai:gpt-4o"])
def test_dollars_come_from_the_price_list_where_the_trace_gives_none(model):
    assert diagnose(using(1000, model)).cost == pytest.approx(0.0035)


def test_bedrocks_names_have_prices_and_an_unknown_model_has_none():
    assert diagnose(using(1000, "us.anthropic.claude-sonnet-4-20250514-v1:0")).cost == pytest.approx(0.0045, rel=0.11)
    assert diagnose(using(1000, "our-own-model")).cost is None


def test_a_long_input_is_priced_at_its_tier():
    short, long = (diagnose(using(tokens, "claude-sonnet-4-5")).cost for tokens in (200_000, 200_001))
    assert long > 1.9 * short


def test_the_owners_price_comes_before_the_traces_and_that_before_the_lists():
    own = Settings(prices={"gpt-*": Price(1, 10)})
    assert [diagnose(using(1000, cost=5), settings).cost for settings in (own, Settings())] == [0.002, 5]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (Settings(budget_tokens=50_000), "a budget of 50,000 tokens"),
        (Settings(budget_dollars=0.2), "a budget of $0.20"),
    ],
)
def test_a_broken_budget_alerts(settings, said):
    (finding,) = findings(using(100_000), "costly-run", settings)
    assert (finding.severity, finding.cause, finding.headline) == ("alert", "large-input", "spent $0.25 on one run")
    assert said in finding.summary
    assert not findings(using(40_000), "costly-run", settings)


def test_a_budget_in_dollars_is_not_checked_without_a_price():
    assert "costly-run" in " ".join(diagnose(using(9, "our-own-model"), Settings(budget_dollars=1)).not_checked)


@pytest.mark.parametrize(
    ("tokens", "history", "severities"),
    [
        (900_000, after(1500, 1600, 1700), ["alert"]),
        (90_000, after(1500, 1600, 1700), ["note"]),
        (5000, after(1500, 1600, 1700), []),
        (900_000, after(1600), []),
        (900_000, after(*[2000] * 8, 400_000, 500_000), ["note"]),
    ],
)
def test_without_a_budget_it_is_held_to_the_agents_usual(tokens, history, severities):
    assert [finding.severity for finding in findings(using(tokens), "costly-run", Settings(), history)] == severities


def test_it_says_what_used_them():
    pages = [[turn(input_tokens=page * 9000), call("list_rows", {"page": page}, f"row {page}")] for page in range(20)]
    (finding,) = findings(run(user("Sum it"), pages, reply("Done.")), "costly-run", Settings(budget_tokens=10**5))
    assert "21 turns each read the growing history again, with 20 calls of list_rows" in finding.summary
