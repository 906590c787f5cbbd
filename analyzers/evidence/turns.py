"""How the model's turns relate to the calls."""

from analyzers.evidence import Evidence, once
from analyzers.run import ModelTurn, ToolCall, UserMessage


@once
def asking_turns(evidence: Evidence) -> list[ModelTurn | None]:
    """For each of `evidence.calls`, the turn that asked for it."""
    latest: dict[str, ModelTurn] = {}
    asking = []
    for step in evidence.run.steps:
        if isinstance(step, ModelTurn):
            latest[step.sub_agent] = step
        elif isinstance(step, ToolCall):
            asking.append(latest.get(step.sub_agent))
    return asking


def closing_turn(evidence: Evidence) -> ModelTurn | None:
    """The turn in which the agent answered after its last call, whether or not its text was recorded."""
    for step in reversed(evidence.run.steps):
        if isinstance(step, ToolCall | UserMessage):
            break
        if isinstance(step, ModelTurn) and not (step.calls_tools or step.error is not None or step.sub_agent):
            return step if step.text is None or step.text.strip() else None
    return None
