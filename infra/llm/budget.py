"""Caps on cost and tokens. A request holds its worst case until its real usage is known."""

from typing import NamedTuple

from infra.llm.options import ModelOptions
from infra.llm.reply_limits import FIRST_LIMIT
from infra.llm.requests import CHAT, Attempt, Request

# Transcripts are mostly digits and short words. These bracket what tokenizers make of them.
TYPICAL_BYTES_PER_TOKEN = 2.5
_LEAST_BYTES_PER_TOKEN = 1.5
_UNRULY_REPLY_TOKENS = 16_384  # what a reply may run to, from a server that ignores its limit


class Hold(NamedTuple):
    tokens_in: float
    tokens_out: float
    cost: float


class Budget:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self.capped = options.is_capped
        self.holds, self._largest = 0, Hold(0, 0, 0)
        self._tokens = self._cost = 0.0  # spent and held
        # The most that the server has reported of each.
        self._tokens_per_byte: float | None = None
        self._longest_reply = 0
        self._markup = 1.0  # over the plain prices

    def expected_tokens(self, request: Request) -> float:
        return request.size * (self._tokens_per_byte or 1 / TYPICAL_BYTES_PER_TOKEN)

    def spend(self, tokens_in: float, tokens_out: float, cost: float | None) -> None:
        self._tokens += tokens_in + tokens_out
        self._cost += cost or 0

    def _share(self, tokens: float, cost: float) -> float:
        options = self._options
        return max(
            tokens / (options.max_tokens or float("inf")), cost / (options.max_cost or float("inf"))
        )

    @property
    def share_used(self) -> float:
        """Of the tighter cap."""
        return self._share(self._tokens, self._cost)

    @property
    def share_spare(self) -> float:
        """What can still be spent, given that the last request must have room for its hold."""
        return 1 - self.share_used - self._share(sum(self._largest[:2]), self._largest.cost)

    def _priced(self, tokens_in: float, tokens_out: float) -> Hold:
        costs = (
            self._options.cost(tokens_in, tokens_out, written=written) or 0
            for written in (0, tokens_in)
        )
        plain, cached = costs
        return Hold(
            tokens_in,
            tokens_out,
            max(plain * self._markup, cached * bool(self._options.price_cache_write)),
        )

    def _worst_case(self, request: Request, reply_limit: int | None) -> Hold:
        per_byte = (
            1.1 * self._tokens_per_byte if self._tokens_per_byte else 1 / _LEAST_BYTES_PER_TOKEN
        )
        reply = max(reply_limit or FIRST_LIMIT, self._longest_reply)
        return self._priced(request.size * per_byte, reply if request.path == CHAT else 0)

    def hold(self, request: Request, reply_limit: int | None, warily: bool = False) -> Hold | None:
        """Set the request's worst case aside, or return None if that would pass a cap.

        `warily` also leaves room for every reply in flight to overrun, so that at most one can pass the cap.
        """
        hold = self._worst_case(request, reply_limit)
        room = self._priced(
            0, _UNRULY_REPLY_TOKENS * self.holds * (warily and request.path == CHAT)
        )
        if (
            self._share(
                self._tokens + sum(hold[:2]) + room.tokens_out, self._cost + hold.cost + room.cost
            )
            > 1
        ):
            return None
        self.spend(*hold)
        self.holds += 1
        self._largest = max(self._largest, hold)
        return hold

    def settle(self, request: Request, hold: Hold, attempt: Attempt | None) -> None:
        """Swap the hold for what was used. Usage that may be billed but is unknown stays held."""
        self.holds -= 1
        self.spend(*(-part for part in hold))
        if not (attempt and attempt.billable):
            return
        tokens_in = attempt.input_tokens or hold.tokens_in
        tokens_out = hold.tokens_out if attempt.output_tokens is None else attempt.output_tokens
        self.spend(
            tokens_in,
            tokens_out,
            self._priced(tokens_in, tokens_out).cost if attempt.cost is None else attempt.cost,
        )
        self._longest_reply = max(self._longest_reply, attempt.output_tokens or 0)
        if attempt.input_tokens:
            self._tokens_per_byte = max(
                self._tokens_per_byte or 0, attempt.input_tokens / max(request.size, 1)
            )
            if attempt.cost and (plain := self._options.cost(tokens_in, tokens_out)):
                self._markup = max(self._markup, attempt.cost / plain)
