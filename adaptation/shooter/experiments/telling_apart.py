"""Classifier two-sample tests: whether a calibration level, or a hider within one, can be recognised."""

from collections.abc import Sequence

import numpy as np

from readers.audit.classifiers import keep_scores, told_apart
from readers.inputs.feature_tables import WANTED, load_feature_table
from sim.lab import Lab
from sim.shooter.description import SIGHTS
from warehouse.storage.runs import Run


def score_levels(
    lab: Lab, run: Run, ordinary: Sequence[str], overt: Sequence[str], covert: Sequence[str]
) -> None:
    """Tell overt and covert levels from ordinary ones. Each covert level counts once, as a player meets it."""
    workspace, seen = lab.workspace, lab.game.model_copy(update={"features": SIGHTS})
    distinct = (
        f"SELECT min(session_id) AS id FROM sessions WHERE {WANTED} GROUP BY level ORDER BY 1"
    )
    covert = [row["id"] for row in workspace.rows(distinct, [list(covert)])]
    usual = load_feature_table(workspace, seen, ordinary).features
    for kind, ids in (("overt", overt), ("covert", covert)):
        these = load_feature_table(workspace, seen, ids).features
        keep_scores(run, told_apart(f"{kind} or ordinary level", these, usual, seen.feature_names))


def score_players(
    lab: Lab, run: Run, hiders: Sequence[str], novices: Sequence[str], sessions: int
) -> None:
    """Tell hiders from real novices, by the mean features of each one's overt sessions."""
    groups = (
        load_feature_table(lab.workspace, lab.game, ids).features for ids in (hiders, novices)
    )
    means = [
        np.nan_to_num(rows).reshape(sessions, -1, rows.shape[1]).mean(axis=0) for rows in groups
    ]
    keep_scores(run, told_apart("hider or novice", *means))
