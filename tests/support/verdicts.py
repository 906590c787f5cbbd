from analyzers import diagnose
from analyzers.traces import read_runs


def verdicts(spans):
    """What is concluded about each run in some spans, without the wording."""
    return {
        diagnosis.trace_id: (
            (diagnosis.turns, diagnosis.tool_calls, diagnosis.failed_tool_calls),
            [(found.check, found.cause, found.severity, found.first_call) for found in diagnosis.findings],
        )
        for diagnosis in map(diagnose, read_runs(spans))
    }
