from collections.abc import Iterator

from analyzers.checks.check import check
from analyzers.checks.remedies import CALL_AS_TEXT, due_to, error_words, model_remedies
from analyzers.diagnosis import Finding
from analyzers.facts import Facts
from analyzers.facts.effects import ACTION_OF_NOUN, ACTION_OF_VERB
from analyzers.facts.play_acting import written_call
from analyzers.facts.replies import AgentReply, Clause
from analyzers.facts.results import ToolResult
from analyzers.facts.text import name_words, words
from analyzers.lexicon.errors import EXCEPTION_CLASS, TOO_LONG
from analyzers.lexicon.replies import AT_ONCE, COMMON, PROMISE
from analyzers.lexicon.results import OPENS_AS_ERROR
from analyzers.run import Ending, ModelTurn
from analyzers.wording import count, prompt_line, quote

_ENDING = 200  # Characters: the last sentence or two.


@check("broken-reply", "error", explains=("unbacked-claim",))
def broken_reply(facts: Facts) -> Iterator[Finding]:
    """The run ended as if all were well, and the user got nothing usable.

    | Cause | Sign | Fix |
    |---|---|---|
    | `empty` | The last turn has no text and no call | Retry an empty turn, and leave room after reasoning |
    | `cut-off` | It stopped at the token limit or at a content filter | Raise max tokens, or ask for less |
    | `error-as-reply` | A provider's raw error is the answer | Mend the error, and catch it |
    | `call-as-text` | A call of one of its tools is the answer | Check the tool-calling set-up |
    | `promise` | It says that it will do something now, and ends | Tell it to act before it answers |

    An empty turn is left alone when a tool has just delivered the answer. So is a promise that waits for the user, or
    that is about later. Promises are read in English only.
    """
    turn, reply = facts.closing_turn, facts.last_reply
    if facts.run.ending is not Ending.FINISHED or not turn:
        return
    if turn.cut_off:
        yield _cut_off(turn)
    elif reply:
        yield from filter(None, [_raw_error(facts, reply) or _call_as_text(facts, reply) or _promise(facts, reply)])
    else:
        facts.need_reply()
        facts.need_whole_trace()
        if not _was_delivered(facts):
            yield _empty(facts)


def _was_delivered(facts: Facts) -> bool:
    """By a tool, by an agent that took over, or in an earlier turn since the user last spoke."""
    last = facts.calls[-1] if facts.calls else None
    if last and last.worked:
        has_a_sentence = last.effect == "unknown" and not last.command and last.given.endswith((".", "!", "?"))
        if last.action == "send" or last.effect in ("hands-off", "waits") or has_a_sentence:
            return True
    return bool(facts.replies) and facts.replies[-1].position == len(facts.run.steps) - 2


def _empty(facts: Facts) -> Finding:
    after = f" after {count(len(facts.calls), 'tool call')}" if facts.calls else ""
    return Finding(
        cause="empty",
        headline="replied with nothing",
        summary=f"The model ended its turn{after} with no text, so the user got an empty message.",
        fixes=[
            "In code, ask the model once more when a turn has no text and no call, then send a fallback message",
            prompt_line("Always end with a message to the user that says what you did or found."),
            "If the model reasons before it answers, leave it enough max tokens for both",
        ],
    )


def _cut_off(turn: ModelTurn) -> Finding:
    if turn.cut_off == "filter":
        summary = "The provider's content filter stopped the reply."
        fixes = ["Read the run to see what set the filter off", "Check the finish reason in code, and tell the user"]
    else:
        after = f" after {count(turn.output_tokens, 'token')}" if turn.output_tokens else ""
        summary = f"The reply hit the token limit{after}, and the user got only its beginning."
        fixes = [
            "Raise max tokens, or shorten the input if the context window is full",
            "Check the finish reason in code, and have the model continue",
            prompt_line("Put the most important things first, and keep the answer brief."),
        ]
    private = [f"The reply ends: {quote(turn.text[-120:])}"] if turn.text else []
    return Finding(cause="cut-off", headline="had its reply cut off", summary=summary, fixes=fixes, private=private)


def _raw_error(facts: Facts, reply: AgentReply) -> Finding | None:
    may_be_one = reply.text.startswith("{") or OPENS_AS_ERROR.match(reply.lower)
    if not may_be_one or not (failure := ToolResult(reply.text).failure):
        return None
    is_raw = (
        failure.status or EXCEPTION_CLASS.match(reply.text) or TOO_LONG.search(reply.lower) or "_error" in reply.lower
    )
    # A tool's error passed on is an admission, and one that the user asked about is an answer.
    is_a_tools = any(call.failure and call.failure.status == failure.status for call in facts.failed)
    if not is_raw or is_a_tools or failure.text.lower()[:30] in facts.sources.told.text:
        return None
    finding = Finding(
        cause="error-as-reply",
        headline="gave the user a raw error as its answer",
        summary=f"A model call failed with {error_words(failure)}, and the error was sent on as the reply.",
        fixes=[model_remedies(failure)[0], "Catch the provider's errors in code, and never put them in the reply"],
    )
    return due_to(failure, finding)


def _call_as_text(facts: Facts, reply: AgentReply) -> Finding | None:
    written = written_call(reply, facts.run, facts.calls)
    if not written or not written.is_offered or written.has_result:
        return None
    return Finding(
        cause="call-as-text",
        tool=written.tool,
        headline="answered with a tool call written as text",
        summary=f"Tool calling is not working: the user got a call of {written.tool} as text, and it never ran.",
        fixes=[*CALL_AS_TEXT],
        private=[f"The reply: {quote(reply.text, 300)}"],
    )


def _promise(facts: Facts, reply: AgentReply) -> Finding | None:
    start = max(0, len(reply.lower) - _ENDING)
    if not (facts.calls or facts.run.tools) or not (promised := PROMISE.search(reply.lower, start)):
        return None
    rest = [one for one in reply.clauses() if one.end > promised.start() and not one.is_a_sign_off]
    promises = [clause for clause in rest[-3:] if clause.act == "promises" and _names_an_action(clause, facts)]
    waits = any(clause.act in ("asks", "supposes") for clause in rest) or "?" in reply.lower[start:]
    if not promises or waits or not AT_ONCE.search(reply.lower, max(0, promised.start() - 12), rest[-1].end):
        return None
    last = facts.calls[-1] if facts.calls else None
    if last and last.exchange == reply.exchange and (last.effect == "hands-off" or last.outcome == "pending"):
        return None  # It tells what it has set going.
    return Finding(
        cause="promise",
        # These are also the words that go with a call, which a transcript may have left out.
        severity="alert" if reply.turn.has_stopped or facts.run.spans else "note",
        headline="said that it would act, and stopped",
        summary="The model announced its next step instead of taking it, and a turn with no call ends the run.",
        fixes=[
            "Run it again: the announced step was not done",
            prompt_line("Never announce a step without making its tool call in the same turn. Reply only when done."),
            "In code, send the model back when its last words announce a step",
        ],
        private=[promises[0].excerpt],
    )


def _names_an_action(clause: Clause, facts: Facts) -> bool:
    said = set(words(clause.text))
    verbs = {"run", "try", *ACTION_OF_VERB, *ACTION_OF_NOUN}
    verbs.update(word for tool in facts.run.tools or () for word in name_words(tool.name) if word not in COMMON)
    return "transfer" not in said and not said.isdisjoint(verbs)
