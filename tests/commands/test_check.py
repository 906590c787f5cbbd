import gzip
import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.commands import check as check_command
from tests.support.server import AGENTRUN, agentrun, checks_in, clean_env, example
from tests.support.traffic import agent_run, as_protobuf


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "healthy", "loop", "slow":
        (tmp_path / f"{name}.json").write_text(json.dumps(example(name)))
    return lambda *args, **options: CliRunner().invoke(main, ["check", *args], catch_exceptions=False, **options)


def diagnoses(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_exit_status_says_whether_there_is_an_alert(check):
    assert (check("healthy.json").exit_code, check("healthy.json", "loop.json").exit_code) == (0, 1)


def test_the_text_gives_the_cause_and_the_fixes(check):
    text = " ".join(check("loop.json").stdout.split())
    assert "ALERT loop (tool): is looping on fetch_invoice" in text
    assert "[ ] Cap retries of fetch_invoice" in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"{oops", "JSON"), (b"\x1f\x8b\x08 torn", "gzip"), (b'{"messages": 1}', "messages")],
)
def test_an_unreadable_file_is_named_and_the_others_are_still_diagnosed(check, tmp_path, content, cause):
    if content:
        (tmp_path / "bad.json").write_bytes(content)
    result = check("--json", "bad.json", "loop.json")
    assert (result.exit_code, len(diagnoses(result))) == (2, 1)
    assert "bad.json" in result.stderr
    assert cause in result.stderr


def test_a_folder_is_searched_and_one_trace_is_joined_across_its_files(check, tmp_path):
    spans = agent_run(1, calls=4, looping=True)
    (tmp_path / "dump/deeper").mkdir(parents=True)
    (tmp_path / "dump/a.pb").write_bytes(as_protobuf(spans[4:]))
    (tmp_path / "dump/deeper/b.pb.gz").write_bytes(gzip.compress(as_protobuf(spans[:5])))
    (tmp_path / "dump/notes.txt").write_text("not a trace")
    (tmp_path / "dump/._a.pb").write_text("left by a Mac")
    result = check("--json", "dump")
    assert (result.exit_code, [diagnosis["tool_calls"] for diagnosis in diagnoses(result)]) == (1, [4])


def test_a_folder_without_traces_is_an_error(check, tmp_path):
    (tmp_path / "empty").mkdir()
    assert check("empty").exit_code == 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_reads_as_a_file_does(check, tmp_path, pack):
    piped = check("--json", "-", input=pack((tmp_path / "loop.json").read_bytes()))
    assert piped.stdout == check("--json", "loop.json").stdout


def test_a_file_past_the_limit_is_refused(check, tmp_path, monkeypatch):
    monkeypatch.setattr(check_command, "MAX_FILE_BYTES", 1 << 20)
    (tmp_path / "big.gz").write_bytes(gzip.compress(bytes(2 << 20)))
    assert "big.gz: over 1 MiB" in check("big.gz").stderr


def test_the_settings_file_applies(check, tmp_path):
    assert checks_in(diagnoses(check("--json", "slow.json"))[0]) == []
    (tmp_path / "agentrun.toml").write_text("[defaults]\nbudget_seconds = 10")
    assert checks_in(diagnoses(check("--json", "slow.json"))[0]) == ["slow-run"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_trace_cannot_drive_the_terminal_or_show_its_secrets(check, options):
    run = json.dumps(example("loop", agent="a\x1b]0;title\x07\x9b2J")).replace("403 ", "403 password=Tr0ub4dor3x ")
    output = check(*options, "-", input=run, color=False).stdout
    assert "fetch_invoice" in output
    assert not [part for part in ("\x1b", "\x07", "\x9b", "Tr0ub4dor3x") if part in output]


@pytest.mark.parametrize(("name", "status"), [("healthy", 0), ("loop", 1)])
def test_a_reader_that_leaves_early_changes_no_exit_status(check, name, status):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        command = [AGENTRUN, "check", f"{name}.json"]
        result = subprocess.run(command, env=clean_env(), stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (status, b"")


def test_text_that_the_locale_cannot_show_is_replaced(tmp_path):
    run = json.dumps(example("healthy", agent="客服-bot"))
    result = agentrun("check", "-", cwd=tmp_path, env={"PYTHONIOENCODING": "latin-1"}, input=run)
    assert (result.returncode, result.stdout[:6]) == (0, "??-bot")


def test_one_runs_secret_stays_in_another_runs_text(check):
    named = example("healthy", trace_id="a", metadata={"password": "fetch_invoice"})
    output = check("--json", "-", input=json.dumps([named, example("loop", trace_id="b")])).stdout
    assert "is looping on fetch_invoice" in output


def test_progress_is_shown_on_a_terminal_only(check, tmp_path):
    (tmp_path / "many.json").write_text(json.dumps([example("healthy", trace_id=f"t{n}") for n in range(30)]))
    screen, terminal = pty.openpty()
    command = [AGENTRUN, "check", "--json", "many.json"]
    shown = subprocess.run(command, env=clean_env(), stdout=subprocess.PIPE, stderr=terminal, text=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as stream:
        assert b"1/30" in stream.read(4096)
    piped = check("--json", "many.json")
    assert (piped.stdout, piped.stderr) == (shown.stdout, "")
