"""Caps on cost and tokens. A request holds its worst case until its real usage is known."""

from typing import NamedTuple

from infra.llm.options import ModelOptions
from infra.llm.requests import CHAT, Attempt, Request

# Transcripts are mostly digits and short words. These bracket what tokenizers make of them.
TYPICAL_BYTES_PER_TOKEN = 2.5
_LEAST_BYTES_PER_TOKEN = 1.5
CAPPED_REPLY_TOKENS = 4096  # asked of the server under a cap, unless the user set a limit


class Hold(NamedTuple):
    tokens_in: float
    tokens_out: float


class Budget:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self.capped = options.is_capped
        self.holds = 0
        self._in = self._out = 0.0  # spent and held
        self._tokens_per_byte: float | None = None  # the most that the server has reported

    def expected_tokens(self, request: Request) -> float:
        return request.size * (self._tokens_per_byte or 1 / TYPICAL_BYTES_PER_TOKEN)

    def spend(self, tokens_in: float, tokens_out: float) -> None:
        self._in += tokens_in
        self._out += tokens_out

    def worst_case(self, request: Request) -> Hold:
        per_byte = (
            1.1 * self._tokens_per_byte if self._tokens_per_byte else 1 / _LEAST_BYTES_PER_TOKEN
        )
        reply = self._options.reply_limit or CAPPED_REPLY_TOKENS
        return Hold(request.size * per_byte, reply if request.path == CHAT else 0)

    def hold(self, request: Request) -> Hold | None:
        """Set the request's worst case aside, or return None if that would pass a cap."""
        hold, options = self.worst_case(request), self._options
        tokens = self._in + hold.tokens_in, self._out + hold.tokens_out
        if options.max_tokens is not None and sum(tokens) > options.max_tokens:
            return None
        if options.max_cost is not None and (options.cost(*tokens) or 0) > options.max_cost:
            return None
        self.spend(*hold)
        self.holds += 1
        return hold

    def settle(self, request: Request, hold: Hold, attempt: Attempt | None) -> None:
        """Swap the hold for what was used. Usage that may be billed but is unknown stays held."""
        self.holds -= 1
        self.spend(-hold.tokens_in, -hold.tokens_out)
        if attempt and attempt.billable:
            self.spend(
                attempt.input_tokens or hold.tokens_in,
                hold.tokens_out if attempt.output_tokens is None else attempt.output_tokens,
            )
            if attempt.input_tokens:
                seen = attempt.input_tokens / max(request.size, 1)
                self._tokens_per_byte = max(self._tokens_per_byte or 0, seen)
