"""What live and batch requests share: the wire format, the budget, and turning replies into attempts."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import openai

from infra.errors import PlaytellError
from infra.llm.billing import is_implausible
from infra.llm.budget import TYPICAL_BYTES_PER_TOKEN, Budget, Hold
from infra.llm.endpoint import Endpoint
from infra.llm.faults import ADVICE, FaultScope, scope_of
from infra.llm.options import ModelOptions
from infra.llm.replies import ReplyVerdict
from infra.llm.reply_limits import ReplyLimits
from infra.llm.requests import CHAT, Ledger, ModelRequest, RequestAttempt
from infra.llm.responses_api import RESPONSES, as_responses_request
from infra.progress import note

# Response formats, in the order that they are tried.
_FORMATS = ("json_schema", "json_object", None)
_STORED_REPLY_CHARS = 200_000
_TYPICAL_REPLY_TOKENS = 150  # a few scores and a short rationale; used only for quotes
_HOPELESS_REFUSALS = 20  # refusals of different requests in a row, after which the run stops
# Before any request has worked, a refusal that was paid for counts as this many, to stop sooner.
_PAID_REFUSAL_WEIGHT = 5
_NOT_BY_CHAT = re.compile(
    r"/responses|responses (api|endpoint)|chat/completions endpoint", re.IGNORECASE
)


class Dialect(NamedTuple):
    """The form of request that the server is thought to accept, which is learnt from its refusals.

    None of this is part of a request's identity. The format only helps a reply to parse, and a reply that is
    cut off by the limit is never accepted.
    """

    format: int = 0  # a position in `_FORMATS`
    limit_name: str = "max_completion_tokens"
    most_inputs: int | None = None  # in one request for embeddings
    uses_responses: bool = False  # whether chat goes to the Responses API


class Account:
    """The state of one job's dealings with one model at one endpoint: its budget, its ledger and its dialect."""

    def __init__(
        self, endpoint: Endpoint, options: ModelOptions, ledger: Ledger, budget: Budget
    ) -> None:
        self.endpoint, self.options, self.ledger, self.budget = endpoint, options, ledger, budget
        self.dialect = Dialect(uses_responses=options.api == "responses")
        self.has_worked = False  # whether any request of this job has an answer
        self.cap_reached = False
        self.refusal: ReplyVerdict | None = None  # the latest that was one request's own
        self._refusals = 0
        self._limits = ReplyLimits(options, ledger.cut_tokens)
        self._has_doubted_a_bill = False
        self.statuses: Counter[str] = Counter()

    def connect(self) -> openai.AsyncOpenAI:
        return self.endpoint.client(self.options.timeout)

    def _answered_as(self, request: ModelRequest) -> str | None:
        names = request.id, request.limited_id
        return next((name for name in names if name in self.ledger.answers), None)

    def is_answered(self, request: ModelRequest) -> bool:
        if name := self._answered_as(request):
            self.has_worked = True
            self._limits.answered(self.ledger.answer_tokens.get(name))
        return name is not None

    def reuse(self, request: ModelRequest) -> None:
        """If an answer is stored under the request's `limited_id`, record it under the request's id too, at no cost."""
        name = self._answered_as(request)
        if name and name != request.id:
            verdict = ReplyVerdict("ok", answer=self.ledger.answers[name])
            self.record(request, verdict, None, "", "import")

    def hold(self, request: ModelRequest, warily: bool = False) -> Hold | None:
        """Reserve the request's worst-case cost, or return None if that would pass a cap.

        Call this before `wire_body`.
        """
        return self.budget.hold(request, self._limits.choose(request), warily)

    def route(self, request: ModelRequest) -> str:
        return RESPONSES if self.dialect.uses_responses and request.path == CHAT else request.path

    def wire_body(self, request: ModelRequest) -> dict[str, Any]:
        """Build the body to send to its `route`."""
        body = self._whole_body(request)
        return as_responses_request(body) if self.route(request) == RESPONSES else body

    def _whole_body(self, request: ModelRequest) -> dict[str, Any]:
        """The request's own, with a response format and a reply limit."""
        extra: dict[str, Any] = {}
        kind = _FORMATS[self.dialect.format] if request.schema else None
        if kind:
            extra["response_format"] = {"type": kind}
        if kind == "json_schema":
            strict = {"name": "answer", "strict": True, "schema": request.schema}
            extra["response_format"]["json_schema"] = strict
        limit = self._limits.chosen(request)
        is_ours = not self.options.reply_limit or self.dialect.limit_name != Dialect().limit_name
        if limit and request.path == CHAT and is_ours:
            extra[self.dialect.limit_name] = limit
        return {**extra, **request.body}

    def _needs_responses(
        self, request: ModelRequest, sent_in: Dialect, verdict: ReplyVerdict
    ) -> bool:
        """Whether the server says that it does not serve this model by Chat Completions."""
        may_change = request.path == CHAT and not (self.options.api or sent_in.uses_responses)
        is_refused = verdict.status in ("not_found", "unknown_model", "bad_request")
        return may_change and is_refused and bool(_NOT_BY_CHAT.search(verdict.detail))

    def falls_back(self, request: ModelRequest, sent_in: Dialect, verdict: ReplyVerdict) -> bool:
        """After a failure, change the reply limit or the dialect. Returns whether a resend would now differ."""
        if self._limits.mend(request, verdict):
            return True
        if self._needs_responses(request, sent_in, verdict):
            self.dialect = self.dialect._replace(uses_responses=True)
            return True
        inputs = len(request.body.get("input", ()))
        if verdict.status == "too_many_inputs" and inputs > 1:
            size = min(sent_in.most_inputs or inputs, inputs)
            self.dialect = self.dialect._replace(
                most_inputs=min((size + 1) // 2, self.dialect.most_inputs or size)
            )
            return size > 1
        if verdict.status not in ("format_rejected", "bad_request"):
            return False
        if self.dialect == sent_in:
            sent = self._whole_body(request).keys() - request.body.keys()
            blames_user = any(name in verdict.detail for name in self.options.params)
            unexplained = not (blames_user or self.has_worked)
            if "max_completion_tokens" in verdict.detail and "max_completion_tokens" in sent:
                self.dialect = self.dialect._replace(limit_name="max_tokens")
            elif "response_format" in sent and (verdict.status == "format_rejected" or unexplained):
                self.dialect = self.dialect._replace(format=self.dialect.format + 1)
        return self.dialect != sent_in

    def weigh(self, request: ModelRequest, verdict: ReplyVerdict) -> FaultScope:
        """Decide how far a failure reaches, once `falls_back` could not mend it.

        The refusal of one request never stops the others, but many refusals in a row stop the run.
        """
        if verdict.status == "ok":
            self._refusals = 0
        scope = scope_of(verdict.status)
        if scope is not FaultScope.REQUEST and not self._limits.is_final_cut(request, verdict):
            return scope
        self.refusal = verdict
        is_unexplained = verdict.status == "bad_request"
        if self.has_worked:
            # A spent budget has many wordings. A request that was rejected before may be at fault
            # itself, and must not keep a rerun from reaching the others.
            if is_unexplained and request.id not in self.ledger.rejected:
                self._refusals += 1
        elif is_unexplained and any(name in verdict.detail for name in self.options.params):
            return FaultScope.RUN
        elif verdict.status != "filtered":
            self._refusals += _PAID_REFUSAL_WEIGHT if verdict.input_tokens else 1
        return FaultScope.RUN if self._refusals >= _HOPELESS_REFUSALS else FaultScope.REQUEST

    def _cost(self, verdict: ReplyVerdict) -> float | None:
        """Work out what a reply cost.

        A reported bill that is too small to be whole is added to the user's prices as a fee.
        """
        used = verdict.input_tokens, verdict.output_tokens, verdict.cached_tokens or 0
        priced, bill = self.options.cost(*used, verdict.written_tokens), verdict.bill
        if bill is None:
            return priced
        if not (bill.is_fee_only or is_implausible(bill, self.options, *used)):
            return bill.amount
        if priced is None:
            return None
        if not self._has_doubted_a_bill:
            self._has_doubted_a_bill = True
            note(
                f"Warning: {self.endpoint.name} reports {bill.amount:.3g} for a reply that costs {priced:.3g} "
                "at your prices. That may be only its fee, so both are counted. Check --price-in and --price-out."
            )
        return priced + bill.amount

    def record(
        self,
        request: ModelRequest,
        verdict: ReplyVerdict,
        http_status: int | None,
        reply: str,
        via: str,
        attempt_id: str | None = None,
        latency_s: float | None = None,
    ) -> RequestAttempt:
        """Store one attempt in the ledger, and learn from its usage."""
        billable = (
            bool(verdict.input_tokens)
            or verdict.status == "timeout"
            or (http_status == 200 and verdict.status != "error_body")
        )
        attempt = RequestAttempt(
            attempt_id=attempt_id or uuid.uuid4().hex[:20],
            request_id=request.id,
            subject=request.subject,
            via=via,
            sent_at=datetime.fromtimestamp(datetime.now(UTC).timestamp() - (latency_s or 0), UTC),
            latency_s=latency_s,
            status=verdict.status,
            http_status=http_status,
            input_tokens=verdict.input_tokens,
            cached_tokens=verdict.cached_tokens,
            output_tokens=verdict.output_tokens,
            billable=billable,
            cost=self._cost(verdict),
            reply=reply[:_STORED_REPLY_CHARS],
            answer=verdict.answer,
        )
        limit = self._limits.chosen(request)
        attempt = attempt._replace(estimate=self.budget.estimate(request, limit, attempt))
        self.ledger.record(attempt)
        self.statuses[verdict.status] += 1
        if verdict.status == "ok":
            self.has_worked = True
            self._limits.answered(verdict.output_tokens)
        if self.budget.capped and limit and (verdict.output_tokens or 0) > limit:
            # The server ignored `max_completion_tokens`, so the older name is sent from now on.
            self.dialect = self.dialect._replace(limit_name="max_tokens")
        return attempt

    def error(self, verdict: ReplyVerdict) -> PlaytellError:
        advice = ADVICE.get(verdict.status, "Requests to {at} keep failing: {status} ({detail}).")
        facts = {"at": self.endpoint.name, "model": self.options.model, **verdict._asdict()}
        return PlaytellError(advice.format(**facts))

    def affordable(self, requests: Iterable[ModelRequest]) -> Iterator[ModelRequest]:
        """Yield requests until a cap is reached, for sending by other means."""
        for request in requests:
            if not self.hold(request):
                self.cap_reached = True
                return
            yield request

    def quote(self, requests: Iterable[ModelRequest]) -> dict[str, Any]:
        """Estimate the tokens and cost of sending the unanswered requests, without retries."""
        sizes, unanswered = {}, {}
        for request in requests:
            sizes[request.id] = request.size
            if not self._answered_as(request):
                unanswered[request.id] = request.size
        missing = unanswered.values()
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
