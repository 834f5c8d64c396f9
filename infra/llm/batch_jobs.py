"""Running requests through the Batch API, in a way that survives a restart."""

import asyncio
import itertools
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import openai

from infra.errors import PlaytellError
from infra.llm.account import Account
from infra.llm.batch_files import import_results, take_stock, write_requests
from infra.llm.budget import Hold
from infra.llm.faults import FaultScope
from infra.llm.replies import ReplyVerdict, judge, one_line
from infra.llm.requests import BatchJob, ModelRequest
from infra.progress import note

_ENDED = ("completed", "expired", "cancelled", "failed")
_MOST_SUBMISSIONS = 5  # of one request, since each may take a day
# A small batch on a local server ends within seconds, and a large one takes hours.
_FIRST_POLL_S, _POLL_GROWTH, _LONGEST_POLL_S = 0.2, 1.5, 60.0
_BEING_PROCESSED = ("pending", "running")  # the statuses of a file that Azure cannot use yet
_LONGEST_PROCESSING_S = 1800.0


async def _poll(retrieve: Callable[[], Awaitable[Any]], is_done: Callable[[str], bool]) -> Any:
    """Retrieve a file or a batch, at growing intervals, until its status says that it is done."""
    pause = _FIRST_POLL_S
    found = await retrieve()
    while not is_done(found.status):
        pause = min(pause * _POLL_GROWTH, _LONGEST_POLL_S)
        await asyncio.sleep(pause)
        found = await retrieve()
    return found


class _Batcher:
    """Submits the unanswered requests as batches and collects the results, until none is worth another try."""

    def __init__(
        self, account: Account, api: openai.AsyncOpenAI, known: dict[str, ModelRequest]
    ) -> None:
        self.account, self.known = account, known
        # These calls are few and safe to repeat, so the library's retries are the only ones.
        self.api = api.with_options(max_retries=4)
        self.tries: Counter[str] = Counter()
        self.holds: dict[str, Hold] = {}
        self.most: int | None = None  # requests in the queue at once
        self.most_tries = min(account.options.attempts, _MOST_SUBMISSIONS)
        # A batch cannot be stopped at a cap. So one request goes ahead, to show how the server
        # bills and how long a reply needs to be.
        self.needs_pilot = account.budget.capped

    def is_due(self, request_id: str) -> bool:
        is_answered = self.account.is_answered(self.known[request_id])
        return not is_answered and self.tries[request_id] < self.most_tries

    def affordable(self, requests: Iterable[ModelRequest]) -> Iterator[ModelRequest]:
        for request in requests:
            if self.is_due(request.id) and request.id not in self.holds:
                hold = self.account.hold(request)
                if not hold:
                    return
                self.holds[request.id] = hold
                yield request

    async def _upload(self, path: Path) -> str:
        """Upload a file of requests, and wait until the server has processed it, as Azure requires."""
        with path.open("rb") as file:
            uploaded = await self.api.files.create(file=file, purpose="batch")
        file_id, at = uploaded.id, self.account.endpoint.name
        if uploaded.status in _BEING_PROCESSED:
            try:
                async with asyncio.timeout(_LONGEST_PROCESSING_S):
                    uploaded = await _poll(
                        lambda: self.api.files.retrieve(file_id),
                        lambda status: status not in _BEING_PROCESSED,
                    )
            except TimeoutError:
                raise PlaytellError(
                    f"{at} is still processing the batch's file. Nothing was submitted: run this again later."
                ) from None
        if uploaded.status == "error":
            cause = one_line(self.account.endpoint.redact(uploaded.status_details or "no reason"))
            raise PlaytellError(f"{at} rejected the batch's file ({cause}).")
        return file_id

    async def submit(self, path: Path, request_ids: list[str]) -> BatchJob:
        job = BatchJob(await self._upload(path), None, request_ids)
        self.account.ledger.record_job(job)
        route: Any = f"/v1{self.account.route(self.known[request_ids[0]])}"
        created = await self.api.with_options(max_retries=0).batches.create(
            input_file_id=job.file_id, endpoint=route, completion_window="24h"
        )
        job = job._replace(batch_id=created.id)
        self.account.ledger.record_job(job)
        note(
            f"Submitted {len(request_ids):,} requests. It is safe to stop and run this again later."
        )
        return job

    async def _find(self, job: BatchJob) -> str | None:
        """Find a job's batch by its file, in case we were stopped after submitting it and before storing its id."""
        async for batch in self.api.batches.list(limit=100):
            if batch.input_file_id == job.file_id:
                return batch.id
        return None

    async def _download(self, job: BatchJob) -> tuple[Any, str]:
        """Wait for a batch to end, and return it with its results. Returns None for it if the server has lost it."""
        try:
            batch_id = job.batch_id or await self._find(job)
            if not batch_id:
                return None, ""
            batch = await _poll(
                lambda: self.api.batches.retrieve(batch_id), lambda status: status in _ENDED
            )
            files = filter(None, (batch.output_file_id, batch.error_file_id))
            parts = [(await self.api.files.content(file)).content for file in files]
            return batch, b"\n".join(parts).decode(errors="replace")
        except openai.NotFoundError:
            note("The server no longer has a submitted batch. Its requests will be sent again.")
            return None, ""

    async def collect(self, job: BatchJob) -> None:
        account, sent_in = self.account, self.account.dialect
        batch, text = await self._download(job)
        asked = {id_: self.known[id_] for id_ in job.request_ids if id_ in self.known}
        outcomes = import_results(account, text, asked, "batch", job.file_id).outcomes
        if len(asked) == len(job.request_ids):  # else another configuration still wants the rest
            account.ledger.record_job(job, closed=True)
        for request_id, request in asked.items():
            self.tries[request_id] += 1
            verdict, attempt = outcomes.get(request_id, (ReplyVerdict("missing"), None))
            hold = self.holds.pop(request_id, None)
            account.budget.settle(request, hold, attempt)
            if account.falls_back(request, sent_in, verdict):
                continue
            if hold and attempt and attempt.billable:
                self.needs_pilot = False
            scope = account.weigh(request, verdict)
            if scope is FaultScope.RUN or verdict.status == "quota":
                raise account.error(verdict)
            if scope is FaultScope.REQUEST:
                self.tries[request_id] = self.most_tries
        if batch is not None and batch.status in ("failed", "cancelled"):
            errors = getattr(batch.errors, "data", None)
            if errors and errors[0].code == "token_limit_exceeded" and len(asked) > 1:
                self.most = min((len(asked) + 1) // 2, self.most or len(asked))
                self.tries.subtract(asked.keys())
                note(
                    f"The server's queue is full. Parts of {self.most:,} requests will go in turn."
                )
                return
            cause = (
                one_line(account.endpoint.redact(str(errors[0].message))) if errors else "no reason"
            )
            raise PlaytellError(f"The batch {batch.status} ({cause}). Finished answers are kept.")

    async def run(self, requests: Callable[[], Iterable[ModelRequest]]) -> None:
        for job in self.account.ledger.open_jobs():
            if not self.known.keys().isdisjoint(job.request_ids):
                note(f"Waiting for {len(job.request_ids):,} requests that were submitted earlier.")
                await self.collect(job)
        while any(map(self.is_due, self.known)):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "requests.jsonl")
                most = 1 if self.needs_pilot else self.most
                files = write_requests(
                    self.account, itertools.islice(self.affordable(requests()), most), path
                )
                if not files[path]:
                    self.account.cap_reached = True
                    return
                jobs = [await self.submit(*file) for file in files.items()]
            for job in jobs:
                await self.collect(job)


async def run_batches(account: Account, requests: Callable[[], Iterable[ModelRequest]]) -> None:
    """Get an answer to each request. `requests` is called again for each round of submissions."""
    async with account.connect() as api:
        known = take_stock(account, requests())
        try:
            await _Batcher(account, api, known).run(requests)
        except openai.APIConnectionError as error:
            raise account.error(ReplyVerdict("connection", one_line(str(error)))) from None
        except openai.APIStatusError as error:
            if error.status_code in (404, 405, 501):
                raise PlaytellError(
                    f"{account.endpoint.name} has no Batch API. Drop --batch, or use --export-requests."
                ) from None
            text = account.endpoint.redact(error.response.text)
            raise account.error(
                judge(next(iter(known.values())), error.status_code, text)
            ) from None
