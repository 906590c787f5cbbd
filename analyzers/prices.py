"""Dollars for the model calls whose trace gives only tokens."""

from collections.abc import Mapping
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from analyzers.run import ModelTurn, Run, Step

_MILLION = 1_000_000
# Some models cost more past a size of input, and every such size is a multiple of this.
_TIER_TOKENS = 8000
_LAST_TIER = 250
# The list also holds past prices. Asking it about a fixed, late day gives the latest without reading the clock.
_LATEST = datetime(2100, 1, 1, 12, tzinfo=UTC)


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]


def priced(run: Run, overrides: Mapping[str, Price]) -> Run:
    """A call's cost is from the owner's price, or else from the trace, or else from the list in genai-prices."""
    return replace(run, steps=[_priced(step, overrides) if type(step) is ModelTurn else step for step in run.steps])


def _priced(turn: ModelTurn, overrides: Mapping[str, Price]) -> Step:
    read, written = turn.input_tokens or 0, turn.output_tokens or 0
    if not (read or written):
        return turn
    price = next((price for name, price in overrides.items() if fnmatchcase(turn.model, name)), None)
    if not price and turn.model and turn.cost is None:
        price = _listed(turn.model, min(max(read - 1, 0) // _TIER_TOKENS, _LAST_TIER))
    return replace(turn, cost=(read * price.input + written * price.output) / _MILLION) if price else turn


@lru_cache(maxsize=4096)
def _listed(model: str, tier: int) -> Price | None:
    from genai_prices import Usage, calc_price  # Late, since many traces give their own cost.

    read = (tier + 1) * _TIER_TOKENS
    usage = Usage(input_tokens=read, output_tokens=_MILLION)
    bare = model.rpartition("/")[2]
    # Gateways put the provider before the name, and Bedrock has names of its own.
    for name, provider in (bare, None), (bare, "aws"), (bare.partition(":")[2], None), (model, "openrouter"):
        try:
            cost = calc_price(usage, name, provider_id=provider, genai_request_timestamp=_LATEST)
        except LookupError:
            continue
        return Price(float(cost.input_price) * _MILLION / read, float(cost.output_price))
    return None
