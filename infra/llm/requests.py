"""Requests, the attempts made at them, and the place that those are kept."""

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
    id: str  # a digest of the endpoint, the body without its reply limit, and the repeat
    path: str
    body: Mapping[str, Any]
    size: int  # bytes of text
    # Turns the reply's text (for chat) or whole body into the answer to keep, or raises BadReply.
    accept: Callable[[Any], Any]
    schema: Mapping[str, Any] | None = None
    subject: str | None = None  # whom it is about; stored with its attempts, and never sent
    least_tokens: int = 0  # the fewest that any usual tokenizer makes of it
    limited_id: str | None = None  # with the reply limit, as stored workspaces may name it


def chat_requests(
    endpoint: Endpoint,
    options: ModelOptions,
    messages: Sequence[Mapping[str, str]],
    accept: Callable[[str], Any],
    schema: Mapping[str, Any] | None = None,
    repeats: Iterable[int] = (0,),
    subject: str | None = None,
) -> list[ModelRequest]:
    asked = {"model": options.model, "messages": messages}
    body: dict[str, Any] = asked | options.params
    content = digest(endpoint.name, asked | options.shaping_params, schema)
    limited = digest(endpoint.name, body, schema) if options.reply_limit else None
    size = sum(len(message["content"].encode()) for message in messages)
    text = " ".join(message["content"] for message in messages)
    least = len(text.split()) + sum(text.count(mark) - 2 * text.count(2 * mark) for mark in ",.")
    requests = []
    for repeat in repeats:
        # One seed for all repeats would make them copies.
        seed = (
            {"seed": (body["seed"] + repeat) % 2**31} if isinstance(body.get("seed"), int) else {}
        )
        request_id, limited_id = digest(content, repeat), limited and digest(limited, repeat)
        requests.append(
            ModelRequest(
                request_id, CHAT, body | seed, size, accept, schema, subject, least, limited_id
            )
        )
    return requests


class Usage(NamedTuple):
    tokens_in: float
    tokens_out: float
    cost: float

    @property
    def tokens(self) -> float:
        return self.tokens_in + self.tokens_out


class RequestAttempt(NamedTuple):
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
    file_id: str
    batch_id: str | None  # None between the upload and the server's acceptance
    request_ids: Sequence[str]


class Ledger(Protocol):
    """What has been asked of one model at one endpoint."""

    answers: dict[str, str]  # JSON, by request id
    # From earlier runs, by request id:
    answer_tokens: dict[str, int]  # the length of the reply that gave the answer
    cut_tokens: dict[str, int]  # that of the longest reply that was cut off
    rejected: set[str]  # those that the server turned down for no cause that we know

    def record(self, attempt: RequestAttempt) -> None:
        """Keep the attempt within a second, and its answer in `answers` at once."""

    def take_up(self, run_id: str) -> Usage:
        """File the coming attempts under a run. Returns the sum of the charges of its stored ones."""

    def flush(self) -> None:
        """Keep every attempt now."""

    def open_jobs(self) -> list[BatchJob]: ...

    def record_job(self, job: BatchJob, closed: bool = False) -> None:
        """Keep the job's state now, after every attempt recorded so far."""
