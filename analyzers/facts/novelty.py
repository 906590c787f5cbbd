"""How much a result adds to those before it."""

import re
from functools import lru_cache
from itertools import filterfalse
from typing import Literal

from rapidfuzz import fuzz

from analyzers.facts.calls import Call
from analyzers.facts.errors import TRACEBACK
from analyzers.facts.once import once
from analyzers.facts.shapes import BRIEF
from analyzers.facts.text import VAST, words
from analyzers.lexicon.results import CLOCKWORK, COUNT

Likeness = Literal["same", "nearly", "different"]

_NEARLY = 0.1  # Of a long result, the share that may change while it stays the same page,
_FEW_WORDS = 0.04  # and the share of its words that may be new.
_MOST_CHANGED = 1500  # Characters. More than this is news, and is not worth reading.
_EDGES = 4  # Pieces that may be a heading, a footer or half a line.
_END_PIECES = 200
_KEPT = 32
_SHORTEST_PIECE = 8  # Characters. A shorter one may be anywhere.
_SHORTEST_VIEW = 10  # Words.
_RANDOM_ID = re.compile(r"\b(?=[a-z-]*\d)[\w-]{8,}")
_SCORE = re.compile(r"\b\d\.\d+")
_NUMBERED = re.compile(r"[\w-]*\d[\w-]*")


class _Wording:
    """A call's result, or the part of it that changed. Each is held against several others."""

    def __init__(self, call: Call, text: str) -> None:
        self.call, self._lower = call, text.lower()
        self.words = set(words(self._lower))
        self.tokens = set(call.given.split())

    @once
    def without_clockwork(self) -> list[str]:
        call, plain = self.call, CLOCKWORK.sub(" ", self._lower)
        if call.failure or (call.is_search and not call.is_sql):
            plain = (_RANDOM_ID if call.failure else _SCORE).sub(" ", plain)
        return words(plain)


class Novelty:
    """For the calls of one request."""

    def __init__(self) -> None:
        # Each result is held against the next few, and then seldom again.
        self._pieces_of, self._wording_of = lru_cache(_KEPT)(_pieces), lru_cache(_KEPT)(_Wording)
        self._first_with_piece: dict[str, Call] = {}
        self._last_with_answer: dict[tuple[str, str], Call] = {}
        self._words: set[str] = set()

    def likeness(self, before: Call, now: Call) -> Likeness:
        """Two results are the same if they differ only in clockwork and in echoes of how their calls differ."""
        if bool(before.failure) != bool(now.failure):
            return "different"
        old, new, is_same_call = _said(before), _said(now), before.request == now.request
        if old == new or (is_same_call and old.startswith(f"{new}\n")):
            return "same"
        size = len(new)
        if abs(len(old) - size) > BRIEF / 2 + size * _NEARLY:
            return "different"
        if is_long := size > BRIEF:
            had, has = self._pieces_of(before.text), self._pieces_of(now.text)
            # Another record has other pieces throughout. A search's hits may too, if each has a score.
            is_another = len(has) > 2 * max(_EDGES, len(has & had)) and not (is_same_call or now.is_search)
            if is_another or sum(map(len, has - had)) > _MOST_CHANGED:
                return "different"
            old, new = "\n".join(had - has), "\n".join(has - had)
        if 2 * len(new) < size:  # Only what changed needs reading.
            compared = _Wording(before, old), _Wording(now, new)
        else:
            compared = self._wording_of(before, _said(before)), self._wording_of(now, _said(now))
        if _differ_in_no_news(*compared) or (is_same_call and is_a_copy(before, now)):
            return "same"
        if is_long and old and len(new) <= _NEARLY * size:
            return "nearly"
        is_a_view = now.effect == "moves" and len(words(now.text[:BRIEF])) >= _SHORTEST_VIEW
        return "nearly" if is_a_view and _NUMBERED.sub("", old) == _NUMBERED.sub("", new) else "different"

    def same_outcomes(self, call: Call, latest: list[Call]) -> list[Call]:
        """Which of the tool's latest calls got this outcome too, or else an earlier one that got the very same."""
        same = [one for one in latest if (call.is_empty and one.is_empty) or self.likeness(one, call) == "same"]
        exact = self._last_with_answer.get((call.name, call.text))
        self._last_with_answer[call.name, call.text] = call
        return same or ([exact] if exact and not call.failure and not exact.failure else [])

    def origin_of_all(self, call: Call) -> Call | None:
        """If a result is made only of pieces already seen, as a shifted page is, the first call that had any."""
        if len(call.text) > VAST:
            return None
        has, seen = self._pieces_of(call.text), self._first_with_piece
        new = has.difference(seen)
        seen.update(dict.fromkeys(new, call))
        if len(new) > _EDGES or len(has) < len(new) + 3:
            return None
        origins = {seen[piece] for piece in has - new if len(piece) > _SHORTEST_PIECE}
        # What is left may be half a line, or a heading that gives the position.
        old = " ".join(origin.text for origin in origins)
        headings = " ".join(piece for piece in new if piece not in old).lower()
        if not origins or len(headings) > min(_MOST_CHANGED, 2 * _NEARLY * len(call.text)):
            return None
        known = f"{call.given} {old.lower()}"
        is_old = all(word.isdigit() or word in known for word in words(headings))
        return min(origins, key=lambda origin: origin.number) if is_old else None

    def has_new_words(self, call: Call) -> bool:
        """For results that are worded afresh each time, as a model's account of a page is."""
        if len(call.text) > VAST:
            return True
        has = set(words(call.text.lower()))
        new = has - self._words
        self._words |= new
        return len(new) > _FEW_WORDS * len(has)


def _pieces(text: str) -> frozenset[str]:
    """Its lines or, where it has none, its records or sentences. All but the ends of a vast one are a single piece."""
    if "\\" in text:
        text = text.replace("\\n", "\n")
    if text.startswith(("[", "{")):
        text = text.replace("{", "\n").replace("}", "\n")
    separator = "\n" if "\n" in text else ". "
    if len(text) <= VAST:
        return frozenset(text.split(separator))
    *head, rest = text.split(separator, _END_PIECES)
    return frozenset(head + rest.rsplit(separator, _END_PIECES))


def is_a_copy(before: Call, now: Call) -> bool:
    """Whether one request made a second thing like the first: the receipts differ, but in no count."""
    if now.failure or now.effect not in ("writes", "unknown"):
        return False
    is_a_record = now.text[:1] == "{" and len(now.given) > 2
    holds_what_it_got = is_a_record and all(value in now.text for value in now.arguments.values())
    old, new = before.text[:2000].lower(), now.text[:2000].lower()
    if not (now.effect == "writes" or holds_what_it_got) or COUNT.findall(old) != COUNT.findall(new):
        return False
    return fuzz.ratio(_NUMBERED.sub("", old), _NUMBERED.sub("", new)) >= (85 if now.effect == "writes" else 100)


def _said(call: Call) -> str:
    """An error is known by its opening. The rest quotes the input, or the code, which changes from try to try."""
    if call.failure and call.failure.text and (TRACEBACK in call.text or not call.runs_code):
        return "\n".join(call.failure.text.split("\n", 2)[:2])
    return call.text


def _differ_in_no_news(old: _Wording, new: _Wording) -> bool:
    # The words of the ids, paths and other tokens that one call has and the other has not.
    now, echoes = new.call, set(words(" ".join(old.tokens ^ new.tokens)))
    changed = old.words ^ new.words
    if changed and changed <= echoes:
        return bool(now.failure or now.is_search or new.words - changed or len(now.text) > BRIEF)
    if any(map(str.isalpha, changed - echoes)):
        return False
    had, has = ([*filterfalse(echoes.__contains__, one.without_clockwork)] for one in (old, new))
    if now.is_search or len(now.text) > BRIEF:  # Hits may come in any order, but "1 failed, 2 passed" may not.
        return sorted(had) == sorted(has)
    return had == has and bool(has or now.failure)  # With nothing else to say, the figure was the answer.
