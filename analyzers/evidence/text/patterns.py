"""Regular expressions that are written as lists of alternatives, and compiled when first used."""

import re
from typing import Any, cast


class _OnFirstUse:
    """Most runs need few of the patterns, and compiling them all would slow every start."""

    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, method: str) -> Any:
        setattr(self, method, getattr(re.compile(self._source, self._flags), method))
        return getattr(self, method)


def either(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


def any_of(*alternatives: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _OnFirstUse("|".join(alternatives), flags))
