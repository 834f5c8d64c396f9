"""Fitting the choice model to an imported game."""

from collections.abc import Iterator
from typing import Any

from infra.digests import canonical_json
from infra.errors import PlaytellError
from infra.progress import note, progress
from warehouse import Workspace
from warehouse.games.description import IMPORTED, Game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import recorded_run, stored_game

_LEAST_DECISIONS = 10


def logged_game(workspace: Workspace, name: str) -> Game:
    if not (game := stored_game(workspace, name, IMPORTED)):
        others = ", ".join(logged_games(workspace))
        advice = (
            f"There are logs of {others}: the two names must be the same."
            if others
            else "See `playtell import --help`."
        )
        raise PlaytellError(f"No logs of {name} have been imported. {advice}")
    return game


def logged_games(workspace: Workspace) -> Iterator[str]:
    sql = "SELECT DISTINCT game FROM sessions WHERE source = 'imported' ORDER BY 1"
    return (row["game"] for row in workspace.rows(sql))


def warnings_for(workspace: Workspace, name: str) -> list[str]:
    rows = workspace.rows(
        """SELECT option, offered FROM option_rates
           WHERE game = ? AND game_version = ? AND only_when_taken ORDER BY offered DESC, option LIMIT 10""",
        [name, IMPORTED],
    )
    return [
        f"Warning: {row['option']!r} is only ever logged when taken ({row['offered']:,} of "
        f"{row['offered']:,}), so its rate means nothing."
        for row in rows
    ]


def fit_tendencies(workspace: Workspace, name: str) -> str | None:
    """The run that covers the logs as they are now, made if need be. None if they are too few."""
    game = logged_game(workspace, name)
    (settings,) = workspace.rows(
        """SELECT count(DISTINCT player_id) AS players, coalesce(sum(taken), 0)::BIGINT AS decisions
           FROM choice_counts JOIN sessions USING (session_id) WHERE game = ? AND game_version = ?""",
        [name, IMPORTED],
    )
    done = "SELECT run_id FROM latest_runs WHERE experiment = 'tendencies' AND game = ? AND settings = ?"
    for row in workspace.rows(done, [name, canonical_json(settings)]):
        return row["run_id"]
    from readers.choices import outputs
    from readers.choices.offers import Log

    log = Log(workspace, game) if settings["decisions"] else None
    if not log or (pooled := log.pooled()).taken.sum() < _LEAST_DECISIONS:
        note(f"{name} has under {_LEAST_DECISIONS} real choices, too few to adjust its tendencies.")
        return None
    with (
        recorded_run(Writer(workspace.path), "tendencies", game, 0, settings) as run,
        progress(f"fitting the choices of {name}", settings["decisions"]) as advance,
    ):
        model, predictions = outputs.fit_and_check(pooled, len(log.options))
        run.add("choice_predictions", **predictions)
        for offers in log.by_players():
            run.add("tendency_fits", **outputs.tendencies(model, offers))
            advance(int(offers.taken.sum()))
    return run.id


def player_tendencies(workspace: Workspace, name: str, player: str) -> list[dict[str, Any]]:
    """Every option that the player met, and the 20 commonest of those that they never did."""
    return workspace.rows(
        """WITH mine AS (FROM tendencies WHERE game = $1 AND game_version = $2 AND player_id = $3)
           SELECT kind, option, coalesce(t.offered, 0) AS offered, coalesce(t.taken, 0) AS taken,
                  t.rate, t.lo, t.hi, adjusted, a.lo AS adjusted_lo, a.hi AS adjusted_hi, typical,
                  CASE WHEN t.offered IS NULL THEN 'never offered'
                       WHEN only_when_taken THEN 'only logged when taken' ELSE '' END AS note
           FROM (FROM option_rates WHERE game = $1 AND game_version = $2) AS o
           LEFT JOIN mine AS t USING (kind, option)
           LEFT JOIN (FROM adjusted_tendencies WHERE run_id = $4 AND player_id = $3) AS a USING (kind, option)
           QUALIFY t.offered > 0 OR row_number() OVER (
               PARTITION BY t.offered IS NULL ORDER BY o.offered DESC, kind, option) <= 20
           ORDER BY t.offered DESC NULLS LAST, kind, option""",
        [name, IMPORTED, player, fit_tendencies(workspace, name)],
    )
