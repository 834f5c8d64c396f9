"""One player's profile by the posterior reader of measures, with its evidence and what would sharpen it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from readers.inputs.cohorts import sessions_of
from readers.inputs.feature_tables import load_totals
from readers.inputs.records import find_session
from readers.interface import Materials
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.from_measures import NAME, PosteriorReader, trained_posterior
from readers.posterior.planning import best_margins, best_next, seconds_needed
from readers.scoring import read_into
from warehouse.storage.runs import recorded_run


def read_player(
    materials: Materials, player: str, traits: Callable[[], Sequence[str]] | None = None
) -> PosteriorReader:
    """Read those of a player's sessions that the reader has not, so that `profiles` is whole."""
    workspace, game = materials.workspace, materials.game
    ids, reader = sessions_of(workspace, game, player), trained_posterior(materials)
    read = workspace.rows(
        """SELECT DISTINCT session_id FROM persistent_errors JOIN sessions USING (session_id)
           WHERE player_id = ? AND reader_id = ?""",
        [player, NAME],
    )
    if unread := sorted(set(ids) - {row["session_id"] for row in read}):
        settings = {"sessions": len(unread), "model": reader.model_id}
        with recorded_run(materials.writer, "profile", game, materials.seed, settings) as run:
            read_into(run, game, reader, "profile", unread, traits and traits())
    return reader


def session_traits(materials: Materials, session: str) -> tuple[str, np.ndarray]:
    """Who played a session, and the quantiles that it alone shows. A trait that it does not show counts as middling."""
    session_id, game = find_session(materials.workspace, session)
    if (game.name, game.version) != (materials.game.name, materials.game.version):
        raise PlaytellError(
            f"The session {session} is of {game.name} {game.version}, not this game."
        )
    means = trained_posterior(materials).beliefs([session_id]).beliefs.mean[0]
    (row,) = materials.workspace.rows(
        "SELECT player_id FROM sessions WHERE session_id = ?", [session_id]
    )
    return row["player_id"], means


def profile(reader: PosteriorReader, player: str, margin: float) -> list[dict[str, Any]]:
    """One row for each trait: what is known, why, and what it would take to know it within `margin`."""
    workspace, game = reader.workspace, reader.game
    found = workspace.rows(
        """SELECT trait, estimate, lo, hi, p.sessions, caution, unfamiliar, alpha, beta, persistent
           FROM current_profiles AS p JOIN player_beliefs USING (game, player_id, reader_id, trait)
           WHERE game = ? AND player_id = ? AND reader_id = ?""",
        [game.name, player, NAME],
    )
    rows = sorted(found, key=lambda row: game.trait_names.index(row["trait"]))
    totals = load_totals(workspace, ids := sessions_of(workspace, game, player), pooled=True)[""]
    known = {row["trait"]: (row.pop("alpha"), row.pop("beta")) for row in rows}
    beliefs = BetaBeliefs(
        *np.array([[known.get(trait, (1, 1)) for trait in game.trait_names]]).transpose(2, 0, 1)
    )
    yields = reader.yields_for(ids)
    probes = {name: yields[name] for name in game.short_probes}
    next_level = best_next(probes, beliefs)[0] if probes else None
    shares = {row["trait"]: row.pop("persistent") for row in rows}
    persistent, levels = (
        np.array([shares.get(trait, 1.0) for trait in game.trait_names]),
        list(yields.values()),
    )
    needed, floors = (
        seconds_needed(levels, beliefs, margin, persistent),
        best_margins(levels, beliefs, persistent),
    )
    wording = {trait.name: trait.evidence for trait in game.traits}
    for row in rows:
        observed = row["estimate"] is not None
        row["evidence"] = wording[row["trait"]].format_map(totals) if observed else "not observed"
        column = game.trait_names.index(row["trait"])
        row |= {
            "seconds_needed": needed[column],
            "next_level": next_level,
            "best_precision": floors[column],
        }
    return rows
