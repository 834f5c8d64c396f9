"""Admission: sweep each trait alone. The `admission` view gives the verdicts."""

from flows.lab import Lab
from infra.digests import derive_seed
from infra.errors import PlaytellError
from sim.subjects import Session

LEVELS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
HELD_AT = 0.5


def admit(lab: Lab, per_level: int | None = None, policy: str | None = None) -> str:
    """The default policy's experiment is `admission`, and another's is `admission-POLICY`."""
    if not lab.can_play:
        raise PlaytellError(
            f"Admission needs players whose traits are known. Give a simulator of {lab.game.name}: "
            "--game FILE.py. Its logs alone can be read with --reader tendencies or llm."
        )
    per_level, policy, level = per_level or lab.sizes.per_level, lab.policy(policy), lab.level()
    experiment = "admission" if policy == lab.policy() else f"admission-{policy}"
    middling = dict.fromkeys(lab.game.trait_names, HELD_AT)
    sweep = [(trait, value, i) for trait in middling for value in LEVELS for i in range(per_level)]
    sessions = (
        Session(level, policy, {**middling, trait: value}, derive_seed(lab.seed, trait, value, i))
        for trait, value, i in sweep
    )
    with lab.run(experiment, per_level=per_level, policy=policy, level=level.key) as run:
        ids = lab.play(f"{policy} sweep", sessions, len(sweep))
        run.use(ids, "sweep", arm=[trait for trait, _, _ in sweep])
    return run.id


def standing_admission(lab: Lab) -> str:
    """The latest admission run of this game version, made now if there is none."""
    latest = lab.writer.workspace.rows(
        "SELECT run_id FROM latest_runs WHERE experiment = 'admission' "
        "AND game = ? AND game_version = ?",
        [lab.game.name, lab.game.version],
    )
    return latest[0]["run_id"] if latest else admit(lab)


class NothingAdmitted(PlaytellError):
    pass


def admitted_traits(lab: Lab, run_id: str) -> list[str]:
    rows = lab.writer.workspace.rows(
        "SELECT trait FROM admission WHERE run_id = ? AND verdict = 'admitted' ORDER BY position",
        [run_id],
    )
    if not rows:
        raise NothingAdmitted(
            f"No trait of {lab.game.name} is admitted, so there is nothing to read. "
            "`playtell admit` gives the reasons."
        )
    return [row["trait"] for row in rows]


def refuse_lost_traits(lab: Lab, run_id: str) -> None:
    """Raise if the run does not admit a trait that any version of the game once had admitted."""
    lost = lab.writer.workspace.rows(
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
