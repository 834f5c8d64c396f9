"""Experiments that need a challenge to tune, or generated levels."""

from adaptation import arms, loop
from adaptation.shooter.experiments import (
    generator_checks,
    hiding,
    probing,
    surface,
    transfer,
)
from flows.declaration import Experiment, InStudy
from sim.contract import Capability
from warehouse.report.findings.adaptation import of_arms, of_rivals

_TUNABLE = (Capability.LEVELS, Capability.CHALLENGE)
# `recovery` trains the posterior reader, and `generator` fits the response surface.
_READER_AND_SURFACE = ("recovery", "generator")

TRANSFER = Experiment(
    "transfer",
    "Score the readers on levels, lengths and bots unlike those that they learnt from.",
    [transfer.transfer],
    [Capability.LEVELS, Capability.TRUNCATION],
    {
        "transfer": """SELECT split, reader_id AS reader, rho AS macro_rho, mae AS macro_mae, coverage
                       FROM recovery_macro WHERE run_id = ? ORDER BY split, rho DESC NULLS LAST"""
    },
    study=InStudy(after=["recovery"], percent_of_time=7),
)
PROBING = Experiment(
    "probing",
    "Test whether choosing each player's next probe beats a fixed one.",
    [probing.compare_probes],
    [Capability.LEVELS],
    {
        "probing": """SELECT * EXCLUDE (run_id, round) FROM probing WHERE run_id = ?
                      QUALIFY round = max(round) OVER (PARTITION BY arm) ORDER BY error"""
    },
    study=InStudy(after=["recovery"], percent_of_time=1),
)
GENERATOR = Experiment(
    "generator",
    "Fit the response surface, and test that levels reach their difficulty and style.",
    [surface.fit_surface, generator_checks.check_refinement, generator_checks.check_style],
    _TUNABLE,
    study=InStudy(percent_of_time=7),
)
ADAPTATION = Experiment(
    "adaptation",
    "Give each player a level of their own, against controls.",
    [arms.adapt],
    [Capability.CHALLENGE],
    {
        "arms": """SELECT arm, tier, n, difficulty, survived, in_band, flow_score
                   FROM adaptation_arms WHERE run_id = ? ORDER BY arm DESC, tier""",
        "arms-overall": """SELECT arm, n, flow_change AS flow_less_inferred, flow_change_lo AS lo, flow_change_hi AS hi
                           FROM adaptation_differences WHERE run_id = ? AND baseline = 'inferred' AND tier IS NULL
                           ORDER BY flow_change""",
    },
    findings=of_arms,
    study=InStudy(after=_READER_AND_SURFACE, percent_of_time=10),
)
REPLAY = Experiment(
    "replay",
    "Play, read, generate the next level, and again, for players who change.",
    [loop.replay],
    [Capability.CHALLENGE],
    {
        "replay": """SELECT * EXCLUDE (run_id) FROM replay WHERE run_id = ?
                     QUALIFY round = max(round) OVER (PARTITION BY arm) ORDER BY arm, tier""",
        "rivals": """SELECT * EXCLUDE (run_id, tier, flow_score) FROM rivals
                     WHERE run_id = ? AND tier IS NULL AND round > 0 ORDER BY kind DESC, arm, round""",
    },
    findings=of_rivals,
    study=InStudy(after=_READER_AND_SURFACE, percent_of_time=5),
)
AUDIT_PLAYERS = Experiment(
    "audit-players",
    "Catch bots that play badly when they recognise a test.",
    [hiding.audit_players],
    [*_TUNABLE, Capability.HIDING],
    {
        "gain": "SELECT * EXCLUDE (run_id) FROM sandbagging_gain WHERE run_id = ? ORDER BY hidden",
        "told-apart": """SELECT task, auc, auc_lo, auc_hi FROM audit_auc
                         WHERE run_id = ? AND feature = 'all' ORDER BY task""",
        "power": """SELECT arm, hidden, players, flagged, flagged_lo, flagged_hi, mean_gap
                    FROM audit_power WHERE run_id = ? ORDER BY hidden, arm""",
    },
    study=InStudy(after=_READER_AND_SURFACE, percent_of_time=17),
)
