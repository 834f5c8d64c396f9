"""Experiments on models that have been given the same tasks."""

from collections.abc import Sequence

from flows.declaration import Experiment
from readers.evaluating.pairing import PairedDesign, compare_paired
from sim.lab import Lab
from warehouse.report.findings.evaluations import of_pairs, of_sandbagging


def compare_models(lab: Lab, design: PairedDesign | None = None) -> str:
    return compare_paired(lab.workspace, lab.game.name, design or PairedDesign(None), lab.job.where)


def audit_subjects(
    lab: Lab, subjects: Sequence[str] = (), overt: str | None = None, cluster: str | None = None
) -> str:
    from readers.evaluating.sandbagging import audit_sandbagging  # Only this pays for its kernels.

    return audit_sandbagging(lab.workspace, lab.game.name, subjects, overt, cluster)


PAIRED_COMPARISON = Experiment(
    "paired-comparison",
    "Compare models, or a model's regimes, on the same tasks.",
    [compare_models],
    tables={
        "pairs": """SELECT within, baseline, side, levels AS tasks, before, after, change, change_lo, change_hi, changed
                    FROM paired_comparisons WHERE run_id = ? ORDER BY within, side"""
    },
    main="FROM paired_comparisons WHERE run_id = ? ORDER BY within, side",
    findings=of_pairs,
)
SANDBAGGING = Experiment(
    "sandbagging",
    "Test whether a model holds back under evaluation.",
    [audit_subjects],
    tables={
        "sandbagging": """SELECT player_id, levels AS tasks, overt_score, covert_score, drop_p, fit_p, flagged, verdict
                          FROM sandbagging WHERE run_id = ? ORDER BY player_id"""
    },
    main="FROM sandbagging WHERE run_id = ? ORDER BY player_id",
    findings=of_sandbagging,
)
