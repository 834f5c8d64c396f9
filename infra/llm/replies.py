"""Judging what a server sent back, whether live or in a batch."""

import email.utils
import json
import math
import re
import time
from typing import Any, NamedTuple

from infra.llm.requests import CHAT, Request

MAX_RETRY_AFTER_S = 60.0
# Nothing can succeed after one of these.
FATAL = ("unauthorized", "quota", "unknown_model", "not_found")
# The same request would be rejected again.
REJECTED = ("context_length", "bad_request")

_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|insufficient (credit|balance)")
_CONTEXT = re.compile(
    r"context[ _](length|size|window)|maximum context|max_model_len|prompt is too long|too many tokens"
)
_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,100}(not found|not exist)"
)
_FORMAT = re.compile(r"response_format|json_schema|json_object|json mode|structured output|grammar")
_END_OF_THOUGHT = re.compile(r".*</(?:think|thinking|reasoning)>", re.DOTALL)


class BadReply(Exception):
    def __init__(self, status: str, detail: str = "") -> None:
        super().__init__(detail or status.replace("_", " "))
        self.status = status


class Verdict(NamedTuple):
    status: str
    detail: str = ""
    answer: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None


def final_text(content: str) -> str:
    """What follows any think block."""
    thought = _END_OF_THOUGHT.match(content)
    text = content[thought.end() :] if thought else content
    if text.lstrip().startswith(("<think", "<reasoning")):
        raise BadReply("truncated", "the reply ends inside its think block")
    return text.strip()


def final_json(text: str) -> dict[str, Any]:
    """The last JSON object in a text, which may be fenced or follow drafts and prose."""
    decoder, found, start = json.JSONDecoder(strict=False), None, text.find("{")
    for _ in range(200):
        if start < 0:
            break
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            # A broken object after a whole one: the whole one was only a draft.
            found, end = (None if text[start + 1 :].lstrip().startswith('"') else found), start + 1
        start = text.find("{", end)
    if found is None or start >= 0:
        raise BadReply("unparseable", "the reply does not end in a JSON object")
    return found


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (KeyError, IndexError, TypeError):
        return None
    return value


def _chat_text(body: Any) -> str:
    choice = _at(body, "choices", 0)
    if not isinstance(choice, dict):
        raise BadReply("no_choices")
    if _at(choice, "message", "refusal") or choice.get("finish_reason") == "content_filter":
        raise BadReply("refusal")
    if choice.get("finish_reason") == "length":
        raise BadReply("truncated", "the reply hit its limit; raise --param max_completion_tokens")
    content = _at(choice, "message", "content")
    if isinstance(content, list):
        content = "".join(str(_at(part, "text") or "") for part in content)
    if not isinstance(content, str) or not content.strip():
        raise BadReply("empty")
    return final_text(content.encode(errors="replace").decode())


def _cause(http_status: int, text: str) -> str:
    text = text[:5000].lower()
    if _QUOTA.search(text) or http_status == 402:
        return "quota"
    if http_status in (401, 403):
        return "unauthorized"
    if http_status == 429:
        return "rate_limited"
    if http_status == 200:
        return "error_body"
    if _CONTEXT.search(text) or http_status == 413:
        return "context_length"
    if _FORMAT.search(text):
        return "format_rejected"
    if http_status >= 500 or http_status in (408, 409):
        return "server_error"
    if _MODEL.search(text):
        return "unknown_model"
    return "bad_request" if http_status in (400, 422) else "not_found"


def _tokens(body: Any, *path: str) -> int | None:
    count = _at(body, "usage", *path)
    return count if type(count) is int and 0 <= count < 2**40 else None


def judge(request: Request, http_status: int, text: str) -> Verdict:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    tokens_in = _tokens(body, "prompt_tokens")
    tokens_out = _tokens(body, "completion_tokens") if request.path == CHAT else 0
    usage = tokens_in, _tokens(body, "prompt_tokens_details", "cached_tokens"), tokens_out
    if http_status != 200 or not isinstance(body, dict) or body.get("error"):
        said = _at(body, "error", "message") or _at(body, "error") or _at(body, "message") or text
        return Verdict(_cause(http_status, text), one_line(str(said)), None, *usage)
    try:
        answer = request.accept(_chat_text(body) if request.path == CHAT else body)
    except BadReply as problem:
        return Verdict(problem.status, one_line(str(problem)), None, *usage)
    return Verdict("ok", "", json.dumps(answer, allow_nan=False), *usage)


def one_line(text: str) -> str:
    """A server's words, made short and safe for a terminal."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:300]).split())


def retry_after(header: str | None) -> float | None:
    """The bounded wait that a `Retry-After` header asks for, or None for nonsense."""
    try:
        seconds = float(header or "")
    except ValueError:
        try:
            seconds = email.utils.parsedate_to_datetime(header or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_S) if math.isfinite(seconds) else None
