"""The cost that a server reports for a reply, and whether that can be the whole bill."""

from typing import Any, NamedTuple

from infra.llm.options import ModelOptions

_FAR_BELOW = 0.5  # a bill under this share of what is expected cannot be the whole bill


class Bill(NamedTuple):
    """What a server says that it charged."""

    amount: float
    is_fee_only: bool = False  # the provider bills the tokens apart, and the server omits that


def _amount(value: Any) -> float:
    return float(value) if type(value) in (int, float) and 0 < value < 1e9 else 0.0


def bill_in(usage: Any) -> Bill | None:
    """Read the bill from a reply's usage, if it has one.

    With the user's own provider key (BYOK), OpenRouter's `cost` is only its fee, and the upstream cost is
    added. Otherwise the upstream cost repeats `cost`, and must not be added.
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
    """Tell whether a bill is far below the user's prices, even if everything read from the cache was free."""
    uncached = None if tokens_in is None else max(tokens_in - cached, 0)
    return bill.amount < _FAR_BELOW * (options.cost(uncached, tokens_out) or 0)
