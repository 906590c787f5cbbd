"""Recordings and a labelled corpus that may lie beside the checkout. Tests that need them skip where they do not."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared folder")
