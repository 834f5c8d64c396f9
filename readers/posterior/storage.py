"""Keeping fitted readers in the workspace, so that each is trained once."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, TypeVar

from pydantic import BaseModel

from infra.digests import canonical_json, digest
from readers.interface import Materials
from warehouse.storage.batches import rows_of
from warehouse.storage.runs import Run, recorded_run

M = TypeVar("M", bound=BaseModel)


def stored_or_fitted(
    materials: Materials, kind: type[M], settings: Mapping[str, Any], fit: Callable[[Run], M]
) -> tuple[str, M]:
    """The model for this seed and preset, and its id. `settings` has its `recipe`, `sessions` and `family`.

    If the training source allows any stored model, the one that was trained on the most sessions will do.
    """
    game, source, seed = materials.game, materials.training_source, materials.seed
    model_id = digest(seed, source.levels, settings)
    will_do = source.any_stored and not settings["family"]
    found = materials.workspace.rows(
        """SELECT model_id, parameters, json_extract(provenance, '$.revision')::INT AS revision FROM reader_models
           WHERE model_id = $1 OR (
               $2 AND json_extract_string(provenance, '$.recipe') = $3
               AND json_extract_string(provenance, '$.family') IS NULL
               AND (revision IS NOT DISTINCT FROM $4 OR NOT $5))
           ORDER BY revision DESC, json_extract(provenance, '$.sessions')::INT DESC, fitted_at DESC LIMIT 1""",
        [model_id, will_do, settings["recipe"], settings.get("revision"), source.can_play],
    )
    if found:
        return found[0]["model_id"], kind.model_validate_json(found[0]["parameters"])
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
