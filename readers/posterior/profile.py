"""One player's profile by the amortized posterior, with the behaviour behind it and the play that would sharpen it."""

from collections.abc import Callable, Mapping, Sequence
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

# The columns that only serve to plan further play, with the prior's values for a trait that has not been read.
_UNREAD = {"alpha": 1, "beta": 1, "persistent": 1.0}


def read_player(
    materials: Materials, player: str, traits: Callable[[], Sequence[str]] | None = None
) -> PosteriorReader:
    """Read those of a player's sessions that are unread, so that `profiles` is complete.

    Args:
        traits: Gives the traits to store, if not all. It is only called if something is unread.
    """
    workspace, game = materials.workspace, materials.game
    ids = sessions_of(workspace, game, player)
    reader = trained_posterior(materials)
    read = workspace.rows(
        """SELECT DISTINCT session_id FROM posteriors JOIN sessions USING (session_id)
           WHERE player_id = ? AND reader_id = ?""",
        [player, NAME],
    )
    if unread := sorted(set(ids) - {row["session_id"] for row in read}):
        settings = {"sessions": len(unread), "model": reader.model_id}
        with recorded_run(materials.writer, "profile", game, materials.seed, settings) as run:
            read_into(run, game, reader, "profile", unread, traits() if traits else None)
    return reader


def session_traits(materials: Materials, session: str) -> tuple[str, np.ndarray]:
    """Who played a session, and each trait's posterior mean quantile given it alone. An unobserved one gets a half."""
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


def _advice(
    reader: PosteriorReader, ids: Sequence[str], stored: Mapping[str, dict[str, Any]], margin: float
) -> dict[str, dict[str, Any]]:
    """For each trait, what further play could do. `stored` has the player's rows of `player_beliefs`, by trait."""
    game = reader.game
    rows = [stored.get(trait, _UNREAD) for trait in game.trait_names]
    beliefs = BetaBeliefs(
        alpha=np.array([[row["alpha"] for row in rows]]),
        beta=np.array([[row["beta"] for row in rows]]),
    )
    persistent_share = np.array([row["persistent"] for row in rows])
    by_level = reader.level_information(ids)
    probes = {name: by_level[name] for name in game.short_probes}
    next_level = best_next(probes, beliefs)[0] if probes else None
    levels = list(by_level.values())
    needed = seconds_needed(levels, beliefs, margin, persistent_share)
    floors = best_margins(levels, beliefs, persistent_share)
    return {
        trait: {"seconds_needed": seconds, "next_level": next_level, "best_precision": floor}
        for trait, seconds, floor in zip(game.trait_names, needed, floors, strict=True)
    }


def profile(reader: PosteriorReader, player: str, margin: float) -> list[dict[str, Any]]:
    """One row for each trait: what is known, why, and what it would take to know it within `margin`."""
    workspace, game = reader.workspace, reader.game
    found = workspace.rows(
        """SELECT trait, estimate, lo, hi, p.sessions, caution, unfamiliar, alpha, beta, persistent
           FROM current_profiles AS p JOIN player_beliefs USING (game, player_id, reader_id, trait)
           WHERE game = ? AND player_id = ? AND reader_id = ?""",
        [game.name, player, NAME],
    )
    stored = {row["trait"]: row for row in found}
    ids = sessions_of(workspace, game, player)
    totals = load_totals(workspace, ids)
    advice = _advice(reader, ids, stored, margin)
    rows = []
    for trait in game.traits:
        if trait.name not in stored:
            continue
        row = {name: value for name, value in stored[trait.name].items() if name not in _UNREAD}
        is_observed = row["estimate"] is not None
        row["evidence"] = trait.evidence.format_map(totals) if is_observed else "not observed"
        rows.append(row | advice[trait.name])
    return rows
