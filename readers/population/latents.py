"""A `Player`'s latent values at each decision, such as its prediction error, summarised over the posterior."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.sampling.player_likelihood import PlayerLikelihood
from warehouse.query.decisions import Decision

LATENT_DRAWS = 200
_INTERVAL_ENDS = (0.05, 0.95)


class SessionLatents(NamedTuple):
    """Each field has an entry for each decision and latent."""

    seq: list[int]
    latent: list[str]
    estimate: list[float]
    lo: list[float]
    hi: list[float]


def session_latents(
    model: PlayerLikelihood, session: Sequence[Decision], label: str, draws: np.ndarray
) -> SessionLatents:
    """`draws` are from the posterior of the session's traits, as draws × traits."""
    seqs, names, values = list[int](), list[str](), list[np.ndarray]()
    for seq, latents in enumerate(model.player.latents(model.in_units(draws), session, label)):
        seqs += [seq] * len(latents)
        names += latents.keys()
        values += latents.values()
    by_draw = np.reshape(values, (-1, len(draws)))
    lo, hi = np.quantile(by_draw, _INTERVAL_ENDS, axis=1).reshape(2, -1)
    return SessionLatents(seqs, names, by_draw.mean(axis=1).tolist(), lo.tolist(), hi.tolist())


def latent_columns(
    session_ids: Sequence[str], latents: Sequence[SessionLatents]
) -> dict[str, list]:
    """The columns of `latent_readings`, from the latents of each of these sessions."""
    sessions = zip(session_ids, latents, strict=True)
    columns: dict[str, list] = {"session_id": [one for one, own in sessions for _ in own.seq]}
    for name in SessionLatents._fields:
        columns[name] = [value for own in latents for value in getattr(own, name)]
    return columns
