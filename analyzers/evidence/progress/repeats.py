"""The terms in which progress is reported. Calls are known by their index in `evidence.calls`."""

from typing import Literal

from msgspec import Struct

MUCH_LATER = 4  # Useful calls between a call and its repeat before that looks like forgetting and not like routine.

Manner = Literal[
    "failed",  # The same failure again.
    "empty",  # Nothing found again.
    "read",  # The same call and answer, with no progress since.
    "write",  # The same write.
    "redone",  # The same call and answer, after other work.
    "reworded",  # Other arguments, the same answer.
    "overlap",  # Only pieces of earlier answers.
    "unchanged",  # The same verdict after another edit.
]


class Repeat(Struct, frozen=True):
    manner: Manner
    origin: int  # The call that first got this outcome.
    previous: int  # The last one that did.
    gap: int  # Useful calls since then.
    sure: bool  # False where an innocent reading is about as likely.


class Progress(Struct):
    """A call in none of these is routine, such as a look at the menu between two items, or was not recorded."""

    repeats: dict[int, Repeat] = {}
    useful: list[int] = []
    waits: list[int] = []  # Pauses, and polls of something pending.
