from analyzers.check import Check
from analyzers.hallucination.cached_answer import cached_answer
from analyzers.hallucination.no_tools import no_tools
from analyzers.hallucination.skipped_steps import skipped_steps
from analyzers.hallucination.test_run import test_run
from analyzers.hallucination.truncated_context import truncated_context
from analyzers.hallucination.unbacked_claim import unbacked_claim
from analyzers.hallucination.ungrounded_value import ungrounded_value
from analyzers.hallucination.vague_instructions import vague_instructions
from analyzers.hallucination.weak_retrieval import weak_retrieval

# The notes that can be an alert's cause come first, and the two that act on other findings come last.
CHECKS: tuple[Check, ...] = (
    weak_retrieval,
    cached_answer,
    truncated_context,
    no_tools,
    ungrounded_value,
    unbacked_claim,
    skipped_steps,
    test_run,
    vague_instructions,
)
