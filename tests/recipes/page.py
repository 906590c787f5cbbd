"""The recipes in docs/frameworks.md. Each is a section's code blocks, after those of the sections around it."""

import re
from dataclasses import dataclass

from tests.support.shared import ROOT

_INSTALL = ("pip install", "npm install")


@dataclass
class Recipe:
    blocks: list[tuple[str, str]]

    def code(self, *languages):
        return "\n".join(text for language, text in self.blocks if language in languages)

    def shell(self, *, installs):
        return [line for line in self.code("sh").splitlines() if line.startswith(_INSTALL) == installs]


def recipes():
    """By their headings, spelt as file names."""
    found, around = {}, []
    page = (ROOT / "docs/frameworks.md").read_text()
    for level, heading, body in re.findall(r"^(#+) ([^\n]+)\n(.*?)(?=^#+ |\Z)", page, re.MULTILINE | re.DOTALL):
        around[len(level) - 1 :] = [re.findall(r"```(\w+)\n(.*?)```", body, re.DOTALL)]
        found[re.sub(r"\W+", "_", heading.lower().replace("'s", ""))] = Recipe([b for some in around for b in some])
    return found
