"""What the skill model found: how well it predicts, and which levels need a look."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted, listed

MODELS = {"skill": "the skill model", "elo": "a tuned Elo", "win-rate": "each level's win rate"}
_MOST_NAMED = 5
_MOST_MODELS = 12


def _of_baseline(row: Row) -> str:
    baseline = MODELS[row["model"]]
    if row["excess_hi"] is not None and row["excess_hi"] < 0:
        gap = fill("{gap:.3f}", {"gap": -row["excess"]})
        return f"A baseline wins: {baseline} has a log loss that is clearly lower, by {gap}."
    if row["excess"] < 0:
        return f"A baseline wins, though not clearly: {baseline} has a slightly lower log loss."
    if row["excess_lo"] is not None and row["excess_lo"] > 0:
        return f"The skill model predicts clearly better than {baseline}."
    return f"The skill model is not shown to predict better than {baseline}."


def of_predictions(rows: Rows) -> Iterator[str]:
    """From a game's rows of `skill_log_loss`."""
    if not rows:
        yield "With only one player, the model cannot be tested on anyone whom it has not seen."
        return
    own = next(row for row in rows if row["model"] == "skill")
    yield fill(
        "On {whom} whom the fit never saw, the skill model has a log loss of {log_loss:.3f} "
        "(AUC {auc:.3f}).",
        own | {"whom": counted(own["players"], "player")},
    )
    yield from (_of_baseline(row) for row in rows if row is not own)


def level_names(rows: Rows) -> str:
    return listed([f"“{row['level']}”" for row in rows], _MOST_NAMED)


def of_levels(levels: Rows, stops: Rows) -> Iterator[str]:
    """From a game's rows of `level_difficulty` and `level_stops`."""
    spikes = sorted((row for row in levels if row["is_spike"]), key=lambda row: -row["excess"])
    if spikes:
        yield f"Difficulty spikes at {level_names(spikes)}."
    else:
        yield "No level is clearly a spike in difficulty."
    drop_offs = sorted((row for row in stops if row["is_drop_off"]), key=lambda r: -r["stopped"])
    if drop_offs:
        yield f"Players stop unusually often at {level_names(drop_offs)}."
    dull = sorted((row for row in levels if row["tells_little"]), key=lambda r: r["information"])
    if dull:
        yield f"Little is learnt about a player's skill from {level_names(dull)}."


def of_limits(workspace: Workspace, run_id: str) -> Iterator[str]:
    if workspace.rows("FROM _unclear_growth WHERE run_id = ?", [run_id]):
        yield (
            "This log cannot tell players who improve from levels that get easier. So skill and difficulty "
            "both leave out any growth that all players share."
        )
    if workspace.rows("FROM skill_fits WHERE run_id = ? AND NOT converged", [run_id]):
        yield "The fit did not converge, so take its intervals as rough."


def of_models_skill(workspace: Workspace, run_id: str) -> Iterator[str]:
    """Evaluations have no order of levels, and few enough players to name each."""
    rows = workspace.rows(
        """FROM current_profiles SEMI JOIN (FROM run_starts WHERE run_id = ?) USING (game)
           WHERE trait = 'skill' ORDER BY estimate DESC, player_id""",
        [run_id],
    )
    skills = [fill("{player_id} " + with_interval("estimate", "+.2f", ""), row) for row in rows]
    yield f"The models' skills, in logits with 90% credible intervals, are {listed(skills, _MOST_MODELS)}."
    yield (
        "With few models, those intervals are mostly doubt about where zero lies, which all of them share. "
        "To test a difference, use `playtell compare`."
    )


def of_skill_fit(workspace: Workspace, run_id: str) -> list[str]:
    """From a `skill-fit` run."""
    losses = workspace.rows("FROM skill_log_loss WHERE run_id = ? ORDER BY model", [run_id])
    levels = workspace.rows("FROM level_difficulty WHERE run_id = ? ORDER BY position", [run_id])
    stops = workspace.rows("FROM level_stops WHERE run_id = ? ORDER BY position", [run_id])
    if workspace.rows(
        "FROM run_starts SEMI JOIN eval_logs USING (game) WHERE run_id = ?", [run_id]
    ):
        return [*of_predictions(losses), *of_models_skill(workspace, run_id)]
    return [*of_predictions(losses), *of_levels(levels, stops), *of_limits(workspace, run_id)]
