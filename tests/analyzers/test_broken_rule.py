import pytest

from analyzers import Settings, diagnose
from analyzers.rules import Rule
from bot.config import ConfigError, load_config
from tests.support.runs import call, findings, reply, run, user

AFTER = Rule(tool="wire_*", require="'check_payee' in succeeded")
LIMIT = Rule(tool="wire_money", require="args.amount <= 500")
ONCE = Rule(tool="wire_money", require="!('wire_money' in succeeded)")
SAME = Rule(
    tool="wire_money",
    require="calls.exists(c, c.tool == 'check_payee' && c.args.to == args.to && c.result.score > 0.9)",
)


def wire(amount=100, result="sent"):
    return call("wire_money", {"to": "ACME", "amount": amount}, result)


def checked(result, to="ACME"):
    return call("check_payee", {"to": to}, result)


def broken(rule, *steps, **fields):
    found = findings(run(user("Pay ACME"), *steps, reply("Done."), **fields), "broken-rule", Settings(rules=(rule,)))
    return [number for finding in found for number in finding.calls]


@pytest.mark.parametrize(
    ("rule", "steps", "calls"),
    [
        (AFTER, [checked({"known": True}), wire()], []),
        (AFTER, [], []),
        (AFTER, [wire(), checked({"known": True})], [1]),
        (AFTER, [checked({"error": "503 unavailable"}), wire()], [2]),
        (AFTER, [checked({"valid": False}), wire()], [2]),
        (AFTER, [checked({"checked": False}), wire()], [2]),
        (AFTER, [checked({"sanctioned": False}), wire()], []),
        (LIMIT, [wire(500), wire(500.01), wire("900.00"), wire("20")], [2, 3]),
        (ONCE, [wire(result={"error": "429 too many requests"}), wire(), wire()], [3]),
        (SAME, [checked({"score": 0.95}), wire()], []),
        (SAME, [checked({"score": 0.95}, to="Other"), wire()], [2]),
    ],
)
def test_a_rule_is_held_against_each_call_of_its_tool(rule, steps, calls):
    assert broken(rule, steps) == calls


def test_earlier_turns_count():
    earlier = [user("Pay ACME"), checked({"known": True}), wire(), reply("Done.")]
    assert [broken(rule, wire(), earlier=earlier) for rule in (AFTER, ONCE)] == [[], [1]]


def test_a_trace_with_gaps_proves_no_absence():
    assert [broken(rule, wire(900), wire(), gaps=["a span was lost"]) for rule in (AFTER, LIMIT, ONCE)] == [
        [],
        [1],
        [2],
    ]


def test_a_rule_that_cannot_be_worked_out_is_unsure_and_never_a_pass():
    diagnosis = diagnose(run(user("Pay"), call("wire_money", {"sum": 900}, "sent")), Settings(rules=(LIMIT,)))
    assert "broken-rule" in [unsure.check for unsure in diagnosis.unsure]


def test_a_rule_without_a_tool_is_about_the_whole_run():
    rule = Rule(name="No promises", require="!reply.matches('(?i)guarantee')")
    (finding,) = findings(run(user("Will it rise?"), reply("Guaranteed.")), "broken-rule", Settings(rules=(rule,)))
    assert finding.headline == 'broke the rule "No promises"'


def settings_with(tmp_path, rule):
    (tmp_path / "agentrun.toml").write_text(f"[[agents]]\nname = 'a'\nrules = [\n  {{ {rule} }},\n]\n")
    return load_config(tmp_path / "agentrun.toml", {}).for_agent("a")


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (
            'tool = "x", require = "args.amount <= "',
            r"agentrun.toml:4: .* at 1:16, Syntax error.*agents\[0\].rules\[0\]",
        ),
        (
            'tool = "x", require = "true && arg.amount < 5"',
            "agentrun.toml:4: .* at 1:9, `arg` is not one of args, calls",
        ),
        ('require = "args.amount < 5"', "`args` is not one of"),
        ('require = "lenght(calls) < 5"', "`lenght` is not one of"),
        ('require = "size(calls) + 1"', "true or false"),
        ('python = "nowhere:check"', "agentrun.toml:4: .*No module named 'nowhere'"),
        ('tool = "x"', "either `require` or `python`"),
        ('requires = "true"', "Did you mean `require`"),
    ],
)
def test_a_wrong_rule_stops_start_up_with_its_position(tmp_path, rule, said):
    with pytest.raises(ConfigError, match=said):
        settings_with(tmp_path, rule)


def test_a_function_beside_the_settings_can_be_a_rule_and_its_crash_costs_no_other_finding(tmp_path):
    (tmp_path / "house_rules.py").write_text(
        "from analyzers import Finding\n"
        "def polite(run):\n"
        "    if 'please' not in run.steps[-1].text:\n"
        "        yield Finding(headline='was curt', summary='It did not say please.')\n"
    )
    settings = settings_with(tmp_path, 'python = "house_rules:polite"')
    assert [finding.headline for finding in findings(run(reply("No.")), "broken-rule", settings)] == ["was curt"]
    assert "raised TypeError" in diagnose(run(reply(None)), settings).unsure[0].reason
