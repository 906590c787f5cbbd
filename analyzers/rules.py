"""A rule that an agent's owner wrote: an expression in CEL, or a function of their own."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from analyzers.diagnosis import Finding
from analyzers.run import Run

ABOUT_THE_PAST = frozenset({"calls", "succeeded"})
_OF_A_CALL = ABOUT_THE_PAST | {"args", "result"}
_OF_A_RUN = ABOUT_THE_PAST | {"question", "reply"}
_STRING_FUNCTIONS = {"size", "contains", "startsWith", "endsWith", "matches"}
_FUNCTIONS = _STRING_FUNCTIONS | {"int", "double", "string", "timestamp", "duration"}
_BOUND = re.compile(r"\.\s*(?:all|exists|exists_one|filter|map)\s*\(\s*(\w+)")


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""  # In the owner's words. It is shown in the alert.
    tool: str = ""  # A name or a shell-style pattern. Without one, the rule is about the whole run.
    require: str = ""
    python: str = ""  # As "module:function".

    def __post_init__(self) -> None:
        if bool(self.require) == bool(self.python):
            raise ValueError("a rule needs either `require` or `python`")
        if problem := self._expression_problem() if self.require else self._function_problem():
            raise ValueError(f"the rule `{self.require or self.python}` is wrong: {problem}")

    @property
    def title(self) -> str:
        return self.name or self.require or self.python

    @property
    def function(self) -> Callable[[Run], Iterable[Finding] | None]:
        return resolve_name(self.python)  # type: ignore[no-any-return]

    @property
    def variables(self) -> set[str]:
        return set(_compiled(self.require).variables())

    def holds(self, values: dict[str, Any]) -> bool | None:
        """None if it cannot be worked out, as when it names an argument that the call lacks."""
        try:
            outcome = _compiled(self.require).execute(values)
        except MemoryError:
            raise
        except Exception:
            return None
        return outcome if isinstance(outcome, bool) else None

    def _expression_problem(self) -> str:
        try:
            program = _compiled(self.require)
        except ValueError as error:
            found = re.search(r"<input>:(\d+):(\d+): (.*?)(?: expecting.*)?$", str(error), re.MULTILINE)
            return f"at {found[1]}:{found[2]}, {found[3]}" if found else str(error)
        variables = _OF_A_CALL if self.tool else _OF_A_RUN
        functions = {name for name in program.functions() if name[0].isalpha()}
        for known, used in (variables, self.variables - {*_BOUND.findall(self.require)}), (_FUNCTIONS, functions):
            if name := min(used - known, default=""):
                at = re.search(rf"\b{name}\b", self.require)
                return f"at 1:{at.start() + 1 if at else 1}, `{name}` is not one of {', '.join(sorted(known))}"
        with suppress(Exception):  # Most rules cannot be worked out from nothing.
            if not isinstance(program.execute({"calls": [], "succeeded": [], "question": "", "reply": ""}), bool):
                return "at 1:1, it does not come out as true or false"
        return ""

    def _function_problem(self) -> str:
        try:
            return "" if callable(self.function) else "that is not a function"
        except Exception as error:
            return f"it cannot be imported ({type(error).__name__}: {error})"


@cache
def _compiled(expression: str) -> Any:
    import cel  # Late, since it takes a tenth of a second and most owners write no rule.

    return cel.compile(expression)
