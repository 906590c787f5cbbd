import re
import subprocess
import sys

import pytest

from analyzers import CHECKS
from tests.support.shared import ROOT


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_every_check_explains_itself(check):
    assert len((check.find.__doc__ or "").split()) >= 20


def test_the_reference_is_up_to_date():
    printed = subprocess.run([sys.executable, "-m", "analyzers.reference"], capture_output=True, check=True).stdout
    assert (ROOT / "docs/checks.md").read_bytes() == printed, "run: python -m analyzers.reference > docs/checks.md"


def test_the_examples_in_the_library_page_work():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.DOTALL)
    assert any("assert" in example for example in examples)
    exec("\n".join(examples), {})
