"""Choosing how long a reply may be. Servers count reasoning toward that limit, and bill a cut reply in full."""

import re
from collections import Counter
from collections.abc import Mapping

from infra.llm.options import ModelOptions
from infra.llm.replies import ReplyVerdict
from infra.llm.requests import CHAT, ModelRequest

FIRST_LIMIT = 4096  # tokens; enough for an answer, and for a short stretch of reasoning
_HIGHEST_AFTER_CUTS = 32_768  # a reply that is longer still is more likely a loop than a thought
_HEADROOM = 1.5  # over the longest reply that gave an answer
_REACHED = 0.9  # a server's count of a cut reply can fall a little short of the limit
_SHORTEST_REPLY = 64  # tokens; a lower limit leaves no room for an answer
_BLAMES_LIMIT = re.compile(r"max_(completion_|new_|output_)?tokens|in the completion|output tokens")
_NAMES_A_SIZE = re.compile(r"\d{4}")  # else it is the parameter's name that is rejected
_AFFORDABLE = re.compile(r"can only afford (\d{1,9})\b")


def _step_above(tokens: float) -> int:
    """Find the first limit with room for so many tokens.

    Limits double, so all cut replies cost under twice the last.
    """
    limit = FIRST_LIMIT
    while limit * _REACHED <= tokens:
        limit *= 2
    return limit


class ReplyLimits:
    """Chooses each request's limit: the user's, or else one that is learnt from the replies.

    `cuts` is the length of the longest cut reply to each request in earlier runs.
    """

    def __init__(self, options: ModelOptions, cuts: Mapping[str, int]) -> None:
        self._users_limit, self._is_capped = options.reply_limit, options.is_capped
        self._cuts = {id_: n for id_, n in cuts.items() if n >= _REACHED * FIRST_LIMIT}
        self._longest_answer = self._longest_cut = 0
        self._most: int | None = None  # that the model takes
        self._affordable: int | None = None  # with the credit that is left
        self._room: dict[str, int] = {}  # in the context, where a prompt leaves too little
        self._chosen: dict[str, int | None] = {}
        self._final_cuts: Counter[str] = Counter()

    def _wanted(self, request: ModelRequest) -> int | None:
        if self._users_limit or request.path != CHAT:
            return self._users_limit
        cut = self._cuts.get(request.id, 0)
        # Under a cap a high limit holds money back, so one long reply raises it for all only until
        # there is an answer to go by.
        if not (self._is_capped and self._longest_answer):
            cut = max(cut, self._longest_cut)
        if not (self._is_capped or self._affordable or cut):
            return None
        limit = max(
            _step_above(_HEADROOM * self._longest_answer),
            min(_step_above(cut), _HIGHEST_AFTER_CUTS),
        )
        return min(filter(None, (limit, self._most, self._affordable, self._room.get(request.id))))

    def choose(self, request: ModelRequest) -> int | None:
        """Fix the limit of the next attempt, so that what is sent is what the budget holds."""
        self._chosen[request.id] = self._wanted(request)
        return self._chosen[request.id]

    def chosen(self, request: ModelRequest) -> int | None:
        return self._chosen.get(request.id, self._users_limit)

    def answered(self, output_tokens: int | None) -> None:
        self._longest_answer = max(self._longest_answer, output_tokens or 0)

    def _cut_at(self, request: ModelRequest, verdict: ReplyVerdict) -> int | None:
        """Return the length of a reply that ran into our limit or the server's. A short cut reply is only a mishap."""
        if verdict.status != "truncated":
            return None
        sent = self.chosen(request)
        tokens = verdict.output_tokens or sent or 0
        return tokens if tokens >= _REACHED * min(sent or FIRST_LIMIT, FIRST_LIMIT) else None

    def mend(self, request: ModelRequest, verdict: ReplyVerdict) -> bool:
        """Learn from a failure. Returns whether the request should be sent again with a better limit."""
        if self._users_limit or request.path != CHAT:
            return False
        sent = self.chosen(request)
        if cut := self._cut_at(request, verdict):
            if not sent and cut >= _HIGHEST_AFTER_CUTS:  # the server allows more than we would
                return False
            self._cuts[request.id] = cut
            self._longest_cut = max(self._longest_cut, cut)
            # If the reply fell short of what was sent, the server has a lower limit of its own.
            return (self._wanted(request) or 0) > (sent or cut)
        offer = _AFFORDABLE.search(verdict.detail)
        if verdict.status == "credit" and offer:
            return self._afford(request, int(offer[1]))
        if not (sent and _BLAMES_LIMIT.search(verdict.detail)):
            return False
        if verdict.status == "context_length" and sent > _SHORTEST_REPLY:
            self._room[request.id] = sent // 2
            return True
        if (
            verdict.status == "bad_request"
            and sent > FIRST_LIMIT
            and _NAMES_A_SIZE.search(verdict.detail)
        ):
            self._most = min(sent // 2, self._most or sent)
            return True
        return False

    def _afford(self, request: ModelRequest, tokens: int) -> bool:
        """Lower the limit to what the credit covers. A gateway checks credit against the limit, not the real reply."""
        sent = self.chosen(request)
        needed = max(_SHORTEST_REPLY, self._longest_answer, self._cuts.get(request.id, 0))
        if tokens <= needed or (sent and tokens >= sent):
            return False
        self._affordable = tokens
        return True

    def is_final_cut(self, request: ModelRequest, verdict: ReplyVerdict) -> bool:
        """Tell whether to give up on a cut reply that `mend` could not help.

        Lengths vary, so there is a second try once any reply has fitted.
        """
        if not self._cut_at(request, verdict):
            return False
        self._final_cuts[request.id] += 1
        return not self._longest_answer or self._final_cuts[request.id] > 1
