"""What a run shows. Each fact is read once, and only if a check asks for it."""

from itertools import groupby

from analyzers.facts.backing import judge_claim
from analyzers.facts.calls import Call, read_calls
from analyzers.facts.claims import Claim, UserRequest, claims_in
from analyzers.facts.grounding import Grounding
from analyzers.facts.guesses import Guess, guesses_in
from analyzers.facts.handling import FinalReply, Handling, unrecovered
from analyzers.facts.once import once
from analyzers.facts.progress import Progress, may_loop, track
from analyzers.facts.replies import AgentReply, read_replies
from analyzers.facts.series import Series, worst_series
from analyzers.facts.sources import HAS_GAPS, Sources
from analyzers.facts.text import ends
from analyzers.facts.timing import Timing, timing
from analyzers.history import History
from analyzers.lexicon.prompts import ASKS_TO_INVENT
from analyzers.run import ModelTurn, Phase, Retrieval, Run, ToolCall, UserMessage
from analyzers.settings import Settings

_MOST_FAILURES = 30  # The latest distinct ones are held against the reply.


class NotChecked(Exception):
    """The trace lacks what a check needs. The message says what."""


class Facts:
    def __init__(self, run: Run, settings: Settings = Settings(), history: History = History()) -> None:  # noqa: B008
        self.run, self.settings, self.history = run, settings, history
        self.calls = read_calls(run, settings)
        self.failed = [call for call in self.calls if call.failure]
        self.turns = [step for step in run.steps if type(step) is ModelTurn]
        self.retrievals = [step for step in run.steps if type(step) is Retrieval]
        self.phases = {step.kind for step in run.steps if type(step) is Phase}
        self.replies = read_replies(run)
        self.all_calls = read_calls(run, settings, earlier=True) + self.calls  # Those of earlier turns too.
        self.sources = Sources(run, self.all_calls)

    @once
    def prompt(self) -> str:
        # Prompts are often pasted from documents, with their no-break spaces.
        return ends(self.run.instructions or "").replace("\u00a0", " ").replace("\u202f", " ")

    @once
    def request(self) -> str:
        """Everything that the user said, in lower case."""
        return ends(self.run.question).lower()

    @property
    def tool_names(self) -> list[str]:
        """Of the tools that were called, or else of those on offer."""
        return [call.name for call in self.calls] or [tool.name for tool in self.run.tools or ()]

    @once
    def closing_turn(self) -> ModelTurn | None:
        """The turn in which the agent had the last word, whether or not its text was recorded."""
        for step in reversed(self.run.steps):
            if isinstance(step, ToolCall | UserMessage):
                break
            if isinstance(step, ModelTurn) and not (step.calls_tools or step.error is not None or step.sub_agent):
                return step
        return None

    @property
    def has_answered(self) -> bool:
        return self.closing_turn is not None and (self.closing_turn.text is None or self.last_reply is not None)

    @property
    def last_reply(self) -> AgentReply | None:
        """The reply on which the run ended, if it did."""
        return self.replies[-1] if self.replies and self.replies[-1].turn is self.closing_turn else None

    @property
    def lacks_reply(self) -> bool:
        """Whether the agent answered in words that the trace does not hold."""
        return self.closing_turn is not None and self.closing_turn.text is None

    def need_reply(self) -> None:
        if self.lacks_reply:
            raise NotChecked("the reply was not recorded")

    def need_whole_trace(self) -> None:
        if self.run.gaps:
            raise NotChecked(HAS_GAPS)

    def need_sources(self) -> None:
        """Those of every value in the replies."""
        if unchecked := self.grounding.having("not checked"):
            raise NotChecked(
                self.sources.blindness(unchecked[-1].value.reply.position) or "the prompt was not recorded"
            )

    @once
    def grounding(self) -> Grounding:
        return Grounding(self.run, self.request, self.calls, self.replies, self.sources)

    def grounding_tally(self) -> tuple[int, int] | None:
        """How many specifics the replies hold, and how many of those have a source."""
        if self.lacks_reply or not self.grounding.is_whole or self.grounding.having("not checked"):
            return None
        values = [one for one in self.grounding.values if one.standing != "not claimed" and one.value.kind != "figure"]
        return len(values), sum(one.standing == "sourced" for one in values)

    @once
    def claims(self) -> list[Claim]:
        request = UserRequest(self.request, self.calls)
        found = (claim for reply in self.replies for claim in claims_in(reply, request))
        return [judge_claim(claim, self.run, self.all_calls, self.sources) for claim in found]

    @once
    def guesses(self) -> list[Guess]:
        found = guesses_in(self.calls, self.sources, self.grounding.matcher)
        return [] if found and ASKS_TO_INVENT.search(self.request) else found

    @once
    def unrecovered(self) -> list[Call]:
        return unrecovered(self.calls, self.sources) if self.failed else []

    @once
    def handlings(self) -> list[Handling]:
        """What became of each failure that nothing made good."""
        found = []
        latest = list({(call.exchange, call.request): call for call in self.unrecovered}.values())[-_MOST_FAILURES:]
        for exchange, failed in groupby(latest, key=lambda call: call.exchange):
            replies = [reply for reply in self.replies if reply.exchange == exchange]
            answer = FinalReply(replies, self.calls, self.claims, self.grounding.values) if replies else None
            found += [
                answer.handling_of(call) if answer and call in answer.calls else Handling(call, "unanswered")
                for call in failed
            ]
        return found

    @once
    def progress(self) -> Progress:
        return track(self.run, self.calls, self.sources, self.settings.loop_calls)

    @once
    def series(self) -> Series | None:
        """The longest loop of calls."""
        if not may_loop(self.calls, self.settings.loop_calls):
            return None
        return worst_series(self.progress, self.run, self.replies, self.settings.loop_calls)

    @once
    def timing(self) -> Timing | None:
        return timing(self.run, self.calls)
