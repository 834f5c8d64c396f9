"""A gateway on loopback that keeps its own books, to compare with what playtell believes it spent."""

from collections import Counter

from tests.fake_server import completion, failure, prompt_of

PRICES = {"price_in": 2, "price_out": 10}
PROMPT_TOKENS, FEE = 3000, 0.05


def price_of(tokens_out):
    return (PROMPT_TOKENS * PRICES["price_in"] + tokens_out * PRICES["price_out"]) / 1e6


def upstream(cost):
    return {"cost_details": {"upstream_inference_cost": cost}}


# From the price of the tokens: what `usage` says, and the multiple of that price that is paid.
BILLING = {
    "tokens alone": lambda price: ({}, 1),
    "credits": lambda price: ({"cost": price, "is_byok": False, **upstream(price)}, 1),
    "own key": lambda price: ({"cost": FEE * price, "is_byok": True, **upstream(price)}, 1 + FEE),
    "own key, no fee": lambda price: ({"cost": 0, "is_byok": True, **upstream(3 * price)}, 3),
    "own key, unflagged": lambda price: ({"cost": FEE * price, **upstream(price)}, 1 + FEE),
    "own key, no upstream": lambda price: ({"cost": FEE * price, "is_byok": True}, 1 + FEE),
    "a fee alone": lambda price: ({"cost": FEE * price}, 1 + FEE),
}


class Gateway:
    """Its model needs `needs` tokens to answer, and a reply that is cut short is billed in full."""

    def __init__(self, server, billing="tokens alone", needs=500):
        self.billing, self.needs = BILLING[billing], needs
        self.longest_reply = 65_536  # also the limit, if none is sent
        self.credit = None
        self.bills, self.cuts, self.answers = [], [], Counter()
        server.intercept = self.reply

    @property
    def spent(self):
        return sum(self.bills)

    def reply(self, body):
        limit = body.get("max_completion_tokens") or body.get("max_tokens") or self.longest_reply
        if limit > self.longest_reply:
            return failure(400, f"max_tokens is too large: {limit}.")
        if self.credit is not None:
            left = self.credit - self.spent - price_of(0)
            affordable = max(int(left * 1e6 / PRICES["price_out"]), 0)
            if limit > affordable:
                said = f"You requested up to {limit} tokens, but can only afford {affordable}."
                return failure(402, f"This needs more credits, or fewer max_tokens. {said}", 402)
        needs = self.needs(body) if callable(self.needs) else self.needs
        tokens = min(needs, limit)
        reported, multiple = self.billing(price_of(tokens))
        self.bills.append(multiple * price_of(tokens))
        if tokens < needs:
            self.cuts.append(tokens)
            reply = completion("", "length")
        else:
            self.answers[prompt_of(body)] += 1
            reply = completion("{}")
        usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": tokens, **reported}
        return 200, reply | {"usage": usage}, {}
