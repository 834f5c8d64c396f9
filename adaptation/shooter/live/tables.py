"""Played matches as rows of the same tables that bots fill, with their controls and without truth."""

from collections.abc import Sequence

import numpy as np

from adaptation.shooter.live.match import Match
from sim.shooter import constants as c
from sim.shooter.description import GAME
from sim.shooter.level import Level
from sim.shooter.tables import tabulate
from warehouse.storage.batches import Tables, rows_of, table_of

ABANDONED = "ABANDONED"
_VERSIONED = {"game": GAME.name, "game_version": GAME.version}


def outcome_of(match: Match) -> str:
    return c.OUTCOMES[match.playthrough.plain_world["outcome"]] if match.over else ABANDONED


def level_rows(levels: Sequence[Level]) -> Tables:
    specs = {level.key: level.spec for level in levels}
    return {
        "levels": table_of("levels", level=list(specs), spec=list(specs.values()), **_VERSIONED)
    }


def match_rows(matches: Sequence[Match]) -> Tables:
    ids = [match.id for match in matches]
    records = np.concatenate(
        [match.playthrough.records for match in matches], dtype=matches[0].playthrough.records.dtype
    )
    tables = tabulate(records, ids) | level_rows([match.level for match in matches])
    tables["sessions"] = table_of(
        "sessions",
        session_id=ids,
        player_id=[match.player for match in matches],
        source=["scripted" if match.scripted else "human" for match in matches],
        level=[match.level.key for match in matches],
        seed=[match.playthrough.seed for match in matches],
        started_at=[match.started_at for match in matches],
        duration_s=tables["sessions"]["duration_s"],
        outcome=list(map(outcome_of, matches)),
        **_VERSIONED,
    )
    lags = {match.id: match.link.lag() for match in matches}
    lag_rows = [{"session_id": session_id, **lag} for session_id, lag in lags.items() if lag]
    return tables | {
        "controls": table_of(
            "controls", session_id=ids, pressed=[m.pressed.tobytes() for m in matches]
        ),
        "live_lag": rows_of("live_lag", lag_rows),
        "live_sessions": table_of(
            "live_sessions", session_id=ids, stage=[m.stage for m in matches]
        ),
    }
