"""Where each turn of a conversation is a trace, the session's earlier runs are its history."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from analyzers.run import ModelTurn, Run, Step, ToolCall, UserMessage
from analyzers.traces.conversation import SESSION_BEGAN_EARLIER, conversation_gaps

EARLIER_RUNS = 30

Turn = list[Step]  # What the user said, and all that followed until they spoke again.


def with_earlier(run: Run, previous: Sequence[Run]) -> Run:
    """The run, with those turns of the `previous` runs, oldest first, that it does not carry itself."""
    if carries_history(run, len(previous)):
        return run
    history: list[Turn] = []
    for other in previous:
        # Applications do hand one session's id to several people.
        is_theirs = other.user_id == run.user_id or not (other.user_id and run.user_id)
        if is_theirs and not _is_replay(run, other):
            turns = _turns(other.steps)
            history = _merged(history, turns[:-1]) + turns[-1:]
    retold = _turns(run.steps)[:-1]  # A transcript holds its whole conversation as steps.
    merged = _merged(history, _turns(run.earlier) + retold)
    run = replace(run, earlier=[step for turn in merged[: len(merged) - len(retold)] for step in turn])
    if SESSION_BEGAN_EARLIER in run.gaps and SESSION_BEGAN_EARLIER not in previous[0].gaps:  # We have its start.
        gaps = [gap for one in (run, *previous) for gap in one.gaps if gap != SESSION_BEGAN_EARLIER]
        run.gaps = list(dict.fromkeys(gaps + conversation_gaps(run)))
    return run


def carries_history(run: Run, turns: int) -> bool:
    """Whether it holds so many earlier turns, tool calls included, that their own runs would add nothing."""
    return not turns or (len(_turns(run.earlier)) >= turns and _has_calls(run.earlier))


class Sessions:
    """Gives each run its history among those that it was shown before. They come oldest first."""

    def __init__(self) -> None:
        self._runs: dict[tuple[str, str, str], list[Run]] = defaultdict(list)

    def link(self, run: Run) -> Run:
        if not run.session_id:
            return run
        past = self._runs[run.session_id, run.agent, run.environment]
        before = [other for other in past[-EARLIER_RUNS:] if not run.start or other.start != run.start]
        past.append(run)
        return with_earlier(run, before)


def _is_replay(run: Run, other: Run) -> bool:
    """A recording that is sent again under a new id takes the same time to the microsecond, as no two turns do."""
    ours, theirs = (round((one.seconds or 0) * 1e6) for one in (run, other))
    is_precise = 1 < ours % 1000 < 999  # By a clock that counts milliseconds, they may.
    return is_precise and abs(ours - theirs) <= 1 and run.question == other.question


def _turns(steps: Sequence[Step]) -> list[Turn]:
    turns: list[Turn] = []
    for step in steps:
        if not turns or (isinstance(step, UserMessage) and not step.sub_agent):
            turns.append([])
        turns[-1].append(step)
    return turns


def _merged(history: list[Turn], carried: list[Turn]) -> list[Turn]:
    """Each turn once. A carried turn often lacks its tool calls, and then gives way to the recorded one."""
    rest, kept = list(history), []
    for turn in reversed(carried):
        said = _said(turn)
        twin = next((index for index in reversed(range(len(rest))) if said & _said(rest[index])), None)
        recorded = turn if twin is None else rest.pop(twin)
        kept.append(turn if _has_calls(turn) else recorded)
    return rest + kept[::-1]


def _said(turn: Turn) -> set[tuple[type, str]]:
    """The question and the reply. Either will do to know a turn by, since frameworks reword one or the other."""
    return {
        (type(step), step.text)
        for step in (turn[0], turn[-1])
        if isinstance(step, UserMessage | ModelTurn) and step.text
    }


def _has_calls(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, ToolCall) for step in steps)
