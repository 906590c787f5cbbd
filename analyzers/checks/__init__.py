"""Every check. Where no finding explains another, the earlier check's leads."""

from analyzers.checks.error.broken_reply import broken_reply
from analyzers.checks.error.broken_rule import broken_rule
from analyzers.checks.error.config_error import config_error
from analyzers.checks.error.duplicate_write import duplicate_write
from analyzers.checks.error.failed_run import failed_run
from analyzers.checks.error.guessed_input import guessed_input
from analyzers.checks.error.ignored_error import ignored_error
from analyzers.checks.error.missing_tool import missing_tool
from analyzers.checks.hallucination.cached_answer import cached_answer
from analyzers.checks.hallucination.contradicted_result import contradicted_result
from analyzers.checks.hallucination.no_tools import no_tools
from analyzers.checks.hallucination.skipped_steps import skipped_steps
from analyzers.checks.hallucination.test_run import test_run
from analyzers.checks.hallucination.truncated_context import truncated_context
from analyzers.checks.hallucination.unbacked_claim import unbacked_claim
from analyzers.checks.hallucination.ungrounded_value import ungrounded_value
from analyzers.checks.hallucination.vague_instructions import vague_instructions
from analyzers.checks.hallucination.weak_retrieval import weak_retrieval
from analyzers.checks.latency.costly_run import costly_run
from analyzers.checks.latency.slow_run import slow_run
from analyzers.checks.latency.stalled_run import stalled_run
from analyzers.checks.loop.loop import loop
from analyzers.checks.loop.step_cap import step_cap

CHECKS = (
    broken_rule,
    loop,
    step_cap,
    ignored_error,
    failed_run,
    broken_reply,
    duplicate_write,
    config_error,
    guessed_input,
    missing_tool,
    no_tools,
    contradicted_result,
    unbacked_claim,
    ungrounded_value,
    cached_answer,
    weak_retrieval,
    truncated_context,
    skipped_steps,
    test_run,
    vague_instructions,
    costly_run,
    slow_run,
    stalled_run,
)
