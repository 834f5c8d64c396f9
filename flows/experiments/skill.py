"""The experiment on a game's imported attempts."""

from flows.declaration import Experiment, InStudy, Need
from readers.inputs.cohorts import games_with_attempts
from sim.lab import Lab
from warehouse.report.findings.skill import of_skill_fit

ATTEMPTS = Need(
    "imported attempts", lambda lab: lab.game.name in games_with_attempts(lab.workspace)
)


def read_attempts(lab: Lab) -> str:
    from readers.skill.reading import read_skill  # Only a game with attempts pays for its kernels.

    return read_skill(lab.workspace, lab.game.name, lab.job.where)


SKILL = Experiment(
    "skill",
    "Estimate each player's skill and each level's difficulty from imported attempts.",
    [read_attempts],
    [ATTEMPTS],
    {
        "prediction": """SELECT model, attempts AS held_out, log_loss, auc, excess, excess_lo, excess_hi
                         FROM skill_log_loss WHERE run_id = ? ORDER BY log_loss""",
        "hardest-levels": """SELECT level AS hardest_levels, attempts, win_rate, difficulty, lo, hi
                             FROM level_difficulty WHERE run_id = ? ORDER BY lo DESC, level LIMIT 10""",
    },
    main="""FROM current_profiles SEMI JOIN (FROM run_starts WHERE run_id = ?) USING (game)
            WHERE reader_id = 'skill' ORDER BY player_id""",
    findings=of_skill_fit,
    study=InStudy(after=[], needs=[]),
)
