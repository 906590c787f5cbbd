"""How the arguments of two calls relate: another try at the same thing, or the next item of a batch?"""

import re

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from analyzers.facts.calls import Call
from analyzers.facts.shapes import field_of
from analyzers.facts.sources import Sources
from analyzers.facts.text import words
from analyzers.lexicon.tools import POSITION_FIELD, TEXT_FIELDS

_LONGEST = 200  # Characters. Longer text is something written, not something asked for.
_INSTRUCTION = 12  # Words. A query has fewer.
_ALIKE = 60  # Percent. Below it, two inputs are different things and not two spellings.
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b1\d{9}(?=(?:\d{3})?\b)")
_DIGITS = re.compile(r"\d+")
_SQL_LITERAL = re.compile(r"'[^']*'")
_NUMBER_IN_COMMAND = re.compile(r"[ +]['\"-]?\d+(?:[, ]|$)")
_IN_A_LIST = re.compile(r"""(?:^|[,\n\0"']|\band|\bor) ?$""")


def changed(before: Call, now: Call) -> list[str]:
    """The paths that were added, dropped or given another value."""
    return sorted({path for path, _ in before.request[1] ^ now.request[1]})


def _changes(before: Call, now: Call) -> list[tuple[str, str]]:
    """Old and new values, but for positions such as a page or an offset."""
    paths = (path for path in changed(before, now) if not _is_position(now, path))
    return [(before.arguments.get(path, "")[:_LONGEST], now.arguments.get(path, "")[:_LONGEST]) for path in paths]


def _is_position(call: Call, path: str) -> bool:
    return bool(POSITION_FIELD.search(field_of(path).lower())) and call.arguments.get(path, "0").isdigit()


def may_page(call: Call) -> bool:
    """Whether it names a place in something longer, in an argument of its own or inside a command."""
    is_in_a_command = call.runs_code and bool(_NUMBER_IN_COMMAND.search(call.given[:_LONGEST]))
    return is_in_a_command or any(_is_position(call, path) for path in call.arguments)


def has_payload(call: Call) -> bool:
    """Whether it hands over text to be written, sent or run."""
    return not call.is_search and any(
        len(value) > _LONGEST
        or "\n" in value
        or (" " in value and (call.effect == "writes" or field_of(path) in TEXT_FIELDS) and not call.runs_code)
        for path, value in call.arguments.items()
    )


def is_instruction(call: Call) -> bool:
    is_a_paragraph = call.given.count(" ") >= _INSTRUCTION and "\n" not in call.given[:_LONGEST]
    return len(call.arguments) == 1 and is_a_paragraph and not (call.command or call.is_search)


def are_alike(before: Call, now: Call) -> bool:
    """Whether two calls ask for the same thing in other words or another shape."""
    if before.arguments.keys() != now.arguments.keys() or not (changes := _changes(before, now)):
        return True
    old, new = map(" ".join, zip(*changes, strict=True))
    return fuzz.token_set_ratio(old, new, processor=default_process) >= _ALIKE


def varies(call: Call, tried: list[Call]) -> bool:
    return any(are_alike(before, call) for before in tried)


def is_query(before: Call, now: Call) -> bool:
    """Whether what changed is a wording, a period or a page. Nothing to show for another host or name is an answer."""
    names_another = any(re.fullmatch(r"[^\W\d][\w./-]*", new) for _, new in _changes(before, now))
    return not names_another or (now.is_search and "pattern" not in now.arguments)


def only_counts_on(before: Call, now: Call) -> bool:
    """Whether nothing changed but the numbers in names, as from web-1 to web-2."""
    changes = _changes(before, now)
    return bool(changes) and all(
        _DIGITS.sub("", old) == _DIGITS.sub("", new) and not _MOMENT.search(new) for old, new in changes
    )


def asks_another_question(before: Call, now: Call) -> bool:
    """Whether SQL or a command names other things than before, and does not look for the same literal value."""
    if not (now.is_sql or now.runs_code):
        return False
    sought = [set(words(" ".join(_SQL_LITERAL.findall(call.given)))) for call in (before, now)]
    names = [set(words(_SQL_LITERAL.sub("", call.given))) for call in (before, now)]
    return not sought[0] & sought[1] and bool(names[0] - names[1] and names[1] - names[0])


def is_next_item(call: Call, tried: list[Call], first: Call, sources: Sources) -> bool:
    """A batch works through items that were given or found before it began. Another try makes its variation up."""
    last = tried[-1]
    if last.arguments.keys() != call.arguments.keys():
        return False
    changes = _changes(last, call)
    if changes and all(_MOMENT.search(old) and _MOMENT.search(new) for old, new in changes):
        old, new = (sorted(_MOMENT.findall(" ".join(one.arguments.values()))) for one in (last, call))
        return bool(new[0] >= old[-1] or new[-1] <= old[0])
    had = set(words(" ".join(one.given for one in tried)))
    for old_value, value in changes:
        fresh = [word for word in words(value) if word.lower() not in had]
        if not fresh or set(words(old_value.lower())) <= set(words(value.lower())):
            continue
        if " " in value and not call.runs_code:  # A phrase.
            is_known = all(_is_known(word, first, sources) for word in fresh)
            is_next = is_known and any(_is_an_item(word, first, sources) for word in fresh)
        else:
            is_next = all(_is_known(token, call, sources) for token in set(value.split()) - set(old_value.split()))
            is_next = is_next or all(_is_known(word, call, sources) and not word.isalpha() for word in fresh)
        if is_next:
            return True
    return False


def _is_known(word: str, before: Call, sources: Sources) -> bool:
    told = sources.told
    found = (told.at(offset) for offset in told.offsets(word.lower().strip("\"'"), before.position))
    return any(not source.has_failed for source in found)


def _is_an_item(word: str, first: Call, sources: Sources) -> bool:
    """A reworded query borrows from the user too, so only a name or a word in a list counts."""
    text = sources.told.text
    return not (word.isalpha() and word.islower()) or any(
        _IN_A_LIST.search(text, max(0, at - 5), at) or text[at + len(word) : at + len(word) + 1] == ","
        for at in sources.told.offsets(word, first.position)
    )
