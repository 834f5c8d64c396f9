"""Experiments on simulated players alone: random ones, and the admission test."""

from collections.abc import Mapping

from flows.declaration import Experiment, InStudy
from sim.admission import admit
from sim.lab import Lab
from warehouse.report.findings.admission import notes_on_admission


def simulate(
    lab: Lab,
    players: int | None = None,
    level: str | None = None,
    policy: str | None = None,
    traits: Mapping[str, float] | None = None,
) -> str:
    players = players or lab.sizes.population
    played, policy = lab.level(level), lab.policy(policy)
    sessions = lab.random_players("simulate", players, played, policy, traits)
    with lab.run(
        "simulate", players=players, level=played.key, policy=policy, traits=dict(traits or {})
    ) as run:
        run.use(lab.commit_sessions("sessions", sessions), "simulated")
    return run.id


def admit_other_families(lab: Lab) -> list[str]:
    """Run admission on every family of bot but the first."""
    if lab.game.player_traits:  # A plug-in's `PLAYERS` are rival models, and not families.
        return []
    return [admit(lab, policy=policy) for policy in lab.game.policies[1:]]


def collide(lab: Lab) -> str:
    with lab.run("collision", players=lab.sizes.population) as run:
        run.use(lab.play_random("population", lab.sizes.population), "population")
    return run.id


SIMULATE = Experiment(
    "simulate",
    "Store one session for each of some random players.",
    [simulate],
    tables={
        "outcomes": """SELECT outcome, sessions, share, mean_duration_s FROM run_outcomes
                       WHERE run_id = ? ORDER BY sessions DESC, outcome"""
    },
)
FAMILIES = Experiment(
    "families",
    "Test the traits on each further family of bot.",
    [admit_other_families],
    study=InStudy(),
)
ADMISSION = Experiment(
    "admission",
    "Test which traits are measurable.",
    [admit],
    tables={
        "admission": """SELECT trait, verdict, sureness, rho, effective_levels AS levels, flagged AS cross_talk, reason
                        FROM admission WHERE run_id = ? ORDER BY position"""
    },
    findings=notes_on_admission,
    study=InStudy(after=[]),
)
COLLISION = Experiment(
    "collision",
    "Measure how often different players look alike.",
    [collide],
    study=InStudy(percent_of_time=1),
)
