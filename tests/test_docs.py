"""Keeps the manual in step with the product."""

import re
from collections import Counter

import click
import pytest

from analyzers import Diagnosis, Finding
from bot import config
from bot.cli import COMMANDS, main
from bot.health import Snapshot
from bot.store import outbox, reviews
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def options_of(name):
    command = main.get_command(click.Context(main), name)
    return {spelling for parameter in command.params for spelling in parameter.opts if spelling.startswith("--")}


def test_each_command_is_documented_with_exactly_its_options():
    usages = dict(re.findall(r"^## agentrun (\w+)\n\n`([^`]+)`", page("commands.md"), re.MULTILINE))
    documented = {name: set(re.findall(r"--[\w-]+", usage)) for name, usage in usages.items()}
    assert documented == {name: options_of(name) for name in COMMANDS}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_command_that_a_page_shows_exists(path):
    for name, rest in re.findall(
        r"(?:^|`|bin/)agentrun ([a-z]+)\b(?! [a-z]+ [a-z]+ )([^`\n|]*)", path.read_text(), re.MULTILINE
    ):
        assert name in COMMANDS
        assert set(re.findall(r"--[\w-]+", rest)) <= options_of(name)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in PAGES[0].read_text()] == []


def test_every_setting_is_documented():
    tables = config.Route, config.DigestConfig, config.RetentionConfig, config.IntakeConfig, config.ModelConfig
    keys = [key for table in tables for key in table.__struct_fields__]
    assert [key for key in keys if f"`{key}`" not in page("configuration.md")] == []


def test_every_variable_that_the_source_reads_is_documented():
    source = "".join(path.read_text() for path in ROOT.glob("bot/**/*.py"))
    variables = set(re.findall(r'"((?:AGENTRUN|SLACK|LANG[A-Z]+|PHOENIX)_[A-Z_]+)"', source)) - {"SLACK_CLIENT_ID"}
    assert {name for name in variables if name not in page("configuration.md") + page("sources.md")} == set()


def test_the_example_settings_load(tmp_path):
    (tmp_path / "example.toml").write_text(re.search(r"```toml\n(.+?)```", page("configuration.md"), re.DOTALL)[1])
    assert config.load_config(tmp_path / "example.toml", {}).for_agent("billing-eu", "production").budget_seconds == 30


def test_every_metric_is_documented():
    snapshot = Snapshot({}, reviews.Backlog(0, 0, 0), outbox.Unsent(0, 0, {}), [], Counter(), True, None)
    assert [metric.name for metric in snapshot.collect() if f"`{metric.name}" not in page("operations.md")] == []


def test_every_field_of_a_diagnosis_is_documented():
    fields = (*Diagnosis.__struct_fields__, *Finding.__struct_fields__)
    assert [field for field in fields if f"`{field}`" not in page("http.md")] == []
