"""What a check is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from analyzers.diagnosis import Family, Finding, Unsure
from analyzers.facts import Facts

MOST_UNSURE = 5  # For each check.

Finder = Callable[[Facts], Iterable[Finding | Unsure]]


@dataclass(frozen=True)
class Check:
    """Checks read facts and never each other. How their findings relate is declared here, and the engine applies it."""

    name: str
    family: Family
    find: Finder  # Its docstring is the check's entry in docs/checks.md.
    while_running: bool = False  # It can judge a run that has not ended.
    explains: tuple[str, ...] = ()  # Its alert leads these checks' alerts.
    causes: tuple[str, ...] = ()  # Its note is the suspected cause of these checks' alerts.
    replaces: tuple[str, ...] = ()  # Its finding says all that these checks' would.
    softens: Family | None = None  # Its finding turns this family's alerts into notes.
    only_beside_an_alert: bool = False


def check(name: str, family: Family, **relations: Any) -> Callable[[Finder], Check]:
    return lambda find: Check(name, family, find, **relations)
