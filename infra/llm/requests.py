"""Requests to a model, the attempts at them, and the interface of the ledger that stores those."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from infra.digests import digest
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions

CHAT, EMBEDDINGS = "/chat/completions", "/embeddings"


@dataclass(frozen=True)
class ModelRequest:
    """One request to a model, with the function that validates its reply."""

    id: str  # a digest of the endpoint, the body without its reply limit, and the repeat
    path: str
    body: Mapping[str, Any]
    size: int  # bytes of text
    # Turns the reply's text (for chat) or whole body into the answer to keep, or raises BadReply.
    accept: Callable[[Any], Any]
    schema: Mapping[str, Any] | None = None
    subject: str | None = None  # whom it is about; stored with its attempts, and never sent
    least_tokens: int = 0  # the fewest that any usual tokenizer makes of it
    # The id with the reply limit included, under which earlier releases stored answers. A digest cannot be
    # migrated, and without this those answers would be paid for again.
    limited_id: str | None = None


def chat_requests(
    endpoint: Endpoint,
    options: ModelOptions,
    messages: Sequence[Mapping[str, str]],
    accept: Callable[[str], Any],
    schema: Mapping[str, Any] | None = None,
    repeats: Iterable[int] = (0,),
    subject: str | None = None,
) -> list[ModelRequest]:
    """Build a chat request for each repeat. Its id does not depend on the reply limit."""
    asked = {"model": options.model, "messages": messages}
    body: dict[str, Any] = asked | options.params
    content = digest(endpoint.name, asked | options.shaping_params, schema)
    limited = digest(endpoint.name, body, schema) if options.reply_limit else None
    size = sum(len(message["content"].encode()) for message in messages)
    text = " ".join(message["content"] for message in messages)
    # Every word is at least one token, and so is every comma or full stop that is not part of a run.
    least = len(text.split()) + sum(text.count(mark) - 2 * text.count(2 * mark) for mark in ",.")
    requests = []
    for repeat in repeats:
        repeat_body = dict(body)
        if isinstance(body.get("seed"), int):  # with one seed, all repeats would be copies
            repeat_body["seed"] = (body["seed"] + repeat) % 2**31
        requests.append(
            ModelRequest(
                id=digest(content, repeat),
                path=CHAT,
                body=repeat_body,
                size=size,
                accept=accept,
                schema=schema,
                subject=subject,
                least_tokens=least,
                limited_id=digest(limited, repeat) if limited else None,
            )
        )
    return requests


class Usage(NamedTuple):
    """Tokens and their cost."""

    tokens_in: float
    tokens_out: float
    cost: float

    @property
    def tokens(self) -> float:
        return self.tokens_in + self.tokens_out


class RequestAttempt(NamedTuple):
    """One try at a request. The fields are the columns of `llm_attempts`."""

    attempt_id: str
    request_id: str
    subject: str | None
    via: str  # live, batch or import
    sent_at: datetime
    latency_s: float | None
    status: str  # ok, or the cause of failure
    http_status: int | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    billable: bool
    cost: float | None
    reply: str
    answer: str | None  # JSON
    estimate: Usage | None = None  # what counts to the cap, if the server left part of it unsaid

    @property
    def charge(self) -> Usage:
        reported = Usage(self.input_tokens or 0, self.output_tokens or 0, self.cost or 0)
        return self.estimate or reported


class BatchJob(NamedTuple):
    """A file of requests that was submitted to the Batch API."""

    file_id: str
    batch_id: str | None  # None between the upload and the server's acceptance
    request_ids: Sequence[str]


class Ledger(Protocol):
    """The stored record of what has been asked of one model at one endpoint."""

    answers: dict[str, str]  # JSON, by request id
    # From earlier runs, by request id:
    answer_tokens: dict[str, int]  # the length of the reply that gave the answer
    cut_tokens: dict[str, int]  # that of the longest reply that was cut off
    rejected: set[str]  # those that the server turned down for no cause that we know

    def record(self, attempt: RequestAttempt) -> None:
        """Keep the attempt within a second, and its answer in `answers` at once."""

    def take_up(self, run_id: str) -> Usage:
        """Record the coming attempts under a run, and return what its stored attempts were charged."""

    def flush(self) -> None:
        """Keep every attempt now."""

    def open_jobs(self) -> list[BatchJob]: ...

    def record_job(self, job: BatchJob, closed: bool = False) -> None:
        """Keep the job's state now, after every attempt recorded so far."""
