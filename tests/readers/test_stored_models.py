"""When a stored posterior model is reused, and when it is fitted again."""

from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from infra.errors import PlaytellError
from readers.posterior.storage import stored_or_fitted
from warehouse.games.description import Game


class Model(BaseModel):
    revision: int


def test_a_model_of_another_revision_is_fitted_again_or_refused_if_nothing_can_be_played(writer):
    game = Game(name="g", version="1")

    def model_of(revision, can_play):
        source = SimpleNamespace(game=game, levels=1, any_stored=True, can_play=can_play)
        materials = SimpleNamespace(
            game=game, seed=0, training_source=source, writer=writer, workspace=writer.workspace
        )
        settings = {"recipe": "r", "sessions": 300, "family": None, "revision": revision}
        return stored_or_fitted(materials, Model, settings, lambda run: Model(revision=revision))

    first = model_of(1, can_play=True)
    assert model_of(1, can_play=False) == first
    with pytest.raises(PlaytellError, match="--game FILE"):
        model_of(2, can_play=False)
    assert model_of(2, can_play=True)[1].revision == 2
    assert len(writer.workspace.rows("SELECT model_id FROM reader_models")) == 2
