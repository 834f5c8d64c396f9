"""What reading a log with a plug-in found: which model is best supported, and how well it fits."""

from collections.abc import Iterator, Sequence

from warehouse.query.workspace import Workspace
from warehouse.report.findings.conditions import CONDITION_EFFECTS, of_conditions
from warehouse.report.findings.recovery import of_recovery, of_retest
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import ANY_SIZE, fill
from warehouse.report.wording.phrases import counted, listed, model_name

_MOST_MISSES_NAMED = 3
_MOST_PEOPLE_NAMED = 5


def _names(models: Rows, column: str, verdict: str) -> str:
    return listed([model_name(row["policy"]) for row in models if row[column] == verdict])


def of_evidence(models: Rows) -> Iterator[str]:
    """From the rows of `_model_verdicts` that have a log evidence, the best first."""
    best = models[0]
    tied = _names(models, "evidence_verdict", "not distinguished")
    lead = f"but it is not distinguished from {tied}" if tied else "and its lead is clear"
    yield f"Of the {len(models)} models, {model_name(best['policy'])} has the most evidence, {lead}."
    people = counted(sum(row["players_likeliest"] for row in models), "person", "people")
    yield f"It is the likeliest model for {best['players_likeliest']:,} of {people}."


def of_prediction(models: Rows) -> Iterator[str]:
    """From rows of `_model_verdicts`. There is nothing to say unless two of them made predictions."""
    scored = [row for row in models if row["loss_verdict"]]
    if len(scored) < 2:
        return
    best = next(row for row in scored if row["loss_verdict"] == "best")
    tied = _names(scored, "loss_verdict", "not distinguished")
    lead = f"but it is not distinguished from {tied}" if tied else "and its lead is clear"
    yield (
        f"On held-out choices, {model_name(best['policy'])} has the lowest log loss "
        f"({best['log_loss']:.3f}), {lead}."
    )


def of_other_model(workspace: Workspace, best: Row, policy: str) -> Iterator[str]:
    """Where to find the traits of the best model, if `policy` is another one."""
    likeliest = best["policy"]
    if likeliest == policy:
        return
    is_current = "FROM _reader_ranks WHERE game = ? AND policy = ? AND reader_rank = 1"
    if workspace.rows(is_current, [best["game"], likeliest]):
        yield (
            f"The view `current_profiles` has the traits of {likeliest}, "
            f"and `profiles` also has those of {policy}."
        )
    else:
        yield f"To estimate the traits of {likeliest} in place of those of {policy}, give --policy {likeliest}."


def check_name(checks: Rows) -> str:
    """The kind of check that some rows of `model_checks` are."""
    if len({row["method"] for row in checks}) > 1:
        return "predictive check"
    return f"{checks[0]['method'].replace('one step ahead', 'one-step-ahead')} check"


def of_checks(checks: Rows) -> Iterator[str]:
    """From one model's rows of `model_checks`."""
    model, made = model_name(checks[0]["policy"]), counted(len(checks), check_name(checks))
    misses = [row for row in checks if row["flagged"]]
    if not misses:
        yield f"These people behave as {model} expects in all {made}."
        return
    yield f"These people differ from what {model} expects in {len(misses)} of {made}."
    misses.sort(
        key=lambda row: (row["is_own"], abs(row["people"] - row["simulated"])), reverse=True
    )
    gaps = [
        fill(
            "“{statistic}” ({people:{form}} for people, and {simulated:{form}} for the model)",
            row | {"form": ANY_SIZE if row["is_own"] else ".1%"},
        )
        for row in misses[:_MOST_MISSES_NAMED]
    ]
    yield f"The widest {'gap is' if len(gaps) == 1 else 'gaps are'} in {listed(gaps)}."


def of_each_person(fit: Row) -> Iterator[str]:
    """From a row of `_fit_summaries`."""
    yield (
        f"When each person is checked alone, {model_name(fit['policy'])} misfits "
        f"{fit['misfits']:,} of {fit['people']:,}. A correct model would misfit about 1% at most."
    )
    if fit["unpredicted"]:
        yield (
            f"For {counted(fit['unpredicted'], 'person', 'people')} whom it does not misfit, its "
            "predictions are no better than a uniform guess. The view `player_fit` says who they are."
        )


def of_prior_bounds(workspace: Workspace, game: str, readers: Sequence[str]) -> Iterator[str]:
    """A warning for each trait whose estimates press on an end of its prior."""
    sql = """SELECT DISTINCT trait FROM _ranked_profiles
             WHERE game = ? AND reader_id IN ? AND is_at_bound ORDER BY trait"""
    for row in workspace.rows(sql, [game, list(readers)]):
        yield (
            f"Many people's estimates lie at one end of the prior of {row['trait']}. "
            "If the true values can lie beyond it, widen that prior."
        )


def of_redundant_traits(workspace: Workspace, game: str, readers: Sequence[str]) -> Iterator[str]:
    sql = """SELECT DISTINCT trait FROM redundant_traits JOIN _shown_populations USING (run_id, reader_id)
             WHERE game = ? AND reader_id IN ? ORDER BY trait"""
    if traits := [row["trait"] for row in workspace.rows(sql, [game, list(readers)])]:
        yield (
            f"No amount of such play could tell {listed(traits)} apart, so they have no population and are "
            "not pooled. Fix one of them in the Player, or merge them."
        )


def of_constant_choosers(workspace: Workspace, game: str) -> Iterator[str]:
    sql = """SELECT player_id FROM _constant_choosers
             ANTI JOIN (FROM _excluded_players WHERE NOT is_of_skill) USING (game, player_id)
             WHERE game = ? ORDER BY player_id"""
    if players := [row["player_id"] for row in workspace.rows(sql, [game])]:
        yield (
            f"{counted(len(players), 'person', 'people')} always took the same option: "
            f"{listed(players, _MOST_PEOPLE_NAMED)}. That needs extreme traits, which widen the population. "
            "If they were not attending, leave them out with --where."
        )


def _of_model_check(workspace: Workspace, run_id: str, policy: str) -> Iterator[str]:
    """From a `model-check` run. `policy` is the model that the traits were estimated with."""
    compared = workspace.rows("FROM _model_verdicts WHERE run_id = ? ORDER BY place", [run_id])
    models = [row for row in compared if row["evidence_verdict"]]
    if not models:
        return
    if len(models) > 1:
        yield " ".join(of_evidence(models))
    yield from of_other_model(workspace, models[0], policy)
    checks = workspace.rows("FROM model_checks WHERE run_id = ? AND policy = ?", [run_id, policy])
    if checks:
        yield " ".join(of_checks(checks))
    summary = "FROM _fit_summaries WHERE game = ? AND policy = ?"
    for fit in workspace.rows(summary, [models[0]["game"], policy]):
        yield " ".join(of_each_person(fit))


def of_log_reading(workspace: Workspace, run_id: str) -> list[str]:
    """From a `log-reading` run. One that had no simulator was not checked, and has no findings."""
    runs = workspace.rows(
        """SELECT game, game_version, json_extract_string(settings, '$.policy') AS policy,
                  from_json(json_extract(settings, '$.readers'), '["VARCHAR"]') AS readers
           FROM run_starts WHERE run_id = ? AND game_version <> 'imported' """,
        [run_id],
    )
    if not runs:
        return []
    game, version, readers = runs[0]["game"], runs[0]["game_version"], runs[0]["readers"]
    recovered = workspace.rows(
        """FROM _recovery_verdicts WHERE game = ? AND game_version = ? AND reader_id IN ?
           AND latest AND split = 'imported' ORDER BY position""",
        [game, version, readers],
    )
    retested = workspace.rows(
        "FROM test_retest WHERE game = ? AND reader_id IN ? ORDER BY ALL", [game, readers]
    )
    policy = runs[0]["policy"]
    sentences = (
        [] if policy == "default" else [f"The traits were estimated with the model {policy}."]
    )
    sentences += [
        *of_redundant_traits(workspace, game, readers),
        *of_recovery(recovered),
        *of_retest(retested),
        *of_prior_bounds(workspace, game, readers),
        *of_constant_choosers(workspace, game),
        *of_conditions(workspace.rows(CONDITION_EFFECTS, [game, readers])),
    ]
    checked = "FROM latest_runs WHERE experiment = 'model-check' AND game = ? AND game_version = ?"
    for check in workspace.rows(checked, [game, version]):
        sentences += _of_model_check(workspace, check["run_id"], policy)
    return sentences
