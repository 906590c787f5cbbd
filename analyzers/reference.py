"""Prints docs/checks.md: `python -m analyzers.reference > docs/checks.md`."""

from inspect import cleandoc
from typing import get_args

from analyzers.checks import CHECKS
from analyzers.diagnosis import Family

_INTRODUCTION = """\
# Checks

<!-- Generated from the checks' docstrings: python -m analyzers.reference > docs/checks.md -->

Each check is a fixed reading of the trace, with no model call. An **alert** goes to Slack. A **note** shows only in
`/agentrun` and the digest. A finding alerts unless its entry says otherwise. When a run has several, the one that
explains the others leads. When a trace lacks what a check needs, the diagnosis lists that check as not checked.

Names such as `loop_calls` are settings, which can be set for each agent. `disabled_checks` turns a check off.
"""


def reference() -> str:
    families = {family: [check for check in CHECKS if check.family == family] for family in get_args(Family)}
    index = ["| Family | Checks |", "|---|---|"]
    entries = []
    for family, checks in families.items():
        index.append(f"| {family} | {', '.join(f'[`{check.name}`](#{check.name})' for check in checks)} |")
        entries.append(f"## The {family} family\n")
        entries += [f"### {check.name}\n\n{cleandoc(check.find.__doc__ or '')}\n" for check in checks]
    return "\n".join([_INTRODUCTION, *index, "", *entries])


if __name__ == "__main__":
    print(reference(), end="")
