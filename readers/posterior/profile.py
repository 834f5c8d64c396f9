"""Reading particular sessions and players, with whichever reader was chosen."""

from typing import Any

import numpy as np

from sim.admission import scored_traits
from adaptation.shooter.game import materials_for, trained_posterior
from sim.lab import Lab
from infra.errors import PlaytellError
from readers.inputs.evidence import load_totals
from readers.interface import Cohort, Reader
from readers.posterior.beliefs import Beliefs
from readers.posterior.planning import best_next, seconds_needed
from readers.posterior.from_measures import NAME, PosteriorReader
from readers.inputs.records import find_session
from readers.registry import build_reader, default_reader
from readers.scoring import keep, read_into
from warehouse import Workspace


def session_reader(lab: Lab, name: str) -> Reader:
    return build_reader(name, materials_for(lab))


def sessions_of(lab: Lab, player: str) -> list[str]:
    rows = Workspace(lab.job.workspace).rows(
        "SELECT session_id FROM sessions WHERE game = ? AND game_version = ? AND player_id = ? ORDER BY 1",
        [lab.game.name, lab.game.version, player],
    )
    if not rows:
        raise PlaytellError(
            f"The player {player!r} has no sessions of {lab.game.name}. "
            "List some with: playtell sql 'SELECT player_id FROM sessions LIMIT 5'"
        )
    return [row["session_id"] for row in rows]


def read_player(lab: Lab, player: str) -> PosteriorReader:
    """Read those of a player's sessions that the posterior reader has not, so that `profiles` is whole."""
    ids, reader = sessions_of(lab, player), trained_posterior(lab, any_stored=True)
    read = lab.writer.workspace.rows(
        """SELECT DISTINCT session_id FROM posteriors JOIN sessions USING (session_id)
           WHERE player_id = ? AND reader_id = ?""",
        [player, NAME],
    )
    if unread := sorted(set(ids) - {row["session_id"] for row in read}):
        with lab.run("profile", sessions=len(unread), model=reader.model_id) as run:
            admitted = None if lab.is_shooter else scored_traits(lab)
            read_into(run, reader.game, reader, "profile", unread, admitted)
    return reader


def read_simulated_player(lab: Lab, player: str) -> None:
    """The same for a game whose default reader goes by choices alone."""
    name, ids = default_reader(lab.game), sessions_of(lab, player)
    done = "FROM profiles WHERE game = ? AND player_id = ? AND reader_id = ? LIMIT 1"
    if not lab.writer.workspace.rows(done, [lab.game.name, player, name]):
        materials = materials_for(lab, any_stored=True)
        reader, cohort = build_reader(name, materials), Cohort(materials.game, [ids], [player])
        with lab.run("profile", sessions=len(ids), reader=name) as run:
            run.use(ids, "profile")
            keep(run, materials.game, reader.set_up, "profile", cohort, reader.read(cohort))


def session_traits(lab: Lab, session: str) -> tuple[str, dict[str, float]]:
    """Who played a session, and what it alone shows. A trait that it does not show counts as middling."""
    session_id, game = find_session(Workspace(lab.job.workspace), session)
    if (game.name, game.version) != (lab.game.name, lab.game.version):
        raise PlaytellError(
            f"The session {session} is of {game.name} {game.version}, not this game."
        )
    means = trained_posterior(lab, any_stored=True).beliefs([session_id]).beliefs.mean[0]
    (row,) = lab.writer.workspace.rows(
        "SELECT player_id FROM sessions WHERE session_id = ?", [session_id]
    )
    return row["player_id"], dict(zip(lab.game.trait_names, means.round(3).tolist(), strict=True))


def profile(lab: Lab, player: str, margin: float = 0.1) -> list[dict[str, Any]]:
    """One row for each trait: what is known, why, and what it would take to know it within `margin`."""
    reader, workspace, game = read_player(lab, player), lab.writer.workspace, lab.game
    found = workspace.rows(
        """SELECT trait, estimate, lo, hi, p.sessions, unfamiliar, alpha, beta
           FROM profiles AS p JOIN player_beliefs USING (game, player_id, reader_id, trait)
           WHERE game = ? AND player_id = ? AND reader_id = ?""",
        [game.name, player, NAME],
    )
    rows = sorted(found, key=lambda row: game.trait_names.index(row["trait"]))
    totals = load_totals(workspace, sessions_of(lab, player), pooled=True)[""]
    known = {row["trait"]: (row.pop("alpha"), row.pop("beta")) for row in rows}
    beliefs = Beliefs(
        *np.array([[known.get(trait, (1, 1)) for trait in game.trait_names]]).transpose(2, 0, 1)
    )
    yields = reader.trained.yields
    probes = {name: yields[name] for name in game.short_probes}
    next_level = best_next(probes, beliefs)[0] if probes else None
    needed = dict(
        zip(game.trait_names, seconds_needed(list(yields.values()), beliefs, margin), strict=True)
    )
    wording = {trait.name: trait.evidence for trait in game.traits}
    for row in rows:
        observed = row["estimate"] is not None
        row["evidence"] = wording[row["trait"]].format_map(totals) if observed else "not observed"
        row |= {"seconds_needed": needed[row["trait"]], "next_level": next_level}
    return rows
