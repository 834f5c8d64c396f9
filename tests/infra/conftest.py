import pytest

from infra.llm import client
from infra.llm.model import RequestGroups
from infra.llm.options import ModelOptions
from infra.llm.replies import final_json
from infra.llm.requests import chat_requests
from warehouse.storage.ledger import open_model


@pytest.fixture
def ask(server, writer, monkeypatch):
    """Ask `count` different questions, and return how many have an answer."""
    monkeypatch.setattr(client, "_QUOTA_WAITS_S", (0.01,) * 4)

    def ask(count=5, words=0, **options):
        options = ModelOptions(**{"model": "m", **options})
        with open_model(writer.workspace.path, options) as model:
            endpoint, schema = model.account.endpoint, {"type": "object"}
            questions = [
                [{"role": "user", "content": "word " * words + f"{i:9000}"}] for i in range(count)
            ]
            groups = [chat_requests(endpoint, options, q, final_json, schema) for q in questions]
            model.rehearse(asked := RequestGroups(lambda: groups, count))
            model.answer("run", asked)
            return sum(request.id in model.answers for (request,) in groups)

    return ask
