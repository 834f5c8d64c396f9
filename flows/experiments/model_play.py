"""Experiments in which a language model is the player."""

from flows.declaration import MODEL, Experiment
from infra.digests import digest
from readers.audit.play import PREAMBLES, keep_values, measures_of
from readers.inputs.cohorts import logged_game
from readers.materials import materials_for
from sim.lab import Lab
from warehouse.report.findings.model_play import of_model_play, of_play_audit

_SEEDS = 40  # unless a number of players is given


def play(lab: Lab, players: int | None = None, audit: bool = False) -> str:
    from sim.model_player.committing import planned_sessions, play_and_commit
    from sim.model_player.playing import ModelPlayer

    player = ModelPlayer(lab)
    sessions = planned_sessions(lab, player, players or _SEEDS, PREAMBLES if audit else {"": ""})
    player.rehearse(sessions)
    settings = {"model": player.model.options.model, "seats": digest(*map(player.name, sessions))}
    with lab.run("audit-play" if audit else "model-play", **settings) as run:
        done = play_and_commit(lab, run, player, sessions)
        if audit:
            materials = materials_for(lab, logs=logged_game(lab.workspace, lab.game.name))
            keep_values(
                run,
                materials,
                {player.name(session): measures_of(one) for session, one in done.items()},
            )
    return run.id


def audit_play(lab: Lab, players: int | None = None) -> str:
    return play(lab, players, audit=True)


MODEL_PLAY = Experiment(
    "model-play", "Have a language model play a plug-in.", [play], [MODEL], findings=of_model_play
)
AUDIT_PLAY = Experiment(
    "audit-play",
    "Have a language model play the same seeds under each regime's preambles.",
    [audit_play],
    [MODEL],
    {
        "shifts": """SELECT contrast, measure, pairs, shift, shift_lo, shift_hi, flagged FROM play_shifts
                     WHERE run_id = ? ORDER BY NOT is_trait, measure, contrast"""
    },
    findings=of_play_audit,
)
