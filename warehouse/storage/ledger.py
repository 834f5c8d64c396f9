"""The language model client's ledger. Every attempt is stored here, so that no answered request is sent again."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from infra.digests import digest
from infra.errors import PlaytellError
from infra.llm.account import Account
from infra.llm.budget import Budget, Spending
from infra.llm.model import LanguageModel
from infra.llm.options import ModelOptions
from infra.llm.requests import BatchJob, RequestAttempt, Usage
from infra.progress import note
from warehouse.storage.batches import rows_of
from warehouse.storage.landing import Writer

_FLUSH_S = (
    0.4  # how often attempts are committed, so that a kill loses under a second of paid replies
)
_LONGEST_REPLIES = """SELECT status, request_id, coalesce(max(output_tokens), 0) AS tokens
                      FROM llm_attempts WHERE endpoint = ? AND model = ?
                      GROUP BY status, request_id"""
_CHARGED = """
    SELECT coalesce(sum(coalesce(estimate.tokens_in, attempt.input_tokens)), 0) AS tokens_in,
           coalesce(sum(coalesce(estimate.tokens_out, attempt.output_tokens)), 0) AS tokens_out,
           coalesce(sum(coalesce(estimate.cost, attempt.cost)), 0) AS cost
    FROM llm_attempts AS attempt LEFT JOIN llm_estimates AS estimate USING (attempt_id)
    WHERE attempt.run_id = ?"""


class WarehouseLedger:
    """An `infra.llm.requests.Ledger` that keeps its attempts in the workspace's tables."""

    def __init__(self, writer: Writer, endpoint: str, model: str) -> None:
        self._writer, self._where = writer, {"endpoint": endpoint, "model": model}
        self._waiting: dict[str, dict[str, Any]] = {}
        self._adding, self._committing = threading.Lock(), threading.Lock()
        self._failure: Exception | None = None
        self._run_id: str | None = None
        stored = writer.workspace.rows(
            "SELECT request_id, answer FROM llm_answers WHERE endpoint = ? AND model = ?",
            [endpoint, model],
        )
        self.answers = {row["request_id"]: row["answer"] for row in stored}
        longest: dict[str, dict[str, int]] = defaultdict(dict)
        for row in writer.workspace.rows(_LONGEST_REPLIES, [endpoint, model]):
            longest[row["status"]][row["request_id"]] = row["tokens"]
        self.answer_tokens, self.cut_tokens = longest["ok"], longest["truncated"]
        self.rejected = set(longest["bad_request"])

    def take_up(self, run_id: str) -> Usage:
        self._run_id = run_id
        (row,) = self._writer.workspace.rows(_CHARGED, [run_id])
        return Usage(**row)

    def record(self, attempt: RequestAttempt) -> None:
        if self._failure:  # stop paying for what cannot be kept
            raise self._failure
        row = {**attempt._asdict(), **self._where, "run_id": self._run_id}
        with self._adding:
            self._waiting[attempt.attempt_id] = row | {"session_id": attempt.subject}
        if attempt.answer is not None:
            self.answers.setdefault(attempt.request_id, attempt.answer)

    def flush(self) -> None:
        with self._committing:
            with self._adding:
                rows = dict(self._waiting)
            estimates = [
                row | row["estimate"]._asdict() for row in rows.values() if row["estimate"]
            ]
            self._writer.land_tables(
                llm_attempts=rows_of("llm_attempts", rows.values()),
                llm_estimates=rows_of("llm_estimates", estimates),
            )
            with self._adding:
                for attempt_id in rows:
                    del self._waiting[attempt_id]

    def keep_flushing(self, done: threading.Event) -> None:
        try:
            while not done.wait(_FLUSH_S):
                self.flush()
        except Exception as error:
            self._failure = error

    def open_jobs(self) -> list[BatchJob]:
        rows = self._writer.workspace.rows(
            """SELECT file_id, max(batch_id) AS batch_id, any_value(request_ids) AS request_ids
               FROM llm_batch_events WHERE endpoint = ? AND model = ?
               GROUP BY file_id HAVING NOT bool_or(closed) ORDER BY min(changed_at)""",
            list(self._where.values()),
        )
        return [BatchJob(**row) for row in rows]

    def record_job(self, job: BatchJob, closed: bool = False) -> None:
        self.flush()
        event = {**job._asdict(), **self._where, "changed_at": datetime.now(UTC), "closed": closed}
        with self._committing:
            self._writer.land_tables(llm_batch_events=rows_of("llm_batch_events", [event]))


@contextlib.contextmanager
def open_ledger(path: Path, endpoint: str, model: str) -> Iterator[WarehouseLedger]:
    """Open a model's ledger. Only one process may have it at a time, or two would pay for the same requests."""
    writer = Writer(path)
    turn = FileLock(writer.workspace.path / f".model-{digest(endpoint, model)}.lock")
    try:
        try:
            turn.acquire(timeout=0)
        except Timeout:
            note(f"Waiting for another playtell that is using {model} in this workspace.")
            turn.acquire()
    except OSError as error:
        raise PlaytellError(f"Cannot write the workspace {path}: {error.strerror}.") from None
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(turn.release)
        ledger, done = WarehouseLedger(writer, endpoint, model), threading.Event()
        flusher = threading.Thread(target=ledger.keep_flushing, args=[done], daemon=True)
        flusher.start()
        cleanup.callback(ledger.flush)
        cleanup.callback(flusher.join)
        cleanup.callback(done.set)
        yield ledger


@contextlib.contextmanager
def open_model(
    path: Path, options: ModelOptions, spending: Spending | None = None
) -> Iterator[LanguageModel]:
    """Open the model at its endpoint, with its ledger in this workspace. With `spending`, it shares another's cap."""
    endpoint = options.endpoint()
    with open_ledger(path, endpoint.name, options.model) as ledger:
        model = LanguageModel(Account(endpoint, options, ledger, Budget(options, spending)))
        yield model
    model.note_troubles()
