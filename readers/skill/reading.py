"""Keeping each player's skill up to date. Only those whose attempts or whose model have changed are read."""

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from readers.inputs.cohorts import logged_game
from readers.skill import NAME
from readers.skill.attempts import AttemptLog, load_attempts
from readers.skill.stored import SkillModel, fit_skill, load_model
from readers.skill.tracking import track
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, recorded_run

EXPERIMENT = "skill-reading"
_Z90 = ndtri(0.95)
_UNREAD = """
    SELECT DISTINCT player_id FROM _session_changes JOIN sessions USING (game, session_id)
    ANTI JOIN (FROM _session_reads WHERE reader_id = $2 AND NOT is_unread AND NOT is_refitted) USING (session_id)
    ANTI JOIN (FROM left_out WHERE run_id = $3) USING (player_id)
    WHERE game = $1 AND is_of_attempts"""


def _read(run: Run, game: str, model: SkillModel, log: AttemptLog) -> None:
    levels = model.levels_named(log.levels)
    for part in log.attempts.parts():
        found = track(part, model.population, levels.take(part.level))
        firsts, sd = part.first_rows(), np.sqrt(found.skill_variance)
        bounds = np.append(firsts, len(sd)).astype(np.int32)
        players = [log.players[number] for number in part.player[firsts]]
        run.add(
            "skill_tracks",
            game=game,
            player_id=players,
            skill=pa.ListArray.from_arrays(bounds, found.skill.astype(np.float32)),
            sd=pa.ListArray.from_arrays(bounds, sd.astype(np.float32)),
        )
        lasts = bounds[1:] - 1
        run.add(
            "player_readings",
            game=game,
            player_id=players,
            reader_id=NAME,
            split=IMPORTED,
            trait=NAME,
            sessions=np.add.reduceat(part.starts_session, firsts, dtype=int),
            estimate=found.skill[lasts],
            lo=found.skill[lasts] - _Z90 * sd[lasts],
            hi=found.skill[lasts] + _Z90 * sd[lasts],
        )


def read_skill(workspace: Workspace, name: str, where: str | None = None) -> str:
    """Fit the model if that is due, and read whoever is unread. It returns the id of the fit's run."""
    fit = fit_skill(workspace, name, where)
    players = [row["player_id"] for row in workspace.rows(_UNREAD, [name, NAME, fit])]
    if players:
        game, settings = logged_game(workspace, name), {"players": len(players)}
        with recorded_run(Writer(workspace.path), EXPERIMENT, game, 0, settings) as run:
            log = load_attempts(workspace, name, players)
            run.use(log.session_ids, IMPORTED)
            run.add("run_readers", reader_id=NAME, split=IMPORTED, trait=NAME)
            _read(run, name, load_model(workspace, fit), log)
    return fit
