"""The run that fits the mixed logit to an imported game, and the queries of its results for one player."""

from typing import Any

from infra.digests import canonical_json
from infra.progress import note, progress
from readers.inputs.cohorts import logged_game
from readers.variables.selection import selection_for
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.storage.landing import Writer
from warehouse.storage.runs import recorded_run

_LEAST_DECISIONS = 10  # with fewer, the fit would only repeat its priors
_MODEL_VERSION = 5  # changes with the model, so that logs are fitted again
# Each player's plain rates, with binomial sampling variances that are pooled over players, for comparison.
_RAW_EVIDENCE = """
    SELECT player_id, kind, option, offered, sessions, rate AS value,
           (0.5 + sum(effective_offers * rate * (1 - rate)) OVER everyone)  -- some players never waver
               / nullif(sum(effective_offers - 1) OVER everyone, 0) / effective_offers AS error,
           1 / nullif(error + var_pop(rate) OVER everyone, 0) AS weight
    FROM tendencies SEMI JOIN log_population USING (game, player_id)
    WHERE game = ? AND game_version = ? AND player_id NOT IN (SELECT unnest(?::TEXT[]))
    WINDOW everyone AS (PARTITION BY kind, option)"""


def fit_tendencies(workspace: Workspace, name: str, where: str | None = None) -> str | None:
    """The id of the run that covers the logs as they are now, which is made if need be. None if they are too few."""
    game = logged_game(workspace, name)
    selection = selection_for(workspace, name, "tendencies", where)
    left_out = list(selection.left_out)
    (settings,) = workspace.rows(
        """SELECT count(DISTINCT player_id) AS players, coalesce(sum(taken), 0)::BIGINT AS decisions
           FROM choice_counts JOIN sessions USING (session_id) SEMI JOIN log_population USING (game, player_id)
           WHERE game = ? AND game_version = ? AND player_id NOT IN (SELECT unnest(?::TEXT[]))""",
        [name, IMPORTED, left_out],
    )
    settings["model"] = _MODEL_VERSION
    if left_out:
        settings["left_out"] = selection.version
    done = "SELECT run_id FROM latest_runs WHERE experiment = 'tendencies' AND game = ? AND settings = ?"
    if runs := workspace.rows(done, [name, canonical_json(settings)]):
        return runs[0]["run_id"]
    # Only a new fit pays for importing SciPy's optimiser.
    from readers.choices.forecasts import held_out_predictions
    from readers.choices.model import MixedLogit
    from readers.choices.notes import notes
    from readers.choices.offers import ChoiceLog
    from readers.choices.result_tables import ResultTables

    log = ChoiceLog(workspace, game, without=left_out) if settings["decisions"] else None
    if not log or log.sample.taken.sum() < _LEAST_DECISIONS:
        note(f"{name} has under {_LEAST_DECISIONS} real choices, too few to adjust its tendencies.")
        return None
    with (
        recorded_run(Writer(workspace.path), "tendencies", game, 0, settings) as run,
        progress(f"fitting the choices of {name}", settings["decisions"]) as advance,
    ):
        run.use_logs(workspace, name)
        selection.record(run, name)
        for predictions in held_out_predictions(log):
            run.add("choice_predictions", **predictions)
        model = MixedLogit(log.sample, len(log.options))
        run.add("choice_notes", **notes(model))
        results = ResultTables(model, log.options)
        for offers in log.by_players():
            for table, columns in results.of(model.read(offers)):
                run.add(table, **columns)
            advance(len(offers.starts))
        raw = workspace.arrow(_RAW_EVIDENCE, [name, IMPORTED, left_out])
        run.add(
            "personal_evidence",
            basis="raw",
            **dict(zip(raw.column_names, raw.columns, strict=True)),
        )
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


def player_responses(workspace: Workspace, name: str, player: str) -> list[dict[str, Any]]:
    """The player's random slopes on attributes, state and their previous choice, the most reliable first."""
    return workspace.rows(
        """SELECT response, kind, option, estimate AS weight, lo, hi, typical, reliability, verdict AS note
           FROM responses WHERE run_id = ? AND player_id = ?
           ORDER BY reliability DESC NULLS LAST, response, kind, option""",
        [fit_tendencies(workspace, name), player],
    )
