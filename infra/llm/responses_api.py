"""Translating between Chat Completions, in which requests are made and replies are judged, and the Responses API."""

from collections.abc import Mapping
from typing import Any

RESPONSES = "/responses"
_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}
# Parameters that have another place: the new key, and the key within it if there is one.
_MOVED = {
    "messages": ("input", None),
    "max_completion_tokens": ("max_output_tokens", None),
    "max_tokens": ("max_output_tokens", None),
    "reasoning_effort": ("reasoning", "effort"),
    "verbosity": ("text", "verbosity"),
    "response_format": ("text", "format"),
}


def as_responses_request(chat: Mapping[str, Any]) -> dict[str, Any]:
    """The server is asked not to keep the exchange, which this API would otherwise do."""
    body = {"store": False} | {name: value for name, value in chat.items() if name not in _MOVED}
    for name in chat.keys() & _MOVED.keys():
        value, (key, inner) = chat[name], _MOVED[name]
        if name == "response_format" and isinstance(value, dict):
            value = {"type": value.get("type"), **value.get("json_schema", {})}
        body[key] = {**_object(body.get(key)), inner: value} if inner else value
    return body


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return list(map(_object, value)) if isinstance(value, list) else []


def is_response(body: Any) -> bool:
    return isinstance(body, dict) and "output" in body and "choices" not in body


def as_chat_reply(response: Mapping[str, Any]) -> dict[str, Any]:
    """The answer is the last message. Reasoning, and any remarks before it, are left out."""
    messages = [item for item in _objects(response["output"]) if item.get("type") == "message"]
    parts = _objects(messages[-1].get("content")) if messages else []
    message = {
        "content": [part for part in parts if part.get("type") == "output_text"],
        "refusal": any(part.get("type") == "refusal" for part in parts),
    }
    choices = [{"message": message, "finish_reason": "stop"}]
    if response.get("status") == "incomplete":
        reason = str(_object(response.get("incomplete_details")).get("reason"))
        choices[0]["finish_reason"] = _FINISH_REASONS.get(reason, "length")
    elif response.get("status", "completed") != "completed":
        choices = []
    usage = _object(response.get("usage"))
    counts = {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
    }
    return {"choices": choices, "usage": usage | counts, "error": response.get("error")}
