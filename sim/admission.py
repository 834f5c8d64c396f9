"""Admission: sweep each trait alone. The `admission` view gives the verdicts."""

import functools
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
    """The default policy's experiment is `admission`, and another's is `admission-POLICY`."""
    refuse_logs_alone(lab)
    tested = any(trait.signature for trait in lab.game.traits)
    per_level, policy, level = per_level or lab.sizes.per_level, lab.policy(policy), lab.level()
    experiment = "admission" if policy == lab.game.policies[0] else f"admission-{policy}"
    priors = {trait.name: trait.prior for trait in lab.game.traits}
    middling = {trait: float(prior.at(HELD_AT)) for trait, prior in priors.items()}
    swept = lab.game.played_by(policy).trait_names if tested else []
    sweep = [
        (trait, quantile, i) for trait in swept for quantile in QUANTILES for i in range(per_level)
    ]
    sessions = [
        Session(
            level,
            policy,
            {**middling, trait: float(priors[trait].at(quantile, SWEEP_MARGIN))},
            derive_seed(lab.seed, trait, quantile, i),
        )
        for trait, quantile, i in sweep
    ]
    with lab.run(experiment, per_level=per_level, policy=policy, level=level.key) as run:
        ids = lab.play(f"{policy} sweep", sessions)
        run.use(ids, "sweep", arm=[trait for trait, _, _ in sweep])
        if ids:
            _resample(
                lab,
                run,
                dict(zip(swept, np.reshape(ids, (len(swept), len(QUANTILES), -1)), strict=True)),
            )
    return run.id


def _resample(lab: Lab, run: Run, sweeps: Mapping[str, np.ndarray]) -> None:
    """`sweeps` has the sessions of each swept trait, as levels × seeds."""
    from sim import resampling

    signed = [trait for trait in lab.game.traits if trait.signature]
    rows = lab.workspace.rows(
        "FROM features WHERE feature IN ? AND session_id IN (SELECT unnest(?::VARCHAR[]))",
        [[trait.signature for trait in signed], np.ravel([*sweeps.values()]).tolist()],
    )
    known = {(row["session_id"], row["feature"]): row["value"] for row in rows}
    rng, drawn = np.random.default_rng(derive_seed(lab.seed, "resampling")), {}
    for swept, ids in sweeps.items():
        values = np.array(
            [[known.get((id_, trait.signature)) for id_ in ids.ravel()] for trait in signed], float
        )
        drawn[swept] = resampling.resampled(values.reshape(-1, *ids.shape), rng)
    for columns in resampling.statistics(
        drawn, {trait.name: trait.direction or 1 for trait in signed}
    ):
        run.add("admission_resamples", **columns)


def standing_admission(lab: Lab) -> str:
    """The latest admission run of this game version, made now if there is none."""
    latest = lab.workspace.rows(
        "SELECT run_id FROM latest_runs WHERE experiment = 'admission' "
        "AND game = ? AND game_version = ?",
        [lab.game.name, lab.game.version],
    )
    return latest[0]["run_id"] if latest else admit(lab, policy=lab.game.policies[0])


@functools.lru_cache(16)
def _verdicts(workspace: Workspace, run_id: str) -> dict[str, str]:
    """Those of a finished run never change, and every experiment asks for them."""
    sql = "SELECT trait, verdict FROM admission WHERE run_id = ? ORDER BY position"
    return {row["trait"]: row["verdict"] for row in workspace.rows(sql, [run_id])}


def admitted_traits(lab: Lab) -> list[str]:
    verdicts = _verdicts(lab.workspace, standing_admission(lab))
    return [trait for trait, verdict in verdicts.items() if verdict == "admitted"]


def scored_traits(lab: Lab, trials: str | None = None) -> list[str]:
    """All but those that fail admission and that no reader of the `trials` run recovers. If none is left, all."""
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
    return [trait for trait in traits if {"trait": trait} not in failed] or traits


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
