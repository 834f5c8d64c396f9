"""What a reader is given: behaviour, with no identifier, seed, policy or truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse import Workspace
from warehouse.game import Game

WANTED = "session_id IN (SELECT unnest(?::VARCHAR[]))"
# The `features` view for the wanted sessions alone, with terms from the description in hand.
_FEATURES = f"""
    SELECT session_id, name, feature_value(form, scale, role, value) AS value
    FROM (FROM measures WHERE {WANTED})
    JOIN (SELECT unnest(?, recursive := true)) USING (measure)
    GROUP BY session_id, name
"""


@dataclass(frozen=True)
class Evidence:
    """One row per session. Columns follow the game's description, and NaN means undefined."""

    game: Game
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, features=self.features[rows])


def _matrix(long: pa.Table, session_ids: Sequence[str], names: Sequence[str]) -> np.ndarray:
    long = long.filter(pc.is_in(long["name"], pa.array(names, pa.string())))
    matrix = np.full((len(session_ids), len(names)), np.nan)
    rows = pc.index_in(long["session_id"], pa.array(session_ids, pa.string())).to_numpy()
    columns = pc.index_in(long["name"], pa.array(names, pa.string())).to_numpy()
    matrix[rows, columns] = long["value"].to_numpy()
    return matrix


def load_evidence(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> Evidence:
    terms = [
        {"name": f.name, "form": f.form, "scale": f.scale, "role": role, "measure": measure}
        for f in game.features
        for role in ("count", "per", "squares")
        for measure in getattr(f, role)
    ]
    features = workspace.arrow(_FEATURES, [list(session_ids), terms])
    return Evidence(game, _matrix(features, session_ids, game.feature_names))


def load_truth(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> np.ndarray:
    """Labels for training sessions, one column per trait."""
    sql = f"SELECT session_id, trait AS name, value FROM truth WHERE {WANTED}"
    return _matrix(workspace.arrow(sql, [list(session_ids)]), session_ids, game.trait_names)
