"""Real models. The chat model is far too small to read a transcript: it proves the connection."""

import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from infra.llm.model import RequestGroups
from infra.llm.options import ModelOptions
from infra.llm.replies import final_json
from infra.llm.requests import chat_requests
from tests.models.gguf_writer import convert
from tests.support import assert_refused, needs, playtell, wait_until
from warehouse import Workspace
from warehouse.storage.ledger import open_model

pytestmark = pytest.mark.models
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def llama_server(tmp_path, request):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        folder = Path(hf_hub_download(MODEL, name)).parent
    convert(folder, model := tmp_path / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --parallel 4 --kv-unified --offline".split()
    options += ["--ctx-size", str(getattr(request, "param", 8192))]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen([needs("llama-server"), "-m", model, *options], stderr=log)

    def ready():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200
        except OSError:
            assert server.poll() is None, (tmp_path / "server.log").read_text()

    try:
        wait_until(ready)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_a_real_model_reads_a_few_sessions(llama_server, tmp_path):
    read = ["read", "--reader", "llm", "--model", MODEL, "--preset", "quick", "--test", 3]
    settings = {"OPENAI_BASE_URL": llama_server, "PLAYTELL_WORKSPACE": tmp_path / "workspace"}
    assert_refused(playtell(*read, **settings), "--style compact")
    read += ["--style", "compact", "--param", "max_tokens=300"]
    result = playtell(*read, **settings)
    print(result.stdout, result.stderr)
    workspace = Workspace(tmp_path / "workspace")
    assert workspace.rows("SELECT n FROM leaderboard")[0]["n"] > 0
    assert all(
        row["input_tokens"] > 1000
        for row in workspace.rows("FROM llm_attempts WHERE status = 'ok'")
    )


@pytest.mark.parametrize("llama_server", [1024], indirect=True)
def test_slots_that_share_a_context_answer_every_request(llama_server, writer, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llama_server)
    options = ModelOptions(model=MODEL, params={"max_tokens": 40, "temperature": 0})
    schema = {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "additionalProperties": False,
    }
    with open_model(writer.workspace.path, options) as model:
        # Short ones open the window, and then any two long ones overflow the context.
        texts = [f"{i} " + "word " * (5 if i < 4 else 700) for i in range(10)]
        groups = [
            chat_requests(
                model.account.endpoint,
                options,
                [{"role": "user", "content": text}],
                final_json,
                schema,
            )
            for text in texts
        ]
        model.answer("run", RequestGroups(lambda: groups, len(groups)))
        print(dict(model.account.statuses))
        assert model.account.statuses["crowded"] > 0
        assert model.account.statuses["ok"] == len(groups)


def test_a_real_model_plays_the_reversal_game(llama_server, tmp_path):
    settings = {"OPENAI_BASE_URL": llama_server, "PLAYTELL_WORKSPACE": tmp_path / "workspace"}
    for words in (
        ["simulate", "--model", MODEL, "--players", 2, "--concurrency", 1],
        ["read", "--logs"],
    ):
        result = playtell(*words, "--game", "examples/reversal.py", **settings)
        print(result.stdout)
        assert result.returncode == 0, result.stderr
    workspace = Workspace(tmp_path / "workspace")
    print(
        workspace.rows("FROM model_positions"),
        workspace.rows("SELECT chosen, count(*) FROM decisions GROUP BY 1"),
    )
    assert len(workspace.rows("FROM model_choices")) == 180
    assert len(workspace.rows("FROM profiles SEMI JOIN model_players USING (player_id)")) == 6


def test_real_embeddings_give_an_embreg_row_and_are_kept(tmp_path):
    read = ["read", "--reader", "embreg", "--preset", "paper", "--workspace", tmp_path]
    result = playtell(*read)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    workspace = Workspace(tmp_path)
    assert workspace.rows("SELECT rho FROM leaderboard")[0]["rho"] > 0.1
    assert playtell(*read).returncode == 0
    assert workspace.rows("SELECT count(*) AS n FROM embeddings") == [{"n": 300}]
