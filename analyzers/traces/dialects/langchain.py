"""LangChain's metadata, which each of its tracers passes on in a place of its own."""

from collections.abc import Callable
from typing import Any


def agent_in(metadata: Callable[[str], Any], span_name: str) -> Any:
    """The agent's name. A graph of several agents has only the name that it was compiled with."""
    is_graph = metadata("ls_integration") == "langgraph" and not metadata("langgraph_node")
    return metadata("lc_agent_name") or (span_name if is_graph and span_name != "LangGraph" else None)
