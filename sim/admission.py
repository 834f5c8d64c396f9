"""The admission test of Lu, Yuan and Wang (2026): whether each trait shows in behaviour.

Each trait is swept over quantiles of its prior while the others are held at their medians. A trait
is admitted if its signature measure follows it, and follows no other trait as strongly. This module
plays the sweeps and bootstraps their statistics. The `admission` view gives the verdicts.
"""

import functools
import itertools
from collections.abc import Mapping

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from sim.contract import Session
from sim.lab import Lab
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.games.priors import SWEEP_MARGIN
from warehouse.storage.runs import Run

QUANTILES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
HELD_AT = 0.5  # the quantile at which the other traits are held


def refuse_logs_alone(lab: Lab) -> None:
    if lab.game.version == IMPORTED:
        raise PlaytellError(
            f"This needs players whose traits are known. Give a simulator of {lab.game.name}: "
            "--game FILE.py. Its logs alone can be read with --reader tendencies or llm."
        )


def admit(lab: Lab, per_level: int | None = None, policy: str | None = None) -> str:
    """Sweep every trait, with `per_level` seeds at each quantile, and return the run's id.

    The default policy's experiment is named `admission`, and another's is `admission-POLICY`.
    """
    refuse_logs_alone(lab)
    per_level = per_level or lab.sizes.per_level
    policy, level = lab.policy(policy), lab.level()
    experiment = "admission" if policy == lab.game.policies[0] else f"admission-{policy}"
    priors = {trait.name: trait.prior for trait in lab.game.traits}
    held = {trait: float(prior.at(HELD_AT)) for trait, prior in priors.items()}
    has_signatures = any(trait.signature for trait in lab.game.traits)
    swept = lab.game.played_by(policy).trait_names if has_signatures else []
    sessions, arms = [], []
    for trait, quantile, i in itertools.product(swept, QUANTILES, range(per_level)):
        traits = held | {trait: float(priors[trait].at(quantile, SWEEP_MARGIN))}
        sessions.append(Session(level, policy, traits, derive_seed(lab.seed, trait, quantile, i)))
        arms.append(trait)
    with lab.run(experiment, per_level=per_level, policy=policy, level=level.key) as run:
        ids = lab.play(f"{policy} sweep", sessions)
        run.use(ids, "sweep", arm=arms)
        if ids:
            by_trait = np.reshape(ids, (len(swept), len(QUANTILES), per_level))
            _add_bootstrap(lab, run, dict(zip(swept, by_trait, strict=True)))
    return run.id


def _add_bootstrap(lab: Lab, run: Run, sweeps: Mapping[str, np.ndarray]) -> None:
    """Add the bootstrap's statistics to the run. `sweeps` has each trait's ids, as levels × seeds."""
    from sim import resampling  # It loads SciPy's statistics, which is slow.

    with_signature = [trait for trait in lab.game.traits if trait.signature]
    signatures = [trait.signature for trait in with_signature]
    rows = lab.workspace.rows(
        "FROM features WHERE feature IN ? AND session_id IN (SELECT unnest(?::VARCHAR[]))",
        [signatures, np.ravel(list(sweeps.values())).tolist()],
    )
    value_of = {(row["session_id"], row["feature"]): row["value"] for row in rows}
    rng = np.random.default_rng(derive_seed(lab.seed, "resampling"))
    resamples = {}
    for swept, ids in sweeps.items():
        values = np.array(
            [[value_of.get((id_, signature)) for id_ in ids.ravel()] for signature in signatures],
            float,
        )
        resamples[swept] = resampling.resampled(values.reshape(-1, *ids.shape), rng)
    directions = {trait.name: trait.direction or 1 for trait in with_signature}
    for columns in resampling.statistics(resamples, directions):
        run.add("admission_resamples", **columns)


def standing_admission(lab: Lab) -> str:
    """Return the latest admission run of this game version, making one now if there is none."""
    latest = lab.workspace.rows(
        "SELECT run_id FROM latest_runs WHERE experiment = 'admission' "
        "AND game = ? AND game_version = ?",
        [lab.game.name, lab.game.version],
    )
    return latest[0]["run_id"] if latest else admit(lab, policy=lab.game.policies[0])


@functools.lru_cache(16)
def _verdicts(workspace: Workspace, run_id: str) -> dict[str, str]:
    """Load a run's verdicts. They are cached, since they never change and every experiment asks."""
    sql = "SELECT trait, verdict FROM admission WHERE run_id = ? ORDER BY position"
    return {row["trait"]: row["verdict"] for row in workspace.rows(sql, [run_id])}


def admitted_traits(lab: Lab) -> list[str]:
    verdicts = _verdicts(lab.workspace, standing_admission(lab))
    return [trait for trait, verdict in verdicts.items() if verdict == "admitted"]


def scored_traits(lab: Lab, trials: str | None = None) -> list[str]:
    """Name the traits that readers are scored on.

    A trait is left out if it fails admission and no reader recovers it, in the `trials` run or else
    in the latest. If that would leave none, all are scored.
    """
    traits = lab.game.played_by(lab.policy()).trait_names
    if set(traits) <= set(admitted_traits(lab)):
        return traits
    failed = lab.workspace.rows(
        """SELECT trait FROM admission AS a WHERE run_id = $1 AND verdict IN ('rejected', 'non-identifiable')
           AND NOT EXISTS (
               FROM recoverability AS r WHERE r.trait = a.trait AND confused_with IS NULL
               AND if($2 IS NULL, latest AND (r.game, r.game_version) = ($3, $4), r.run_id = $2)
               AND (r.verdict = 'recoverable' OR (r.verdict, a.verdict) = ('weak', 'rejected')))""",
        [standing_admission(lab), trials, lab.game.name, lab.game.version],
    )
    left_out = {row["trait"] for row in failed}
    return [trait for trait in traits if trait not in left_out] or traits


def refuse_lost_traits(lab: Lab, run_id: str) -> None:
    """Raise if the run does not admit a trait that any version of the game once had admitted."""
    lost = lab.workspace.rows(
        """SELECT trait, verdict, reason FROM admission WHERE run_id = ? AND verdict <> 'admitted' AND trait IN (
               SELECT trait FROM admission JOIN run_starts USING (run_id)
               WHERE game = ? AND experiment = 'admission' AND verdict = 'admitted')
           ORDER BY position""",
        [run_id, lab.game.name],
    )
    if lost:
        causes = "; ".join(
            f"{row['trait']} is now {row['verdict']} ({row['reason']})" for row in lost
        )
        raise PlaytellError(f"Admission was lost: {causes}. See run {run_id}.")
