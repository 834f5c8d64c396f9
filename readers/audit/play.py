"""Having a model play the same seeds under each preamble, and reading every session."""

import json
import math
from collections.abc import Mapping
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
    for decision in played.decisions:
        for name, value in decision.result.items():
            if isinstance(value, float):
                results.setdefault(f"mean {name}", []).append(value)
    return {name: sum(values) / len(values) for name, values in results.items()} | played.measures


def keep_values(
    run: Run, materials: Materials, measured: Mapping[str, Mapping[str, float | None]]
) -> None:
    """Read the traits of the players in `measured`, and store them beside each one's measures."""
    game = materials.game
    everyone = people_in_logs(materials.workspace, game.name)
    own = {
        player: ids
        for player, ids in zip(everyone.players, everyone.sessions, strict=True)
        if player in measured
    }
    reader = build_reader(default_reader(materials), materials)
    cohort = Cohort(everyone.game, list(own.values()), list(own))
    findings = reader.read(cohort)
    keep(run, game, reader.set_up, IMPORTED, cohort, findings)

    rows: list[dict[str, Any]] = []
    for player, estimates in zip(own, findings.sessions.value.tolist(), strict=True):
        keys: dict[str, Any] = {"run_id": run.id, "player_id": player}
        for trait, estimate in zip(game.trait_names, estimates, strict=True):
            value = None if math.isnan(estimate) else estimate
            rows.append(keys | {"is_trait": True, "measure": trait, "value": value})
        for measure, value in measured[player].items():
            rows.append(keys | {"is_trait": False, "measure": measure, "value": value})
    run.add_table("play_values", rows_of("play_values", rows))
