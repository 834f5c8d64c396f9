"""Loading sessions' features, which hold no identifier, seed, policy or truth, and loading their truth apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse import Workspace
from warehouse.games.description import DEFAULT_KIND, Game
from warehouse.query.batch_index import about

# An SQL condition whose parameter is a list of session ids.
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
    measure_names = {measure.name for measure in measures}
    features = tuple(one for one in game.features if {*one.count, *one.per} <= measure_names)
    feature_names = {feature.name for feature in features}
    offers = tuple(measure.name for measure in measures if measure.opportunity)
    traits = []
    for trait in game.traits:
        signature = trait.signature if trait.signature in feature_names else None
        traits.append(trait.model_copy(update={"chances": offers, "signature": signature}))
    return game.model_copy(
        update={
            "measures": measures,
            "features": features,
            "traits": tuple(traits),
            "cues": (),
            "habits": (),
            "from_choices": True,
        }
    )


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
    """Pivots rows of `session_id`, `name` and `value` to sessions × names. A missing one is NaN."""
    long = long.filter(pc.is_in(long["name"], pa.array(names, pa.string())))
    matrix = np.full((len(session_ids), len(names)), np.nan)
    rows = pc.index_in(long["session_id"], pa.array(session_ids, pa.string())).to_numpy()
    columns = pc.index_in(long["name"], pa.array(names, pa.string())).to_numpy()
    matrix[rows, columns] = long["value"].to_numpy()
    return matrix


def _choice_measures(game: Game) -> list[dict[str, Any]]:
    measures = []
    for measure in game.measures:
        if measure.choice:
            kind, option = measure.choice
            named = {"measure": measure.name, "opportunity": measure.opportunity}
            measures.append(named | {"kind": kind, "option": option})
    return measures


def load_feature_table(
    workspace: Workspace, game: Game, session_ids: Sequence[str]
) -> FeatureTable:
    """The features as `game` defines them, which may differ from the stored description's."""
    terms = [
        {"name": one.name, "form": one.form, "scale": one.scale, "role": role, "measure": measure}
        for one in game.features
        for role in ("count", "per", "squares")
        for measure in getattr(one, role)
    ]
    if game.from_choices:
        sql = _FEATURES.format(counted=_FROM_CHOICES)
        parameters = [list(session_ids), _choice_measures(game), terms]
    else:
        sql = _FEATURES.format(counted=f"FROM measures WHERE {WANTED}")
        parameters = [list(session_ids), terms]
    features = about(workspace, session_ids).arrow(sql, parameters)
    return FeatureTable(game, _matrix(features, session_ids, game.feature_names))


def load_truth(workspace: Workspace, game: Game, session_ids: Sequence[str]) -> np.ndarray:
    """The true traits of simulated sessions, as sessions × traits."""
    sql = f"SELECT session_id, trait AS name, value FROM truth WHERE {WANTED}"
    truth = about(workspace, session_ids).arrow(sql, [list(session_ids)])
    return _matrix(truth, session_ids, game.trait_names)


def load_totals(workspace: Workspace, session_ids: Sequence[str]) -> dict[str, str]:
    """Each measure's total over the sessions, as text to fill a trait's `evidence`."""
    sql = f"SELECT measure, sum(value) AS total FROM measures WHERE {WANTED} GROUP BY ALL"
    rows = about(workspace, session_ids).rows(sql, [list(session_ids)])
    return {row["measure"]: f"{row['total'] or 0:,.0f}" for row in rows}
