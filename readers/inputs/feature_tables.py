"""What a reader is given: behaviour, with no identifier, seed, policy or truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse import Workspace
from warehouse.games.description import DEFAULT_KIND, Game
from warehouse.query.batch_index import about

WANTED = "session_id IN (SELECT unnest(?::VARCHAR[]))"
# The `features` view for the wanted sessions alone, with terms from the description in hand.
_FEATURES = """
    SELECT session_id, name, feature_value(form, scale, role, value) AS value
    FROM ({counted})
    JOIN (SELECT unnest(?, recursive := true)) USING (measure)
    GROUP BY session_id, name
"""


# The measures that count decisions. A log that names no kinds is matched by option alone.
_FROM_CHOICES = f"""
    SELECT w.session_id, measure, coalesce(sum(CASE WHEN opportunity THEN offered ELSE taken END), 0) AS value
    FROM (SELECT DISTINCT unnest(?::VARCHAR[]) AS session_id) AS w
    CROSS JOIN (SELECT unnest(?, recursive := true)) AS m
    LEFT JOIN choice_counts AS c ON (c.session_id, c.option) = (w.session_id, m.option)
        AND (c.kind = m.kind OR c.kind = '{DEFAULT_KIND}')
    GROUP BY ALL
"""


def choices_only(game: Game) -> Game:
    """The game as its logs show it: decisions, and none of the measures that a simulator returns."""
    measures = tuple(measure for measure in game.measures if measure.choice)
    features = tuple(f for f in game.features if {*f.count, *f.per} <= {m.name for m in measures})
    offers, names = tuple(m.name for m in measures if m.opportunity), {f.name for f in features}
    traits = tuple(
        t.model_copy(
            update={"chances": offers, "signature": t.signature if t.signature in names else None}
        )
        for t in game.traits
    )
    seen = {"measures": measures, "features": features, "traits": traits, "cues": (), "habits": ()}
    return game.model_copy(update=seen | {"from_choices": True})


@dataclass(frozen=True)
class FeatureTable:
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


def load_feature_table(
    workspace: Workspace, game: Game, session_ids: Sequence[str]
) -> FeatureTable:
    terms = [
        {"name": f.name, "form": f.form, "scale": f.scale, "role": role, "measure": measure}
        for f in game.features
        for role in ("count", "per", "squares")
        for measure in getattr(f, role)
    ]
    counted, given = f"FROM measures WHERE {WANTED}", [list(session_ids), terms]
    if game.from_choices:
        measures = [
            {
                "measure": m.name,
                "opportunity": m.opportunity,
                "kind": m.choice[0],
                "option": m.choice[1],
            }
            for m in game.measures
            if m.choice
        ]
        counted, given = _FROM_CHOICES, [list(session_ids), measures, terms]
    features = about(workspace, session_ids).arrow(_FEATURES.format(counted=counted), given)
    return FeatureTable(game, _matrix(features, session_ids, game.feature_names))


def load_truth(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> np.ndarray:
    """Labels for training sessions, one column per trait."""
    sql = f"SELECT session_id, trait AS name, value FROM truth WHERE {WANTED}"
    return _matrix(
        about(workspace, session_ids).arrow(sql, [list(session_ids)]), session_ids, game.trait_names
    )


def load_totals(
    workspace: Workspace, session_ids: Sequence[str], pooled: bool = False
) -> dict[str, dict[str, str]]:
    """Each session's measures as text, to fill a trait's `evidence`. Pooled, they are under the key ""."""
    key, totals = "''" if pooled else "session_id", dict[str, dict[str, str]]()
    sql = f"SELECT {key} AS key, measure, sum(value) AS total FROM measures WHERE {WANTED} GROUP BY ALL"
    for row in about(workspace, session_ids).rows(sql, [list(session_ids)]):
        totals.setdefault(row["key"], {})[row["measure"]] = f"{row['total'] or 0:,.0f}"
    return totals
