"""Which calls brought new information or did new work, and which only repeated an earlier one."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from analyzers.facts import variation
from analyzers.facts.calls import Call
from analyzers.facts.errors import CallFailure
from analyzers.facts.novelty import Likeness, Novelty, is_a_copy
from analyzers.facts.shapes import BRIEF
from analyzers.facts.sources import Sources
from analyzers.facts.text import name_words
from analyzers.lexicon import results as said
from analyzers.lexicon.replies import NEGATION
from analyzers.lexicon.tools import FORM_TOOLS, PAUSES, SLEEPS
from analyzers.run import ModelTurn, Run, ToolCall, UserMessage

Manner = Literal[
    "failed",  # The same failure again.
    "empty",  # Nothing found again.
    "read",  # The same call and answer, with no progress since.
    "write",  # The same write.
    "move",  # A click or a scroll that led to nothing new.
    "redone",  # The same call and answer, after other work.
    "reworded",  # Other arguments, the same answer.
    "overlap",  # Only pieces of earlier answers.
    "unchanged",  # The same verdict after another edit.
]

MUCH_LATER = 4  # Useful calls between a call and its repeat before that looks like forgetting and not like routine.
_MOVED_ON = 6  # After this many useful calls, some with the same tool, meeting an old outcome again is a fresh start.
_COMPARED = 4  # Earlier tries that a call is held against; more would cost time and change little.
_SUBSTANTIAL = 80  # Characters. A shorter answer is an acknowledgement or a value, and agrees with others by chance.
_FIGURE = 20

Repetition = tuple[Manner, bool] | None  # How a call repeats and whether that is sure, or None if it does not.


class Repeat(Struct, frozen=True):
    call: Call
    manner: Manner
    origin: Call  # The call that first got this outcome.
    previous: Call  # The last one that did.
    gap: int  # Useful calls since then.
    sure: bool  # False where an innocent reading is about as likely.


class Trail:
    def __init__(self) -> None:
        self.repeats: dict[int, Repeat] = {}
        self.useful: list[Call] = []
        self.waits: list[Call] = []
        self._steps: list[Call] = []  # The latest repeats, if they may be steps towards a goal.
        self._origins: dict[Call, Call] = {}
        self._useful_by: dict[Call, int] = {}  # How many calls had been useful once this one was over.
        self._last_worked: dict[str, int] = {}  # For each tool, its last call that brought something.
        self._last_write = 0

    def gap(self, since: Call) -> int:
        """How many useful calls have followed an earlier one."""
        return len(self.useful) - self._useful_by[since]

    def origin_of(self, call: Call) -> Call:
        return self._origins.get(call, call)

    def wrote_since(self, call: Call) -> bool:
        return self._last_write > call.number

    def waited_since(self, call: Call) -> bool:
        return bool(self.waits) and self.waits[-1].number > call.number

    def worked_since(self, call: Call) -> bool:
        """Whether the same tool has since brought something."""
        return self._last_worked.get(call.name, 0) > call.number

    def has_moved_on(self, since: Call) -> bool:
        return self.gap(since) > _MOVED_ON and self.worked_since(since)

    def note_new(self, call: Call) -> None:
        self.useful.append(call)
        if not call.failure and not call.is_empty:
            self._last_worked[call.name] = call.number
            for step in self._steps:  # They got somewhere.
                self.repeats.pop(step.number, None)
        self._steps.clear()
        if not call.failure and call.effect == "writes":
            self._last_write = call.number

    def note_repeat(self, call: Call, manner: Manner, previous: Call, sure: bool = True, is_step: bool = False) -> None:
        origin = self._origins[call] = self.origin_of(previous)
        if not _are_parallel(origin.step, call.step):
            self.repeats[call.number] = Repeat(call, manner, origin, previous, self.gap(previous), sure)
        self._steps = [*self._steps, call] if is_step else []

    def note_second_look(self, call: Call, first: Call) -> None:
        """It is no repeat. But if repeats follow, the series began with the first."""
        if first not in self._origins and self.gap(first) <= _MOVED_ON:
            self._origins[call] = first

    def note_polls(self, calls: list[Call]) -> None:
        """Their answer has changed by itself, so the agent was waiting for that, in whatever words it was told to."""
        self.waits += [call for call in calls if not call.failure and self.repeats.pop(call.number, None) is not None]

    def close(self, call: Call) -> None:
        self._useful_by[call] = len(self.useful)


def _are_parallel(first: ToolCall, second: ToolCall) -> bool:
    if first.turn is not None and (first.turn == second.turn or not first.sub_agent):
        return first.turn == second.turn
    # A millisecond's grace, since some clocks round.
    return first.end is not None and second.start is not None and second.start < first.end - 0.001


class Progress(Struct):
    """A call in none of these is routine, such as a look at the menu between two items, or was not recorded."""

    repeats: dict[int, Repeat]  # By the call's number, in order.
    useful: list[Call]
    waits: list[Call]  # Pauses, and polls of something pending.


def track(run: Run, calls: list[Call], sources: Sources, loop_calls: int) -> Progress:
    found = Progress({}, [], [])
    for task in _tasks(run, calls):
        if len(task) <= loop_calls or not may_loop(task, loop_calls):  # As in most turns of a conversation.
            found.useful += task
            continue
        trail = Tracker(sources).follow(task)
        found.repeats |= trail.repeats
        found.useful += trail.useful
        found.waits += trail.waits
    useful = sorted(found.useful, key=lambda call: call.number)
    return Progress(dict(sorted(found.repeats.items())), useful, found.waits)


def may_loop(calls: list[Call], loop_calls: int) -> bool:
    """A tool's first call can only be a repeat if it fails, which settles most runs without comparing anything."""
    return len(calls) - len({call.name for call in calls if not call.failure}) >= loop_calls


def is_recorded(call: Call) -> bool:
    return call.step.result is not None or (call.step.error is not None and call.step.arguments is not None)


def _tasks(run: Run, calls: list[Call]) -> list[list[Call]]:
    """The recorded calls of each request. What was fetched for one request may properly be fetched for the next."""
    tasks: dict[tuple[int, str, str], list[Call]] = defaultdict(list)
    open_tasks: dict[str, list[str]] = {}
    request, last_said, coming = 0, "", iter(calls)
    for before, step in pairwise([None, *run.steps]):
        if type(step) is ToolCall:
            if is_recorded(call := next(coming)):
                # Copies of one sub-agent that work at once cannot be told apart, so they share the calls out.
                handed = open_tasks.get(step.sub_agent) or [""]
                tasks[request, step.sub_agent, handed[(call.number - 1) % len(handed)]].append(call)
        elif type(step) is UserMessage:
            if step.sub_agent:
                open_tasks.setdefault(step.sub_agent, []).append(step.text)
            elif not (step.text == last_said and type(before) is ToolCall):  # Not a harness's nudge after each call.
                request, last_said = request + 1, step.text
        elif open_tasks and type(step) is ModelTurn:
            if not step.sub_agent:
                open_tasks.clear()
            elif not step.calls_tools:
                del open_tasks.get(step.sub_agent, [])[:1]
    return list(tasks.values())


class Tracker:
    """For the calls of one request."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._trail = Trail()
        self._novelty = Novelty()

    def follow(self, calls: list[Call]) -> Trail:
        by_request: dict[object, list[Call]] = defaultdict(list)
        by_tool: dict[object, list[Call]] = defaultdict(list)
        uses = Counter([call.name for call in calls])
        for call in calls:
            if call.action == "think":
                continue
            # A failed call whose arguments were not recorded may have been about anything.
            same = by_request[call.request] if call.step.arguments is not None or not call.failure else []
            like = by_tool[None if call.failure_kind == "unknown-tool" else (call.name, not call.failure)]
            if _is_pause(call):
                self._trail.waits.append(call)
            elif same:
                self._judge_same_call(call, same, like)
            elif uses[call.name] > 1 or call.failure or call.effect == "moves":
                self._judge_other_call(call, like)
            else:
                self._trail.note_new(call)
            same.append(call)
            like.append(call)
            self._trail.close(call)
        return self._trail

    # A call that has been made before.

    def _judge_same_call(self, call: Call, same: list[Call], like: list[Call]) -> None:
        trail = self._trail
        for twin in reversed(same[-_COMPARED:]):
            if (likeness := self._novelty.likeness(twin, call)) != "different":
                if call.failure:
                    self._failed_again(call, call.failure, twin)
                elif call.effect == "writes":
                    self._wrote_again(call, twin)
                else:
                    self._answered_again(call, twin, likeness, is_latest=twin is same[-1])
                return
        if not call.failure and call.effect != "writes" and not trail.wrote_since(same[-1]):
            trail.note_polls(same)
            del same[:-1]
        self._judge_wording(call, like)

    def _failed_again(self, call: Call, failure: CallFailure, twin: Call) -> None:
        trail = self._trail
        if said.TOO_EARLY.search(failure.text.lower()):
            trail.waits.append(call)
        elif not trail.has_moved_on(twin):
            is_about_the_work = failure.kind in ("command", "input", "other") and not failure.status
            is_verdict = is_about_the_work and trail.wrote_since(twin)
            # After real work, the same call may be about something else: the next page's cookie banner.
            is_elsewhere = trail.gap(twin) > 1 and failure.kind in ("not-found", "timeout")
            is_awaited = trail.waited_since(twin) and (failure.transient or _is_pause(trail.waits[-1]))
            trail.note_repeat(call, "unchanged" if is_verdict else "failed", twin, not (is_elsewhere or is_awaited))

    def _wrote_again(self, call: Call, twin: Call) -> None:
        trail, gap = self._trail, self._trail.gap(twin)
        if gap >= MUCH_LATER and variation.has_payload(call):
            trail.note_repeat(call, "redone", twin)
        elif gap and twin.text == call.text:
            trail.note_second_look(call, twin)
        elif gap:
            trail.note_new(call)
        elif _is_relative(call):
            trail.note_repeat(call, "move", twin, sure=False, is_step=True)
        else:
            trail.note_repeat(call, "move" if FORM_TOOLS.intersection(name_words(call.name)) else "write", twin)

    def _answered_again(self, call: Call, twin: Call, likeness: Likeness, is_latest: bool) -> None:
        trail, is_brief = self._trail, len(call.text) < _SUBSTANTIAL
        if trail.waited_since(twin) or (len(call.text) <= BRIEF and call.outcome == "pending"):
            trail.waits.append(call)
        elif trail.wrote_since(twin):
            self._looked_after_a_write(call, twin, likeness)
        elif call.effect == "moves" and not trail.gap(twin):
            is_blind = is_brief and is_latest  # A constant "clicked" does not show what the click did.
            trail.note_repeat(call, "move", twin, sure=not is_blind, is_step=is_blind or likeness == "nearly")
        elif not is_latest and len(call.text) < _FIGURE and trail.useful[-1].name == call.name:
            trail.note_new(call)  # A figure that moves by itself has come back to an old value.
        elif not trail.gap(twin):
            manner: Manner = "empty" if call.is_empty and call.effect == "reads" else "read"
            is_copy = call.text != twin.text and is_a_copy(twin, call)
            is_sure = call.outcome != "pending" and not _is_relative(call)
            trail.note_repeat(call, "write" if is_copy else manner, twin, is_sure)
        elif is_brief and (call.text != twin.text or (call.effect == "moves" and is_latest)):
            return  # Routine, such as a look at the clock or a way back.
        elif not _is_silent(call):
            trail.note_repeat(call, "empty" if call.is_empty and call.is_search else "redone", twin)

    def _looked_after_a_write(self, call: Call, twin: Call, likeness: Likeness) -> None:
        trail = self._trail
        if likeness == "nearly":
            trail.note_new(call)
        elif self._judges_the_edits(call) and not trail.has_moved_on(twin):
            trail.note_repeat(call, "unchanged", twin)
        elif call.is_empty and call.is_search:
            trail.note_repeat(call, "empty", twin, sure=False)
        else:
            trail.note_second_look(call, twin)

    def _judges_the_edits(self, call: Call) -> bool:
        """Whether it fails, or is the output of a program whose one place keeps being rewritten."""
        if call.reports_failure:
            return True
        edits = [one for one in self._trail.useful[-4:] if one.effect == "writes"][-2:]
        reports_success = said.REPORTS_SUCCESS.search(call.text[-300:].lower())
        is_neutral = call.effect == "unknown" and not (reports_success or _is_silent(call))
        return is_neutral and len(edits) == 2 and variation.are_alike(*edits) and all(map(variation.has_payload, edits))

    # A call with new arguments, which may still get only an old outcome.

    def _judge_other_call(self, call: Call, like: list[Call]) -> None:
        trail = self._trail
        tried = (
            self._novelty.same_outcomes(call, like[-_COMPARED:]) if call.failure_kind != "unknown-tool" else like[-1:]
        )
        if call.effect == "writes" and not call.failure and not (tried and _is_turned_down(call)):
            trail.note_new(call)
            return
        origin = self._novelty.origin_of_all(call) if len(call.text) > _SUBSTANTIAL and not call.failure else None
        previous, repetition = tried[-1] if tried else origin, None
        if tried and not trail.has_moved_on(tried[-1]):
            repetition = (
                self._failed_alike(call, call.failure, tried) if call.failure else self._answered_alike(call, tried)
            )
        elif origin and not tried:
            repetition = self._overlaps(call, origin)
        if previous and repetition:
            trail.note_repeat(call, repetition[0], previous, repetition[1])
        else:
            self._judge_wording(call, like)

    def _failed_alike(self, call: Call, failure: CallFailure, tried: list[Call]) -> Repetition:
        trail, previous = self._trail, tried[-1]
        if trail.worked_since(previous):  # A slip that is made and mended now and then.
            return None
        if (
            call.failure_kind == "unknown-tool" or "syntax" in failure.text.lower()
        ):  # These fault the call, whatever it was about.
            return "failed", True
        if self._is_next_item(call, tried):
            return None
        is_guessing = not (trail.gap(previous) or failure.transient)  # An outage fails different requests alike.
        return "failed", (is_guessing or variation.varies(call, tried)) and not trail.waited_since(previous)

    def _answered_alike(self, call: Call, tried: list[Call]) -> Repetition:
        trail, previous, is_brief = self._trail, tried[-1], len(call.text) < _SUBSTANTIAL
        if call.effect == "writes" or (variation.has_payload(call) and call.reports_failure):
            return "reworded" if call.effect != "writes" and variation.is_instruction(call) else "unchanged", True
        if trail.wrote_since(previous) or call.outcome == "pending":
            return None
        if call.effect == "moves":
            return None if is_brief else ("redone", False) if trail.gap(previous) else ("move", True)
        is_quiet_work = call.effect == "unknown" and (_is_silent(call) or (call.runs_code and len(call.text) <= BRIEF))
        if is_quiet_work or (is_brief and variation.asks_another_question(previous, call)):
            return None
        if self._is_next_item(call, tried):
            return None
        return self._found_nothing(call, tried) if call.is_empty else _found_the_same(call, tried)

    def _found_nothing(self, call: Call, tried: list[Call]) -> Repetition:
        trail, previous = self._trail, tried[-1]
        if trail.worked_since(previous) or (trail.gap(previous) and not variation.varies(call, tried)):
            return None
        return None if variation.only_counts_on(previous, call) else ("empty", variation.is_query(previous, call))

    def _overlaps(self, call: Call, origin: Call) -> Repetition:
        if self._trail.wrote_since(origin) or call.is_sql or call.effect == "writes":
            return None  # A narrower SQL query tells which of the rows already seen match it.
        if call.effect == "moves" and not call.runs_code:
            return "redone" if self._trail.gap(origin) else "move", False
        if call.is_search:
            return None if self._is_next_item(call, [origin]) else ("reworded", True)
        return ("overlap", True) if origin.name == call.name and variation.may_page(call) else None

    def _judge_wording(self, call: Call, like: list[Call]) -> None:
        """A helper that is instructed in prose never answers twice alike, so only its words can show old news."""
        is_an_account = len(call.text) > BRIEF and not call.failure and call.effect != "writes"
        if is_an_account and variation.is_instruction(call) and not self._novelty.has_new_words(call) and like:
            retold = [one for one in like if one.number in self._trail.repeats]
            self._trail.note_repeat(call, "reworded", (retold or like)[-1])
        else:
            self._trail.note_new(call)

    def _is_next_item(self, call: Call, tried: list[Call]) -> bool:
        return variation.is_next_item(call, tried, self._trail.origin_of(tried[0]), self._sources)


def _found_the_same(call: Call, tried: list[Call]) -> Repetition:
    is_brief, varies = len(call.text) < _SUBSTANTIAL, variation.varies(call, tried)
    if call.is_search:
        return ("reworded", True) if varies or not is_brief else None
    if len(call.text) < _FIGURE:
        return None
    is_a_trial = call.runs_code and call.effect != "reads"  # To run a program with other inputs is to test it.
    if call.text != tried[-1].text:
        return None
    if variation.is_query(tried[-1], call) and (not is_brief or "[" in call.text):
        return "reworded", varies and not is_a_trial
    # Other things can have the same description, but hardly the same whole page.
    return ("reworded", False) if len(call.text) > BRIEF else None


def _is_pause(call: Call) -> bool:
    if call.runs_code:
        return not call.failure and bool(SLEEPS.search(call.given[:200]))
    words = name_words(call.name)
    if call.failure or PAUSES.isdisjoint(words):
        return False
    return "wait" in words or all(value.replace(".", "").isdigit() for value in call.arguments.values())


def _is_silent(call: Call) -> bool:
    """Whether it acted and said nothing, as many commands do when they work."""
    has_acted = call.effect != "reads" and not call.is_search
    return has_acted and len(call.text) <= BRIEF and bool(said.SILENT.search(call.text.lower()))


def _is_turned_down(call: Call) -> bool:
    """Whether a write came back with a verdict against it, in the tool's own words."""
    if len(call.text) > _SUBSTANTIAL and not call.command:
        opening = call.text[:200].lower()
        if NEGATION.search(opening) and not said.RECEIPT.search(opening):
            return True
    return variation.has_payload(call) and call.reports_failure


def _is_relative(call: Call) -> bool:
    """Whether it moves on from wherever the last one stopped, as a key press does."""
    if call.is_sql:  # One batch of rows after another.
        return call.effect == "writes" and " limit " in call.given
    labels = (" ".join(name_words(call.name)), *(text.lower() for text in call.arguments.values() if len(text) < 30))
    return len(call.text) < _SUBSTANTIAL and any(map(said.RELATIVE_MOVE.search, labels))
