"""What a call may have done, going by the verbs in its tool's name."""

import re
from functools import lru_cache
from typing import Any, Literal

from analyzers.evidence.english import stem
from analyzers.evidence.patterns import any_of
from analyzers.run import ToolCall

Action = Literal["read", "send", "create", "change", "remove", "pay", "operate", "unknown"]

_VERBS: dict[Action, str] = {
    "read": "get list search find lookup look fetch read check view show describe retrieve count calculate calculator "
    "calc"
    " think inspect verify validate analyze summarize extract grep track scrape estimate compute preview",
    "send": "send notify forward reply publish invite",
    "create": "create add insert reserve submit register buy upload save write append",
    "change": "update modify edit change set move assign reassign reschedule rename patch reset enable disable apply"
    " approve reject close resolve mark replace upgrade upsert put grant lock unlock suspend",
    "remove": "delete cancel remove revoke drop archive terminate unsubscribe destroy purge",
    "pay": "pay",
    "operate": "restart reboot rollback merge push install stop kill scale",
}
# These count only in a name that has no other verb: email_customer sends, email_search does not.
_NOUNS_TOO: dict[Action, str] = {
    "send": "email mail message post sms comment",
    "create": "book schedule place",
    "change": "exchange return",
    "pay": "refund charge transfer",
    "operate": "deploy commit",
}
_ACTION_OF_VERB = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_ACTION_OF_NOUN = {verb: action for action, verbs in _NOUNS_TOO.items() for verb in verbs.split()}
_FILLERS = frozenset(("by", "to", "for", "from", "of", "in", "and", "or", "all", "id", "tool", "api", "mcp", "run"))
_NAME_WORD = any_of(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READING_COMMAND = any_of(
    r"\s*(?:select |show |describe |explain |get$|(?:ls|cat|grep|head|tail|pwd)\b[^>|;&]*$)", flags=re.I
)
_WRITING_COMMAND = any_of(
    r"\s*(?:(?:insert into|update \S+ set|delete from|drop table) |(?:post|put|patch|delete)$)", flags=re.I
)
_DEEPEST = 6  # Levels of nested arguments to look into.


@lru_cache(maxsize=1024)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _NAME_WORD.findall(name[:200]))


@lru_cache(maxsize=1024)
def named_action(name: str) -> Action:
    words = name_words(name.rpartition(".")[2])
    if words[:2] in (("check", "in"), ("check", "out")):
        return "unknown"
    verbs = [_ACTION_OF_VERB[word] for word in words if word in _ACTION_OF_VERB]
    if "or" in words or "and" in words:
        verbs.sort(key=lambda action: action == "read")
    return next(iter(verbs or [_ACTION_OF_NOUN[word] for word in words if word in _ACTION_OF_NOUN]), "unknown")


def action_of(call: ToolCall) -> Action:
    """A tool that runs whatever it is given, such as SQL or HTTP, is judged by its arguments."""
    action = named_action(call.name)
    if action != "unknown":
        return action
    texts = [value for _, value in fields(call.arguments)]
    if any(_WRITING_COMMAND.match(text) for text in texts):
        return "change"
    return (
        "read"
        if "query" in name_words(call.name) or any(_READING_COMMAND.match(text[:500]) for text in texts)
        else "unknown"
    )


def is_write(call: ToolCall) -> bool:
    return action_of(call) not in ("read", "unknown")


@lru_cache(maxsize=1024)
def subject_of(name: str) -> frozenset[str]:
    """The stems of what a tool is about: get_order_by_id is about orders."""
    words = name_words(re.split(r"_by_|By[A-Z]", name.rpartition(".")[2])[0])
    vague = ("details", "detail", "info", "information", "data", "status", "current")
    return frozenset(stem(word) for word in words if word not in (*_ACTION_OF_VERB, *_FILLERS, *vague))


def fields(value: Any, key: str = "", depth: int = _DEEPEST) -> list[tuple[str, str]]:
    """The texts and numbers in decoded JSON, each with the name of the field that holds it."""
    items = (
        value.items()
        if isinstance(value, dict)
        else ((key, item) for item in (value if isinstance(value, list) else [value]))
    )
    found = []
    for name, item in items:
        if isinstance(item, str | float) or (type(item) is int and item.bit_length() < 128):
            found.append((str(name), str(item)))
        elif depth and isinstance(item, dict | list):
            found += fields(item, name, depth - 1)
    return found
