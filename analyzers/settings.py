"""The figures that an agent's owner can set."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from analyzers.prices import Price
from analyzers.rules import Rule

Seconds = Annotated[float, Meta(gt=0)]
Score = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]
Effect = Literal["reads", "writes", "moves", "hands-off", "waits", "unknown"]  # To wait is to wait for a person.


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    disabled_checks: frozenset[str] = frozenset()
    required_tools: tuple[str, ...] = ()
    tool_effects: dict[str, Effect] = {}  # By the tool's name, or a shell-style pattern.
    loop_calls: Annotated[int, Meta(ge=2)] = 3  # Calls without progress that make a loop.
    config_error_runs: Count = 3  # Runs with the same deterministic failure before it alerts.
    min_retrieval_score: Score = 0.3
    min_retrieval_score_with_tools: Score = 0.5
    test_run_seconds: Annotated[float, Meta(ge=0)] = 0.01
    budget_seconds: Seconds | None = None
    budget_tokens: Count | None = None
    budget_dollars: Annotated[float, Meta(gt=0)] | None = None
    prices: dict[str, Price] = {}  # By the model's name, or a shell-style pattern.
    rules: tuple[Rule, ...] = ()
    slow_seconds: Seconds = 120  # Stands in for the agent's history until it has one.
    slow_runs: Count = 3  # Slow runs close together before they alert.
    many_turns: Count = 12
    stall_seconds: Seconds = 7200  # One step may properly take as long as a whole run.
