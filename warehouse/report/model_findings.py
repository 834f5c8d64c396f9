"""What the checks on a plug-in's models found, in plain words. Commands and the report say the same."""

from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.findings import Rows, called, grouped, is_clear, listed, of_recoverability

_MISSES_NAMED = 3


def _of_comparison(models: Rows) -> Iterator[str]:
    best, *others = models
    tied = [
        called(row["policy"])
        for row in others
        if not is_clear(
            row["log_evidence"], row["log_evidence_hi"], len(others), best["log_evidence"]
        )
    ]
    lead = f"but is not told apart from {listed(tied)}" if tied else "and its lead is clear"
    yield (
        f"Of {len(models)} models, {called(best['policy'])} has the most evidence, {lead}. "
        f"It is the likeliest for {best['players_likeliest']:,} of "
        f"{sum(row['players_likeliest'] for row in models):,} people."
    )


def _of_checks(policy: str, checks: Rows) -> str:
    kind = f"{len(checks)} {checks[0]['method'].replace('one step ahead', 'one-step-ahead')} checks"
    misses = sorted(
        (row for row in checks if row["flagged"]), key=lambda r: -abs(r["people"] - r["simulated"])
    )
    if not misses:
        return f"These people behave as {called(policy)} expects on all {kind}."
    named = "; ".join(
        f"“{row['statistic']}” ({row['people']:.0%} for people, {row['simulated']:.0%} expected)"
        for row in misses[:_MISSES_NAMED]
    )
    return (
        f"These people differ from what {called(policy)} expects on {len(misses)} of {kind}. "
        f"The widest gaps: {named}."
    )


def _of_people(workspace: Workspace, game: str, policy: str) -> Iterator[str]:
    for row in workspace.rows(
        """SELECT count(*) AS people, count_if(flagged) AS misfits, count_if(near_even AND NOT flagged) AS even
           FROM player_fit WHERE game = ? AND policy = ? HAVING people > 0""",
        [game, policy],
    ):
        said = f"Taken one by one, {row['misfits']:,} of {row['people']:,} people misfit {called(policy)}."
        if row["even"]:
            said += f" The choices of {row['even']:,} others are near even: it predicts them no better than chance."
        yield said


def of_models(workspace: Workspace, run_id: str, policy: str) -> Iterator[str]:
    """From a `model-check` run. `policy` is the model that the traits were read with."""
    everything = workspace.rows("FROM model_comparison WHERE run_id = ? ORDER BY place", [run_id])
    if not (models := [row for row in everything if row["log_evidence"] is not None]):
        return
    if len(models) > 1:
        yield from _of_comparison(models)
    game, likeliest = models[0]["game"], models[0]["policy"]
    if likeliest != policy:
        shown = "FROM _reader_ranks WHERE game = ? AND policy = ? AND reader_rank = 1"
        if workspace.rows(shown, [game, likeliest]):
            yield f"`current_profiles` has the traits of {likeliest}. Those of {policy} are in `profiles`."
        else:
            yield f"The traits were read with {policy}. To read those of {likeliest}, give --policy {likeliest}."
    if checks := workspace.rows(
        "FROM model_checks WHERE run_id = ? AND policy = ?", [run_id, policy]
    ):
        yield _of_checks(policy, checks)
    yield from _of_people(workspace, game, policy)


def _reliabilities(rows: Rows, value: str, ends: str) -> str:
    return listed(
        [
            f"{r['trait']} {r[value]:.2f} ({r[f'{ends}_lo']:.2f} to {r[f'{ends}_hi']:.2f})"
            for r in rows
        ]
    )


def of_retest(rows: Rows) -> Iterator[str]:
    """From rows of `test_retest`."""
    measured = [row for row in rows if row["reliability"] is not None]
    for reader, own in grouped(measured, "reader_id").items():
        said = f"The test-retest reliability of {reader} is {_reliabilities(own, 'reliability', 'reliability')}."
        if latent := [row for row in own if row["latent_reliability"] is not None]:
            said += f" Without measurement error it is {_reliabilities(latent, 'latent_reliability', 'latent')}."
        yield said


def _of_bounds(workspace: Workspace, game: str, readers: list[str]) -> Iterator[str]:
    for row in workspace.rows(
        """SELECT DISTINCT trait FROM _ranked_profiles
           WHERE game = ? AND reader_id IN ? AND is_at_bound ORDER BY trait""",
        [game, readers],
    ):
        yield (
            f"People pile up at an end of the prior of {row['trait']}. "
            "If the truth can lie beyond it, widen that prior."
        )


def of_log_reading(workspace: Workspace, run_id: str) -> list[str]:
    """What a run that read a game's logs with its simulator found."""
    said: list[str] = []
    for run in workspace.rows(
        """SELECT game, game_version, json_extract_string(settings, '$.policy') AS policy,
                  from_json(json_extract(settings, '$.readers'), '["VARCHAR"]') AS readers
           FROM run_starts WHERE run_id = ? AND game_version <> 'imported' """,
        [run_id],
    ):
        game, version, policy, readers = run.values()
        own = "game = ? AND reader_id IN ?"
        tested = f"FROM recoverability WHERE {own} AND game_version = ? AND latest AND split = 'imported'"
        said += of_recoverability(
            workspace.rows(f"{tested} ORDER BY position", [game, readers, version])
        )
        said += of_retest(
            workspace.rows(f"FROM test_retest WHERE {own} ORDER BY ALL", [game, readers])
        )
        said += _of_bounds(workspace, game, readers)
        checked = (
            "FROM latest_runs WHERE experiment = 'model-check' AND game = ? AND game_version = ?"
        )
        for check in workspace.rows(checked, [game, version]):
            said += of_models(workspace, check["run_id"], policy)
    return said
