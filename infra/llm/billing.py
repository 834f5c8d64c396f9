"""What a reply cost: the server's own figure, unless that is only a part of the bill."""

from typing import Any, NamedTuple

from infra.llm.options import ModelOptions

_FAR_BELOW = 0.5  # of the least that the user's prices allow


class Bill(NamedTuple):
    """What a server says that it charged."""

    amount: float
    is_fee_only: bool = False  # the provider bills the tokens apart, and the server omits that


def _amount(value: Any) -> float:
    return float(value) if type(value) in (int, float) and 0 < value < 1e9 else 0.0


def bill_in(usage: Any) -> Bill | None:
    """With the user's own provider key (BYOK), OpenRouter's `cost` is only its fee.

    Otherwise its upstream cost repeats `cost`, and must not be added.
    """
    if not isinstance(usage, dict):
        return None
    cost, details = _amount(usage.get("cost")), usage.get("cost_details")
    upstream = _amount(details.get("upstream_inference_cost")) if isinstance(details, dict) else 0
    if usage.get("is_byok", cost < _FAR_BELOW * upstream):
        return Bill(cost + upstream, is_fee_only=not upstream)
    return Bill(cost) if cost else None


def is_implausible(
    bill: Bill, options: ModelOptions, tokens_in: int | None, tokens_out: int | None, cached: int
) -> bool:
    """Far below the user's prices, even if everything read from the cache was free."""
    uncached = None if tokens_in is None else max(tokens_in - cached, 0)
    return bill.amount < _FAR_BELOW * (options.cost(uncached, tokens_out) or 0)
