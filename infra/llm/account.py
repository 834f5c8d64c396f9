"""What live and batch requests share: the wire format, the budget, and turning replies into attempts."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import openai

from infra.errors import PlaytellError
from infra.llm.budget import CAPPED_REPLY_TOKENS, TYPICAL_BYTES_PER_TOKEN, Budget
from infra.llm.endpoint import Endpoint
from infra.llm.faults import ADVICE, Scope, scope_of
from infra.llm.options import ModelOptions
from infra.llm.replies import Verdict
from infra.llm.requests import CHAT, Attempt, Ledger, Request

_FORMATS = ("json_schema", "json_object", None)
_STORED_REPLY_CHARS = 200_000
_TYPICAL_REPLY_TOKENS = 150
_SHORTEST_REPLY = 64
_BLAMES_LIMIT = re.compile(r"max_(completion_|new_)?tokens|in the completion|output tokens")
# Different requests, before any has worked. One that was paid for counts as five.
_HOPELESS_REFUSALS = 20


class Dialect(NamedTuple):
    """What the server is thought to accept.

    Neither part is in a request's identity. The format only helps a reply to parse, and a reply cut
    off by the limit is never accepted.
    """

    format: int = 0
    limit_name: str = "max_completion_tokens"
    most_inputs: int | None = None  # in one request for embeddings


class Account:
    """One model at one endpoint."""

    def __init__(
        self, endpoint: Endpoint, options: ModelOptions, ledger: Ledger, budget: Budget
    ) -> None:
        self.endpoint, self.options, self.ledger, self.budget = endpoint, options, ledger, budget
        self.dialect = Dialect()
        self.has_worked = False  # whether any request of this job has an answer
        self.cap_reached = False
        self.refusal: Verdict | None = None  # the latest that was one request's own
        self._refusals = 0
        self._reply_limits: dict[str, int] = {}  # where the usual one does not fit
        self.statuses: Counter[str] = Counter()

    def connect(self) -> openai.AsyncOpenAI:
        return self.endpoint.client(self.options.timeout)

    def is_answered(self, request_id: str) -> bool:
        self.has_worked |= (answered := request_id in self.ledger.answers)
        return answered

    def _reply_limit(self, request: Request) -> int:
        return self.options.reply_limit or self._reply_limits.get(request.id, CAPPED_REPLY_TOKENS)

    def wire_body(self, request: Request) -> dict[str, Any]:
        extra: dict[str, Any] = {}
        if request.schema and (kind := _FORMATS[self.dialect.format]):
            strict = {"name": "answer", "strict": True, "schema": request.schema}
            extra["response_format"] = {"type": kind} | (
                {kind: strict} if kind == _FORMATS[0] else {}
            )
        limit = self._reply_limit(request)
        is_ours = not self.options.reply_limit or self.dialect.limit_name != Dialect().limit_name
        if self.budget.capped and request.path == CHAT and is_ours:
            extra[self.dialect.limit_name] = limit
        return {**extra, **request.body}

    def falls_back(self, request: Request, sent_in: Dialect, verdict: Verdict) -> bool:
        """After a rejection, move to a plainer dialect. True if a resend would now differ."""
        if (
            verdict.status == "context_length"
            and self.budget.capped
            and not self.options.reply_limit
        ):
            limit = self._reply_limit(request)
            if limit > _SHORTEST_REPLY and _BLAMES_LIMIT.search(verdict.detail):
                self._reply_limits[request.id] = limit // 2
                return True
        if (
            verdict.status == "too_many_inputs"
            and (inputs := len(request.body.get("input", ()))) > 1
        ):
            size = min(sent_in.most_inputs or inputs, inputs)
            self.dialect = self.dialect._replace(
                most_inputs=min((size + 1) // 2, self.dialect.most_inputs or size)
            )
            return size > 1
        if verdict.status not in ("format_rejected", "bad_request"):
            return False
        if self.dialect == sent_in:
            sent = self.wire_body(request).keys() - request.body.keys()
            blames_user = any(name in verdict.detail for name in self.options.params)
            unexplained = not (blames_user or self.has_worked)
            if "max_completion_tokens" in verdict.detail and "max_completion_tokens" in sent:
                self.dialect = self.dialect._replace(limit_name="max_tokens")
            elif "response_format" in sent and (verdict.status == "format_rejected" or unexplained):
                self.dialect = self.dialect._replace(format=self.dialect.format + 1)
        return self.dialect != sent_in

    def must_stop(self, verdict: Verdict) -> bool:
        """After a failure that `falls_back` could not mend. One request's own never stops the others by itself."""
        if (scope := scope_of(verdict.status)) is not Scope.REQUEST:
            return scope is Scope.RUN
        self.refusal = verdict
        self._refusals += 0 if verdict.status == "filtered" else 5 if verdict.input_tokens else 1
        blames_user = verdict.status == "bad_request" and any(
            name in verdict.detail for name in self.options.params
        )
        return not self.has_worked and (blames_user or self._refusals >= _HOPELESS_REFUSALS)

    def record(
        self,
        request: Request,
        verdict: Verdict,
        http_status: int | None,
        reply: str,
        via: str,
        attempt_id: str | None = None,
        latency_s: float | None = None,
    ) -> Attempt:
        used = verdict.input_tokens, verdict.output_tokens
        billable = (
            bool(used[0])
            or verdict.status == "timeout"
            or (http_status == 200 and verdict.status != "error_body")
        )
        attempt = Attempt(
            attempt_id=attempt_id or uuid.uuid4().hex[:20],
            request_id=request.id,
            subject=request.subject,
            via=via,
            sent_at=datetime.fromtimestamp(datetime.now(UTC).timestamp() - (latency_s or 0), UTC),
            latency_s=latency_s,
            status=verdict.status,
            http_status=http_status,
            input_tokens=used[0],
            cached_tokens=verdict.cached_tokens,
            output_tokens=used[1],
            billable=billable,
            cost=verdict.cost
            or self.options.cost(*used, verdict.cached_tokens or 0, verdict.written_tokens),
            reply=reply[:_STORED_REPLY_CHARS],
            answer=verdict.answer,
        )
        self.ledger.record(attempt)
        self.statuses[verdict.status] += 1
        self.has_worked |= verdict.status == "ok"
        if self.budget.capped and (used[1] or 0) > self._reply_limit(request):
            # The server ignored the newer name.
            self.dialect = self.dialect._replace(limit_name="max_tokens")
        return attempt

    def error(self, verdict: Verdict) -> PlaytellError:
        advice = ADVICE.get(verdict.status, "Requests to {at} keep failing: {status} ({detail}).")
        facts = {"at": self.endpoint.name, "model": self.options.model, **verdict._asdict()}
        return PlaytellError(advice.format(**facts))

    def affordable(self, requests: Iterable[Request]) -> Iterator[Request]:
        """The requests up to a cap, for sending by other means."""
        for request in requests:
            if not self.budget.hold(request):
                self.cap_reached = True
                return
            yield request

    def quote(self, requests: Iterable[Request]) -> dict[str, Any]:
        """What sending the unanswered requests should take, before any retry."""
        sizes = {request.id: request.size for request in requests}
        missing = [size for id_, size in sizes.items() if id_ not in self.ledger.answers]
        tokens_in = round(sum(missing) / TYPICAL_BYTES_PER_TOKEN)
        tokens_out = len(missing) * min(self.options.reply_limit or 10**9, _TYPICAL_REPLY_TOKENS)
        return {
            "requests": len(sizes),
            "answered": len(sizes) - len(missing),
            "to_send": len(missing),
            "longest_prompt_tokens": round(
                max(sizes.values(), default=0) / TYPICAL_BYTES_PER_TOKEN
            ),
            "input_tokens": tokens_in,
            "output_tokens": tokens_out,
            "cost": self.options.cost(tokens_in, tokens_out),
        }
