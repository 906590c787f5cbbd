"""What a run is filed under: its session, user, release and environment, wherever a sender puts them."""

from collections.abc import Sequence
from typing import Any

from analyzers.traces.dialects import gathered
from analyzers.traces.documents.header import canonical
from analyzers.traces.span import DOCUMENT, Span
from analyzers.traces.values import as_dict, as_name, dig, first, parsed

# For each label: the attributes that are meant for it, best first, and its names in a platform's free-form metadata.
_LABELS = {
    "session_id": (
        ("session.id", "langfuse.session.id", "gen_ai.conversation.id", "gcp.vertex.agent.session_id"),
        ("session_id", "sessionId", "thread_id", "threadId", "conversation_id"),
    ),
    "user_id": (("user.id", "enduser.id", "langfuse.user.id"), ("user_id", "userId")),
    "release": (("langfuse.release", "service.version", "gen_ai.agent.version"), ("release", "revision_id")),
    "environment": (
        ("deployment.environment.name", "deployment.environment", "langfuse.environment"),
        ("environment",),
    ),
}
_METADATA_PREFIXES = (
    "ai.settings.context.",
    "ai.telemetry.metadata.",
    "langfuse.observation.metadata.",
    "langfuse.trace.metadata.",
    "langsmith.metadata.",
    "langsmith.run.",
    "mastra.metadata.",
    "traceloop.association.properties.",
)
_KEYS = {
    label: (*attributes, *(prefix + name for name in names for prefix in _METADATA_PREFIXES))
    for label, (attributes, names) in _LABELS.items()
}
_ALL_KEYS = frozenset(key for keys in _KEYS.values() for key in keys if key != "langsmith.run.session_id")  # A project.


def labels_of(spans: Sequence[Span]) -> dict[str, Any]:
    """As fields of a Run. Where spans disagree, the earlier in the list wins."""
    found = dict(spans[0].resource)
    for span in reversed(spans):
        found.update({key: span.attributes[key] for key in _ALL_KEYS.intersection(span.attributes)})
    metadata = _metadata(spans[0].attributes)
    return {label: as_name(first(found, *_KEYS[label]) or first(metadata, *_LABELS[label][1])) for label in _LABELS}


def session_of(spans: Sequence[Span]) -> str:
    """The session that some spans of one trace name, without reading them into a run."""
    if document := as_dict(spans[0].attributes.get(DOCUMENT)):
        return as_name(canonical(document).get("session_id"))
    return str(labels_of(gathered(sorted(spans, key=lambda span: not span.is_root)))["session_id"])


def _metadata(attributes: dict[str, Any]) -> dict[str, Any]:
    whole = first(attributes, "metadata", "langfuse.observation.metadata", "langsmith.run.metadata")
    return as_dict(parsed(whole) or dig(attributes.get("langsmith.run.extra"), "metadata"))
