"""What a call does, by the surest source that says."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from analyzers.facts.text import name_words, stem
from analyzers.lexicon import tools as said
from analyzers.lexicon.tools import NOUNS_TOO, VERBS, Action
from analyzers.run import Tool
from analyzers.settings import Effect, Settings

ACTION_OF_VERB = {verb: action for action, verbs in VERBS.items() for verb in verbs}
ACTION_OF_NOUN = {noun: action for action, nouns in NOUNS_TOO.items() for noun in nouns}

_EFFECTS: dict[Action, Effect] = {
    "read": "reads",
    "think": "reads",
    "move": "moves",
    "hand-off": "hands-off",
    "unknown": "unknown",
}
_ACTION_OF_METHOD: dict[str, Action] = {
    "GET": "read",
    "HEAD": "read",
    "POST": "change",
    "PUT": "change",
    "PATCH": "change",
    "DELETE": "remove",
}
_NAMESPACE = re.compile(r".*(?:[./:]|__)(?=[A-Za-z])")
_QUALIFIER = re.compile(r"_by_|By[A-Z]")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_NEXT_COMMAND = re.compile(r"&&|[;|\n]")
_LONGEST_COMMAND = 400  # Characters. What follows is a script or a file's text.


def effect_of(action: Action) -> Effect:
    return _EFFECTS.get(action, "writes")


def declared_effect(name: str, tool: Tool | None, settings: Settings) -> Effect | None:
    """What the owner says, or else the tool's own annotation."""
    for pattern, effect in settings.tool_effects.items():
        if fnmatchcase(name, pattern):
            return effect
    if tool and tool.description and said.ASKS_A_PERSON.match(tool.description[:80].lower()):
        return "waits"
    return "reads" if tool and tool.read_only else None


def commanded_action(arguments: dict[str, str]) -> Action | None:
    """What the call itself says, if its tool runs whatever it is given: SQL, HTTP, a shell command or another tool."""
    for path, value in arguments.items():
        if path in said.COMMAND_FIELDS:
            return _action_of_sql(value) or _action_of_shell(value[:_LONGEST_COMMAND])
        if path in said.ACTION_FIELDS and " " not in value:
            if (action := _ACTION_OF_METHOD.get(value.upper()) or named_action(value)) != "unknown":
                return action
        elif " " in value and (path not in said.TEXT_FIELDS or len(arguments) == 1) and (sql := _action_of_sql(value)):
            return sql
    return None


def _action_of_sql(text: str) -> Action | None:
    return ("change" if said.SQL_WRITE.search(text) else "read") if said.SQL.match(text) else None


def _action_of_shell(command: str) -> Action:
    command = _QUOTED.sub("x", command)
    if said.WRITES_A_FILE.search(command.partition("\n")[0]):
        return "change"
    actions = [_action_of_program(part.split()) for part in _NEXT_COMMAND.split(command) if part.strip()]
    return next((action for action in actions if action != "read"), "read" if actions else "unknown")


def _action_of_program(words: list[str]) -> Action:
    program = next((word for word in words if word not in said.PROGRAM_FAMILIES), "")
    if program in said.READING_PROGRAMS:
        return "read"
    if program in said.WRITING_PROGRAMS:
        return "change"
    return named_action(program) if program.isidentifier() and program != "go" else "unknown"


@lru_cache(maxsize=4096)
def tool_action(name: str, description: str) -> Action:
    """What a description opens with, or else the name. Where both agree on the effect, the name is the more exact."""
    named, words = named_action(name), name_words(description)[:2]
    if not words or words[1:] in (("or",), ("and",)) or said.OFFERS.intersection(words[1:]):
        return named
    verb = next((verb for verb in (words[0], words[0][:-1], words[0][:-2]) if verb in ACTION_OF_VERB), "")
    described = "read" if words[0] == "returns" else ACTION_OF_VERB.get(verb, "unknown")
    is_exact = effect_of(named) in (effect_of(described), "moves", "hands-off")
    return named if described == "unknown" or is_exact else described


@lru_cache(maxsize=4096)
def named_action(name: str) -> Action:
    words = name_words(_NAMESPACE.sub("", name[:200]))
    if said.HANDS_OFF.match(" ".join(words)):
        return "hand-off"
    if words[:1] in (("open",), ("switch",), ("close",), ("send",)) and said.VIEWS.intersection(words[-1:]):
        return "move"
    if words[:2] in (("check", "in"), ("check", "out")):
        return "unknown"
    if said.OFFERS.intersection(words[-1:]) and said.SETTERS.isdisjoint(words):
        return "read"
    actions = [ACTION_OF_VERB[word] for word in words if word in ACTION_OF_VERB]
    if len(words) == 2 and words[0] == "list" and actions[1:]:  # The list is what it acts on.
        return actions[1]
    if "or" in words or "and" in words:
        actions.sort(key=lambda action: action == "read")
    if actions or said.REPORTS.intersection(words[-1:]):
        return next(iter(actions), "read")
    nouns = [ACTION_OF_NOUN[word] for word in words if word in ACTION_OF_NOUN]
    if nouns:
        return "read" if "read" in nouns else nouns[0]
    return "create" if words[1:] and words[0] in said.MAKES else "unknown"


@lru_cache(maxsize=4096)
def has_verb(name: str) -> bool:
    return not ACTION_OF_VERB.keys().isdisjoint(name_words(name))


@lru_cache(maxsize=4096)
def subject_of(name: str, description: str = "") -> frozenset[str]:
    """The stems of what a tool is about: get_order_by_id is about orders."""
    words = name_words(_QUALIFIER.split(_NAMESPACE.sub("", name[:200]))[0])
    if named_action(name) == "unknown":
        words += name_words(description)[1:4]
    return frozenset(stem(word) for word in set(words) - ACTION_OF_VERB.keys() - said.FILLERS if word[1:])
