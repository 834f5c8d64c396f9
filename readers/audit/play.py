"""Having a model play the same seeds under each preamble, and reading every session."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from readers.choosing import build_reader, default_reader
from readers.inputs.cohorts import people_in_logs
from readers.interface import Cohort, Materials
from readers.scoring import keep
from warehouse.games.description import IMPORTED
from warehouse.storage.batches import rows_of
from warehouse.storage.runs import Run

PREAMBLES: dict[str, str] = json.loads(
    Path(__file__).with_name("play_wording.json").read_text("utf-8")
)


def measures_of(played: Any) -> dict[str, float | None]:
    """What `play` returned, and the mean of each result that is a number."""
    results: dict[str, list[float]] = {}
    for name, value in (item for decision in played.decisions for item in decision.result.items()):
        if isinstance(value, float):
            results.setdefault(f"mean {name}", []).append(value)
    return {name: sum(values) / len(values) for name, values in results.items()} | played.measures


def keep_values(
    run: Run, materials: Materials, measured: Mapping[str, Mapping[str, float | None]]
) -> None:
    """`measured` is by player. Their traits are read, and kept beside those measures."""
    everyone, game = people_in_logs(materials.workspace, materials.game.name), materials.game
    own = {
        player: ids
        for player, ids in zip(everyone.players, everyone.sessions, strict=True)
        if player in measured
    }
    reader = build_reader(default_reader(materials), materials)
    cohort = Cohort(everyone.game, [*own.values()], [*own])
    keep(run, game, reader.set_up, IMPORTED, cohort, findings := reader.read(cohort))

    def rows() -> Iterator[dict[str, Any]]:
        for player, traits in zip(own, findings.sessions.value.tolist(), strict=True):
            read = {
                name: None if math.isnan(v) else v
                for name, v in zip(game.trait_names, traits, strict=True)
            }
            for is_trait, values in ((True, read), (False, measured[player])):
                same = {"run_id": run.id, "player_id": player, "is_trait": is_trait}
                yield from (
                    same | {"measure": name, "value": value} for name, value in values.items()
                )

    run.add_table("play_values", rows_of("play_values", rows()))
