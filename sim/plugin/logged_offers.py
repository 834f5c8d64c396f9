"""What stands in for `play` in a plug-in that has none: the offers and states of imported sessions."""

import functools
from typing import Any

import numpy as np

from infra.digests import digest
from sim.plugin.recording import MAX_ROWS, Recorder
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.query.decisions import Decision, load_decisions
from warehouse.storage.runs import GROWTH_SHARE, stored_game

_MOST_DECISIONS = 30_000  # they travel to the actors with every batch
# The sample is part of the game's version. It comes from the earliest sessions, whose number rises
# in steps, so that one more session seldom makes a new version.
_SAMPLE = """
    WITH earliest AS (
        SELECT session_id, player_id FROM sessions JOIN imported_sessions USING (session_id)
        WHERE game = $1 AND game_version = $2
        QUALIFY row_number() OVER (ORDER BY position, session_id)
            <= ceil(pow($4, floor(log($4, count(*) OVER ()))))
    )
    SELECT session_id, player_id, sum(taken) AS n FROM choice_counts JOIN earliest USING (session_id)
    GROUP BY 1, 2 QUALIFY sum(n) OVER (ORDER BY session_id) - n < $3 ORDER BY session_id"""


class LoggedOffers:
    """A sample of a game's imported sessions."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        sample = workspace.rows(_SAMPLE, [name, IMPORTED, _MOST_DECISIONS, 1 + GROWTH_SHARE])
        game = stored_game(workspace, name, IMPORTED)
        self.players = [row["player_id"] for row in sample]
        self.version = digest([[row["session_id"], int(row["n"])] for row in sample])
        ids = [row["session_id"] for row in sample]
        self._decisions = load_decisions(workspace, game, ids) if game and sample else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "sessions"}

    @functools.cached_property
    def sessions(self) -> list[list[Decision]]:
        return self._decisions.sessions() if self._decisions else []

    def play(self, _traits: dict[str, float], rng: np.random.Generator, log: Recorder) -> None:
        session = self.sessions[rng.integers(len(self.sessions))]
        for seq, decision in enumerate(session[:MAX_ROWS]):
            time = seq if decision.t_s is None else decision.t_s
            log.ask(time, decision.kind, decision.offered, **decision.state)
