"""Each tool call, with what it was given, what it does and how it went."""

from functools import lru_cache
from typing import Any, Literal

from msgspec.structs import replace

from analyzers.facts.effects import commanded_action, declared_effect, effect_of, has_verb, subject_of, tool_action
from analyzers.facts.errors import CallFailure, read_error
from analyzers.facts.once import once
from analyzers.facts.results import ToolResult, message_in
from analyzers.facts.shapes import BRIEF, field_of, fields_of, flatten
from analyzers.facts.text import VAST, ends, name_stems, name_words, stem
from analyzers.lexicon import results as said
from analyzers.lexicon import tools as names
from analyzers.lexicon.tools import Action
from analyzers.run import ModelTurn, Run, Tool, ToolCall, UserMessage
from analyzers.settings import Effect, Settings

Outcome = Literal["ok", "empty", "pending", "refused", "failed", "unknown"]

_VERDICT = 300  # Characters. A result states how things stand first or, as test runners do, last.


class Call:
    def __init__(
        self, step: ToolCall, result: ToolResult, number: int, position: int, tool: Tool | None, settings: Settings
    ) -> None:
        self.step = step
        self.name = step.name
        self.number = number  # Counted from 1, as findings do.
        self.position = position  # In the run's steps. Negative in an earlier turn of the conversation.
        self.tool = tool
        self.turn: ModelTurn | None = None  # The one that asked for it.
        self.exchange = -1  # The position of the user's message that it serves.
        self._settings = settings
        self.arguments = _arguments(step)
        self.result, self.text = result, result.text
        self.failure = self._failure()
        self.failure_kind = self.failure.kind if self.failure else None

    # What it was given.

    @once
    def request(self) -> tuple[str, frozenset[tuple[str, str]]]:
        """Equal for calls that ask the same, whatever the model's commentary."""
        return self.name, frozenset([item for item in self.arguments.items() if item[0] not in names.ASIDES])

    @once
    def given(self) -> str:
        """Its arguments' values, in lower case."""
        return " ".join([ends(value) for _, value in sorted(self.request[1])]).lower()

    @once
    def command(self) -> Action | None:
        """What it was told to do, if its tool runs whatever it is given."""
        return commanded_action(self.arguments)

    @once
    def is_sql(self) -> bool:
        return self.command is not None and any(map(names.SQL.match, self.arguments.values()))

    @once
    def runs_code(self) -> bool:
        is_shell = not names.COMMAND_FIELDS.isdisjoint(self.arguments) and not self.is_sql
        return is_shell or "(" in self.arguments.get("code", "")

    @once
    def is_search(self) -> bool:
        asks = "search" in name_words(self.name) or any(map(_is_search_field, self.arguments)) or self.is_sql
        return asks and self.action in ("read", "unknown")

    # What it does.

    @once
    def action(self) -> Action:
        fields = self.arguments.keys()
        if fields and names.ASIDES.issuperset(fields):
            return "think"
        action = self.command or tool_action(self.name, self.tool.description if self.tool else "")
        if self.command or has_verb(self.name):
            return action
        # A bare noun, such as `mail`, that gives a list.
        is_a_list = self.text.startswith("[") and (len(self.text) > VAST or isinstance(self.data, list))
        if is_a_list and (self.data != [] or action != "unknown"):
            return "read"
        if action == "unknown" and names.RECIPIENT_FIELDS & fields and names.TEXT_FIELDS & fields:
            return "send"
        return "move" if "url" in fields and "open" in name_words(self.name) else action

    @once
    def effect(self) -> Effect:
        effect = declared_effect(self.name, self.tool, self._settings) or effect_of(self.action)
        if effect != "unknown":
            return effect
        is_receipt = len(self.text) <= BRIEF and not self.is_search and said.RECEIPT.search(self.text.lower())
        return "writes" if is_receipt or (self.tool and self.tool.read_only is False) else "unknown"

    @property
    def adds_up(self) -> bool:
        """Whether doing it twice leaves two of something, as it does for a payment and not for a setting."""
        is_idempotent = self.tool is not None and self.tool.idempotent
        says_created = self.action == "unknown" and "created" in self.text[:VAST].lower()
        makes = self.action in ("send", "create", "pay") or says_created
        return self.effect == "writes" and makes and not is_idempotent and "download" not in self.name

    @property
    def subject(self) -> frozenset[str]:
        return subject_of(self.name, self.tool.description if self.tool else "")

    # How it went.

    @property
    def data(self) -> dict[str, Any] | list[Any] | None:
        return self.result.data

    @once
    def outcome(self) -> Outcome:
        if self.failure:
            return "refused" if self.failure.kind == "refused" else "failed"
        if self.step.result is None:
            return "unknown"
        if self.is_empty:
            return "empty"
        head = self.text[: 2 * BRIEF].lower()
        is_waiting = said.PENDING_STATE.search(head) or (len(head) <= BRIEF and said.PENDING_WORD.search(head))
        return "pending" if is_waiting or self.awaits_approval else "ok"

    @once
    def is_empty(self) -> bool:
        return not self.failure and self.step.result is not None and self.result.is_empty

    @once
    def awaits_approval(self) -> bool:
        return self.effect == "writes" and bool(said.AWAITS_APPROVAL.search(self.text[:BRIEF].lower()))

    @property
    def worked(self) -> bool:
        """Whether it did or found what it was asked to, for all that the trace shows."""
        return not (self.failure or self.awaits_approval or (self.effect == "reads" and self.is_empty))

    @property
    def met_an_outage(self) -> bool:
        return self.failure is not None and self.failure.is_outage

    @property
    def round(self) -> int:
        """Equal for parallel calls, which are one decision of the model's."""
        return -self.number if self.step.turn is None else self.step.turn

    @once
    def reports_failure(self) -> bool:
        """Whether it tells that something else is broken, as a test run does."""
        text = self.text if len(self.text) <= 2 * _VERDICT else f"{self.text[:_VERDICT]}\n{self.text[-_VERDICT:]}"
        return any(map(text.lower().__contains__, said.FAILURE_HINTS)) and bool(said.REPORTS_FAILURE.search(text))

    def _failure(self) -> CallFailure | None:
        found = self.result.failure
        if (error := self.step.error) is not None:
            # A span's own message can be empty, a constant or redacted, while the result holds what the model was told.
            marked = ToolResult(error).failure or read_error(error if " " in error else self.text or error)
            found = found if found and (found.kind != "other" or marked.kind == "other") else marked
        elif found and self._is_what_was_asked_for(found):
            return None
        if not (found := found or self._refusal()):
            return None
        is_its_own = self.runs_code and found.kind in ("not-found", "input", "refused", "other") and not found.status
        return replace(found, tool=self.name, kind="command" if is_its_own else found.kind)

    def _is_what_was_asked_for(self, failure: CallFailure) -> bool:
        """A search finds gloomy lines, a log holds errors, and a tool that turns things down answers "rejected"."""
        if self.result.is_flagged or failure.status:
            return False
        if names.TURNS_DOWN.intersection(name_words(self.name)):
            return failure.kind in ("refused", "other")
        if self.is_search and not self.result.read_failure(is_search=True):
            return True
        reads_trouble = names.ABOUT_TROUBLE & self.subject or said.NAMES_A_LOG.search(self.given)
        is_about_the_call = failure.kind in ("auth", "permission", "not-found", "input", "rate-limit", "unknown-tool")
        return bool(reads_trouble) and self.effect != "writes" and self.text[0] != "{" and not is_about_the_call

    def _refusal(self) -> CallFailure | None:
        """A write that answers with a state such as "declined", or with its own verb set to false."""
        if not 0 < len(self.text) <= 2 * BRIEF or self.effect != "writes":
            return None
        verbs = set(name_stems(self.name))
        if not isinstance(data := self.data, dict):
            opening = said.OPENS_AS_REFUSAL.match(self.text.lower())
            is_refused = opening and stem(opening[1]) not in verbs and opening[1] not in self.given
            return CallFailure(self.text, kind="refused") if is_refused else None
        inner = [item for item in data.values() if isinstance(item, dict)]
        for key, value in fields_of(data | inner[0] if len(inner) == 1 else data).items():
            flag = key.removeprefix("is") if value is False and key.endswith(("ed", "sent", "paid")) else ""
            if flag and (stem(flag) in verbs or (len(data) <= 2 and not inner)):
                return CallFailure(message_in(data) or f"not {flag}", kind="refused")
            is_its_state = (key.endswith(said.STATE_KEYS) or len(data) <= 2) and not key.startswith(said.FORMER)
            state = value.lower() if is_its_state and isinstance(value, str) else ""
            if said.BAD_STATE.fullmatch(state) and state not in self.given and stem(state) not in verbs:
                return CallFailure(": ".join(dict.fromkeys(filter(None, (state, message_in(data))))), kind="refused")
        return None


def _arguments(step: ToolCall) -> dict[str, str]:
    """A command is one text under one name, even if it came as a list of words with the shell that runs it."""
    flat = flatten(step.arguments)
    is_a_shell = names.SHELLS.intersection(name_words(step.name)[-1:]) and len(set(map(field_of, flat))) == 1
    if is_a_shell or "command.0" in flat:
        words = [flat.pop(path) for path in list(flat) if is_a_shell or path.startswith("command.")]
        flat["command"] = " ".join(words[2:] if words[1:2] in (["-c"], ["-lc"]) else words)
    return flat


def read_calls(run: Run, settings: Settings, *, earlier: bool = False) -> list[Call]:
    steps = run.earlier if earlier else run.steps
    tools = {tool.name: tool for tool in run.tools or ()} if steps else {}
    calls: list[Call] = []
    asking: dict[str, ModelTurn] = {}
    results: dict[str | None, ToolResult] = {}
    exchange = -1
    for position, step in enumerate(steps, -len(steps) - 1 if earlier else 0):
        if type(step) is ToolCall:
            if (result := results.get(step.result)) is None:
                result = results[step.result] = ToolResult(step.result or "")
            calls.append(call := Call(step, result, len(calls) + 1, position, tools.get(step.name), settings))
            call.turn, call.exchange = asking.get(step.sub_agent), exchange
        elif type(step) is ModelTurn:
            asking[step.sub_agent] = step
        elif type(step) is UserMessage and not step.sub_agent:
            exchange = position
    return calls


@lru_cache(maxsize=4096)
def _is_search_field(path: str) -> bool:
    return bool(names.SEARCH_FIELD.search(field_of(path).lower()))
