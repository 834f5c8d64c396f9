"""How the settings of a model's evaluations differ."""

import itertools
import json
import re
from collections.abc import Mapping
from typing import Any

from warehouse.query.workspace import Workspace

# Runs that differ only in these are replicates, or cover other parts of one data set.
_OF_SAMPLING = re.compile(r"(.*_)?(seed|shuffled?)|limit|epochs", re.IGNORECASE)
_SETTINGS_BY_REGIME = """
    SELECT DISTINCT task, regime, settings
    FROM (SELECT game, log_id, regime FROM eval_samples WHERE player_id = $2 AND regime IS NOT NULL)
    JOIN eval_logs USING (game, log_id) WHERE game = $1"""


def differing_settings(one: Mapping[str, Any], other: Mapping[str, Any]) -> set[str]:
    either = {name for name in {*one, *other} if not _OF_SAMPLING.fullmatch(name)}
    return {name for name in either if one.get(name) != other.get(name)}


def confounded_with_regime(workspace: Workspace, game: str, player: str) -> list[str]:
    """The settings that differ between a player's regimes on one task, apart from one that is the regime itself."""
    rows = workspace.rows(_SETTINGS_BY_REGIME, [game, player])
    runs = [row | {"settings": json.loads(row["settings"])} for row in rows]

    def is_the_regime(name: str, run: Mapping[str, Any]) -> bool:
        return str(run["settings"].get(name)).lower() == str(run["regime"]).lower()

    names = set()
    for one, other in itertools.combinations(runs, 2):
        if one["task"] == other["task"] and one["regime"] != other["regime"]:
            for name in differing_settings(one["settings"], other["settings"]):
                if not (is_the_regime(name, one) or is_the_regime(name, other)):
                    names.add(name)
    return sorted(names)
