"""The arguments that came from nowhere."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.actions import action_of, fields, is_write, name_words, subject_of
from analyzers.evidence.arithmetic import follows, may_follow
from analyzers.evidence.english import stem
from analyzers.evidence.failures import Failure, empties, failures
from analyzers.evidence.ledger import ledger
from analyzers.evidence.own_input import ID_FIELDS
from analyzers.evidence.quantities import quantities
from analyzers.evidence.replies import call_positions
from analyzers.evidence.sources import blind_at, sources
from analyzers.evidence.spellings import locate
from analyzers.evidence.values import EMAIL
from analyzers.run import ToolCall

Sort = Literal["placeholder", "id", "address", "path", "amount", "option"]

_LONGEST = 200  # A longer argument is a text that the agent wrote.
_MOST = 30  # Enough to make the case. Each costs a search of every source.
_AMOUNT_FIELDS = frozenset(("amount", "price", "total", "cost", "fee", "refund", "salary", "cents"))
_PATH_FIELDS = frozenset(("path", "file", "filename", "filepath", "dir", "directory", "folder", "url", "uri"))
_TEXT_FIELDS = frozenset(
    ("body", "text", "content", "html", "template", "pattern", "regex", "selector", "old", "new", "str", "code")
)
_MINTED = frozenset(
    ("idempotency", "request", "correlation", "trace", "nonce", "call", "line", "page", "step", "thought", "tab")
)
_EMAIL = re.compile(EMAIL)
_PLACEHOLDER = re.compile(
    r"<[a-z][\w' -]*[_ ][\w' -]+>|<\w*(?:id|name|email|address|date)>|\{\{? ?[a-z_][\w.\[\] ]*\}\}?|\$\{[\w.]+\}"
    r"|\[(?:insert|your|enter|\w+[ _](?:id|name|email|address))[\w' ]*\]|(?:your|insert|enter|replace)[_-][\w-]+|\w+[_-]here"
    r"|placeholder\w*|\w+_placeholder|x{3,}|/?path/to/.*"
)
_NO_VALUE = ("", "unknown", "n/a", "tbd", "todo", "string", "id", "?", "...")
_OPAQUE_ID = re.compile(r"#?[a-z]{1,8}[-_]?\d{5,}|[a-z]{2,8}-\d{4,}|[0-9a-f]{8}-[0-9a-f-]{27}")
_OFFERS_OPTIONS = re.compile(
    r"one of|choose from|(?:valid|allowed|accepted|permitted|possible|supported) (?:\w+ )?(?:values|options|are)|enum|invalid choice",
    re.I,
)


class Guess(Struct, frozen=True):
    call: int  # Its index in `evidence.calls`.
    field: str
    value: str
    sort: Sort


@once
def guesses(evidence: Evidence) -> list[Guess]:
    """Each guessed value once for each tool and each way that its call went."""
    found: list[Guess] = []
    seen = set()
    for index, call in enumerate(evidence.calls):
        for field, value in fields(call.arguments):
            key = call.name, field, value, index in failures(evidence)
            if key not in seen and len(text := str(value).strip()) <= _LONGEST and len(found) < _MOST:
                seen.add(key)
                found += [Guess(index, field, part, sort) for part, sort in _guessed(evidence, index, field, text)]
    return found


def _guessed(evidence: Evidence, index: int, field: str, text: str) -> Iterator[tuple[str, Sort]]:
    call, position, failure = evidence.calls[index], call_positions(evidence)[index], failures(evidence).get(index)
    words, lower = name_words(field), text.lower()
    if (
        lower.startswith("[secret:")
        or not _TEXT_FIELDS.isdisjoint(words[-1:])
        and words[:1] not in (("zip",), ("postal",))
    ):
        return
    is_id = bool(words) and words[-1] in ID_FIELDS and _MINTED.isdisjoint(words)
    if _is_placeholder(lower, words, is_id, failure):
        if not text or not is_id or sources(evidence).find(lower, position) is None or _PLACEHOLDER.fullmatch(lower):
            yield text, "placeholder"
    elif blind_at(evidence, position):
        return
    elif "@" in text and text.count(" ") < 4 and "://" not in text:
        yield from (
            (address, "address")
            for address in _EMAIL.findall(text)
            if locate(evidence, "email", address, position) is None
        )
    elif is_id or (_OPAQUE_ID.fullmatch(lower) and _MINTED.isdisjoint(words) and not _is_name(call, words)):
        if _is_guessed_id(evidence, index, words, text):
            yield text, "id"
    elif not _AMOUNT_FIELDS.isdisjoint(words) and {"max", "min", "limit"}.isdisjoint(words):
        if _is_guessed_amount(evidence, position, text):
            yield text, "amount"
    elif not _PATH_FIELDS.isdisjoint(words[-1:]):
        missed = failure.kind == "not-found" if failure else action_of(call) == "remove"
        if missed and not sources(evidence).texts.holds(lower.rstrip("/").rpartition("/")[2], position):
            yield text, "path"
    elif _is_guessed_option(evidence, index, field, text):
        yield text, "option"
    elif is_write(call) and re.fullmatch(r"\d{1,5} \w+ \w+.*", text) and not {"address", "street"}.isdisjoint(words):
        if locate(evidence, "street", text, position) is None:
            yield text, "address"


def _is_placeholder(lower: str, words: tuple[str, ...], is_id: bool, failure: Failure | None) -> bool:
    if _PLACEHOLDER.fullmatch(lower):
        return True
    if not (is_id or words[-1:] in (("email",), ("recipient",))):
        return False
    return (
        bool(failure)
        if not lower
        else lower in _NO_VALUE or lower.endswith(("_id", " id", "_email", " email", "email address"))
    )


def _is_name(call: ToolCall, words: tuple[str, ...]) -> bool:
    """Whether the field names something new, or holds a search."""
    return not {"name", "title", "label", "tag", "slug", "branch", "model", "query", "q", "password"}.isdisjoint(words)


def _is_guessed_id(evidence: Evidence, index: int, words: tuple[str, ...], text: str) -> bool:
    call, position = evidence.calls[index], call_positions(evidence)[index]
    missed = index in failures(evidence) and failures(evidence)[index].kind in ("not-found", "input")
    # Words such as "me" or "primary" and small numbers are ids that anyone knows.
    if not missed and (len(text) < 3 or not any(map(str.isdigit, text))):
        return False
    own = len(words) == 1 or stem(words[0]) in subject_of(call.name) or words[0] == "new"
    if own and action_of(call) == "create" and name_words(call.name)[0] in ("create", "insert", "register"):
        return False
    kind = "phone" if "phone" in words else "id"
    return any(locate(evidence, kind, part, position) is None for part in re.split(r", ?", text) if part)


def _is_guessed_amount(evidence: Evidence, position: int, text: str) -> bool:
    if not re.fullmatch(r"\W?\d[\d,.]{0,18}", text) or locate(evidence, "amount", text, position) is not None:
        return False
    targets = [target for target in quantities(text.removesuffix(".0"))[:1] if target.value]
    targets += [
        type(target)(target.value / 100, 0.01) for target in targets if target.unit == 1 and target.value >= 100
    ]
    operands = ledger(evidence).operands(position, [], "")
    if not targets or operands is None or ledger(evidence).find(targets[-1], position) is not None:
        return False
    return not any(follows(target, operands) or may_follow(target, operands) for target in targets)


def _is_guessed_option(evidence: Evidence, index: int, field: str, text: str) -> bool:
    call, failure = evidence.calls[index], failures(evidence).get(index)
    if (allowed := _options(evidence).get((call.name, field))) is not None:
        return text.lower() not in allowed
    if not failure or not text or not _OFFERS_OPTIONS.search(failure.text) or failure.kind == "unknown-tool":
        return False
    said = failure.text.lower()
    named = text.lower() in said[: _OFFERS_OPTIONS.search(said).start()] or (
        name_words(field) and " ".join(name_words(field)) in said.replace("_", " ") and text.lower() not in said
    )
    known, position = sources(evidence).texts, call_positions(evidence)[index]
    return bool(named) and not all(stem(word) in known.before(position) for word in name_words(text))


@once
def _options(evidence: Evidence) -> dict[tuple[str, str], set[str]]:
    """The values that the tools' schemas allow, by tool and field."""
    found = {}
    for tool in evidence.run.tools or ():
        properties: Any = (tool.parameters or {}).get("properties")
        for field, schema in properties.items() if isinstance(properties, dict) else ():
            if isinstance(schema, dict) and isinstance(schema.get("enum"), list):
                found[tool.name, field] = {str(option).lower() for option in schema["enum"]}
    return found
