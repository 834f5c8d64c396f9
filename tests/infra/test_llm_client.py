import asyncio
import json
import socket
import time

import pytest

from infra.errors import PlaytellError
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.llm.pacing import ConcurrencyWindow, RateLimiter
from infra.llm.replies import BadReply, final_json, final_text, retry_after
from infra.llm.requests import chat_requests
from tests.fake_server import KEY, failure, prompt_of


@pytest.mark.parametrize(
    "content",
    [
        '```json\n{"a": 1}\n```',
        '<think>{"a": 0} {</think>{"a": 1}',
        'no opening tag {"a": 0}</think> {"a": 1}',
        'First {"a": 0}, but on reflection {"a": 1}. Done {really}.',
    ],
)
def test_the_final_answer_is_the_one_that_is_parsed(content):
    assert final_json(final_text(content)) == {"a": 1}


@pytest.mark.parametrize("content", ['<think>{"a": 0}', '{"a": 0} No: {"a": ', "{" * 10**5, "none"])
def test_a_draft_is_never_taken_for_an_answer(content):
    with pytest.raises(BadReply):
        final_json(final_text(content))


def test_retry_after_is_bounded_whatever_it_says():
    headers = ["2", "0.5", "-3", "99999", "Wed, 21 Oct 2099 07:28:00 GMT", "nan", "soon", None]
    assert [retry_after(header) for header in headers] == [2, 0.5, 0, 60, 60, None, None, None]


def test_the_window_grows_while_full_and_shrinks_when_pushed_back():
    async def scenario():
        window = ConcurrencyWindow(most=8)

        async def request():
            async with window.slot():
                await asyncio.sleep(0.001)
                window.answered(0.001)

        await asyncio.gather(*(request() for _ in range(60)))
        grown, pauses = window.limit, [window.pushed_back() for _ in range(30)]
        return grown, window.limit, pauses[-1] > 10 * pauses[0]

    assert asyncio.run(scenario()) == (8, 1, True)


def test_a_limit_a_minute_holds_even_for_one_large_amount():
    async def scenario():
        limit, began = RateLimiter(60_000), time.monotonic()
        await limit.take(400)
        return time.monotonic() - began

    assert asyncio.run(scenario()) >= 0.29


def test_only_a_changed_request_is_sent_again(ask, server, monkeypatch):
    assert (ask(), ask(), ask(max_tokens=10**9, timeout=5), server.received) == (5, 5, 5, 5)
    ask(model="other")
    ask(params={"temperature": 0})
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("/v1", "/v2"))
    ask()
    assert server.received == 20


def test_structured_output_falls_back_and_is_never_resent_unchanged(ask, server):
    server.intercept = lambda body: "response_format" in body and failure(400, "Unknown field")
    assert ask() == 5
    formats = [body.get("response_format", {}).get("type") for body in server.bodies]
    assert formats == ["json_schema", "json_object", *[None] * 5]


@pytest.mark.parametrize(
    ("response", "named", "sent"),
    [
        (failure(401, f"Incorrect API key: {KEY}"), "OPENAI_API_KEY", 1),
        (failure(429, "You exceeded your quota", "insufficient_quota"), "quota", 5),
        (failure(404, "The model `m` does not exist"), "does not know the model 'm'", 1),
        (failure(400, "exceeds the available context size"), "--style compact", 20),
        (failure(400, "Unsupported value: 'temperature'"), r"temperature.*\n.*--param", 1),
    ],
)
def test_a_hopeless_error_stops_early_and_names_its_cause(
    ask, server, writer, response, named, sent
):
    server.intercept = lambda body: response
    with pytest.raises(PlaytellError, match=named) as raised:
        ask(50, params={"temperature": 9})
    assert server.received == sent
    assert KEY not in str(raised.value) + str(writer.workspace.rows("FROM llm_attempts"))


def test_work_done_before_the_quota_ran_out_is_kept(ask, server):
    server.intercept = lambda body: server.received > 10 and failure(429, "", "insufficient_quota")
    with pytest.raises(PlaytellError, match="quota"):
        ask(40)
    server.intercept = lambda body: None
    assert ask(40) == 40
    assert [len(answers) for answers in server.served.values()] == [1] * 40


def test_one_prompt_that_is_too_long_does_not_stop_the_others(ask, server):
    too_long = failure(400, "maximum context length is 8192 tokens")
    server.intercept = lambda body: body["messages"][0]["content"].endswith("3") and too_long
    assert (ask(), server.received) == (4, 5)


def test_a_wrong_address_a_silent_server_and_a_missing_key_are_named(ask, server, monkeypatch):
    server.latency = 0.5
    with pytest.raises(PlaytellError, match="--timeout"):
        ask(timeout=0.05)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "OPENAI_BASE_URL", f"http://me:secret@127.0.0.1:{unheard.getsockname()[1]}"
        )
        with pytest.raises(PlaytellError, match=r"Cannot connect to http://127\.0\.0\.1"):
            ask()
    with pytest.raises(PlaytellError, match="No API key"):
        Endpoint("https://api.openai.com/v1/").require_key()


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("cap", [{"max_tokens": 100_000}, {"max_cost": 0.1}])
def test_a_cap_holds_with_requests_in_flight(ask, server, writer, batch, cap):
    server.latency = 0 if batch else 0.02
    answered = ask(100, batch=batch, price_in=1, price_out=1, **cap)
    (spent,) = writer.workspace.rows("FROM llm_cost")
    assert server.received == answered
    assert 85_000 < spent["input_tokens"] + spent["output_tokens"] <= 100_000
    assert (spent["cost"], spent["cost_complete"]) == (pytest.approx(answered * 0.00405), True)


def test_a_batch_that_expires_is_resubmitted_only_for_what_is_unanswered(ask, server):
    def spoil(lines):
        server.spoil_batch = lambda lines: (lines, "completed")
        expired = [{**line, "response": None, "error": {"code": "batch_expired"}} for line in lines]
        return lines[:4] + lines[:1] + expired[4:7], "expired"

    server.spoil_batch = spoil
    assert ask(10, batch=True) == 10
    assert (len(server.batches), server.received) == (2, 16)


def test_a_batch_with_only_an_error_file_falls_back_or_names_its_cause(ask, server):
    server.intercept = lambda body: (
        "response_format" in body and failure(400, "bad response_format")
    )
    assert ask(3, batch=True) == 3
    server.intercept = lambda body: failure(404, "model_not_found")
    with pytest.raises(PlaytellError, match="--model"):
        ask(3, batch=True, model="other")


def test_a_batch_accepted_just_before_a_crash_is_found_and_not_paid_again(ask, server):
    server.drop_next_batch_reply = True
    with pytest.raises(PlaytellError):
        ask(6, batch=True)
    assert ask(6, batch=True) == 6
    assert (len(server.batches), server.received) == (1, 6)


def test_repeats_are_distinct_requests_with_distinct_seeds():
    options, messages = ModelOptions(model="m", params={"seed": 7}), [{"content": "hello"}]
    requests = chat_requests(
        Endpoint("http://127.0.0.1"), options, messages, json.loads, repeats=range(3)
    )
    assert len({request.id for request in requests}) == 3
    assert [request.body["seed"] for request in requests] == [7, 8, 9]
    assert len({prompt_of(request.body) for request in requests}) == 1
