"""Bytes in, a diagnosis out. Pure: no I/O, clock, SQL or Slack."""

from analyzers.checks import CHECKS
from analyzers.diagnosis import Diagnosis, Finding
from analyzers.engine import diagnose
from analyzers.history import History, PastRun
from analyzers.outline import call_statuses
from analyzers.run import Ending, Handoff, ModelTurn, Passage, Phase, Retrieval, Run, Tool, ToolCall, UserMessage
from analyzers.settings import Settings
from analyzers.traces import BadInput, load_runs

__all__ = [
    "CHECKS",
    "BadInput",
    "Diagnosis",
    "Ending",
    "Finding",
    "Handoff",
    "History",
    "ModelTurn",
    "Passage",
    "PastRun",
    "Phase",
    "Retrieval",
    "Run",
    "Settings",
    "Tool",
    "ToolCall",
    "UserMessage",
    "call_statuses",
    "diagnose",
    "load_runs",
]
