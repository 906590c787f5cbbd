"""Steps from a list of messages."""

from collections import defaultdict, deque

from analyzers.run import ModelTurn, Step, ToolCall, UserMessage
from bot.formats.messages import Entry


def instructions_in(entries: list[Entry]) -> str | None:
    return "\n\n".join(dict.fromkeys(entry.text for entry in entries if entry.role == "system" and entry.text)) or None


def steps_in(entries: list[Entry]) -> list[Step]:
    steps: list[Step] = []
    waiting: dict[str, deque[ToolCall]] = defaultdict(deque)  # By id; some models give every call the same one.
    latest: deque[ToolCall] = deque()
    turn = 0
    for entry in entries:
        if entry.role == "user":
            steps.append(UserMessage(entry.text or ""))
        elif entry.role == "assistant":
            turn += 1
            steps.append(ModelTurn(text=entry.text or "", calls_tools=bool(entry.requests)))
            if entry.requests:
                latest = deque(ToolCall(r.name, r.arguments, call_id=r.call_id, turn=turn) for r in entry.requests)
                steps.extend(latest)
                for call in latest:
                    waiting[call.call_id].append(call)
        elif entry.role == "tool":
            asked = waiting[entry.call_id] or latest
            while asked and asked[0].result is not None:
                asked.popleft()
            call = asked.popleft() if asked else ToolCall(entry.name or "tool", call_id=entry.call_id)
            if call.turn is None:
                steps.append(call)
            call.result = entry.text or ""
            call.error = "" if entry.failed else None
    return steps
