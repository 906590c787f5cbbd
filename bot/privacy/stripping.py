"""Removing a run's secrets: first those that show what they are, then the same values wherever else they stand."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from analyzers.traces import Event, Span, normal_id
from bot.privacy.evident import Evident
from bot.privacy.names import ends_in_name
from bot.privacy.recurring import Recurring
from bot.privacy.rewriting import Editor, Rewriter
from bot.privacy.unnamed import is_random

T = TypeVar("T", str, list[Span])

# Most texts are short and hold no hint of a secret, and one search clears many of them.
TEXTS_PER_SEARCH = 256
LONGEST_SHORT_TEXT = 4096
# A name is a hint only with a value after it, so each text is given one.
SEPARATOR = "=\0\n "
# Weeding out repeats takes a third as long as the search, and pays only where there is a history to repeat.
FEWEST_TO_WEED = 1024
REMEMBERED_TRACES, REMEMBERED_SECRETS, LONGEST_REMEMBERED = 2000, 32, 256


class RecentSecrets:
    """What the latest traces' earlier requests showed to be secret. It is never written anywhere."""

    def __init__(self) -> None:
        self._by_trace: OrderedDict[str, list[str]] = OrderedDict()

    def with_earlier(self, trace_id: str, found: list[str]) -> list[str]:
        secrets = list(dict.fromkeys(self._by_trace.pop(trace_id, []) + found))
        if secrets:
            self._by_trace[trace_id] = [one for one in secrets if len(one) <= LONGEST_REMEMBERED][:REMEMBERED_SECRETS]
        if len(self._by_trace) > REMEMBERED_TRACES:
            self._by_trace.popitem(last=False)
        return secrets


def strip_secrets(spans: list[Span], salt: bytes, recent: RecentSecrets | None = None) -> list[Span]:
    """The same spans with a placeholder for each secret. Those that were passed in are not changed."""
    recent = recent or RecentSecrets()
    trace_ids = {sent: normal_id(sent) for sent in {span.trace_id for span in spans}}
    traces: dict[str, list[Span]] = defaultdict(list)
    for span in spans:
        traces[trace_ids[span.trace_id]].append(span)
    stripped = {
        trace_id: iter(_stripped(trace, salt, partial(recent.with_earlier, trace_id)))
        for trace_id, trace in traces.items()
    }
    return [next(stripped[trace_ids[span.trace_id]]) for span in spans]


def strip_run(spans: list[Span], salt: bytes = b"") -> list[Span]:
    """The same for spans that are known to be one run's, whatever their traces."""
    return _stripped(spans, salt)


def scrub(text: str, salt: bytes = b"") -> str:
    """The same for one text, such as a line of the log."""
    return _stripped(text, salt)


def _stripped(content: T, salt: bytes, with_earlier: Callable[[list[str]], list[str]] = list) -> T:
    evident = Evident(salt)
    content = _Pass(evident).over(content)
    if secrets := with_earlier(evident.sought_elsewhere()):
        content = _Pass(Recurring(secrets, salt)).over(content)
    return content


class _Pass:
    """One editor's work on a run. Each distinct text is read once, and nothing is copied unless it changes."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._rewrite = Rewriter(editor).rewrite
        self._changes: dict[str, str] = {}
        self._names: set[str] = set()  # Texts that may label the value after them as a secret.
        self._random_words: set[str] = set()  # Texts that the name before them may clear.

    def over(self, content: T) -> T:
        for text in self._worth_reading(*_texts_in(content)):
            if (new := self._rewrite(text)) is not text:
                self._changes[text] = new
            if ends_in_name(text):
                self._names.add(text)
            elif is_random(text):
                self._random_words.add(text)
        changed: T = self._changed(content) if self._changes or self._names or self._random_words else content
        return changed

    def _worth_reading(self, short: list[str], long: set[str]) -> Iterator[str]:
        yield from long
        if len(short) >= FEWEST_TO_WEED:
            short = list(set(short))
        for first in range(0, len(short), TEXTS_PER_SEARCH):
            group = short[first : first + TEXTS_PER_SEARCH]
            search = self._editor.hints(SEPARATOR.join([*group, ""]))
            hint, end = search(0), -1  # A hint may start at the space before its text.
            for text in group:
                if hint is None:
                    break
                end += len(text) + len(SEPARATOR)
                if hint < end:
                    yield text
                    hint = search(end)

    def _changed(self, value: Any) -> Any:
        match value:
            case str():
                return self._changes.get(value, value)
            case dict():
                return self._changed_fields(value)
            case list():
                items = [self._item(before, item) for before, item in zip([None, *value], value, strict=False)]
                return value if items == value else items
            case Span():
                return replace(value, **{field: self._changed(getattr(value, field)) for field in _SPAN_FIELDS})
            case Event():
                return replace(value, name=self._changed(value.name), attributes=self._changed(value.attributes))
        return value

    def _changed_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        changed, before = {}, None
        for key, value in fields.items():
            name = before if key in ("value", "Value") and isinstance(before, str) else key
            is_pair = name in self._names or (isinstance(value, str) and value in self._random_words)
            new = self._as_json({name: value}).popitem()[1] if is_pair else self._changed(value)
            changed[self._changes.get(key, key)], before = new, value
        return fields if changed == fields else changed

    def _item(self, before: object, item: object) -> Any:
        is_named = isinstance(before, str) and before in self._names
        return self._as_json([before, item])[1] if is_named else self._changed(item)

    def _as_json(self, pair: Any) -> Any:
        """A name and its value are judged as they would be in a text."""
        old = msgspec.json.encode(pair).decode()
        new = self._rewrite(old)
        return pair if new is old else msgspec.json.decode(new)


_SPAN_FIELDS = ("name", "error", "attributes", "events", "resource", "scope")
_span_content = attrgetter(*_SPAN_FIELDS)


def _texts_in(content: object) -> tuple[list[str], set[str]]:
    """The short ones, keys among them, and the long ones."""
    short: list[str] = []
    long: set[str] = set()
    keys: set[str] = set()
    values: list[Any] = [content]
    for value in values:
        kind = type(value)
        if kind is str:
            if len(value) > LONGEST_SHORT_TEXT:
                long.add(value)
            else:
                short.append(value)
        elif kind is dict:
            keys.update(value)
            values += value.values()
        elif kind is list:
            values += value
        elif kind is Span:
            values += filter(None, _span_content(value))
        elif kind is Event:
            values += value.name, value.attributes
    return [*short, *keys], long
