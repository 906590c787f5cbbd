"""What a check is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from analyzers.diagnosis import Family, Finding
from analyzers.evidence import Evidence

Finder = Callable[[Evidence], Iterable[Finding]]


class NotChecked(Exception):
    """The trace lacks what a check needs. The message says what."""


@dataclass(frozen=True)
class Check:
    name: str
    family: Family
    find: Finder  # Its docstring is the check's entry in docs/checks.md.
    while_running: bool  # Whether it can judge a run that has not ended.


def check(name: str, family: Family, *, while_running: bool = False) -> Callable[[Finder], Check]:
    return lambda find: Check(name, family, find, while_running)
