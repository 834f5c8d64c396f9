"""The cap holds, and nothing is bought twice, by the books of a gateway on loopback."""

import json
import time

import pytest

from infra.errors import PlaytellError
from infra.llm import client
from infra.llm.model import RequestGroups
from infra.llm.options import ModelOptions
from infra.llm.requests import EMBEDDINGS, ModelRequest
from tests.fake_server import completion, failure
from tests.gateway import BILLING, PRICES, Gateway
from warehouse.storage.ledger import open_model

CAP = 0.5
REASONING = 6000  # more tokens than the first limit that a cap adds


def number_of(body):
    return int(body["messages"][0]["content"])


def gemini(status, message, **details):
    return status, [{"error": {"code": status, "message": message, "details": [details]}}], {}


@pytest.mark.parametrize("batch", [False, True], ids=["live", "batch"])
@pytest.mark.parametrize(
    ("billing", "needs"),
    [*((billing, 500) for billing in BILLING), ("own key", REASONING), ("own key, no fee", 4000)],
)
def test_the_true_spend_stays_under_the_cap_and_buys_each_answer_once(
    ask, server, writer, capsys, record_property, billing, needs, batch
):
    gateway = Gateway(server, billing, needs)
    answered = ask(60, batch=batch, max_cost=CAP, **PRICES)
    record_property("spent", gateway.spent)
    assert 0 < answered < 60
    assert CAP / 2 < gateway.spent <= CAP
    assert writer.workspace.rows("FROM llm_cost")[0]["cost"] == pytest.approx(gateway.spent)
    warnings = capsys.readouterr().err.count("only its fee")
    assert warnings == (billing in ("own key, no upstream", "a fee alone"))

    assert ask(60, batch=batch, max_cost=100, **PRICES) == 60
    assert list(gateway.answers.values()) == [1] * 60
    assert gateway.cuts == ([4096] if needs == REASONING else [])


@pytest.mark.parametrize("runs", ["aa", "aba"])
def test_a_runs_spend_counts_once_however_often_it_is_charged_to(ask, server, writer, runs):
    gateway = Gateway(server)
    ask(5, **PRICES)
    options = ModelOptions(model="m", max_cost=CAP, **PRICES)
    with open_model(writer.workspace.path, options) as model:
        for run in runs:
            model.charge_to({"a": "run", "b": "another"}[run])
        assert model.account.budget.share_used == pytest.approx(gateway.spent / CAP)


@pytest.mark.parametrize("batch", [False, True], ids=["live", "batch"])
@pytest.mark.parametrize("cap", [{"max_cost": CAP, **PRICES}, {"max_tokens": 100_000}])
def test_replies_without_usage_still_count_after_a_restart(ask, server, writer, cap, batch):
    server.intercept = lambda body: (200, completion("{}") | {"usage": None}, {})
    answered = ask(60, batch=batch, **cap)
    assert 0 < answered < 60
    assert ask(60, batch=batch, **cap) == answered
    (row,) = writer.workspace.rows("FROM llm_cost")
    assert (row["input_tokens"], row["cost"], row["cost_complete"]) == (None, None, False)


def test_a_discount_for_cached_tokens_is_believed(ask, server, writer):
    gateway = Gateway(server, needs=10)
    cached = {"prompt_tokens_details": {"cached_tokens": 2900}}
    gateway.billing = lambda price: ({"cost": price / 5, **cached}, 1 / 5)
    ask(3, **PRICES)
    assert writer.workspace.rows("FROM llm_cost")[0]["cost"] == pytest.approx(gateway.spent)


def test_a_fee_without_prices_is_not_taken_for_the_cost(ask, server, writer):
    Gateway(server, "own key, no upstream")
    ask(3)
    (row,) = writer.workspace.rows("FROM llm_cost")
    assert (row["cost"], row["cost_complete"]) == (None, False)


def test_one_reply_that_never_ends_raises_no_other_limit(ask, server):
    gateway = Gateway(server, needs=lambda body: 10**6 if number_of(body) == 3 else 500)
    assert ask(30, max_cost=100, **PRICES) == 29
    assert gateway.cuts == [4096, 8192, 16_384, 32_768, 32_768]
    others = {body["max_completion_tokens"] for body in server.bodies if number_of(body) != 3}
    assert others == {4096}


def test_a_limit_is_not_raised_past_what_the_model_takes(ask, server):
    gateway = Gateway(server, needs=REASONING)
    gateway.longest_reply = 8192
    assert ask(10, max_cost=100, **PRICES) == 10
    assert gateway.cuts == [4096]


def test_a_cut_by_the_servers_own_default_brings_a_higher_limit(ask, server):
    gateway = Gateway(server, needs=REASONING)
    server.intercept = lambda body: gateway.reply({"max_tokens": 4096} | body)
    assert ask(10) == 10
    assert gateway.cuts == [4096]


def test_a_raised_limit_goes_under_the_name_that_the_server_takes(ask, server):
    gateway, unknown = Gateway(server, needs=REASONING), "Unknown field max_completion_tokens"
    server.intercept = lambda body: (
        failure(400, unknown)
        if "max_completion_tokens" in body
        else gateway.reply({"max_tokens": 4096} | body)
    )
    assert (ask(10), gateway.cuts) == (10, [4096])


def test_with_no_cap_a_reply_that_never_ends_puts_no_limit_on_the_others(ask, server):
    gateway = Gateway(server, needs=lambda body: 10**6 if number_of(body) == 3 else 500)
    assert (ask(10), gateway.cuts) == (9, [gateway.longest_reply] * 2)
    assert not any("max_completion_tokens" in body for body in server.bodies)


def test_the_users_limit_is_kept_and_a_cut_at_it_is_not_bought_ten_times(ask, server):
    gateway = Gateway(server, needs=REASONING)
    with pytest.raises(PlaytellError, match="--param max_completion_tokens"):
        ask(50, params={"max_completion_tokens": 1000})
    assert gateway.cuts == [1000] * 4


@pytest.mark.parametrize("batch", [False, True])
def test_another_reply_limit_buys_no_answer_again(ask, server, batch):
    gateway = Gateway(server, needs=lambda body: 2000 if number_of(body) % 2 else 500)
    assert ask(6, batch=batch, params={"max_completion_tokens": 1000}) == 3
    assert ask(6, batch=batch, params={"max_tokens": 3000}) == ask(6, batch=batch) == 6
    assert list(gateway.answers.values()) == [1] * 6


@pytest.mark.parametrize("batch", [False, True])
def test_answers_stored_under_their_reply_limit_are_found(ask, server, monkeypatch, batch):
    limited = {"params": {"max_tokens": 1000}, "batch": batch}
    with monkeypatch.context() as stored:
        stored.setattr(ModelOptions, "shaping_params", property(lambda self: self.params))
        ask(**limited)
    assert (ask(**limited), ask(), server.received) == (5, 5, 5)


SPENT = {
    "LiteLLM 429": failure(429, "Budget has been exceeded! Max budget: 5", "budget_exceeded"),
    "LiteLLM 400": failure(400, "Budget has been exceeded! Max budget: 5", "budget_exceeded"),
    "Anthropic": failure(400, "You have reached your specified API usage limits."),
    "Gemini": gemini(429, "You exceeded your quota", quotaId="GenerateRequestsPerDayPerProject"),
    "unknown 400": failure(400, "Guthaben verbraucht"),
    "unknown 429": failure(429, "Guthaben verbraucht"),
}


@pytest.mark.parametrize("name", SPENT)
def test_a_spent_budget_stops_the_run_in_the_servers_words(ask, server, monkeypatch, name):
    monkeypatch.setattr(client, "_PATIENCE_S", 0.3)
    monkeypatch.setattr(client, "_HOPELESS_AFTER", 10**6)  # so that only time can end a 429
    server.intercept = lambda body: server.received > 10 and SPENT[name]
    with pytest.raises(PlaytellError) as raised:
        ask(100, concurrency=4)
    error = SPENT[name][1]
    assert (error[0] if name == "Gemini" else error)["error"]["message"] in str(raised.value)
    assert server.received <= 10 + 4 + (20 if "unknown" in name else 0)
    server.intercept = lambda body: None
    assert ask(100) == 100
    assert [len(answers) for answers in server.served.values()] == [1] * 100


def test_a_long_wait_is_explained_and_a_limit_that_lifts_stops_nothing(
    ask, server, monkeypatch, capsys
):
    monkeypatch.setattr(client, "_SILENCE_S", 0)
    server.intercept = lambda body: server.received <= 2 and failure(429, "Try in a minute.")
    assert ask() == 5
    assert capsys.readouterr().err.count("Try in a minute.") == 1


def test_requests_that_are_always_rejected_keep_no_rerun_from_the_rest(ask, server):
    server.intercept = lambda body: 5 <= number_of(body) < 30 and failure(400, "Nein")
    with pytest.raises(PlaytellError, match="Nein"):
        ask(40, concurrency=1)
    assert ask(40, concurrency=1) == 15


def test_a_reply_on_its_way_is_kept_when_the_budget_runs_out(ask, server, monkeypatch):
    monkeypatch.setattr(client, "_GRACE_S", 0)
    chat = server.chat

    def slow_then_spent(body):
        if number_of(body) > 10:
            return SPENT["Anthropic"]
        reply = chat(body)
        time.sleep(0.5 if number_of(body) == 10 else 0.01)
        return reply

    server.chat = slow_then_spent
    with pytest.raises(PlaytellError, match="usage limits"):
        ask(20)
    server.chat = chat
    assert ask(20) == server.received == 20


def test_credit_that_cannot_cover_the_longest_reply_is_used_up_with_a_limit(ask, server):
    gateway = Gateway(server, "credits")
    gateway.credit = 0.2
    assert ask(10, concurrency=1) == 10
    assert [body.get("max_completion_tokens") for body in server.bodies] == [None, *[4096] * 10]
    with pytest.raises(PlaytellError, match=r"credit.*can only afford"):
        ask(30, concurrency=1)
    assert list(gateway.answers.values()) == [1] * 18  # each costs 0.011
    assert gateway.cuts == []


@pytest.mark.parametrize(
    "refusal",
    [
        gemini(400, "API key not valid. Please pass a valid API key.", reason="API_KEY_INVALID"),
        gemini(400, "Please pass a valid API key"),
    ],
)
def test_a_bad_key_that_gets_400_stops_at_once(ask, server, refusal):
    server.intercept = lambda body: refusal
    with pytest.raises(PlaytellError, match=r"\([\w. ]*valid API key\.?\). Check OPENAI_API_KEY"):
        ask(50)
    assert server.received == 1


def test_a_batch_of_embeddings_is_split_by_its_inputs(server, writer):
    def accept(reply):
        return len(reply["data"])

    body = {"model": "m", "input": ["a"] * 2000}
    requests = [ModelRequest(f"r{n}", EMBEDDINGS, body, 2000, accept) for n in range(26)]
    with open_model(writer.workspace.path, ModelOptions(model="m", batch=True)) as model:
        model.answer("run", RequestGroups(lambda: [requests], len(requests)))
        assert [json.loads(answer) for answer in model.answers.values()] == [2000] * 26
    assert [batch["status"] for batch in server.batches.values()] == ["completed"] * 2


def test_a_batch_waits_until_its_file_is_processed(ask, server):
    server.file_states = ["pending", "running", "processed"]
    assert ask(batch=True) == 5
    server.file_states = ["pending", "error"]
    with pytest.raises(PlaytellError, match=r"rejected the batch's file \(Line 1"):
        ask(batch=True, model="other")
    assert len(server.batches) == 1
