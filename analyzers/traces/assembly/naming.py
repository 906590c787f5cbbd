"""The agent's name, under which its runs are grouped. It must stay the same from run to run."""

import re
from collections.abc import Iterator

from analyzers.traces.assembly.tree import STEP_KINDS, Node
from analyzers.traces.values import as_name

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


def agent_name(nodes: list[Node], roots: list[Node]) -> str:
    """`nodes` are the main agent's, parents first."""
    default = ""
    for candidate in filter(None, _candidates(nodes, roots)):
        name = candidate[:_LONGEST_NAME]
        if _DEFAULT.fullmatch(name):
            default = default or name
        elif not _NOT_A_NAME.fullmatch(name):
            return name
    return default or "agent"


def _candidates(nodes: list[Node], roots: list[Node]) -> Iterator[str]:
    yield from (node.owner for node in nodes)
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
