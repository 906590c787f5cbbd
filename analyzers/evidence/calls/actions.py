"""What a call may have done, going by its tool's name or description, or else by its arguments and result."""

from functools import lru_cache
from typing import Any, Literal

from analyzers.evidence import Evidence, once
from analyzers.evidence.text.english import stem, word_set
from analyzers.evidence.text.patterns import any_of
from analyzers.run import ToolCall

Action = Literal["read", "send", "create", "change", "remove", "pay", "operate", "unknown"]

_VERBS: dict[Action, str] = {
    "read": "get list search find lookup look fetch read check view show describe retrieve count calculate calculator"
    " calc think inspect verify validate analyze summarize extract grep track scrape estimate compute preview",
    "send": "send notify forward reply publish invite",
    "create": "create add insert reserve submit register buy upload save write append",
    "change": "update modify edit change set move assign reassign reschedule rename patch reset enable disable apply"
    " approve reject close resolve mark replace upgrade upsert put grant lock unlock suspend freeze block"
    " activate deactivate renew pause reopen hide",
    "remove": "delete cancel remove revoke drop archive terminate unsubscribe destroy purge trash void discard",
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
_FILLERS = word_set("""by to for from of in on and or all an the its id tool api mcp run details detail info information
    data status current""")
_NAME_WORD = any_of(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READING_COMMAND = any_of(
    r"(?i)\s*(?:select |show |describe |explain |get$|(?:ls|cat|grep|head|tail|pwd|git (?:status|log|diff))\b[^>|;&]*$)"
)
_WRITING_COMMAND = any_of(
    r"(?i)\s*(?:insert into |update \S+ set |delete from |(?:post|put|patch|delete)$)",
    r"\s*(?:create|alter|drop) (?:\w+ )?(?:table|index|view) ",
)
_NAMESPACE = any_of(r".*(?:[./:]|__)(?=[A-Za-z])")
_QUALIFIER = any_of(r"_by_|By[A-Z]")
_RECEIPT = any_of(r"(?i)\b(sent|created|booked|updated|deleted|cancell?ed|refunded)(?:\W{1,3}true| successfully)")
_ACTION_OF_RECEIPT: dict[str, Action] = {"sen": "send", "cre": "create", "boo": "create", "upd": "change", "ref": "pay"}
_RECIPIENTS = frozenset(("to", "recipient", "recipients", "channel"))
_MESSAGES = frozenset(("body", "text", "message", "subject"))
_DESCRIBING = 4  # A description's first words say what a name would: "Cancels a pending order".
_SHORT_RESULT = 200
_DEEPEST = 6  # Levels of nested arguments to look into.


@lru_cache(maxsize=1024)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _NAME_WORD.findall(name[:200]))


@lru_cache(maxsize=1024)
def named_action(name: str) -> Action:
    words = name_words(_NAMESPACE.sub("", name[:200]))
    if words[:2] in (("check", "in"), ("check", "out")):
        return "unknown"
    verbs = [_ACTION_OF_VERB[word] for word in words if word in _ACTION_OF_VERB]
    if "or" in words or "and" in words:
        verbs.sort(key=lambda action: action == "read")
    return next(iter(verbs or [_ACTION_OF_NOUN[word] for word in words if word in _ACTION_OF_NOUN]), "unknown")


def tool_action(evidence: Evidence, name: str) -> Action:
    return named_action(_telling_names(evidence).get(name, name))


def action_of(evidence: Evidence, call: ToolCall) -> Action:
    known = _actions(evidence)
    if id(call) not in known:
        named = tool_action(evidence, call.name)
        known[id(call)] = _shown_action(call) if named == "unknown" else named
    return known[id(call)]


def is_write(evidence: Evidence, call: ToolCall) -> bool:
    return action_of(evidence, call) not in ("read", "unknown")


def subject_of(evidence: Evidence, name: str) -> frozenset[str]:
    """The stems of what a tool is about: get_order_by_id is about orders."""
    return _nouns(_telling_names(evidence).get(name, name)) - _brand(evidence)


@once
def _actions(evidence: Evidence) -> dict[int, Action]:
    """By the identity of the call. Filled as they are asked for."""
    return {}


@once
def _telling_names(evidence: Evidence) -> dict[str, str]:
    """For each tool whose name says nothing, one made of the start of its description."""
    found = {}
    for tool in evidence.run.tools or ():
        if named_action(tool.name) == "unknown" and (words := name_words(tool.description)[:_DESCRIBING]):
            verbs = (words[0], words[0].removesuffix("s"), words[0].removesuffix("es"))
            # "Returns the order" describes a lookup.
            verb = "get" if "return" in verbs else next((v for v in verbs if named_action(v) != "unknown"), None)
            if verb and not {"or", "and"} & set(words[1:2]):
                found[tool.name] = "_".join((verb, *words[1:]))
    return found


def _shown_action(call: ToolCall) -> Action:
    """For a tool that runs whatever it is given, such as SQL or HTTP, or that has a meaningless name."""
    given = fields(call.arguments)
    keys, result = {key.lower() for key, _ in given}, call.result or ""
    if any(_WRITING_COMMAND.match(text) for _, text in given):
        return "change"
    if "query" in name_words(call.name) or any(_READING_COMMAND.match(text[:500]) for _, text in given):
        return "read"
    if keys & _RECIPIENTS and keys & _MESSAGES:
        return "send"
    # A command's output may tell of one deed among many.
    if len(result) < _SHORT_RESULT and not any(" " in text for _, text in given) and (said := _RECEIPT.search(result)):
        return _ACTION_OF_RECEIPT.get(said[1][:3].lower(), "remove")
    return "unknown"


@lru_cache(maxsize=1024)
def _nouns(name: str) -> frozenset[str]:
    words = name_words(_QUALIFIER.split(_NAMESPACE.sub("", name[:200]))[0])
    return frozenset(stem(word) for word in words if word[1:] and word not in _ACTION_OF_VERB and word not in _FILLERS)


@once
def _brand(evidence: Evidence) -> frozenset[str]:
    """Words that all the tools' names have besides their own, as in acme_get_order and acme_send_email."""
    names = {call.name for call in evidence.calls}.union(tool.name for tool in evidence.run.tools or ())
    nouns = [_nouns(name) for name in names]
    shared = frozenset.intersection(*nouns) if nouns else frozenset()
    # If most have no other, the shared word is what they are about: get_order and cancel_order.
    return frozenset() if 2 * nouns.count(shared) > len(nouns) else shared


def fields(value: Any, key: str = "", depth: int = _DEEPEST) -> list[tuple[str, str]]:
    """The texts and numbers in decoded JSON, each with the name of the field that holds it."""
    if not isinstance(value, dict):
        value = {key: value}
    found = []
    for name, held in value.items():
        for item in held if type(held) is list else (held,):
            kind = type(item)
            if kind is str or kind is float or (kind is int and item.bit_length() < 128):
                found.append((str(name), str(item)))
            elif depth and (kind is dict or kind is list):
                found += fields(item, name, depth - 1)
    return found
