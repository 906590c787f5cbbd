import subprocess
import sys

from tests.support.shared import ROOT


def test_the_library_works_beside_a_package_named_bot(tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/__init__.py").write_text("")
    script = (
        "import sys, analyzers;"
        "(run,) = analyzers.load_runs(open(sys.argv[1], 'rb').read());"
        "print(analyzers.diagnose(run).lead.check)"
    )
    command = [sys.executable, "-c", script, ROOT / "bot/examples/1-loop.json"]

    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout == "loop\n"
