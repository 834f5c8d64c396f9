"""What the checks on a reading found, in plain words. Commands and the report say the same."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any, TypeAlias

from warehouse.query.workspace import Workspace

Rows: TypeAlias = list[dict[str, Any]]

_MISSES_NAMED = 3


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def grouped(rows: Rows, column: str) -> dict[Any, Rows]:
    groups: dict[Any, Rows] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def is_clear(value: float | None, bound: float | None, looks: int, of: float = 0.0) -> bool:
    """Whether a value's 95% interval stays on its side of `of`, once widened for that many comparisons.

    `bound` is the end of the interval that faces `of`. Bonferroni's correction does the widening.
    """
    if value is None or bound is None:
        return False
    wider = NormalDist().inv_cdf(0.025 / max(looks, 1)) / NormalDist().inv_cdf(0.025)
    return (value - of) * (value - bound) >= 0 and abs(value - of) > wider * abs(value - bound)


def is_ahead(
    first: dict[str, Any], second: dict[str, Any], looks: int, figure: str = "rho"
) -> bool:
    """Whether one row's figure is clearly above another's, by their separate intervals."""
    ends = first[figure], first[f"{figure}_lo"], second[figure], second[f"{figure}_hi"]
    if None in ends:
        return ends[2] is None and is_clear(*ends[:2], looks) and ends[0] > 0
    lead = ends[0] - ends[2]
    return lead > 0 and is_clear(
        lead, lead - math.hypot(ends[0] - ends[1], ends[3] - ends[2]), looks
    )


def notes_on_admission(workspace: Workspace, run_id: str) -> list[str]:
    sql = "FROM admission_notes WHERE run_id = ? AND note <> '' ORDER BY trait"
    return [f"Of {row['trait']}: {row['note']}." for row in workspace.rows(sql, [run_id])]


def _shortfall(row: dict[str, Any]) -> str:
    trait = row["trait"]
    rho = f"ρ = {row['rho']:.2f}" if row["rho"] is not None else "no estimate varies"
    if row["confused_with"]:
        return (
            f"{trait} is confused with {row['confused_with']} ({rho}): their estimates move as one."
        )
    if row["verdict"] == "unrecoverable" and (row["rho_hi"] or 0) < 0.7:
        return f"{trait} does not come back ({rho}), so do not use its estimates."
    if row["rho_hi"] >= 0.7:
        spread = f"95% interval {row['rho_lo']:.2f} to {row['rho_hi']:.2f}"
        return f"{trait} may or may not be recoverable ({rho}, {spread})."
    needed = row["decisions_needed"]
    more = (
        needed
        and f" This reader would need about {needed:,} decisions a player, against {row['decisions']:,.0f}."
    )
    return f"{trait} comes back only weakly ({rho}).{more or ''}"


def called(policy: str) -> str:
    """A plug-in's lone `Player` has the policy `default`."""
    return "the plug-in's model" if policy == "default" else policy


def of_recoverability(rows: Rows) -> Iterator[str]:
    """From rows of `recoverability`."""
    for reader, own in grouped(rows, "reader_id").items():
        sure = [
            row
            for row in own
            if row["verdict"] == "recoverable"
            and is_clear(row["rho"], row["rho_lo"], len(own), of=0.7)
        ]
        good = [f"{row['trait']} (ρ = {row['rho']:.2f})" for row in sure]
        found = f"recovers {listed(good)}" if good else "is not shown to recover any trait well"
        whom = (
            "with records as long as the logs'"
            if own[0]["split"] == "imported"
            else "drawn from the priors"
        )
        yield f"On simulated players {whom}, {reader} {found}."
        yield from (_shortfall(row) for row in own if row not in sure)
        if narrow := [
            f"{row['trait']} ({row['coverage']:.0%})" for row in own if row["too_narrow"]
        ]:
            yield f"Its 90% intervals hold the truth too seldom for {listed(narrow)}."


def _of_comparison(models: Rows) -> Iterator[str]:
    best, *others = models
    tied = [
        called(row["policy"])
        for row in others
        if not is_clear(row["log_loss"], row["log_loss_lo"], len(others), of=best["log_loss"])
    ]
    lead = f"but is not told apart from {listed(tied)}" if tied else "and its lead is clear"
    yield (
        f"Of {len(models)} models, {called(best['policy'])} scores best on the last third of each person's choices, "
        f"{lead}. It is the best for {best['players_best']:,} of {best['players']:,} people."
    )


def _of_checks(policy: str, checks: Rows) -> str:
    misses = sorted(
        (row for row in checks if row["flagged"]), key=lambda r: -abs(r["people"] - r["simulated"])
    )
    if not misses:
        return f"Players simulated by {called(policy)} behave like these people on all {len(checks)} checks."
    named = "; ".join(
        f"“{row['statistic']}” ({row['people']:.0%} for people, {row['simulated']:.0%} simulated)"
        for row in misses[:_MISSES_NAMED]
    )
    return (
        f"Players simulated by {called(policy)} differ from these people on {len(misses)} of {len(checks)} checks. "
        f"The widest gaps: {named}. The simulated players have no moods, which can cause some."
    )


def of_models(workspace: Workspace, run_id: str, policy: str) -> Iterator[str]:
    """From a `model-check` run. `policy` is the model that the traits were read with."""
    models = workspace.rows("FROM model_comparison WHERE run_id = ? ORDER BY place", [run_id])
    if len(models) > 1:
        yield from _of_comparison(models)
    rival = next((row["policy"] for row in models if row["policy"] != "tendencies"), policy)
    if rival != policy:
        yield f"The traits were read with {policy}. To read those of {rival}, give --policy {rival}."
    for name in dict.fromkeys([policy, rival]):
        if checks := workspace.rows(
            "FROM model_checks WHERE run_id = ? AND policy = ?", [run_id, name]
        ):
            yield _of_checks(name, checks)
    sql = "SELECT count(*) AS n, count_if(flagged) AS k FROM player_fit WHERE run_id = ? AND policy = ? HAVING n > 0"
    for row in workspace.rows(sql, [run_id, policy]):
        if row["k"]:
            yield (
                f"For {row['k']:,} of {row['n']:,} people, {called(policy)} predicts no better than chance, "
                "so their traits mean little."
            )
        else:
            yield f"For each of the {row['n']:,} people, {called(policy)} predicts better than chance."


def of_retest(rows: Rows) -> Iterator[str]:
    """From rows of `test_retest`."""
    for reader, own in grouped(
        [row for row in rows if row["reliability"] is not None], "reader_id"
    ).items():
        said = (
            f"{r['trait']} {r['reliability']:.2f} ({r['reliability_lo']:.2f} to {r['reliability_hi']:.2f})"
            for r in own
        )
        yield f"From one session to another, the reliability of {reader} is {listed(list(said))}."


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
        checked = (
            "FROM latest_runs WHERE experiment = 'model-check' AND game = ? AND game_version = ?"
        )
        for check in workspace.rows(checked, [game, version]):
            said += of_models(workspace, check["run_id"], policy)
    return said
