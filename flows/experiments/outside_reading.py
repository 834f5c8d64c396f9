"""Scoring a file of estimates on the same board as our own readers."""

from pathlib import Path

import numpy as np

from sim.admission import scored_traits
from sim.lab import Lab
from infra.digests import digest
from infra.errors import PlaytellError
from infra.progress import note
from readers.inputs.evidence import WANTED
from readers.interface import Estimates, SetUp
from readers.outside.estimates import read_estimates
from readers.scoring import score
from warehouse import Workspace


def _sessions_to_score(lab: Lab, path: Path, named: set[str]) -> tuple[list[str], int]:
    """The latest test set and its seed. If the file has none of that set, the file's own sessions."""
    workspace, game = Workspace(lab.job.workspace), [lab.game.name, lab.game.version]
    known = workspace.rows(
        "SELECT session_id FROM sessions SEMI JOIN truth USING (session_id) "
        f"WHERE game = ? AND game_version = ? AND {WANTED}",
        [*game, list(named)],
    )
    if unknown := named - {row["session_id"] for row in known}:
        raise PlaytellError(
            f"{path} names {len(unknown):,} sessions that have no truth in this workspace, "
            f"such as {min(unknown)[:40]!r}."
        )
    tested = workspace.rows(
        "SELECT session_id, seed FROM run_sessions JOIN latest_runs USING (run_id) "
        "WHERE experiment = 'recovery' AND split = 'test' AND game = ? AND game_version = ?",
        game,
    )
    ids = {row["session_id"] for row in tested}
    if named.isdisjoint(ids):
        note(f"{path} has none of the latest test set, so it is scored on its own sessions.")
        return sorted(named), lab.seed
    if named - ids:
        note(f"{len(named - ids):,} sessions in {path} are outside the test set, and are left out.")
    return sorted(ids), tested[0]["seed"]


def score_file(lab: Lab, path: Path, name: str | None = None) -> str:
    found = read_estimates(path, lab.game)
    ids, lab.seed = _sessions_to_score(lab, path, {session_id for session_id, _ in found})
    traits = scored_traits(lab)
    none = (np.nan,) * 3
    numbers = np.array([[found.get((id_, t), none) for t in lab.game.trait_names] for id_ in ids])
    content = {"estimates": digest(repr(sorted(found.items())))}
    set_up = SetUp(name or path.name.partition(".")[0] or "outside", "not known", content)
    with lab.run("recovery", readers=[set_up.id], test=len(ids), traits=traits) as run:
        run.use(ids, "test")
        score(run, lab.game, set_up, "test", ids, Estimates(*np.moveaxis(numbers, 2, 0)), traits)
    return run.id
