"""A model that is served only by the Responses API."""

import pytest
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from infra.errors import PlaytellError
from tests.fake_server import completion, failure

ONLY_RESPONSES = "This model is only supported in v1/responses and not in v1/chat/completions."


@pytest.fixture
def served(server):
    server.intercept = lambda body: None if "input" in body else failure(404, ONLY_RESPONSES)
    return server


def test_it_is_used_once_the_server_asks_for_it_and_no_answer_is_bought_twice(ask, served):
    assert ask(5, params={"reasoning_effort": "low"}, max_tokens=10**6) == 5
    sent, received = served.bodies[-1], served.received
    assert sent.keys() - {"messages"} <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    assert (sent["store"], sent["reasoning"], sent["max_output_tokens"]) == (
        False,
        {"effort": "low"},
        4096,
    )
    assert sent["text"]["format"]["schema"] == {"type": "object"}
    assert ask(5, params={"reasoning_effort": "low"}, api="responses") == 5
    assert served.received == received


def test_its_usage_counts_toward_the_cap(ask, served, writer):
    assert 0 < ask(50, api="responses", price_in=10, price_out=10, max_cost=0.5) < 50
    (row,) = writer.workspace.rows(
        "SELECT sum(cost) AS cost, min(output_tokens) AS tokens FROM llm_attempts"
    )
    assert (0.3 < row["cost"] <= 0.5, row["tokens"]) == (True, 50)


def test_it_goes_through_the_batch_api(ask, served):
    assert ask(3, api="responses", batch=True) == 3
    assert {batch["endpoint"] for batch in served.batches.values()} == {"/v1/responses"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [(completion("{}", "length"), "truncated"), (completion("{}", refusal="No."), "refusal")],
)
def test_a_cut_or_refused_reply_is_never_an_answer(ask, server, writer, reply, status):
    server.intercept = lambda body: (200, reply, {})
    assert ask(1, api="responses", attempts=1) == 0
    assert writer.workspace.rows("SELECT DISTINCT status FROM llm_attempts") == [{"status": status}]


def test_chat_is_kept_if_it_was_asked_for(ask, served):
    with pytest.raises(PlaytellError, match="--api responses"):
        ask(1, api="chat")
