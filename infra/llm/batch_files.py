"""The Batch API's two JSONL formats: writing files of requests, and reading files of results."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from infra.llm.account import Account
from infra.llm.replies import ReplyVerdict, judge, one_line
from infra.llm.requests import ModelRequest, RequestAttempt

# The limits for one file. The API allows 200 MB, and counts each text of a request for embeddings as an input.
MAX_INPUTS, MAX_BYTES = 50_000, 195_000_000


class ImportedReplies(NamedTuple):
    """What was found in a file of results."""

    outcomes: dict[str, tuple[ReplyVerdict, RequestAttempt]]  # by request id
    problems: list[str]  # one for each line that gave no new answer


def take_stock(account: Account, requests: Iterable[ModelRequest]) -> dict[str, ModelRequest]:
    """Keep enough of each request to judge its result, without holding every prompt in memory."""
    known = {}
    for request in requests:
        account.reuse(request)
        known[request.id] = replace(request, body={})
    return known


def write_requests(
    account: Account, requests: Iterable[ModelRequest], path: Path
) -> dict[Path, list[str]]:
    """Write `path`, then `NAME.2.jsonl` and so on as each fills. Returns each file's requests."""
    files: dict[Path, list[str]] = {path: []}
    current, size, inputs, seen = path, 0, 0, set()
    try:
        out = path.open("wb")
        try:
            for request in requests:
                if request.id in seen:
                    continue
                seen.add(request.id)
                call = {
                    "custom_id": request.id,
                    "method": "POST",
                    "url": f"/v1{account.route(request)}",
                }
                line = json.dumps({**call, "body": account.wire_body(request)}).encode() + b"\n"
                count = len(request.body.get("input", ())) or 1
                if inputs + count > MAX_INPUTS or size + len(line) > MAX_BYTES:
                    out.close()
                    current, size, inputs = path.with_stem(f"{path.stem}.{len(files) + 1}"), 0, 0
                    out, files[current] = current.open("wb"), []
                size += out.write(line)
                inputs += count
                files[current].append(request.id)
        finally:
            out.close()
    except OSError as error:
        raise PlaytellError(f"Cannot write {current}: {error.strerror}.") from None
    return files


def _results(text: str, problems: list[str]) -> Iterator[tuple[int, dict]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            result = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            problems.append(f"line {number}: not valid JSON")
            continue
        if isinstance(result, dict) and isinstance(result.get("custom_id"), str):
            yield number, result
        else:
            problems.append(f"line {number}: no custom_id")


class _JudgedResult(NamedTuple):
    verdict: ReplyVerdict
    http_status: int | None
    reply: str


def _judged(request: ModelRequest, result: dict) -> _JudgedResult | None:
    """Judge one line of a results file. Returns None if it has neither a response nor an error."""
    response, error = result.get("response"), result.get("error")
    if isinstance(response, dict) and response.get("body") is not None:
        status, body = response.get("status_code", 200), response["body"]
        if type(status) is int and 100 <= status < 600:
            text = json.dumps(body)
            return _JudgedResult(judge(request, status, text), status, text)
    if error:
        text = json.dumps(error)
        cause = "expired" if "expired" in text else "batch_error"
        return _JudgedResult(ReplyVerdict(cause, one_line(text)), None, text)
    return None


def import_results(
    account: Account, text: str, known: Mapping[str, ModelRequest], via: str, source: str = ""
) -> ImportedReplies:
    """Record each line that is a result of a `known` request. Only the first answer to a request is kept."""
    imported = ImportedReplies({}, [])
    for number, result in _results(account.endpoint.redact(text), imported.problems):
        request = known.get(result["custom_id"])
        if request is None:
            problem = f"{one_line(result['custom_id'])!r} is not a request of this configuration"
        elif account.is_answered(request):
            problem = f"{request.id} is answered already"
        elif judged := _judged(request, result):
            # The attempt is named after its content, so that importing it again adds no cost.
            attempt_id = digest(source, request.id, str(result.get("id")), judged.reply)
            verdict = judged.verdict
            attempt = account.record(
                request, verdict, judged.http_status, judged.reply, via, attempt_id
            )
            imported.outcomes[request.id] = verdict, attempt
            problem = "" if verdict.status == "ok" else f"{verdict.status} ({verdict.detail})"
        else:
            problem = "neither a response nor an error"
        if problem:
            imported.problems.append(f"line {number}: {problem}")
    return imported
