"""Keeping fitted readers in the workspace, so that each is trained once."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, TypeVar

from pydantic import BaseModel

from infra.digests import canonical_json, digest
from readers.interface import Materials
from readers.registry import Unsuited
from warehouse.storage.batches import rows_of
from warehouse.storage.runs import Run, recorded_run

Model = TypeVar("Model", bound=BaseModel)

_SUITABLE = """
    SELECT model_id, parameters FROM reader_models
    WHERE model_id = $1 OR (
        $2 AND json_extract_string(provenance, '$.recipe') = $3
        AND json_extract_string(provenance, '$.family') IS NULL
        AND json_extract(provenance, '$.revision')::INT IS NOT DISTINCT FROM $4)
    ORDER BY json_extract(provenance, '$.sessions')::INT DESC, fitted_at DESC LIMIT 1"""
_OF_ANOTHER_REVISION = """
    SELECT model_id FROM reader_models
    WHERE json_extract_string(provenance, '$.recipe') = $1
      AND json_extract(provenance, '$.revision')::INT IS DISTINCT FROM $2"""


def stored_or_fitted(
    materials: Materials,
    model_type: type[Model],
    settings: Mapping[str, Any],
    fit: Callable[[Run], Model],
) -> tuple[str, Model]:
    """The id of the model for this seed and preset, and the model. It is fitted and stored if there is none.

    If the training source allows any stored model, the one that was trained on the most sessions is taken.

    Args:
        settings: The model's `recipe`, `sessions` and `family`, and its `revision` if it has one.
    """
    game = materials.game
    source = materials.training_source
    seed = materials.seed
    model_id = digest(seed, source.levels, settings)
    any_stored = source.any_stored and not settings["family"]
    version = [settings["recipe"], settings.get("revision")]
    if found := materials.workspace.rows(_SUITABLE, [model_id, any_stored, *version]):
        return found[0]["model_id"], model_type.model_validate_json(found[0]["parameters"])
    if not source.can_play and materials.workspace.rows(_OF_ANOTHER_REVISION, version):
        raise Unsuited(
            f"The stored posterior model of {game.name} is out of date, and must be fitted again. "
            "Give the game's simulator: --game FILE.py."
        )
    with recorded_run(materials.writer, "training", source.game, seed, settings) as run:
        model = fit(run)
        versions = {name: metadata.version(name) for name in ("scikit-learn", "numpy")}
        row = {
            "model_id": model_id,
            "reader_id": "posterior",
            "game": game.name,
            "game_version": game.version,
            "fitted_at": datetime.now(UTC),
            "provenance": canonical_json({**settings, **versions, "run_id": run.id, "seed": seed}),
            "parameters": model.model_dump_json(),
        }
        run.add_table("reader_models", rows_of("reader_models", [row]))
    return model_id, model
