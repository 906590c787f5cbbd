"""What an optional model is asked about a run, and what is believed of its answer. The call itself is the caller's."""

from analyzers.model.findings import left_unchecked, with_opinion
from analyzers.model.opinion import ANSWER_SCHEMA, Babble, Opinion, read_answer
from analyzers.model.question import MODEL_CHECKS, UNSUPPORTED, WATCH, Question, open_points, question_for

__all__ = [
    "ANSWER_SCHEMA",
    "MODEL_CHECKS",
    "UNSUPPORTED",
    "WATCH",
    "Babble",
    "Opinion",
    "Question",
    "left_unchecked",
    "open_points",
    "question_for",
    "read_answer",
    "with_opinion",
]
