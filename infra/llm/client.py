"""Live requests: paced, capped, and retried in one place."""

import asyncio
import json
import random
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import httpx2
import openai
import tenacity

from infra.errors import PlaytellError
from infra.llm.account import Account
from infra.llm.billing import bill_in
from infra.llm.budget import Hold
from infra.llm.faults import FaultScope, scope_of
from infra.llm.pacing import ConcurrencyWindow, RateLimiter
from infra.llm.replies import MAX_RETRY_AFTER_S, ReplyVerdict, judge, one_line, retry_after
from infra.llm.requests import EMBEDDINGS, ModelRequest
from infra.progress import note

_HOPELESS_AFTER = 30  # failures in a row, over all requests, after which the job stops
_THROTTLED_ROUNDS = (
    4  # further failures allowed for each request in flight, while the server says to wait
)
_UNREACHABLE_AFTER = (
    2  # failures before any reply at all, after which the server counts as unreachable
)
_BACKLOG = 400  # requests that are prepared ahead of the window, to cover pauses in preparing them
# Waits before a quota counts as used up, and not as a throttle.
_QUOTA_WAITS_S = (0.5, 2.0, 8.0, 20.0)
_PATIENCE_S = (
    90.0  # seconds of nothing but failures before stopping; a limit a minute has lifted by then
)
_SILENCE_S = 10.0  # seconds of nothing but failures before the user is told why nothing moves
_GRACE_S = 2.0  # the time that requests in flight get to finish, once the job is interrupted
_WAIT_AS_ATTEMPTS = 0.25  # being told to wait costs nothing, so it uses only part of an attempt
_DEFAULT_WAIT_S = 0.5  # after a rate limit that names no time
_CROWDED_WAIT_S = (
    0.05  # after the window has shrunk to fit the server, a retry can go almost at once
)
_MOST_JITTER = (
    1.25  # waits are stretched at random by up to this factor, so that retries spread out
)
_backoff = tenacity.wait_random_exponential(multiplier=0.25, max=8)


class _RetryDecision(NamedTuple):
    """Whether to try a request again. Without `wait_s`, the wait is an exponential backoff."""

    retry: bool
    wait_s: float | None = None


def _wait(state: tenacity.RetryCallState) -> float:
    asked = state.outcome.result().wait_s if state.outcome else None
    return _backoff(state) if asked is None else asked * random.uniform(1.0, _MOST_JITTER)


class LiveClient:
    """Sends requests as fast as the server and the caps allow. Use it as `async with LiveClient(account)`."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self._window = ConcurrencyWindow(account.options.concurrency)
        self._requests = RateLimiter(account.options.rpm)
        self._tokens = RateLimiter(account.options.tpm)
        self._settled, self._turn = asyncio.Event(), asyncio.Lock()
        self._underway: dict[str, asyncio.Task[None]] = {}
        self._failure: PlaytellError | None = None
        self._failures_in_a_row = 0
        self._failing_since: float | None = None
        self._has_told_why = False
        self._awaited_replies = 0
        self._is_silent = False  # whether the latest attempt timed out
        self._reached = False
        self._quota_waits = iter(_QUOTA_WAITS_S)
        self._paused_until = 0.0

    async def __aenter__(self) -> Self:
        self._api = self.account.connect()
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        # Replies on their way are paid for, so a server that stops the job does not lose them.
        while isinstance(error, PlaytellError) and self._awaited_replies and not self._is_silent:
            self._settled.clear()
            await self._settled.wait()
        if self._underway:
            await asyncio.wait(self._underway.values(), timeout=_GRACE_S)
        left = list(self._underway.values())
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
        await self._api.close()

    async def ask(self, request: ModelRequest) -> Any:
        """Return the stored or a fresh answer. Returns None if the request failed, or a cap was reached."""
        self.account.reuse(request)
        if not self.account.is_answered(request):
            if request.id not in self._underway:
                task = self._underway[request.id] = asyncio.create_task(self._persist(request))
                task.add_done_callback(lambda _: self._underway.pop(request.id))
            await asyncio.shield(self._underway[request.id])
        if self._failure:
            raise self._failure
        return json.loads(self.account.ledger.answers.get(request.id, "null"))

    async def ask_all(
        self,
        groups: Iterable[list[ModelRequest]],
        advance: Callable[[int], None] = lambda count: None,
    ) -> None:
        """Ask everything, leaving the answers in the ledger. Groups are made in another thread."""
        pending: set[asyncio.Task[Any]] = set()

        async def finish_until(left: float) -> None:
            while len(pending) > left:
                done, _ = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    pending.remove(task)
                    task.result()
                advance(len(done))

        groups = iter(groups)
        making = asyncio.create_task(asyncio.to_thread(next, groups, None))
        try:
            while group := await making:
                making = asyncio.create_task(asyncio.to_thread(next, groups, None))
                for request in group:
                    pending.add(asyncio.create_task(self.ask(request)))
                    await finish_until(self._window.limit + _BACKLOG)
            await finish_until(0)
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(making, *pending, return_exceptions=True)

    async def _persist(self, request: ModelRequest) -> None:
        """Try a request until it is answered, cannot be answered, or has used its attempts."""
        tries = 0.0

        def exhausted(state: tenacity.RetryCallState) -> bool:
            nonlocal tries
            has_failed = state.outcome and state.outcome.result().wait_s is None
            tries += 1 if has_failed else _WAIT_AS_ATTEMPTS
            return tries >= self.account.options.attempts

        await tenacity.AsyncRetrying(
            retry=tenacity.retry_if_result(lambda outcome: outcome.retry),
            wait=_wait,
            stop=exhausted,
            retry_error_callback=lambda state: None,
        )(self._attempt, request)

    async def _hold(self, request: ModelRequest) -> Hold | None:
        """Reserve a request's cost. Requests take turns, so that a cap buys whole sessions and not parts of many."""
        budget = self.account.budget
        async with self._turn:
            while not (self._failure or self.account.cap_reached):
                if hold := self.account.hold(request, warily=True):
                    return hold
                if budget.holds:  # those in flight may leave room
                    self._settled.clear()
                    await self._settled.wait()
                else:
                    self.account.cap_reached = True
        return None

    async def _attempt(self, request: ModelRequest) -> _RetryDecision:
        account, attempt = self.account, None
        async with self._window.slot():
            hold = await self._hold(request)
            if not hold:
                return _RetryDecision(retry=False)
            try:
                if self._paused_until > time.monotonic():
                    await asyncio.sleep(self._paused_until - time.monotonic())
                await self._requests.take(1)
                await self._tokens.take(account.budget.expected_tokens(request))
                if self._failure:
                    return _RetryDecision(retry=False)
                dialect, began = account.dialect, time.monotonic()
                verdict, response, reply = await self._send(request)
                latency, status = time.monotonic() - began, response and response.status_code
                attempt = account.record(request, verdict, status, reply, "live", latency_s=latency)
            finally:
                account.budget.settle(request, hold, attempt)
                self._settled.set()
            self._reached |= response is not None
            self._is_silent = verdict.status == "timeout"
            await self._tokens.take(verdict.output_tokens or 0)
            if account.falls_back(request, dialect, verdict):
                return _RetryDecision(retry=True, wait_s=0.0)
            if not self._may_retry(request, verdict):
                if verdict.status == "ok":
                    self._window.answered(latency)
                return _RetryDecision(retry=False)
            if verdict.status == "quota":
                return self._wait_for_quota(verdict, began)
            if verdict.status == "crowded":
                return _RetryDecision(True, _CROWDED_WAIT_S if self._window.crowded() else None)
            if scope_of(verdict.status) is FaultScope.PACE:
                asked = retry_after(response and response.headers.get("retry-after"))
                pause = min(
                    self._window.pushed_back(), MAX_RETRY_AFTER_S if asked is None else asked + 1
                )
                await asyncio.sleep(pause)
                if verdict.status == "rate_limited" or asked is not None:
                    return _RetryDecision(
                        True, max((_DEFAULT_WAIT_S if asked is None else asked) - pause, 0.0)
                    )
            return _RetryDecision(retry=True)

    def _wait_for_quota(self, verdict: ReplyVerdict, sent_at: float) -> _RetryDecision:
        """Pause all requests after a quota error. Only a request sent after the last pause can start a longer one."""
        if sent_at >= self._paused_until:
            wait = next(self._quota_waits, None)
            if wait is None:
                self._failure = self._failure or self.account.error(verdict)
            self._paused_until = time.monotonic() + (wait or 0)
        return _RetryDecision(not self._failure, 0.0)

    async def _post(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        """Send a request.

        One for embeddings is split into as many parts as the server needs, and its replies joined.
        """
        most, inputs = self.account.dialect.most_inputs, body.get("input", ())
        if path != EMBEDDINGS or not most or len(inputs) <= most:
            return await self._api.post(path, cast_to=httpx2.Response, body=body)
        data, tokens, cost = [], 0, 0.0
        for first in range(0, len(inputs), most):
            response = await self._post(path, body | {"input": inputs[first : first + most]})
            try:
                data += [
                    item | {"index": first + item["index"]} for item in response.json()["data"]
                ]
                tokens += response.json().get("usage", {}).get("prompt_tokens", 0)
                if bill := bill_in(response.json().get("usage")):
                    cost += bill.amount
            except (ValueError, KeyError, TypeError, AttributeError):
                return response
        usage = {"prompt_tokens": tokens or None, "cost": cost or None}
        return httpx2.Response(200, json={"data": data, "usage": usage})

    async def _send(self, request: ModelRequest) -> tuple[ReplyVerdict, Any, str]:
        """Send a request, and return the verdict, the response if one came, and its text."""
        redact = self.account.endpoint.redact
        self._awaited_replies += 1
        try:
            async with asyncio.timeout(self.account.options.timeout):  # also ends a slow drip
                body = self.account.wire_body(request)
                response = await self._post(self.account.route(request), body)
        except openai.APIStatusError as error:
            response = error.response
        except (openai.APIConnectionError, TimeoutError) as error:
            cause = error.__cause__ or error
            slow = isinstance(error, openai.APITimeoutError | TimeoutError)
            status = (
                "timeout" if slow and not isinstance(cause, httpx2.ConnectTimeout) else "connection"
            )
            detail = one_line(redact(str(cause))) or type(cause).__name__
            return ReplyVerdict(status, detail), None, detail
        finally:
            self._awaited_replies -= 1
        reply = redact(response.content.decode(errors="replace"))
        return judge(request, response.status_code, reply), response, reply

    def _has_stalled(self, verdict: ReplyVerdict) -> bool:
        """Tell whether nothing has worked for too long. A server may not say that its limit is permanent."""
        if self._failing_since is None:
            self._failing_since = time.monotonic()
        failing_s = time.monotonic() - self._failing_since
        if failing_s >= _SILENCE_S and not self._has_told_why:
            self._has_told_why = True
            note(f"{self.account.endpoint.name} says: {verdict.detail} Still trying.")
        return failing_s >= _PATIENCE_S and not self._awaited_replies

    def _may_retry(self, request: ModelRequest, verdict: ReplyVerdict) -> bool:
        """Tell whether a request may be tried again, and set `_failure` if the whole job must stop."""
        scope = self.account.weigh(request, verdict)
        if verdict.status == "ok":
            self._failures_in_a_row, self._quota_waits = 0, iter(_QUOTA_WAITS_S)
            self._failing_since = None
            return False
        if scope is not FaultScope.REQUEST and verdict.status != "quota":
            self._failures_in_a_row += 1
        waiting = scope is FaultScope.PACE and verdict.status != "timeout"
        most_failures: float = _HOPELESS_AFTER
        if waiting:
            most_failures += _THROTTLED_ROUNDS * self._window.limit
        if (
            scope is FaultScope.RUN
            or (waiting and self._has_stalled(verdict))
            or (not self._reached and self._failures_in_a_row >= _UNREACHABLE_AFTER)
            or self._failures_in_a_row >= most_failures
        ):
            self._failure = self._failure or self.account.error(verdict)
        return not (scope is FaultScope.REQUEST or self._failure)
