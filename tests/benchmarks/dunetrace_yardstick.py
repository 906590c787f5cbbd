"""The fastest open detector that we know, on the same runs. Needs `pip install dunetrace==0.5.7`."""

import json
import logging
import time

from dunetrace import models
from dunetrace.detectors import run_detectors

from analyzers import ModelTurn, ToolCall, call_statuses
from tests.benchmarks.harness import seconds_for


def runs_a_second(runs):
    """Only its detectors are timed. It is told which calls failed, which `diagnose` has to work out."""
    logging.getLogger("dunetrace").setLevel(logging.ERROR)
    states = [_state(run) for run in runs]
    return len(runs) / seconds_for(lambda: [run_detectors(state) for state in states], time.process_time)


def _state(run):
    state = models.RunState(run.trace_id, run.agent, "1", input_text=run.question, system_prompt=run.instructions)
    statuses = iter(call_statuses(run))
    for index, step in enumerate(run.steps):
        if isinstance(step, ToolCall):
            worked, result = next(statuses) in ("ok", "empty"), step.result or ""
            call = models.ToolCall(step.name, json.dumps(step.arguments), index, index, worked)
            call.output, call.output_length, call.error = result, len(result), None if worked else result
            state.tool_calls.append(call)
            kinds = models.EventType.TOOL_CALLED, models.EventType.TOOL_RESPONDED
        elif isinstance(step, ModelTurn):
            text, reason = step.text or "", "tool_calls" if step.calls_tools else "stop"
            state.llm_calls.append(
                models.LlmCall("model", None, reason, None, index, index, len(text), output_text=text)
            )
            kinds = models.EventType.LLM_CALLED, models.EventType.LLM_RESPONDED
        else:
            continue
        state.events += [models.AgentEvent(kind, run.trace_id, run.agent, "1", index, index) for kind in kinds]
    state.available_tools = sorted({call.tool_name for call in state.tool_calls})
    state.current_step, state.exit_reason = len(run.steps), "final_answer"
    return state
