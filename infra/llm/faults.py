"""Classifying a server's errors by their cause, and by how much of the job each cause affects."""

import enum
import re


class FaultScope(enum.Enum):
    """How far a failure reaches."""

    ATTEMPT = "the same request may work next time"
    REQUEST = "the same request would fail again, and others may work"
    PACE = "it should work later, or with fewer in flight"
    RUN = "nothing can work"


_SCOPES = {
    FaultScope.RUN: "unauthorized credit spent unknown_model not_found over_rate",
    FaultScope.PACE: "rate_limited quota overloaded crowded timeout",
    FaultScope.REQUEST: "filtered context_length cut_prompt too_many_inputs format_rejected bad_request",
}
_ANY_4XX = range(400, 500)
# Each entry is a cause, the HTTP statuses that it comes with, and a pattern that the body must match.
# The first entry that fits names the cause.
_CAUSES = [
    ("credit", [402], ""),
    (
        "credit",
        range(600),
        r"billing_hard_limit|insufficient (credit|balance)|credit balance|out of credit",
    ),
    ("spent", _ANY_4XX, r"budget_exceeded|budget has been exceeded|api usage limits|perday"),
    ("quota", range(600), r"insufficient_quota"),  # some servers say so of a passing throttle
    ("over_rate", [413, 429], r"request too large.{0,200}(per min|tpm)"),
    (
        "filtered",
        _ANY_4XX,
        r"content[ _](filter|policy|management)|moderation|flagged|data_inspection",
    ),
    ("unauthorized", [401], ""),
    ("unauthorized", [400], r"api_key_invalid|(invalid|incorrect|valid) api key|api key expired"),
    ("unauthorized", [403], r"\bkey\b|auth|permission|credential|access to|not supported"),
    ("rate_limited", [429], ""),
    ("error_body", [200], ""),
    ("crowded", [500], r"context size has been exceeded"),
    ("too_many_inputs", _ANY_4XX, r"batch size|too many inputs"),
    (
        "context_length",
        range(600),
        r"context[ _](length|size|window)|maximum context|max_model_len|too long|too many tokens",
    ),
    ("context_length", [413], ""),
    (
        "format_rejected",
        range(600),
        r"response_format|text\.format|json_schema|json_object|json mode|structured output|grammar",
    ),
    ("overloaded", [503, 529], ""),
    ("server_error", [408, 409, *range(500, 600)], ""),
    (
        "unknown_model",
        _ANY_4XX,
        r"model_not_found|(unknown|invalid|no such) model|model\b.{0,100}(not found|not exist)",
    ),
    ("not_found", [*range(400), 404, 405], ""),
]
ADVICE = {
    "unauthorized": "{at} refused the key ({detail}). Check OPENAI_API_KEY.",
    "credit": "The credit at {at} has run out ({detail}). Add some, then run the same command.",
    "spent": "A budget at {at} is spent ({detail}). Raise it or wait, then run the same command.",
    "truncated": "The replies of {model} are cut off at their limit, which counts reasoning. Give a higher "
    "--param max_completion_tokens=N (at some servers, max_tokens), or ask for less reasoning. "
    "Finished answers are kept.",
    "quota": "The quota at {at} is used up ({detail}). Add credit, then run the same command.",
    "over_rate": "One request is over the limit a minute at {at} ({detail}). Use --style compact, or a higher limit.",
    "unknown_model": "{at} does not know the model {model!r} ({detail}). Check --model.",
    "not_found": "{at} has no such route ({detail}). Check OPENAI_BASE_URL; it often ends in /v1. "
    "If the server has only the Responses API, give --api responses.",
    "context_length": "The prompt is too long for the context of {model} ({detail}). "
    "Use --style compact, or give the server a larger context.",
    "cut_prompt": "{at} cuts prompts short without an error ({detail}). Give it a larger context, which in Ollama "
    "is OLLAMA_CONTEXT_LENGTH, or use --style compact.",
    "filtered": "{at} refused the prompts for their content ({detail}).",
    "bad_request": "{at} rejected the request: {detail}\nIf that names no cause, check any --param, "
    "and that the key may use this model.",
    "connection": "Cannot connect to {at} ({detail}). Check OPENAI_BASE_URL and the server.",
    "timeout": "{at} gave no reply in time. Check the server, or raise --timeout.",
}


def cause_of(http_status: int, body: str) -> str:
    text = body[:5000].lower()
    fits = (
        name
        for name, statuses, said in _CAUSES
        if http_status in statuses and re.search(said, text)
    )
    return next(fits, "bad_request")


def scope_of(cause: str) -> FaultScope:
    return next(
        (scope for scope, causes in _SCOPES.items() if cause in causes.split()), FaultScope.ATTEMPT
    )
