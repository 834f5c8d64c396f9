"""The ways in which real servers differ, each played by a loopback stand-in."""

import json
import threading
import time

import pytest

from infra.errors import PlaytellError
from infra.llm.model import RequestGroups
from infra.llm.options import ModelOptions
from infra.llm.requests import EMBEDDINGS, ModelRequest
from tests.fake_server import completion, failure
from tests.support import playtell
from warehouse.storage.ledger import open_model

PRICES = {"price_in": 1, "price_out": 1}


def using(**usage):
    return 200, completion("{}") | {"usage": {"prompt_tokens": 3000, **usage}}, {}


def paid_once(server):
    return [len(answers) for answers in server.served.values()].count(1)


def ignores_the_newer_limit(body):
    tokens = min(body.get("max_tokens", 12_000), 12_000)
    return using(completion_tokens=tokens), 3000 + tokens


BILLS = {  # a reply, and what it truly costs in millionths
    "thinking in the total": lambda body: (
        using(completion_tokens=50, total_tokens=15_000),
        15_000,
    ),
    "max_completion_tokens ignored": ignores_the_newer_limit,
    "cache writes": lambda body: (
        using(completion_tokens=50, cache_creation_input_tokens=3000),
        3800,
    ),
    "its own cost": lambda body: (using(completion_tokens=50, cost=0.02), 20_000),
}


@pytest.mark.parametrize("bill", BILLS.values(), ids=BILLS)
def test_a_cap_holds_however_the_server_counts(ask, server, writer, bill):
    costs = []

    def intercept(body):
        reply, cost = bill(body)
        costs.append(cost / 1e6)
        return reply

    server.intercept = intercept
    assert ask(200, max_cost=0.25, **PRICES) == len(costs)
    assert 0.2 < sum(costs) <= 0.25
    assert writer.workspace.rows("FROM llm_cost")[0]["cost"] == pytest.approx(sum(costs))
    assert ("max_tokens" in server.bodies[-1]) == (max(costs) == 0.015)


def test_a_cap_that_one_reply_passes_is_reported(ask, server, capsys):
    server.intercept = lambda body: ignores_the_newer_limit(body)[0]
    assert ask(5, max_tokens=12_000) == 1
    assert "passed by 25%" in capsys.readouterr().err


def test_an_answer_to_a_prompt_that_was_cut_is_never_kept(ask, server):
    server.intercept = lambda body: using(prompt_tokens=2048, completion_tokens=50)
    with pytest.raises(PlaytellError, match="OLLAMA_CONTEXT_LENGTH"):
        ask(30, words=5000)
    assert server.received == 4
    server.intercept = lambda body: None
    assert ask(30, words=5000) == paid_once(server) == 30


def test_a_batch_too_large_for_the_queue_goes_in_parts(ask, server):
    create = server.create_batch

    def limited(body):
        if len(server.files[body["input_file_id"]].splitlines()) <= 16:
            return create(body)
        errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit"}]}
        batch = {"id": f"batch-{len(server.batches)}", "status": "failed", "errors": errors, **body}
        server.batches[batch["id"]] = batch
        return 200, batch, {}

    server.create_batch = limited
    assert ask(60, batch=True) == paid_once(server) == 60


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "The response was filtered", "content_filter"),
        failure(403, "m requires moderation. Your input was flagged"),
        failure(422, "Something that nobody has seen before"),
    ],
)
def test_a_refusal_of_the_first_prompt_stops_no_other(ask, server, refusal, batch):
    server.intercept = lambda body: body["messages"][0]["content"].endswith(" 0") and refusal
    assert ask(8, batch=batch) == ask(8, batch=batch) == paid_once(server) == 7


def test_slots_that_share_a_context_lower_the_concurrency(ask, server):
    room, chat = threading.Semaphore(2), server.chat

    def shared(body):
        if not room.acquire(blocking=False):
            return failure(500, "Context size has been exceeded.")
        time.sleep(0.01)
        room.release()
        return chat(body)

    server.chat = shared
    assert ask(60) == paid_once(server) == 60


@pytest.mark.parametrize(
    ("response", "named"),
    [
        (
            failure(429, "Request too large for m on tokens per min (TPM): Limit 30000"),
            "--style compact",
        ),
        (failure(400, "Your credit balance is too low to access the API."), "credit"),
    ],
)
def test_what_waiting_cannot_mend_stops_at_once(ask, server, response, named):
    server.intercept = lambda body: response
    with pytest.raises(PlaytellError, match=named):
        ask(20)
    assert server.received == 1


def test_under_a_cap_the_reply_is_made_to_fit_the_context(ask, server):
    def limited(body):
        wanted = body["max_completion_tokens"]
        said = f"maximum context length is 5000 tokens. You requested 4000 in the messages, {wanted} in the completion"
        return wanted > 1000 and failure(400, said)

    server.intercept = limited
    assert ask(6, max_tokens=10**6) == paid_once(server) == 6


def test_a_quota_that_passes_is_waited_out(ask, server):
    server.intercept = lambda body: server.received <= 3 and failure(429, "", "insufficient_quota")
    assert ask(10) == paid_once(server) == 10


def test_embeddings_go_in_as_many_parts_as_the_server_needs(server, writer):
    embed, too_many = server.embed, failure(413, "batch size 100 > maximum allowed batch size 32")
    server.embed = lambda body: too_many if len(body["input"]) > 32 else embed(body)
    with open_model(writer.workspace.path, options := ModelOptions(model="m")) as model:
        body = {"model": options.model, "input": ["front " * n for n in range(100)]}
        request = ModelRequest(
            "id",
            EMBEDDINGS,
            body,
            1,
            lambda reply: [
                one["embedding"][0] for one in sorted(reply["data"], key=lambda one: one["index"])
            ],
        )
        model.answer("run", RequestGroups(lambda: [[request]], 1))
        assert json.loads(model.answers[request.id]) == list(range(100))
    assert server.received == 4


def test_a_query_in_the_address_is_kept(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}?api-version=2024-10-21")
    assert (ask(1), server.last_path) == (1, "/v1/chat/completions?api-version=2024-10-21")


@pytest.mark.drill
def test_a_model_may_be_listed_with_a_tag(server, tmp_path):
    found = [
        playtell("doctor", "model", cwd=tmp_path, PLAYTELL_MODEL=name)
        for name in ("local", "absent")
    ]
    assert [result.returncode for result in found] == [0, 1]


def test_a_million_tokens_without_a_cap_are_announced(ask, capsys):
    ask(3, words=200_000, max_tokens=10**7)
    assert "million" not in capsys.readouterr().err
    ask(3, words=200_000, model="other")
    assert "about 1.2 million tokens in 3 requests, with no cap" in capsys.readouterr().err
