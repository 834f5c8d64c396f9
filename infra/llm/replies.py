"""Judging what a server sent back, whether live or in a batch."""

import email.utils
import json
import math
import re
import time
from typing import Any, NamedTuple

from infra.llm.billing import Bill, bill_in
from infra.llm.faults import cause_of
from infra.llm.requests import CHAT, ModelRequest
from infra.llm.responses_api import as_chat_reply, is_response

MAX_RETRY_AFTER_S = 60.0
_LEAST_CONTEXT = 256  # a smaller count of tokens is a placeholder, and no sign of a cut
_CUT_BELOW = (
    0.9  # a server that counts under this share of the fewest possible tokens has cut the prompt
)
_MOST_BRACES = 200  # places in a reply at which a JSON object is tried, to bound the time
_END_OF_THOUGHT = re.compile(r".*</(?:think|thinking|reasoning)>", re.DOTALL)


class BadReply(Exception):
    """Raised for a reply that holds no usable answer. `status` names the cause."""

    def __init__(self, status: str, detail: str = "") -> None:
        super().__init__(detail or status.replace("_", " "))
        self.status = status


class ReplyVerdict(NamedTuple):
    """What a reply amounted to: `ok` and its answer, or the cause of failure, with the usage that it reported."""

    status: str
    detail: str = ""
    answer: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    written_tokens: int = 0  # to the cache
    bill: Bill | None = None  # if the server gives one


def final_text(content: str) -> str:
    """Return the text that follows any think block."""
    thought = _END_OF_THOUGHT.match(content)
    text = content[thought.end() :] if thought else content
    if text.lstrip().startswith(("<think", "<reasoning")):
        raise BadReply("truncated", "the reply ends inside its think block")
    return text.strip()


def final_json(text: str) -> dict[str, Any]:
    """Parse the last JSON object in a text, which may be in a code fence or follow drafts and prose."""
    decoder, found, start = json.JSONDecoder(strict=False), None, text.find("{")
    for _ in range(_MOST_BRACES):
        if start < 0:
            break
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
            if text[end:].lstrip().startswith('"'):
                found = None  # a broken object follows the whole one, which was thus only a draft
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
        raise BadReply("truncated", "the reply hit its limit")
    content = _at(choice, "message", "content")
    if isinstance(content, list):
        content = "".join(str(_at(part, "text") or "") for part in content)
    if not isinstance(content, str) or not content.strip():
        raise BadReply("empty")
    return final_text(content.encode(errors="replace").decode())


def _tokens(body: Any, *path: str) -> int | None:
    count = _at(body, "usage", *path)
    return count if type(count) is int and 0 <= count < 2**40 else None


def _usage(request: ModelRequest, body: Any) -> dict[str, Any]:
    """Read the fields of a `ReplyVerdict` that give usage. Some servers count reasoning only in the total."""
    tokens_in, total = _tokens(body, "prompt_tokens"), _tokens(body, "total_tokens")
    tokens_out = _tokens(body, "completion_tokens") if request.path == CHAT else 0
    if tokens_in is not None and total is not None:
        tokens_out = max(tokens_out or 0, total - tokens_in)
    written = _tokens(body, "prompt_tokens_details", "cache_write_tokens")
    return {
        "input_tokens": tokens_in,
        "cached_tokens": _tokens(body, "prompt_tokens_details", "cached_tokens"),
        "output_tokens": tokens_out,
        "written_tokens": written or _tokens(body, "cache_creation_input_tokens") or 0,
        "bill": bill_in(_at(body, "usage")),
    }


def judge(request: ModelRequest, http_status: int, text: str) -> ReplyVerdict:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if is_response(body):
        body = as_chat_reply(body)
    usage = _usage(request, body)
    if http_status != 200 or not isinstance(body, dict) or body.get("error"):
        failure = _at(body, 0) if isinstance(body, list) else body  # Gemini sends a list of one
        places = ("error", "message"), ("error",), ("message",)
        said = next(filter(None, (_at(failure, *place) for place in places)), text)
        return ReplyVerdict(cause_of(http_status, text), one_line(str(said)), **usage)
    counted = usage["input_tokens"] or 0
    if _LEAST_CONTEXT <= counted < _CUT_BELOW * request.least_tokens:
        detail = f"it counted {counted:,} tokens of at least {request.least_tokens:,}"
        return ReplyVerdict("cut_prompt", detail, **usage)
    try:
        answer = request.accept(_chat_text(body) if request.path == CHAT else body)
    except BadReply as problem:
        return ReplyVerdict(problem.status, one_line(str(problem)), **usage)
    return ReplyVerdict("ok", "", json.dumps(answer, allow_nan=False), **usage)


def one_line(text: str) -> str:
    """Make a server's words short, and safe for a terminal."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:300]).split())


def retry_after(header: str | None) -> float | None:
    """Parse a `Retry-After` header into a bounded wait in seconds. Returns None if it makes no sense."""
    try:
        seconds = float(header or "")
    except ValueError:
        try:
            seconds = email.utils.parsedate_to_datetime(header or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_S) if math.isfinite(seconds) else None
