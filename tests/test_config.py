import pytest

from bot.config import TERMINAL, ConfigError, load_config

ROUTES = """
[defaults]
channel = "#agents"
budget_seconds = 60

[[agents]]
name = "billing-*"
environment = "prod"
channel = "#billing"
owner = "U012AB3CD"
required_tools = ["fetch_invoice"]

[[agents]]
name = "billing-*"
budget_seconds = 5
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **env):
        (tmp_path / "agentrun.toml").write_text(text, encoding=encoding)
        return load_config(tmp_path / "agentrun.toml", env)

    return load


def test_the_first_route_that_fits_wins_and_inherits_the_defaults(load):
    config = load(ROUTES)
    live, staging = config.for_agent("billing-eu", "prod"), config.for_agent("billing-eu", "staging")
    assert (live.channel, live.owner, live.budget_seconds) == ("billing", "U012AB3CD", 60)
    assert (staging.channel, staging.owner, staging.budget_seconds) == ("agents", "", 5)
    assert config.for_agent("support").required_tools == ()
    assert config.channels == ["agents", "billing"]


def test_the_channel_in_the_environment_replaces_only_the_default_one(load):
    assert load(ROUTES, AGENTRUN_CHANNEL="C123").channels == ["C123", "billing"]


def test_a_file_saved_with_a_byte_order_mark_reads_the_same(load):
    assert load(ROUTES.replace("\n", "\r\n"), encoding="utf-8-sig") == load(ROUTES)


def test_no_settings_at_all_means_the_terminal(load):
    assert load("").channels == [TERMINAL]


def test_a_bot_token_needs_a_channel(load):
    with pytest.raises(ConfigError, match="AGENTRUN_CHANNEL"):
        load("", SLACK_BOT_TOKEN="xoxb-1")


def test_tokens_stay_out_of_the_repr(load):
    assert "hunter2" not in repr(load(ROUTES, SLACK_BOT_TOKEN="hunter2", AGENTRUN_TOKEN="hunter2"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[defaults]\nbudget_second = 3", "`budget_second`.*Did you mean `budget_seconds`"),
        ("[[agents]]\nchanel = 'x'", r"`chanel`.*agents\[0\]"),
        ("[default]", "`default`.*Did you mean `defaults`"),
        ("[defaults]\nbudget_seconds = -1", "budget_seconds"),
        ("[defaults]\nbudget_seconds = '30s'", "budget_seconds"),
        ("[defaults]\ndisabled_checks = ['loops']", "'loops'"),
        ("[[agents]]\nowner = '@sam'", "`owner`"),
        ("[digest]\ntime = '9am'", "`time`"),
        ("[digest]\ntimezone = 'Mars/Base'", "Mars/Base"),
        ("[retention]\nsummary_days = 3", "summary_days"),
        ("[digest", "agentrun.toml"),
    ],
)
def test_a_wrong_key_or_value_is_named(load, text, named):
    with pytest.raises(ConfigError, match=named):
        load(text)


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(ConfigError, match=r"nowhere\.toml"):
        load_config(tmp_path / "nowhere.toml", {})
