"""A request goes to the server that its caller named, and that address's credentials go nowhere else."""

import json
import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import playtell
from flows import games
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from sim.lab import Job
from tests.fake_server import PASSWORD, FakeServer, failure

TOKEN = "token/of+the=query"
WAIT_S = 60


def audit(folder, base_url, model="m"):
    folder.mkdir(exist_ok=True)
    (prompts := folder / "prompts.txt").write_text("Name a colour.\nName a tree.\n")
    options = {"model": model, "base_url": base_url, "prompts": prompts}
    return playtell.open(folder / "workspace").audit("llm", **options)


def with_credentials(url):
    return url.replace("//", f"//me:{PASSWORD}@") + "?api-key=token%2Fof%2Bthe%3Dquery"


def test_overlapping_calls_each_reach_only_their_own_server(server, tmp_path, monkeypatch):
    """Both begin before either sends, and the second sends after the first has ended."""
    both_begun, first_ended = threading.Barrier(2, timeout=WAIT_S), threading.Event()
    open_lab, environment = games.open_lab, []

    def in_turn(job):
        both_begun.wait()
        environment.append(os.environ["OPENAI_BASE_URL"])
        if job.model.model == "second":
            assert first_ended.wait(WAIT_S)
        return open_lab(job)

    monkeypatch.setattr(games, "open_lab", in_turn)
    with FakeServer() as first, FakeServer() as second, ThreadPoolExecutor(2) as threads:
        calls = [
            threads.submit(audit, tmp_path / name, named.url, name)
            for name, named in (("first", first), ("second", second))
        ]
        calls[0].add_done_callback(lambda _: first_ended.set())
        for call in calls:
            call.result()
    assert {body["model"] for body in first.bodies} == {"first"}
    assert {body["model"] for body in second.bodies} == {"second"}
    assert (first.received, server.received) == (second.received, 0)
    assert environment == [server.url] * 2


def test_an_empty_address_is_not_taken_for_the_default(server, tmp_path):
    with pytest.raises(PlaytellError, match="--base-url"):
        audit(tmp_path, "")
    assert server.received == 0


def test_a_redirect_takes_no_prompt_to_another_server(server, tmp_path):
    with FakeServer() as named:
        named.intercept = lambda body: (307, "", {"Location": f"{server.url}/chat/completions"})
        with pytest.raises(PlaytellError, match="redirects to another server"):
            audit(tmp_path, named.url)
    assert server.received == 0


def test_credentials_in_the_address_are_sent_and_never_stored_or_logged(server, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    server.intercept = lambda body: failure(
        401, f"No {PASSWORD}, {TOKEN}, {server.last_authorization} at {server.last_path}"
    )
    with pytest.raises(PlaytellError, match="refused the key") as raised:
        audit(tmp_path, with_credentials(server.url))
    scheme, login = server.last_authorization.split()
    assert (scheme, server.last_path[-12:]) == ("Basic", "Bthe%3Dquery")
    stored = playtell.open(tmp_path / "workspace").sql("FROM llm_attempts, runs")
    seen = f"{raised.value} {caplog.text} {list(stored)}"
    assert "HTTP Request" in caplog.text
    assert "[key]" in str(list(stored))
    for secret in (PASSWORD, TOKEN, "token%2F", login):
        assert secret not in seen


def test_a_flow_can_neither_see_nor_set_the_address(tmp_path):
    from flows.scheduled import experiment

    address = with_credentials("http://127.0.0.1:1/v1")
    model = ModelOptions.from_settings(model="m", base_url=address)
    job = Job(workspace=tmp_path, model=model).model_copy(update={"seed": 1})
    assert job.model.endpoint().url == address
    visible = json.dumps(experiment.serialize_parameters({"job": job, "model": model}))
    assert '"model": "m"' in visible
    assert "127.0.0.1" not in visible + repr(job) + job.model_dump_json()
    assert "base_url" not in experiment.parameters.model_dump_json()
    with pytest.raises(ValueError, match="base_url"):
        ModelOptions(model="m", base_url=address)
