"""What a run is filed under: its agent, session, user, release and environment, wherever a sender puts them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from analyzers.run import Run
from analyzers.traces.assembly.tree import STEP_KINDS, Node
from analyzers.traces.dialects import gathered
from analyzers.traces.documents.header import canonical
from analyzers.traces.span import DOCUMENT, Span
from analyzers.traces.values import as_count, as_dict, as_name, dig, first, parsed, web_address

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

_DECORATION = re.compile(
    r"^(?:invoke_agent|invoke_workflow|agent_run|invocation) \[?"
    r"|(?:\]|[. ]a?run|\.(?:workflow|agent|a?forward|__call__|kickoff|_execute_core|on_messages_stream|run_stream))$"
)
_DEFAULT = re.compile(  # Frameworks' own, which say less than the name of the service.
    r"(function|react|code|toolcalling)?agent|agent ?workflow|langgraph|agentexecutor|strands agents"
    r"|agentrunner|crew|react|predict|chainofthought",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(  # Plumbing, or an id that is new each time.
    r"Runnable.*|invocation|invoke_agent|unknown_service.*|ai\.\w+|Task\._\w+|.*[0-9a-f]{8}-[0-9a-f]{4}-.*"
    r"|(?:ClaudeAgentSDK|claude_code|haystack)\..*"
)
_LONGEST_NAME = 200


def header_of(nodes: list[Node], roots: list[Node]) -> Run:
    """A run that still lacks its steps. `nodes` are the main agent's, parents first."""
    lead = roots[0] if roots else next((node for node in nodes if node.span.parent_id), nodes[0])
    urls = (url for node in (lead, *nodes) if (url := node.span.resource.get("agentrun.url")))
    return Run(
        trace_id=lead.span.trace_id,
        agent=_agent_name(nodes, roots),
        has_root=bool(roots),
        request_id=as_name(lead.reading.request_id),
        iterations=as_count(lead.reading.iterations),
        url=next(filter(None, map(web_address, urls)), ""),
        **_labels([node.span for node in (lead, *nodes)]),
    )


def sender_and_session(spans: Sequence[Span]) -> tuple[str, str]:
    """As far as some spans of one trace name them, without reading them into a run."""
    if document := as_dict(spans[0].attributes.get(DOCUMENT)):
        fields = canonical(document)
        return as_name(fields.get("agent")), as_name(fields.get("session_id"))
    labels = _labels(gathered(sorted(spans, key=lambda span: not span.is_root)) or spans)
    return as_name(spans[0].resource.get("service.name")), labels["session_id"]


def _labels(spans: Sequence[Span]) -> dict[str, Any]:
    """As fields of a Run. Where spans disagree, the earlier in the list wins."""
    found = dict(spans[0].resource)
    for span in reversed(spans):
        for key in _ALL_KEYS.intersection(span.attributes):
            found[key] = span.attributes[key]
    whole = first(spans[0].attributes, "metadata", "langfuse.observation.metadata", "langsmith.run.metadata")
    metadata = as_dict(parsed(whole) or dig(spans[0].attributes.get("langsmith.run.extra"), "metadata"))
    return {label: as_name(first(found, *_KEYS[label]) or first(metadata, *_LABELS[label][1])) for label in _LABELS}


def _agent_name(nodes: list[Node], roots: list[Node]) -> str:
    """Runs are grouped under it, so it must stay the same from run to run."""
    default = ""
    for candidate in filter(None, _candidates(nodes, roots)):
        name = candidate[:_LONGEST_NAME]
        if _DEFAULT.fullmatch(name):
            default = default or name
        elif not _NOT_A_NAME.fullmatch(name):
            return name
    return default or "agent"


def _candidates(nodes: list[Node], roots: list[Node]) -> Iterator[str]:
    yield from [node.owner for node in nodes if node.owner]
    agents = (node for node in nodes if node.kind == node.reading.kind == "agent")
    yield from (_plain(node) for node in agents if node.models_below or node in roots[:1])
    titles = [(root, as_name(root.span.attributes.get("langfuse.trace.name"))) for root in roots[:1]]
    # Unless it was given one, Langfuse names a trace after its root.
    yield from (_plain(root, title) for root, title in titles if title != root.span.name)
    wrappers = [node for node in roots if node.reading.kind not in STEP_KINDS]
    yield from (_plain(node) for node in wrappers if node.reading.kind)
    yield from (as_name(node.span.resource.get("service.name")) for node in nodes)
    yield from map(_plain, wrappers)
    yield from (_plain(root, title) for root, title in titles if root.span.scope in ("", "langfuse-sdk"))


def _plain(node: Node, name: str | None = None) -> str:
    name = _DECORATION.sub("", (node.span.name if name is None else name)[:_LONGEST_NAME])
    return "" if name == node.span.attributes.get("gen_ai.request.model") else name
