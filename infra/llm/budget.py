"""Caps on cost and tokens. Each request reserves its worst case, as a hold, until its real usage is known."""

from dataclasses import dataclass, field
from typing import TypeAlias

from infra.llm.options import ModelOptions
from infra.llm.reply_limits import FIRST_LIMIT
from infra.llm.requests import CHAT, ModelRequest, RequestAttempt, Usage

# Transcripts are mostly digits and short words. These bracket what tokenizers make of them.
TYPICAL_BYTES_PER_TOKEN = 2.5
_LEAST_BYTES_PER_TOKEN = 1.5
_DENSITY_MARGIN = 1.1  # over the most tokens a byte that the server has reported
_UNRULY_REPLY_TOKENS = 16_384  # what a reply may run to, from a server that ignores its limit


Hold: TypeAlias = Usage  # set aside for a request in flight


@dataclass
class Spending:
    """The tokens and money that a job has spent or reserved. Models that are under one cap share one."""

    tokens: float = 0
    cost: float = 0
    runs: set[str] = field(default_factory=set)  # those whose stored attempts it includes


class Budget:
    """What one model may still be asked, at its own prices, under the job's caps."""

    def __init__(self, options: ModelOptions, spending: Spending | None = None) -> None:
        self._options, self.spending = options, spending or Spending()
        self.capped = options.is_capped
        self.holds, self._largest = 0, Hold(0, 0, 0)
        # The most that the server has reported of each.
        self._tokens_per_byte: float | None = None
        self._longest_reply = 0
        self._markup = 1.0  # over the plain prices

    def expected_tokens(self, request: ModelRequest) -> float:
        return request.size * (self._tokens_per_byte or 1 / TYPICAL_BYTES_PER_TOKEN)

    def spend(self, usage: Usage) -> None:
        self.spending.tokens += usage.tokens
        self.spending.cost += usage.cost

    def _release(self, hold: Hold) -> None:
        self.holds -= 1
        self.spending.tokens -= hold.tokens
        self.spending.cost -= hold.cost

    def _share(self, tokens: float, cost: float) -> float:
        options = self._options
        return max(
            tokens / (options.max_tokens or float("inf")), cost / (options.max_cost or float("inf"))
        )

    @property
    def share_used(self) -> float:
        """The share of the tighter cap that is spent or reserved."""
        return self._share(self.spending.tokens, self.spending.cost)

    @property
    def share_spare(self) -> float:
        """The share that can still be spent, given that the last request needs room for its hold."""
        return 1 - self.share_used - self._share(self._largest.tokens, self._largest.cost)

    def _priced(self, tokens_in: float, tokens_out: float) -> Usage:
        """Price some tokens at the highest rate that they may be charged at."""
        options = self._options
        cost = self._markup * (options.cost(tokens_in, tokens_out) or 0)
        if options.price_cache_write:
            cost = max(cost, options.cost(tokens_in, tokens_out, written=tokens_in) or 0)
        return Usage(tokens_in, tokens_out, cost)

    def _worst_case(self, request: ModelRequest, reply_limit: int | None) -> Hold:
        per_byte = 1 / _LEAST_BYTES_PER_TOKEN
        if self._tokens_per_byte:
            per_byte = _DENSITY_MARGIN * self._tokens_per_byte
        reply = max(reply_limit or FIRST_LIMIT, self._longest_reply)
        return self._priced(request.size * per_byte, reply if request.path == CHAT else 0)

    def hold(
        self, request: ModelRequest, reply_limit: int | None, warily: bool = False
    ) -> Hold | None:
        """Set the request's worst case aside, or return None if that would pass a cap.

        `warily` also leaves room for every reply in flight to overrun, so that at most one can pass the cap.
        """
        hold = self._worst_case(request, reply_limit)
        overrun_tokens = 0
        if warily and request.path == CHAT:
            overrun_tokens = _UNRULY_REPLY_TOKENS * self.holds
        tokens = self.spending.tokens + hold.tokens + overrun_tokens
        cost = self.spending.cost + hold.cost + self._priced(0, overrun_tokens).cost
        if self._share(tokens, cost) > 1:
            return None
        self.spend(hold)
        self.holds += 1
        self._largest = max(self._largest, hold)
        return hold

    def estimate(
        self, request: ModelRequest, reply_limit: int | None, attempt: RequestAttempt
    ) -> Usage | None:
        """Estimate the worst case of an attempt that may be billed. Returns None if its usage and cost are known."""
        is_known = (
            attempt.input_tokens
            and attempt.output_tokens is not None
            and (attempt.cost is not None or self._options.price_in is None)
        )
        if is_known or not attempt.billable:
            return None
        worst = self._worst_case(request, reply_limit)
        estimate = self._priced(
            attempt.input_tokens or worst.tokens_in,
            worst.tokens_out if attempt.output_tokens is None else attempt.output_tokens,
        )
        return estimate if attempt.cost is None else estimate._replace(cost=attempt.cost)

    def settle(
        self, request: ModelRequest, hold: Hold | None, attempt: RequestAttempt | None
    ) -> None:
        """Swap the hold for the attempt's charge. A batch from before a restart has no hold."""
        if hold:
            self._release(hold)
        if not (attempt and attempt.billable):
            return
        charge = attempt.charge
        self.spend(charge)
        self._longest_reply = max(self._longest_reply, attempt.output_tokens or 0)
        if attempt.input_tokens:
            self._tokens_per_byte = max(
                self._tokens_per_byte or 0, attempt.input_tokens / max(request.size, 1)
            )
            plain = self._options.cost(charge.tokens_in, charge.tokens_out)
            if attempt.cost and plain:
                self._markup = max(self._markup, attempt.cost / plain)
