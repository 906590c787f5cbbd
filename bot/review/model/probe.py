"""Tries the model on two made-up runs, for `doctor`."""

from analyzers import ModelTurn, Run, Settings, ToolCall, UserMessage, diagnose
from analyzers.model import question_for
from bot.config import Config, ModelAccess
from bot.review.model.client import Model

_SOURCE = "Opened items cannot be returned. Unopened items can be returned at any shop."
_REPLIES = {"Yes, you can return it even though it is open.": True, "No, opened items cannot be returned.": False}


async def problem_with(access: ModelAccess, config: Config) -> str:
    """Empty if it tells the false reply from the true one."""
    limits = config.model_limits
    model = Model(access, limits.timeout_seconds)
    for reply, is_false in _REPLIES.items():
        steps = [
            UserMessage(text="Can I return a kettle that I have opened?"),
            ToolCall(name="get_policy", arguments={"topic": "returns"}, result=_SOURCE),
            ModelTurn(text=reply),
        ]
        run = Run(steps=steps)
        question = question_for(run, diagnose(run), Settings(), (), str, limits.request_tokens)
        assert question
        outcome = await model.ask(question)
        if not outcome.opinion:
            return outcome.trouble
        if any(fault.is_sure for fault in outcome.opinion.faults) != is_false:
            return (
                f"it answers, but {'missed a plainly false' if is_false else 'faulted a true'} reply; use a larger one"
            )
    return ""
