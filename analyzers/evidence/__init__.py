"""What the checks share, each part worked out once a run and only if a check asks for it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from analyzers.diagnosis import Finding
from analyzers.history import History
from analyzers.run import ModelTurn, Phase, Retrieval, Run, ToolCall
from analyzers.settings import Settings

T = TypeVar("T")


class Evidence:
    def __init__(self, run: Run, settings: Settings, history: History) -> None:
        self.run = run
        self.settings = settings
        self.history = history
        self.calls = [step for step in run.steps if type(step) is ToolCall]
        self.positions = [at for at, step in enumerate(run.steps) if type(step) is ToolCall]  # Of each of the calls.
        self.turns = [step for step in run.steps if type(step) is ModelTurn]
        self.retrievals = [step for step in run.steps if type(step) is Retrieval]
        self.phases = {step.kind for step in run.steps if type(step) is Phase}
        self.findings: list[Finding] = []  # So far: checks run in the order of `CHECKS`.
        # Prompts are often pasted from documents, with their no-break spaces.
        self.prompt = (run.instructions or "").replace("\u00a0", " ").replace("\u202f", " ")
        self.known: dict[Callable[..., Any], Any] = {}


def once(work_out: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """Make a function of the evidence run at most once a run."""

    @wraps(work_out)
    def remembered(evidence: Evidence) -> T:
        if work_out not in evidence.known:
            evidence.known[work_out] = work_out(evidence)
        result: T = evidence.known[work_out]
        return result

    return remembered
